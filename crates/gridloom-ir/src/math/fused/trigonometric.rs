//! The sine, cosine and tangent. Each takes whole quarter turns out of its angle.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::arithmetic::{Coefficients, polynomial, rounder};
use crate::math::bits::Bits;
use crate::math::float::Float;

/// `(sin(r) - r) / r³` in `r²`, for `|r| <= π/4`.
#[rustfmt::skip]
const SIN: Coefficients = [
    &[-0.00019505629, 0.008332096, -0.16666654],
    &[
        1.5890582624907724e-10, -2.5050653284458574e-08, 2.7557313041239736e-06,
        -0.00019841269828001898, 0.008333333333320274, -0.16666666666666624,
    ],
];

/// `(cos(r) - 1) / r²`, likewise.
#[rustfmt::skip]
const COS: Coefficients = [
    &[2.4428404e-05, -0.001388729, 0.041666646, -0.5],
    &[
        -1.1355153594645546e-11, 2.087563768858643e-09, -2.755731373331849e-07,
        2.4801587287382823e-05, -0.0013888888888870844, 0.04166666666666658, -0.5,
    ],
];

/// What rounding to the type of `x` takes from π/2, and what it takes from that.
pub fn half_pi_rest(x: Float<'_>) -> [f64; 2] {
    x.by_type([-4.371139e-8, -1.7151245e-15], [6.123233995736766e-17, -1.4973849048591698e-33])
}

/// The magnitude of an angle, as quarter turns and a remainder.
struct Angle<'a> {
    /// In the low bits.
    quarters: Bits<'a>,
    /// Of the remainder.
    sin: Float<'a>,
    cos: Float<'a>,
}

impl<'a> Angle<'a> {
    fn of(x: Float<'a>) -> Self {
        // Up to this magnitude, three parts of π/2 are enough.
        let x = x.abs().only_if(x.abs().is_below(x.by_type(131_072.0, 1e9)));
        let quarters = x.mul_add(FRAC_2_PI, rounder(x));
        let (n, [second, third]) = (x.like(rounder(x)) - quarters, half_pi_rest(x));
        let r = n.mul_add(third, n.mul_add(second, n.mul_add(FRAC_PI_2, x)));
        let square = r * r;
        Self {
            quarters: quarters.to_bits(),
            sin: (square * r).mul_add(polynomial(square, SIN), r),
            cos: square.mul_add(polynomial(square, COS), 1.0),
        }
    }

    fn sine(self) -> Float<'a> {
        // The bit that counts half turns moves to the sign.
        let sign = (self.quarters << self.sin.by_type(30, 62)).to_float();
        self.cos.unless((self.quarters & 1).is_zero(), self.sin).flip(sign)
    }
}

pub fn sin(x: Float<'_>) -> Float<'_> {
    Angle::of(x).sine().flip(x)
}

pub fn cos(x: Float<'_>) -> Float<'_> {
    let angle = Angle::of(x);
    Angle { quarters: angle.quarters + 1, ..angle }.sine()
}

pub fn tan(x: Float<'_>) -> Float<'_> {
    let Angle { quarters, sin, cos } = Angle::of(x);
    let is_even = (quarters & 1).is_zero();
    ((-cos).unless(is_even, sin) / sin.unless(is_even, cos)).flip(x)
}
