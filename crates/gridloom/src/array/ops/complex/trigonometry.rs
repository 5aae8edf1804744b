//! Complex circular and hyperbolic functions, and their inverses.
//!
//! The formulas are Kahan's, from "Branch Cuts for Complex Elementary Functions". On a branch cut,
//! the sign of a zero says which side is meant, as in C and NumPy.

use super::maths::sqrt;
use crate::lang::{Complex, ComplexPart, device_fn};

/// From here on, `sinh` and `cosh` are the same to the precision of an `f64`.
const LARGE: f32 = 20.0;

/// `function(i * z) / i`, which turns an odd hyperbolic function into the circular one, and back.
#[device_fn]
pub(super) fn turned<T: ComplexPart>(
    z: Complex<T>,
    function: impl Fn(Complex<T>) -> Complex<T>,
) -> Complex<T> {
    let result = function(Complex::new(-z.im, z.re));
    Complex::new(result.im, -result.re)
}

/// `sinh(x) * factor`, which overflows only if the product does.
#[device_fn]
fn sinh_times<T: ComplexPart>(x: T, factor: T) -> T {
    if x.abs() < T::of(LARGE) { x.sinh() * factor } else { cosh_times(x, factor * x.signum()) }
}

#[device_fn]
fn cosh_times<T: ComplexPart>(x: T, factor: T) -> T {
    let root = (x.abs() * T::of(0.5)).exp();
    if factor == T::ZERO {
        factor
    } else {
        (root * factor + factor / root / root / root) * T::of(0.5) * root
    }
}

#[device_fn]
pub(super) fn sinh<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    Complex::new(sinh_times(z.re, z.im.cos()), cosh_times(z.re, z.im.sin()))
}

#[device_fn]
pub(super) fn cosh<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    Complex::new(cosh_times(z.re, z.im.cos()), sinh_times(z.re, z.im.sin()))
}

#[device_fn]
pub(super) fn tanh<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    if z.re.abs() >= T::of(LARGE) {
        let small = (T::of(-2) * z.re.abs()).exp();
        return Complex::new(z.re.signum(), T::of(4) * z.im.sin() * z.im.cos() * small);
    }
    let (tan, sinh) = (z.im.tan(), z.re.sinh());
    let secant_squared = T::ONE + tan * tan;
    Complex::new(secant_squared * z.re.cosh() * sinh, tan) / (T::ONE + secant_squared * sinh * sinh)
}

/// The same direction, with no part so large that the formulas would overflow.
#[device_fn]
fn bounded<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let bound = |x: T| if x.is_infinite() { (T::MAX / T::of(4)).copysign(x) } else { x };
    Complex::new(bound(z.re), bound(z.im))
}

/// The square roots of `1 - z` and `1 + z`, and the imaginary part of `asin(z)`.
#[device_fn]
fn roots_beside_one<T: ComplexPart>(z: Complex<T>) -> (Complex<T>, Complex<T>, T) {
    let Complex { re, im } = bounded(z);
    let (below, above) =
        (sqrt(Complex::new(T::ONE - re, -im)), sqrt(Complex::new(T::ONE + re, im)));
    let is_infinite = z.re.is_infinite() || z.im.is_infinite();
    let height =
        if is_infinite { T::INFINITY.copysign(im) } else { (below.conj() * above).im.asinh() };
    (below, above, height)
}

#[device_fn]
pub(super) fn asin<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let (below, above, height) = roots_beside_one(z);
    Complex::new(bounded(z).re.atan2((below * above).re), height)
}

#[device_fn]
pub(super) fn acos<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let (below, above, height) = roots_beside_one(z);
    Complex::new(T::of(2) * below.re.atan2(above.re), -height)
}

#[device_fn]
pub(super) fn acosh<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let angle = acos(z);
    Complex::new(angle.im.abs(), angle.re.copysign(z.im))
}

#[device_fn]
pub(super) fn atanh<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    let z = bounded(z);
    let x = z.re.abs();
    let from_one = (T::ONE - x).hypot(z.im);
    let re = if from_one < T::of(0.25) {
        ((T::ONE + x).hypot(z.im).ln() - from_one.ln()) * T::of(0.5)
    } else {
        (x / from_one / from_one * T::of(4)).ln_1p() * T::of(0.25)
    };
    let im = z.im.atan2(((T::ONE - x) * (T::ONE + x) - z.im * z.im) * T::of(0.5)) * T::of(0.5);
    Complex::new(re.copysign(z.re), im)
}
