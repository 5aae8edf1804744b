//! The hyperbolic functions, from the exponential, and their inverses, from the logarithm.

use super::arithmetic::{exact_sum, polynomial};
use super::exponential::{Power, exp, exp_m1};
use super::logarithm::{LN, corrected_ln};
use crate::math::float::Float;

pub fn sinh(x: Float<'_>) -> Float<'_> {
    let grown = exp_m1(x.abs());
    ((grown + grown / (grown + 1.0)) * 0.5).flip(x)
}

pub fn cosh(x: Float<'_>) -> Float<'_> {
    let power = exp(x.abs());
    power.mul_add(0.5, x.like(0.5) / power)
}

pub fn tanh(x: Float<'_>) -> Float<'_> {
    let grown = Power::of_e((x.abs() + x.abs()).at_most(40.0), None).minus_one();
    (grown / (grown + 2.0)).flip(x)
}

/// `ln(x + √(x² + 1))`, with the rounding of the root and of the sum made up for.
pub fn asinh(x: Float<'_>) -> Float<'_> {
    let root = x.mul_add(x, 1.0).sqrt();
    let (sum, lost) = exact_sum(root, x.abs());
    // The root is short by `residual / twice`.
    let (residual, twice) = (x.mul_add(x, (-root).mul_add(root, 1.0)), root + root);
    corrected_ln(sum, lost.mul_add(twice, residual) / (sum * twice)).copysign(x)
}

/// `ln(x + √(x² - 1))`, with the rounding of the sum made up for.
pub fn acosh(x: Float<'_>) -> Float<'_> {
    let (sum, lost) = exact_sum(x, x.mul_add(x, -1.0).sqrt());
    corrected_ln(sum, lost / sum).only_if(x.is_at_least(1.0))
}

/// `ln((1 + x) / (1 - x)) / 2`, with the rounding of the ratio made up for.
pub fn atanh(x: Float<'_>) -> Float<'_> {
    let (size, square) = (x.abs(), x * x);
    let (above, above_rest) = exact_sum(x.like(1.0), size);
    let (below, below_rest) = exact_sum(x.like(1.0), -size);
    let ratio = above / below;
    let residual = (-ratio).mul_add(below_rest, (-ratio).mul_add(below, above) + above_rest);
    let far = corrected_ln(ratio, residual / above) * 0.5;
    let near = (square * size * 0.5).mul_add(polynomial(square, LN), size);
    far.unless(size.is_below(0.17), near).copysign(x)
}
