//! Replaces conversions to and from `f16` with integer and `f32` arithmetic.

use crate::math::half;
use crate::rewrite::{Edit, rewrite};
use crate::{Kernel, Op, Stmt, UnaryOp};

pub(super) fn run(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Unary(UnaryOp::HalfToSingle, x)) => Edit::Replace(half::to_single(b, x)),
        Stmt::Let(_, Op::Unary(UnaryOp::SingleToHalf, x)) => Edit::Replace(half::from_single(b, x)),
        _ => Edit::Keep,
    });
}
