//! Element-wise methods, named as in Rust's standard library.

use super::expr::Expr;
use super::operand::Operand;
use crate::lang::device_fn;
use crate::lang::{Float, Number, Real};

/// Defines a device function that calls the scalar method, and the method that maps it.
macro_rules! methods {
    ($Bound:ident: $($name:ident($($argument:ident),*) -> $Out:tt: $doc:literal;)*) => {
        $(
            #[device_fn]
            fn $name<T: $Bound>(element: T $(, $argument: T)*) -> $Out {
                element.$name($($argument),*)
            }
        )*

        impl<T: $Bound> Expr<T> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(&self $(, $argument: impl Operand<T>)*) -> Expr<$Out> {
                $name::map(self $(, $argument)*)
            }
        )*}
    };
}

methods! {
    Real:
    abs() -> T: "The absolute value. That of an integer's least value wraps.";
    minimum(other) -> T: "The lesser of each element and `other`, or NaN if either is.";
    maximum(other) -> T: "The greater of each element and `other`, or NaN if either is.";
}

methods! {
    Float:
    floor() -> T: "Rounds down.";
    ceil() -> T: "Rounds up.";
    trunc() -> T: "Rounds toward zero.";
    round() -> T: "Rounds to the nearest integer, and halves away from zero.";
    round_ties_even() -> T: "Rounds to the nearest integer, and halves to the even one.";
    recip() -> T: "One divided by each element.";
    sqrt() -> T: "The square root.";
    cbrt() -> T: "The cube root.";
    exp() -> T: "e to the power of each element.";
    exp2() -> T: "Two to the power of each element.";
    exp_m1() -> T: "`exp() - 1`, accurate near zero.";
    ln() -> T: "The natural logarithm.";
    ln_1p() -> T: "The natural logarithm of one plus each element, accurate near zero.";
    log2() -> T: "The logarithm to base 2.";
    log10() -> T: "The logarithm to base 10.";
    sin() -> T: "The sine, of radians.";
    cos() -> T: "The cosine, of radians.";
    tan() -> T: "The tangent, of radians.";
    asin() -> T: "The inverse sine, in radians.";
    acos() -> T: "The inverse cosine, in radians.";
    atan() -> T: "The inverse tangent, in radians.";
    sinh() -> T: "The hyperbolic sine.";
    cosh() -> T: "The hyperbolic cosine.";
    tanh() -> T: "The hyperbolic tangent.";
    asinh() -> T: "The inverse hyperbolic sine.";
    acosh() -> T: "The inverse hyperbolic cosine.";
    atanh() -> T: "The inverse hyperbolic tangent.";
    erf() -> T: "The error function.";
    erfc() -> T: "`1 - erf()`, accurate for large elements.";
    powf(exponent) -> T: "Each element to the power `exponent`.";
    atan2(x) -> T: "The angle of the point `(x, self)`, in radians.";
    hypot(other) -> T: "The length of the vector `(self, other)`, without needless overflow.";
    copysign(sign) -> T: "Each element with the sign of `sign`.";
    mul_add(factor, addend) -> T: "`self * factor + addend`, rounded once.";
    is_nan() -> bool: "Whether each element is NaN.";
    is_infinite() -> bool: "Whether each element is an infinity.";
    is_finite() -> bool: "Whether each element is neither NaN nor an infinity.";
}

#[device_fn]
fn square<T: Number>(element: T) -> T {
    element * element
}

impl<T: Number> Expr<T> {
    /// Each element times itself.
    #[track_caller]
    pub fn square(&self) -> Self {
        square::map(self)
    }
}

impl<T: Real> Expr<T> {
    /// Holds each element between `low` and `high`, keeping NaN. If the two cross, `high` wins.
    #[track_caller]
    pub fn clamp(&self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        self.maximum(low).minimum(high)
    }
}
