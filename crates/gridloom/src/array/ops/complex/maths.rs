//! Complex functions whose intermediate results stay in range wherever the answer does.
//!
//! Kernels have num-complex's versions, as the host does. Expressions have these.

use std::sync::Arc;

use crate::Result;
use crate::array::expr::Expr;
use crate::array::ops::scaling::Scales;
use crate::lang::{Complex, ComplexMethods, ComplexPart, device_fn};
use crate::node::Node;

/// Divides two nodes of complex numbers, whose parts are `f64` if `double`.
#[track_caller]
pub(in crate::array::ops) fn quotient(
    a: Result<Arc<Node>>,
    b: Result<Arc<Node>>,
    double: bool,
) -> Result<Arc<Node>> {
    match double {
        true => div::map::<f64>(Expr::built(a), Expr::built(b)).node,
        false => div::map::<f32>(Expr::built(a), Expr::built(b)).node,
    }
}

#[device_fn]
fn size<T: ComplexPart>(z: Complex<T>) -> T {
    z.re.abs().max(z.im.abs())
}

#[device_fn]
fn is_moderate<T: ComplexPart>(x: T) -> bool {
    let size = x.abs();
    (size == T::ZERO) | (size > T::of(Scales::<T>::SMALL)) & (size < T::of(Scales::<T>::LARGE))
}

/// An even power of two that moves a number off the very ends of the range.
#[device_fn]
fn scale_for<T: ComplexPart>(z: Complex<T>) -> T {
    if size(z) > T::MAX / T::of(4) {
        T::of(0.25)
    } else if size(z) < T::MIN_POSITIVE / T::EPSILON {
        T::ONE / (T::EPSILON * T::EPSILON)
    } else {
        T::ONE
    }
}

/// num-complex's formula where that is safe, and otherwise Smith's, scaled.
#[device_fn]
fn div<T: ComplexPart>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    if size(b) == T::ZERO && !b.is_nan() {
        a / T::ZERO
    } else if is_moderate(a.re) & is_moderate(a.im) & is_moderate(b.re) & is_moderate(b.im) {
        a / b
    } else {
        let (up, down) = (scale_for(a), scale_for(b));
        let (mut a, mut b) = (a * up, b * down);
        if b.re.abs() < b.im.abs() {
            (a, b) = (Complex::new(a.im, -a.re), Complex::new(b.im, -b.re));
        }
        let ratio = b.im / b.re;
        let cross = if ratio.abs() >= T::MIN_POSITIVE || b.im == T::ZERO {
            Complex::new(a.im * ratio, -a.re * ratio)
        } else {
            Complex::new(a.im / b.re * b.im, -a.re / b.re * b.im)
        };
        (a + cross) / (b.re + b.im * ratio) * (down / up)
    }
}

#[device_fn]
pub(super) fn sqrt<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let scale = scale_for(z);
    (z * scale).sqrt() / scale.sqrt()
}

#[device_fn]
pub(super) fn ln<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let (half, larger, smaller) = (T::of(0.5), size(z), z.re.abs().min(z.im.abs()));
    let re = if larger > half && larger < T::of(1.4) && !z.is_nan() {
        // Near the unit circle, the answer is in the bits that rounding the squares would lose.
        let (p, q) = (larger * larger, smaller * smaller);
        let lost = larger.mul_add(larger, -p) + smaller.mul_add(smaller, -q);
        let beyond_one = if p < half { (p - half) + (q - half) } else { (p - T::ONE) + q };
        (beyond_one + lost).ln_1p() * half
    } else {
        let scale = scale_for(z);
        (z * scale).norm().ln() - scale.ln()
    };
    Complex::new(re, z.arg())
}

#[device_fn]
pub(super) fn exp<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    // The greatest whole number whose exponential is finite.
    let most = (T::of(Scales::<T>::RANGE) * T::LN_2).floor();
    if z.re > most && z.re.is_finite() && z.im != T::ZERO {
        let second = (z.re - most).min(most);
        Complex::new(z.im.cos(), z.im.sin())
            * most.exp()
            * second.exp()
            * (z.re - most - second).exp()
    } else {
        z.exp()
    }
}

#[device_fn]
pub(super) fn powf<T: ComplexPart>(z: Complex<T>, exponent: T) -> Complex<T> {
    let scale = scale_for(z);
    if scale == T::ONE || size(z) == T::ZERO || !z.is_finite() || exponent == T::ZERO {
        z.powf(exponent)
    } else {
        let radius = (z * scale).norm().powf(exponent) * scale.powf(-exponent);
        let (sin, cos) = (z.arg() * exponent).sin_cos();
        Complex::new(cos, sin) * radius
    }
}
