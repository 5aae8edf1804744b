//! Complex numbers. The operators here take the same steps as num-complex's, and so round alike.

use std::mem::offset_of;

use gridloom_ir::Type;
use gridloom_macros::{built_in, device_fn, twins};
use num_complex::Complex;

use super::cast::{Exact, Narrow};
use super::float::Float;
use super::real::{Arithmetic, Convertible, Number};
use super::{compound_assignments, like_a_primitive};
use crate::lang::bytes::{Decoder, Encoder};
use crate::lang::element::{Data, Element, struct_layout};

/// What a [`Complex`] number is made of: `f32` or `f64`.
pub trait ComplexPart: Float + Exact + num_traits::NumAssign {}

impl ComplexPart for f32 {}
impl ComplexPart for f64 {}

// SAFETY: `Complex` is `repr(C)` with these two fields of one float type, so it has no padding.
unsafe impl<T: ComplexPart> Data for Complex<T> {
    const PLAIN: bool = true;

    fn layout() -> Type {
        let re = ("re", offset_of!(Self, re), T::layout());
        let im = ("im", offset_of!(Self, im), T::layout());
        struct_layout::<Self>(&format!("Complex<{}>", T::SCALAR), vec![re, im])
    }

    fn encode_element(number: &Self, mut to: Encoder<'_>) {
        to.part(0, &number.re);
        to.part(1, &number.im);
    }

    fn decode_element(from: Decoder<'_>) -> Self {
        Self { re: from.part(0), im: from.part(1) }
    }
}

impl<T: ComplexPart> Element for Complex<T> {}

#[device_fn]
impl<T: ComplexPart> Number for Complex<T> {
    type Sum = Self;

    const ZERO: Self = Self::new(T::ZERO, T::ZERO);
    const ONE: Self = Self::new(T::ONE, T::ZERO);
    const NEGATIVE_ZERO: Self = Self::new(T::NEGATIVE_ZERO, T::NEGATIVE_ZERO);
}

#[device_fn]
impl<T: ComplexPart> Arithmetic for Complex<T> {
    type Working = Self;

    fn add_product(self, a: Self, b: Self) -> Self {
        let re = self.re.add_product(a.re, b.re).add_product(-a.im, b.im);
        Self { re, im: self.im.add_product(a.re, b.im).add_product(a.im, b.re) }
    }
}

#[device_fn]
impl<T: ComplexPart> Narrow for Complex<T> {
    fn narrow<P: Exact>(value: P) -> Self {
        Self { re: T::narrow(value), im: T::ZERO }
    }

    fn narrow_complex<P: Exact>(re: P, im: P) -> Self {
        Self { re: T::narrow(re), im: T::narrow(im) }
    }
}

#[device_fn]
impl<T: ComplexPart> Convertible for Complex<T> {
    fn converted<U: Number>(self) -> U {
        U::narrow_complex(self.re, self.im)
    }
}

macro_rules! operators {
    ($generics:tt $($Trait:ident::$method:ident($a:ident: $A:ty, $b:ident: $B:ty) -> $Out:ty = $parts:expr;)*) => {
        $(operators!(@one $generics $Trait $method $a $A, $b $B, $Out, $parts);)*
    };
    (@one [$($generics:tt)*] $Trait:ident $method:ident $a:ident $A:ty, $b:ident $B:ty, $Out:ty, $parts:expr) => {
        #[twins]
        impl<$($generics)*> $Trait<$B> for $A {
            fn $method($a: $A, $b: $B) -> $Out {
                let (re, im) = $parts;
                Complex { re, im }
            }
        }
    };
}

operators! {
    [T: ComplexPart]
    Add::add(a: Complex<T>, b: Complex<T>) -> Self = (a.re + b.re, a.im + b.im);
    Sub::sub(a: Complex<T>, b: Complex<T>) -> Self = (a.re - b.re, a.im - b.im);
    Mul::mul(a: Complex<T>, b: Complex<T>) -> Self =
        (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div::div(a: Complex<T>, b: Complex<T>) -> Self =
        ((a.re * b.re + a.im * b.im) / b.norm_sqr(), (a.im * b.re - a.re * b.im) / b.norm_sqr());
    Add::add(a: Complex<T>, b: T) -> Self = (a.re + b, a.im);
    Sub::sub(a: Complex<T>, b: T) -> Self = (a.re - b, a.im);
    Mul::mul(a: Complex<T>, b: T) -> Self = (a.re * b, a.im * b);
    Div::div(a: Complex<T>, b: T) -> Self = (a.re / b, a.im / b);
}

macro_rules! real_on_the_left {
    ($($T:ty),*) => {$(
        operators! {
            []
            Add::add(a: $T, b: Complex<$T>) -> Complex<$T> = (a + b.re, b.im);
            Sub::sub(a: $T, b: Complex<$T>) -> Complex<$T> = (a - b.re, 0.0 - b.im);
            Mul::mul(a: $T, b: Complex<$T>) -> Complex<$T> = (a * b.re, a * b.im);
            Div::div(a: $T, b: Complex<$T>) -> Complex<$T> =
                (a * b.re / b.norm_sqr(), 0.0 - a * b.im / b.norm_sqr());
        }
    )*};
}

real_on_the_left!(f32, f64);

compound_assignments!([T: ComplexPart] Complex<T>, Complex<T>: Add Sub Mul Div);
compound_assignments!([T: ComplexPart] Complex<T>, T: Add Sub Mul Div);
like_a_primitive!([T: ComplexPart] Complex<T>: Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign);

#[twins]
impl<T: ComplexPart> Neg for Complex<T> {
    fn neg(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }
}

#[twins]
impl<T: ComplexPart> PartialEq for Complex<T> {
    fn eq(self, other: Self) -> bool {
        (self.re == other.re) & (self.im == other.im)
    }
}

/// The methods of [`Complex`] that a device has.
#[allow(missing_docs, reason = "num-complex documents them")]
#[built_in]
pub trait ComplexMethods<T>: Copy {
    fn new(re: T, im: T) -> Self;
    fn i() -> Self;
    fn cis(phase: T) -> Self;
    fn from_polar(r: T, theta: T) -> Self;
    fn to_polar(self) -> (T, T);
    fn conj(&self) -> Self;
    fn inv(&self) -> Self;
    fn scale(&self, factor: T) -> Self;
    fn unscale(&self, divisor: T) -> Self;
    fn norm_sqr(&self) -> T;
    fn norm(self) -> T;
    fn arg(self) -> T;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    fn powf(self, exponent: T) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
}

#[built_in]
impl<T: ComplexPart> ComplexMethods<T> for Complex<T> {
    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn i() -> Self {
        Self::new(T::ZERO, T::ONE)
    }

    fn cis(phase: T) -> Self {
        Self::new(phase.cos(), phase.sin())
    }

    fn from_polar(r: T, theta: T) -> Self {
        Self::cis(theta) * r
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn conj(&self) -> Self {
        Self::new(self.re, -self.im)
    }

    fn inv(&self) -> Self {
        self.conj() / self.norm_sqr()
    }

    fn scale(&self, factor: T) -> Self {
        *self * factor
    }

    fn unscale(&self, divisor: T) -> Self {
        *self / divisor
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn exp(self) -> Self {
        let r = self.re.exp();
        if self.im == T::ZERO {
            Self::new(r, self.im)
        } else if self.re.is_infinite() && !self.im.is_finite() {
            Self::new(r, if r == T::ZERO { r } else { T::NAN })
        } else {
            Self::from_polar(r, self.im)
        }
    }

    fn ln(self) -> Self {
        Self::new(self.norm().ln(), self.arg())
    }

    fn sqrt(self) -> Self {
        let two = T::of(2);
        let larger = (self.re.abs() / two + self.norm() / two).sqrt();
        let smaller = if larger == T::ZERO { larger } else { self.im.abs() / (two * larger) };
        if self.im.is_infinite() {
            Self::new(T::INFINITY, self.im)
        } else if self.re < T::ZERO {
            Self::new(smaller, larger.copysign(self.im))
        } else {
            Self::new(larger, smaller.copysign(self.im))
        }
    }

    fn powf(self, exponent: T) -> Self {
        let angle = if exponent == T::ZERO { exponent } else { self.arg() * exponent };
        Self::from_polar(self.norm().powf(exponent), angle)
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
}
