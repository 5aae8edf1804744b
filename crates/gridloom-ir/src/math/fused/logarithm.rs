//! The logarithms. Each splits its argument into a power of two and a factor near 1.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::arithmetic::{Coefficients, exact_sum, polynomial, rounder};
use super::exponential::ln_2_rest;
use crate::math::float::Float;

/// `(2 atanh(s) - 2s) / s³` in `s²`, for `|s| <= 3 - √8`.
#[rustfmt::skip]
pub const LN: Coefficients = [
    &[0.29871064, 0.39977577, 0.66666776],
    &[
        0.1479708894307546, 0.1531393684227092, 0.18183568794929092, 0.22222198485810668,
        0.28571428743267796, 0.3999999999941046, 0.6666666666666735,
    ],
];

/// Gives `(n, f)` such that a positive normal `x` is `2ⁿ (1 + f)`, with `1 + f` within √2 of 1.
pub fn decompose(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let (one, least, width) = (x.bits_of(1.0), x.bits_of(FRAC_1_SQRT_2), x.fraction_bits());
    let shifted = x.to_bits() + (one - least);
    let biased = ((shifted >> width) + x.bits_of(rounder(x))).to_float();
    let factor = ((shifted & ((1 << width) - 1)) + least).to_float();
    (biased - (rounder(x) + (one >> width) as f64), factor - 1.0)
}

/// Gives `(n, ln(m))` such that a positive normal `x` is `2ⁿ m`.
fn parts(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    // ln(1 + f) is 2 atanh(s), and its first term 2s is f - sf, which hides the rounding of s.
    let (n, f) = decompose(x);
    let s = f / (f + 2.0);
    let square = s * s;
    (n, s.mul_add(square.mul_add(polynomial(square, LN), -f), f))
}

fn ln_of_normal(x: Float<'_>) -> Float<'_> {
    let (n, ln) = parts(x);
    n.mul_add(LN_2, n.mul_add(ln_2_rest(x), ln))
}

/// A logarithm of `x`, given one that is right if `x` is positive and normal.
fn checked<'a>(x: Float<'a>, logarithm: Float<'a>) -> Float<'a> {
    x.like(f64::NEG_INFINITY).only_if(x.equals(0.0)).unless(x.is_positive_normal(), logarithm)
}

/// `ln(x (1 + error))`, where `error` is tiny.
pub fn corrected_ln<'a>(x: Float<'a>, error: Float<'a>) -> Float<'a> {
    ln_of_normal(x).only_if(x.is_positive_normal()) + error
}

pub fn ln(x: Float<'_>) -> Float<'_> {
    checked(x, ln_of_normal(x))
}

pub fn log2(x: Float<'_>) -> Float<'_> {
    let (n, ln) = parts(x);
    checked(x, ln.mul_add(LOG2_E, n))
}

pub fn log10(x: Float<'_>) -> Float<'_> {
    let (n, ln) = parts(x);
    checked(x, n.mul_add(LOG10_2, ln * LOG10_E))
}

pub fn ln_1p(x: Float<'_>) -> Float<'_> {
    let (sum, lost) = exact_sum(x.like(1.0), x);
    corrected_ln(sum, lost / sum).copysign(x)
}
