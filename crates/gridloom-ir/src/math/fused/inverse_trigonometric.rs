//! The inverses of the sine, cosine and tangent. Each is a multiple of π/4 plus a small angle.

use std::f64::consts::FRAC_PI_4;

use super::arithmetic::{Coefficients, polynomial};
use super::trigonometric::half_pi_rest;
use crate::math::float::Float;

/// `(asin(s) - s) / s³` in `s²`, for `|s| <= 1/2`.
#[rustfmt::skip]
const ASIN: Coefficients = [
    &[0.0421625, 0.024178796, 0.045471452, 0.07495277, 0.16666754],
    &[
        0.031858337091135246, -0.01614535839714855, 0.01947802207204692, 0.006546235643254022,
        0.01216504090064454, 0.01388585658166974, 0.01735964424884278, 0.02237176181131266,
        0.03038195899692208, 0.04464285683105815, 0.07500000000335101, 0.16666666666665406,
    ],
];

/// `(atan(t) - t) / t³` in `t²`, for `|t| <= 1/2`.
#[rustfmt::skip]
const ATAN: Coefficients = [
    &[-0.05121797, 0.101530984, -0.14173456, 0.19994085, -0.3333323],
    &[
        0.010101927299315928, -0.027412249822928357, 0.04184990458294312, -0.05121424454594599,
        0.058581569373343814, -0.0666378763164558, 0.0769207141898749, -0.0909089606564598,
        0.11111110651424826, -0.1428571427616201, 0.19999999999899948, -0.33333333333332965,
    ],
];

/// `eighths π/4 + linear (1 + square series(square))`.
fn angle<'a>(
    eighths: Float<'a>,
    linear: Float<'a>,
    square: Float<'a>,
    series: Coefficients,
) -> Float<'a> {
    let sum = eighths.mul_add(FRAC_PI_4, linear);
    let lost = eighths.mul_add(FRAC_PI_4, -sum) + linear;
    let rest = eighths.mul_add(half_pi_rest(linear)[0] / 2.0, lost);
    sum + (linear * square).mul_add(polynomial(square, series), rest)
}

/// `sin²(acos(size) / 2)`, which is exact from 0.5 on.
fn haversine(size: Float<'_>) -> Float<'_> {
    size.mul_add(-0.5, 0.5)
}

pub fn asin(x: Float<'_>) -> Float<'_> {
    let (is_large, haversine) = (x.abs().is_above(0.5), haversine(x.abs()));
    let eighths = x.like(0.0).unless(is_large, 2.0);
    let linear = x.abs().unless(is_large, haversine.sqrt() * -2.0);
    angle(eighths, linear, (x * x).unless(is_large, haversine), ASIN).copysign(x)
}

pub fn acos(x: Float<'_>) -> Float<'_> {
    let (is_large, haversine) = (x.abs().is_above(0.5), haversine(x.abs()));
    let eighths = x.like(2.0).unless(is_large, x.like(0.0).unless(x.is_below(0.0), 4.0));
    let linear = (-x).unless(is_large, (haversine.sqrt() * 2.0).copysign(x));
    angle(eighths, linear, (x * x).unless(is_large, haversine), ASIN)
}

/// Gives `(eighths, t)` such that `atan(rise / run)` is `eighths π/4 + atan(t)`, with `|t| <= 1/2`.
/// Neither argument is negative, and one is above zero.
fn reduce<'a>(rise: Float<'a>, run: Float<'a>) -> (Float<'a>, Float<'a>) {
    let (is_flat, is_steep) = ((rise + rise).is_below(run), (run + run).is_below(rise));
    let choose = |flat: Float<'a>, diagonal: Float<'a>, steep: Float<'a>| {
        diagonal.unless(is_flat, flat).unless(is_steep, steep)
    };
    let eighths = choose(run.like(0.0), run.like(1.0), run.like(2.0));
    // Within a factor of two of each other, they have an exact difference.
    (eighths, choose(rise, rise - run, -run) / choose(run, rise + run, rise))
}

pub fn atan(x: Float<'_>) -> Float<'_> {
    let (eighths, t) = reduce(x.abs(), x.like(1.0));
    angle(eighths, t, t * t, ATAN).copysign(x)
}

pub fn atan2<'a>(y: Float<'a>, x: Float<'a>) -> Float<'a> {
    let sum = y.abs() + x.abs();
    let (eighths, t) = reduce(y.abs(), x.abs().unless(sum.equals(0.0), 1.0));
    // A negative `x` mirrors the angle about a quarter turn.
    let eighths = (eighths - 2.0).flip(x) + 2.0;
    angle(eighths, t.flip(x), t * t, ATAN).copysign(y).only_if(sum.is_below(f64::INFINITY))
}
