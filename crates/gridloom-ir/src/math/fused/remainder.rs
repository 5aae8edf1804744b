//! Float `%`, which is exact.

use crate::UnaryOp::Trunc;
use crate::math::float::Float;

pub fn rem<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let (dividend, divisor) = (x.abs(), y.abs());
    let rest = (-(dividend / divisor).unary(Trunc)).mul_add(divisor, dividend);
    // The quotient may have been rounded up to a whole number, as in `1.0 % 0.1`.
    let rest = rest.unless(rest.is_below(0.0), rest + divisor);
    // Only the right quotient leaves a rest in this range, and that rest needs no rounding.
    rest.copysign(x).only_if(rest.is_within(0.0, divisor))
}
