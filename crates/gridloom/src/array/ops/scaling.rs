//! Powers of two, which keep intermediate results in range and cost no accuracy.

use std::marker::PhantomData;

use crate::lang::{Element, Float, Number, device_fn};

/// Constants for `f32` or `f64`. The figures in the comments are for `f32`.
pub(super) struct Scales<T>(PhantomData<T>);

impl<T> Scales<T> {
    /// The exponent at which `T` overflows: 128.
    pub(super) const RANGE: i32 = if size_of::<T>() == 8 { 1024 } else { 128 };
    /// 2⁸⁸, which makes the square of the least subnormal a normal number.
    pub(super) const UP: f64 = two_to(Self::UP_EXPONENT);
    const UP_EXPONENT: i32 = Self::RANGE * 11 / 16;
    pub(super) const DOWN: f64 = 1.0 / Self::UP;
    /// 2⁶⁰. A product of two numbers between this and its inverse is far from both ends of the range.
    pub(super) const LARGE: f64 = two_to(Self::RANGE * 15 / 32);
    pub(super) const SMALL: f64 = 1.0 / Self::LARGE;
    /// 2²⁵, the least number whose square is normal after scaling down.
    pub(super) const LEAST_SCALED_DOWN: f64 = two_to(Self::RANGE * 3 / 16 + 1);
}

const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `significand * 2^exponent`, as a [`ScaledProduct`](crate::node::Reducer::ScaledProduct) takes it.
#[derive(Clone, Copy, Element)]
#[repr(C)]
pub(crate) struct Scaled<T> {
    /// From 1 up to 2 in size, unless it is zero, infinite or NaN.
    pub(crate) significand: T,
    pub(crate) exponent: i64,
}

impl<T: Float> Scaled<T> {
    pub(crate) const ONE: Self = Self { significand: T::ONE, exponent: 0 };
}

#[device_fn]
pub(crate) fn scaled<T: Float>(x: T) -> Scaled<T> {
    // A subnormal number has no leading one until it is scaled up.
    let (normal, shift) = if x.abs() < T::MIN_POSITIVE {
        (x * T::of(Scales::<T>::UP), Scales::<T>::UP_EXPONENT)
    } else {
        (x, 0)
    };
    let (bits, field) = (normal.to_bits(), T::INFINITY.to_bits());
    let biased = i32::of((bits & field) >> (T::MANTISSA_DIGITS - 1));
    let is_regular = normal.is_finite() && normal != T::ZERO;
    let significand = if is_regular { T::from_bits(bits & !field | T::ONE.to_bits()) } else { x };
    Scaled { significand, exponent: i64::of(biased - (Scales::<T>::RANGE - 1) - shift) }
}

#[device_fn]
pub(crate) fn scaled_product<T: Float>(a: Scaled<T>, b: Scaled<T>) -> Scaled<T> {
    let product = scaled(a.significand * b.significand);
    Scaled {
        significand: product.significand,
        exponent: product.exponent + a.exponent + b.exponent,
    }
}

/// Scales in two steps, of which only the second can round.
#[device_fn]
pub(crate) fn unscaled<T: Float>(x: Scaled<T>) -> T {
    let most = i64::of(2 * (Scales::<T>::RANGE - 2));
    let exponent = i32::of(x.exponent.max(-most).min(most));
    let first = exponent >> 1;
    x.significand * Scales::<T>::power(first) * Scales::<T>::power(exponent - first)
}

#[device_fn]
impl<T: Float> Scales<T> {
    /// Two to a power that gives a normal number.
    fn power(exponent: i32) -> T {
        let biased = <T::Bits>::of(exponent + Self::RANGE - 1);
        T::from_bits(biased << (T::MANTISSA_DIGITS - 1))
    }
}
