//! What the elementary functions need of a float type, so that each is written once.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::cpu::simd::Lane;

/// `f32` or `f64`. The methods named for bits treat it as an unsigned integer.
pub trait Real:
    Lane
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const BITS: u32;
    const FRACTION_BITS: u32;
    const MIN_POSITIVE: Self;

    fn of(value: f64) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn trunc(self) -> Self;
    fn is_nan(self) -> bool;
    fn copysign(self, sign: Self) -> Self;
    fn add_bits(self, other: Self) -> Self;
    fn sub_bits(self, other: Self) -> Self;
    fn and_bits(self, other: Self) -> Self;
    fn xor_bits(self, other: Self) -> Self;
    fn shl_bits(self, amount: u32) -> Self;
    fn shr_bits(self, amount: u32) -> Self;
    fn is_odd_bits(self) -> bool;
}

macro_rules! real {
    ($float:ident) => {
        impl Real for $float {
            const BITS: u32 = size_of::<Self>() as u32 * 8;
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
            const MIN_POSITIVE: Self = Self::MIN_POSITIVE;

            real! {
                of(value: f64) -> Self = value as Self;
                mul_add(self, factor: Self, term: Self) -> Self = self.mul_add(factor, term);
                abs(self) -> Self = self.abs();
                trunc(self) -> Self = self.trunc();
                is_nan(self) -> bool = self.is_nan();
                copysign(self, sign: Self) -> Self = self.copysign(sign);
                add_bits(self, other: Self) -> Self =
                    Self::from_bits(self.to_bits().wrapping_add(other.to_bits()));
                sub_bits(self, other: Self) -> Self =
                    Self::from_bits(self.to_bits().wrapping_sub(other.to_bits()));
                and_bits(self, other: Self) -> Self = Self::from_bits(self.to_bits() & other.to_bits());
                xor_bits(self, other: Self) -> Self = Self::from_bits(self.to_bits() ^ other.to_bits());
                shl_bits(self, amount: u32) -> Self = Self::from_bits(self.to_bits() << amount);
                shr_bits(self, amount: u32) -> Self = Self::from_bits(self.to_bits() >> amount);
                is_odd_bits(self) -> bool = self.to_bits() & 1 != 0;
            }
        }
    };
    ($($name:ident $parameters:tt -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $parameters -> $result {
            $body
        }
    )*};
}

real!(f32);
real!(f64);
