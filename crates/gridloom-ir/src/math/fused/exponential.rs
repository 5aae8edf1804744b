//! The exponentials. Each splits its result into a power of two and a factor near 1.

use std::f64::consts::{LN_2, LOG2_E};

use super::arithmetic::{Coefficients, polynomial, rounder};
use crate::math::bits::Bits;
use crate::math::float::Float;

/// `(exp(r) - 1 - r) / r²` for `|r| <= ln(2) / 2`.
#[rustfmt::skip]
const EXP: Coefficients = [
    &[0.0013936578, 0.0083666975, 0.041666448, 0.16666542, 0.5],
    &[
        2.0922464661311496e-09, 2.5109218383550432e-08, 2.755724997588802e-07,
        2.755724369282833e-06, 2.480158735077093e-05, 0.00019841269886638658, 0.001388888888887286,
        0.008333333333321426, 0.041666666666666685, 0.16666666666666677, 0.5,
    ],
];

/// What rounding to the type of `x` takes from ln(2).
pub fn ln_2_rest(x: Float<'_>) -> f64 {
    x.by_type(-1.9046542e-9, 2.3190468138462996e-17)
}

/// Up to this magnitude, `exp` gives a normal number.
fn limit(x: Float<'_>) -> f64 {
    x.by_type(86.5, 707.0)
}

/// The number `2ⁿ (1 + fraction)`.
pub struct Power<'a> {
    /// `n`, in the bits of an exponent.
    pub exponent: Bits<'a>,
    pub fraction: Float<'a>,
}

impl<'a> Power<'a> {
    /// `2ⁿ eʳ`, where `rounded` is `n` plus the [`rounder`].
    fn new(rounded: Float<'a>, r: Float<'a>) -> Self {
        let fraction = (r * r).mul_add(polynomial(r, EXP), r);
        Self { exponent: rounded.to_bits() << r.fraction_bits(), fraction }
    }

    /// `e` to the power of `x + tail`, where `tail` is tiny.
    pub fn of_e(x: Float<'a>, tail: Option<Float<'a>>) -> Self {
        let rounded = x.mul_add(LOG2_E, rounder(x));
        let n = rounded - rounder(x);
        let r = n.mul_add(-ln_2_rest(x), n.mul_add(-LN_2, x));
        Self::new(rounded, tail.map_or(r, |tail| r + tail))
    }

    pub fn value(self) -> Float<'a> {
        ((self.fraction + 1.0).to_bits() + self.exponent).to_float()
    }

    /// The value, given roughly its logarithm, by which it may be out of range.
    pub fn checked(self, logarithm: Float<'a>) -> Float<'a> {
        let vanishes = logarithm.is_below(logarithm.by_type(-104.0, -746.0));
        let is_normal = logarithm.abs().is_below(limit(logarithm));
        logarithm.like(0.0).only_if(vanishes).unless(is_normal, self.value())
    }

    pub fn minus_one(self) -> Float<'a> {
        let scale = (self.exponent + self.fraction.bits_of(1.0)).to_float();
        scale.mul_add(self.fraction, scale - 1.0)
    }
}

pub fn exp(x: Float<'_>) -> Float<'_> {
    Power::of_e(x, None).checked(x)
}

pub fn exp2(x: Float<'_>) -> Float<'_> {
    let rounded = x + rounder(x);
    let r = (x - (rounded - rounder(x))) * LN_2;
    Power::new(rounded, r).checked(x * LN_2)
}

pub fn exp_m1(x: Float<'_>) -> Float<'_> {
    let bounded = x.unless(x.is_below(-limit(x)), -limit(x));
    Power::of_e(bounded, None).minus_one().copysign(x).only_if(x.is_below(limit(x)))
}
