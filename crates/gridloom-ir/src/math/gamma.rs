//! The gamma function and its logarithm.
//!
//! A small argument is moved to within 0.5 of 1 by `Γ(x + 1) = x Γ(x)`. A large one takes
//! Stirling's series, and if it is negative, the reflection `Γ(-a) = π / (a Γ(a) sin(-πa))`.

use std::f64::consts::{PI, TAU};

use super::float::{Float, append};
use crate::UnaryOp::{Abs, Exp, Ln, RoundTiesEven, Sin};
use crate::{BinaryOp, Builder, Value};

/// Stirling's series starts here.
const LARGE: u8 = 10;

/// `(1 / Γ(1 + r) - 1) / r` for `r` from -0.5 to 0.5, interpolated at Chebyshev's nodes.
#[rustfmt::skip]
const SINGLE: &[f64] = &[
    -1.101367752e-3, 7.107919349e-3, -9.631929144e-3, -4.218022399e-2, 1.665391090e-1,
    -4.200351379e-2, -6.558780754e-1, 5.772156718e-1,
];

#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "the last is fitted, though it is near Euler's constant")]
const DOUBLE: &[f64] = &[
    5.1041498417163275e-9, 4.939580133523849e-9, -2.056750434568255e-7, 1.1335045480626792e-6,
    -1.250484796492716e-6, -2.01349556850396e-5, 0.0001280502813722699, -0.00021524166229467653,
    -0.0011651675917944975, 0.007218943245911072, -0.00962197152787899, -0.04219773455552084,
    0.1665386113822915, -0.042002635034095515, -0.6558780715202539, 0.5772156649015329,
];

/// `B(2k) / (2k (2k - 1))`, of the Bernoulli numbers, from the last term to the first.
#[rustfmt::skip]
const STIRLING: [f64; 7] = [
    1.0 / 156.0, -691.0 / 360_360.0, 1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0,
    1.0 / 12.0,
];

/// Appends `Γ(x)`.
pub fn gamma(b: &mut Builder, x: Value) -> Value {
    append(b, x, of_any)
}

/// Appends `ln |Γ(x)|`.
pub fn ln_gamma(b: &mut Builder, x: Value) -> Value {
    append(b, x, |x| {
        let size = x.unary(Abs);
        let ln = size.unary(Ln);
        let positive = (size - 0.5) * (ln - 1.0) + (correction(size) + (TAU.ln() - 1.0) / 2.0);
        let negative = (x.like(PI) / (size * sin_pi(x)).unary(Abs)).unary(Ln) - positive;
        // Below 30 the terms of `negative` may cancel, but `Γ` itself is within range.
        positive
            .unless(x.is_below(0.0), negative.unless(x.is_integer(), f64::INFINITY))
            .unless(size.is_below(30.0), ln_of_small(x))
            .unless(size.is_below(1e-20), -ln)
    })
}

fn ln_of_small(x: Float<'_>) -> Float<'_> {
    let ln = of_any(x).unary(Abs).unary(Ln);
    ln.unless(x.is_below(0.0), ln.unless(x.is_integer(), f64::INFINITY))
}

fn of_any(x: Float<'_>) -> Float<'_> {
    let gamma = of_large(x).unless(x.unary(Abs).is_below(f64::from(LARGE)), of_small(x));
    gamma.unless(x.is_below(0.0), gamma.unless(x.is_integer(), f64::NAN))
}

fn of_small(x: Float<'_>) -> Float<'_> {
    let nearest = x.unary(RoundTiesEven);
    let rest = x - nearest;
    let reciprocal = rest * rest.polynomial(x.by_type(SINGLE, DOUBLE)) + 1.0;
    // Each factor is nearer to zero than `x` is, and so is exact.
    let (mut above, mut below) = (x.like(1.0), x.like(1.0));
    for step in (0..=LARGE).map(f64::from) {
        let factor = if step == 0.0 { x } else { x + step };
        below = below.unless(nearest.is_below(1.0 - step), below * factor);
        if step > 0.0 {
            above = above.unless(x.like(step).is_below(nearest), above * (x - step));
        }
    }
    above / reciprocal / below
}

fn of_large(x: Float<'_>) -> Float<'_> {
    // Beyond this, every result has overflowed or underflowed.
    let size = x.unary(Abs).at_most(x.by_type(45.0, 200.0));
    // `Γ(size)` is `root * rest`. Neither factor overflows, though the product may.
    let root = size.binary(BinaryOp::Pow, size * 0.5 - 0.25);
    let rest = root * (-size).unary(Exp) * (correction(size).unary(Exp) * TAU.sqrt());
    let reflected = x.like(PI) / (size * sin_pi(x)) / rest / root;
    (root * rest).unless(x.is_below(0.0), reflected)
}

/// `ln Γ(size)`, less Stirling's approximation of it.
fn correction(size: Float<'_>) -> Float<'_> {
    let inverse = size.like(1.0) / size;
    inverse * (inverse * inverse).polynomial(&STIRLING[size.by_type(4, 0)..])
}

/// `sin(πx)`, with the whole turns taken out exactly.
fn sin_pi(x: Float<'_>) -> Float<'_> {
    let nearest = x.unary(RoundTiesEven);
    let sine = ((x - nearest) * PI).unary(Sin);
    (-sine).unless((nearest * 0.5).is_integer(), sine)
}
