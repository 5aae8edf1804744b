//! The reference's numbers: pairs of `f64`s, with about 100 bits of precision.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Default)]
pub struct Wide {
    pub high: f64,
    low: f64,
}

impl Wide {
    pub fn of(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    /// The exact sum.
    fn sum_of(a: f64, b: f64) -> Self {
        let (high, from_b) = (a + b, a + b - a);
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    pub fn sqrt(self) -> Self {
        let root = Self::of(self.high.sqrt());
        if root.high == 0.0 { root } else { root + (self - root * root) / (2.0 * root.high) }
    }

    /// How far `x` is from it.
    pub fn error_of(self, x: f64) -> f64 {
        (Self::of(x) - self).high
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self::sum_of(self.high, other.high);
        Self::sum_of(sum.high, sum.low + self.low + other.low)
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self { high: -other.high, low: -other.low }
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        let cross = self.high * other.low + self.low * other.high;
        Self::sum_of(high, self.high.mul_add(other.high, -high) + cross)
    }
}

impl Div<f64> for Wide {
    type Output = Self;

    fn div(self, divisor: f64) -> Self {
        let high = self.high / divisor;
        Self::sum_of(high, (self - Self::of(high) * Self::of(divisor)).high / divisor)
    }
}

impl Sum for Wide {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}
