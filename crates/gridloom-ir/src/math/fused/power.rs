//! `x.powf(y)`, as `exp(y ln(x))`.

use std::f64::consts::LN_2;

use super::arithmetic::{Coefficients, exact_product, exact_sum, polynomial};
use super::exponential::{Power, ln_2_rest};
use super::logarithm::decompose;
use crate::math::float::Float;

/// `(2 atanh(s) - 2s - 2s³/3) / s⁵` in `s²`, for `|s| <= 3 - √8`.
#[rustfmt::skip]
const LN_TAIL: Coefficients = [
    &[0.23419517, 0.28547093, 0.40000153],
    &[
        0.11980993124881535, 0.11675878514946299, 0.13336259399832062, 0.15384558565936254,
        0.1818181884198465, 0.22222222217804743, 0.28571428571443797, 0.3999999999999998,
    ],
];

/// `ln(x)` as a sum of two numbers, since `pow` magnifies its error up to a thousand times.
fn precise_ln(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let (n, f) = decompose(x);
    let (divisor, divisor_rest) = exact_sum(x.like(2.0), f);
    let inverse = x.like(1.0) / divisor;
    let s = f * inverse;
    let s_rest = (-s).mul_add(divisor_rest, (-s).mul_add(divisor, f)) * inverse;

    let two_thirds = x.by_type((2.0f32 / 3.0).into(), 2.0f64 / 3.0);
    let two_thirds_rest = two_thirds.mul_add(-3.0, 2.0) / 3.0;
    let (square, square_rest) = exact_product(s, s);
    let (cube, cube_rest) = exact_product(s, square);
    let (cubic, cubic_rest) = exact_product(cube, x.like(two_thirds));
    let cubic_rest = s.mul_add(square_rest, cube_rest).mul_add(two_thirds, cubic_rest);
    let tail =
        cube.mul_add(square.mul_add(polynomial(square, LN_TAIL), two_thirds_rest), cubic_rest);

    let (whole, whole_rest) = exact_product(n, x.like(LN_2));
    let (sum, linear_rest) = exact_sum(whole, s + s);
    let (sum, sum_rest) = exact_sum(sum, cubic);
    let rest = n.mul_add(ln_2_rest(x), whole_rest) + (linear_rest + sum_rest);
    let slope = square.mul_add(square.mul_add(2.0, 2.0), 2.0);
    exact_sum(sum, s_rest.mul_add(slope, rest) + tail)
}

pub fn pow<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let (ln, ln_rest) = precise_ln(x.abs());
    let (product, rest) = exact_product(y, ln);
    let of_normal = Power::of_e(product, Some(y.mul_add(ln_rest, rest))).checked(product);
    // A base that is still negative here, even -0.0, is left out.
    let base = x.unless(y.is_integer(), x.abs());
    let of_zero = x.like(0.0).only_if(y.is_above(0.0)).only_if(base.to_bits().is_zero());
    let magnitude = of_zero.unless(base.is_positive_normal(), of_normal);
    magnitude.flip(x).unless((y * 0.5).is_integer(), magnitude)
}
