//! The cube root.

use super::float::append;
use crate::UnaryOp::{Abs, Exp2, Log2};
use crate::{BinaryOp, Builder, CompareOp, Value};

/// Appends `x.cbrt()`.
pub fn cbrt(b: &mut Builder, x: Value) -> Value {
    append(b, x, |x| {
        let size = x.unary(Abs);
        // The estimate has over half of the digits, and one step of Newton's method doubles them.
        let estimate = (size.unary(Log2) / 3.0).unary(Exp2);
        let root = estimate - (estimate - size / (estimate * estimate)) / 3.0;
        root.binary(BinaryOp::CopySign, x)
            .unless(size.compare(CompareOp::Eq, 0.0), x)
            .unless(size.compare(CompareOp::Eq, f64::INFINITY), x)
    })
}
