//! The four element types, behind one trait.

use std::ops::Neg;
use std::str::FromStr;

use gridloom::prelude::*;

use crate::library::ScalarDispatch;

/// What matrices hold: `f32`, `f64`, `Complex<f32>` or `Complex<f64>`.
///
/// Its methods work in kernels too. This trait is sealed.
#[device_fn]
#[expect(private_bounds, reason = "that is what seals it")]
pub trait Scalar: Number<Sum = Self> + Neg<Output = Self> + ScalarDispatch {
    /// The type of a norm or a singular value: `f32` or `f64`.
    type Real: Scalar<Real = Self::Real> + ComplexPart + FromStr;

    /// Whether it has an imaginary part.
    const IS_COMPLEX: bool;

    /// The number with these parts. A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;

    /// The real and the imaginary part.
    fn parts(self) -> (Self::Real, Self::Real);
}

macro_rules! scalars {
    ($($R:ty),*) => {$(
        #[device_fn]
        impl Scalar for $R {
            type Real = $R;
            const IS_COMPLEX: bool = false;

            fn from_parts(re: $R, _: $R) -> Self {
                re
            }

            fn parts(self) -> ($R, $R) {
                (self, 0.0)
            }
        }

        #[device_fn]
        impl Scalar for Complex<$R> {
            type Real = $R;
            const IS_COMPLEX: bool = true;

            fn from_parts(re: $R, im: $R) -> Self {
                Complex { re, im }
            }

            fn parts(self) -> ($R, $R) {
                (self.re, self.im)
            }
        }
    )*};
}

scalars!(f32, f64);

#[device_fn]
pub fn from_real<T: Scalar>(re: T::Real) -> T {
    T::from_parts(re, T::Real::ZERO)
}

#[device_fn]
pub fn real_part<T: Scalar>(z: T) -> T::Real {
    z.parts().0
}

#[device_fn]
pub fn conjugate<T: Scalar>(z: T) -> T {
    let (re, im) = z.parts();
    T::from_parts(re, -im)
}

#[device_fn]
pub fn scaled<T: Scalar>(z: T, factor: T::Real) -> T {
    let (re, im) = z.parts();
    T::from_parts(re * factor, im * factor)
}

#[device_fn]
pub fn divided<T: Scalar>(z: T, divisor: T::Real) -> T {
    let (re, im) = z.parts();
    T::from_parts(re / divisor, im / divisor)
}

#[device_fn]
pub fn magnitude<T: Scalar>(z: T) -> T::Real {
    let (re, im) = z.parts();
    if T::IS_COMPLEX { re.hypot(im) } else { absolute(re) }
}

#[device_fn]
pub fn magnitude_squared<T: Scalar>(z: T) -> T::Real {
    let (re, im) = z.parts();
    if T::IS_COMPLEX { re * re + im * im } else { re * re }
}

/// The magnitude of the larger part. NaN counts as infinity, so that no comparison overlooks it.
#[device_fn]
pub fn largest_part<T: Scalar>(z: T) -> T::Real {
    let (re, im) = z.parts();
    let of_part = |part: T::Real| smaller(absolute(part), T::Real::INFINITY);
    if T::IS_COMPLEX { larger(of_part(re), of_part(im)) } else { of_part(re) }
}

// Rust finds `abs`, `min` and `max` on a type parameter, but not on `T::Real`.

#[device_fn]
pub fn absolute<R: Float>(x: R) -> R {
    x.abs()
}

#[device_fn]
pub fn smaller<R: Float>(a: R, b: R) -> R {
    a.min(b)
}

#[device_fn]
pub fn larger<R: Float>(a: R, b: R) -> R {
    a.max(b)
}

/// `z / |z|`, or zero.
#[device_fn]
pub fn phase<T: Scalar>(z: T) -> T {
    let (re, im) = z.parts();
    if z == T::ZERO {
        T::ZERO
    } else if T::IS_COMPLEX {
        divided(z, magnitude(z))
    } else {
        T::from_parts(re.signum(), im)
    }
}

/// The power of two that brings `size` near 1. Scaling by it is exact, and keeps squares in range.
#[device_fn]
pub fn scale_for<R: Float>(size: R) -> R {
    let power = R::from_bits(size.to_bits() & R::INFINITY.to_bits());
    power.max(R::MIN_POSITIVE).min(R::MIN_POSITIVE.recip()).recip()
}

/// `a / b`. In a kernel, the operator overflows where the square of a complex `b` does.
#[device_fn]
pub fn quotient<T: Scalar>(a: T, b: T) -> T {
    if T::IS_COMPLEX {
        let scale = scale_for(largest_part(b));
        scaled(a / scaled(b, scale), scale)
    } else {
        a / b
    }
}

/// The conjugate of each element. A real view stays a view, which `matmul` reads where it lies.
pub fn conjugated<T: Scalar>(x: &Expr<T>) -> Expr<T> {
    if T::IS_COMPLEX { conjugate::map(x) } else { x.clone() }
}

/// The Euclidean norm of all the elements.
pub fn norm<T: Scalar>(x: &Expr<T>) -> Expr<T::Real> {
    magnitude::map(x).norm()
}

pub fn epsilon<T: Scalar>() -> f64 {
    T::Real::EPSILON.to_f64()
}
