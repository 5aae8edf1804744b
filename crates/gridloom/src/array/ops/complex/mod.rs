//! Element-wise methods of complex numbers, named as in num-complex.

mod maths;
mod trigonometry;

pub(super) use self::maths::quotient;
use self::trigonometry::turned;
use crate::array::expr::Expr;
use crate::array::operand::Operand;
use crate::lang::{Complex, ComplexMethods, ComplexPart, device_fn};

macro_rules! methods {
    ($($name:ident($z:ident $(, $real:ident)?) -> $Out:ty = $body:expr, $doc:literal;)*) => {
        $(
            #[device_fn]
            fn $name<T: ComplexPart>($z: Complex<T> $(, $real: T)?) -> $Out {
                $body
            }
        )*

        impl<T: ComplexPart> Expr<Complex<T>> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(&self $(, $real: impl Operand<T>)?) -> Expr<$Out> {
                $name::map(self $(, $real)?)
            }
        )*}
    };
}

methods! {
    re(z) -> T = z.re, "The real part.";
    im(z) -> T = z.im, "The imaginary part.";
    abs(z) -> T = z.norm(), "The magnitude of each element, which num-complex calls `norm`.";
    norm_sqr(z) -> T = z.norm_sqr(), "The square of each element's magnitude.";
    arg(z) -> T = z.arg(), "The angle from the positive real axis, from -π to π.";
    conj(z) -> Complex<T> = z.conj(), "The complex conjugate.";
    scale(z, factor) -> Complex<T> = z * factor, "Each element times a real `factor`.";
    unscale(z, divisor) -> Complex<T> = z / divisor, "Each element divided by a real `divisor`.";
    exp(z) -> Complex<T> = maths::exp(z), "e to the power of each element.";
    ln(z) -> Complex<T> = maths::ln(z), "The principal natural logarithm.";
    sqrt(z) -> Complex<T> = maths::sqrt(z), "The principal square root.";
    powf(z, exponent) -> Complex<T> = maths::powf(z, exponent), "Each element to a real power.";
    sin(z) -> Complex<T> = turned(z, trigonometry::sinh), "The sine.";
    cos(z) -> Complex<T> = trigonometry::cosh(Complex::new(-z.im, z.re)), "The cosine.";
    tan(z) -> Complex<T> = turned(z, trigonometry::tanh), "The tangent.";
    asin(z) -> Complex<T> = trigonometry::asin(z), "The principal inverse sine.";
    acos(z) -> Complex<T> = trigonometry::acos(z), "The principal inverse cosine.";
    atan(z) -> Complex<T> = turned(z, trigonometry::atanh), "The principal inverse tangent.";
    sinh(z) -> Complex<T> = trigonometry::sinh(z), "The hyperbolic sine.";
    cosh(z) -> Complex<T> = trigonometry::cosh(z), "The hyperbolic cosine.";
    tanh(z) -> Complex<T> = trigonometry::tanh(z), "The hyperbolic tangent.";
    asinh(z) -> Complex<T> = turned(z, trigonometry::asin), "The principal inverse hyperbolic sine.";
    acosh(z) -> Complex<T> = trigonometry::acosh(z), "The principal inverse hyperbolic cosine.";
    atanh(z) -> Complex<T> = trigonometry::atanh(z), "The principal inverse hyperbolic tangent.";
    is_nan(z) -> bool = z.is_nan(), "Whether either part of each element is NaN.";
    is_finite(z) -> bool = z.is_finite(), "Whether both parts of each element are finite.";
}

#[device_fn]
fn complex<T: ComplexPart>(re: T, im: T) -> Complex<T> {
    Complex::new(re, im)
}

#[device_fn]
fn from_polar<T: ComplexPart>(r: T, theta: T) -> Complex<T> {
    <Complex<T> as ComplexMethods<T>>::from_polar(r, theta)
}

impl<T: ComplexPart> Expr<Complex<T>> {
    /// Complex numbers from their real and imaginary parts.
    #[track_caller]
    pub fn complex(re: impl Operand<T>, im: impl Operand<T>) -> Self {
        complex::map(re, im)
    }

    /// Complex numbers from their magnitudes and angles.
    #[track_caller]
    pub fn from_polar(r: impl Operand<T>, theta: impl Operand<T>) -> Self {
        from_polar::map(r, theta)
    }
}
