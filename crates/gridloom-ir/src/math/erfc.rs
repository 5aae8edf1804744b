//! The complementary error function.
//!
//! From 0.5 on, `(1 + 2x) exp(x²) erfc(x)` is nearly constant, and is a polynomial in
//! `(x - 3) / (x + 3)`. The coefficients interpolate it at Chebyshev's nodes, up to the argument at
//! which `erfc` has underflowed.

use super::float::append;
use crate::UnaryOp::{Abs, Erf, Exp};
use crate::{Builder, Value};

#[rustfmt::skip]
pub(super) const SINGLE: &[f64] = &[
    -5.648089857e-4, 1.803365440e-3, 2.409873143e-3, -2.374433746e-2, 6.833503199e-2,
    -1.192772558e-1, 1.296427675e-1, -4.756210321e-2, -1.356210483e-1, 1.253008056,
];

#[rustfmt::skip]
pub(super) const DOUBLE: &[f64] = &[
    -1.541055292474667e-8, 2.292393009921899e-8, 1.1177528463195771e-7, -1.2169240627639653e-7,
    -6.299129103282541e-7, 3.4482536968247793e-7, 3.481686983452046e-6, -7.270603109882931e-7,
    -2.0104454851557477e-5, 4.9484535339192485e-6, 0.00012510037313823361, -0.0001051596522473519,
    -0.0007798324398793133, 0.0018886903466049378, 0.002529391832675186, -0.023770514918036445,
    0.06830802734307077, -0.11927366341532432, 0.1296451587027835, -0.04756229435345058,
    -0.13562110612458134, 1.2530080582697296,
];

/// Appends `erfc(x)`.
pub fn erfc(b: &mut Builder, x: Value) -> Value {
    append(b, x, |x| {
        let size = x.unary(Abs).at_most(x.by_type(11.0, 28.0));
        let flat = ((size - 3.0) / (size + 3.0)).polynomial(x.by_type(SINGLE, DOUBLE));
        // `exp` would magnify the rounding of `x²`, so that is split into an exact part and a rest.
        let upper = size.upper_half();
        let rest = ((upper - size) * (upper + size)).unary(Exp);
        let tail = flat / (size * 2.0 + 1.0) * rest * (-(upper * upper)).unary(Exp);
        tail.unless(x.is_below(0.0), x.like(2.0) - tail)
            .unless(size.is_below(0.5), x.like(1.0) - x.unary(Erf))
    })
}
