//! Element-wise methods, named as in Rust's standard library.

use crate::array::expr::Expr;
use crate::array::operand::Operand;
use crate::lang::{Float, Integer, Number, Real, device_fn};

/// Defines a device function that calls the scalar method, and the method that maps it.
macro_rules! methods {
    ($Bound:ident: $($name:ident($($argument:ident: $Type:ty),*) -> $Out:ty: $doc:literal;)*) => {
        $(
            #[device_fn]
            #[track_caller]
            fn $name<T: $Bound>(element: T $(, $argument: $Type)*) -> $Out {
                element.$name($($argument),*)
            }
        )*

        impl<T: $Bound> Expr<T> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(&self $(, $argument: impl Operand<$Type>)*) -> Expr<$Out> {
                $name::map(self $(, $argument)*)
            }
        )*}
    };
}

methods! {
    Real:
    abs() -> T: "The absolute value. That of an integer's least value wraps.";
    minimum(other: T) -> T: "The lesser of each element and `other`, or NaN if either is.";
    maximum(other: T) -> T: "The greater of each element and `other`, or NaN if either is.";
    signum() -> T: "1 or -1, by the sign. An integer zero gives 0, but a float zero has a sign.";
    midpoint(other: T) -> T: "Half way to `other`, without overflow. Integers round toward zero.";
    div_euclid(divisor: T) -> T: "The quotient that leaves a remainder which is not negative.";
    rem_euclid(divisor: T) -> T: "The remainder that is not negative.";
}

methods! {
    Integer:
    pow(exponent: u32) -> T: "Each element to the power `exponent`, wrapping on overflow.";
    isqrt() -> T: "The square root, rounded down. A negative element is a fault.";
    ilog2() -> u32: "The logarithm to base 2, rounded down. An element below 1 is a fault.";
    ilog10() -> u32: "The logarithm to base 10, rounded down. An element below 1 is a fault.";
    saturating_add(other: T) -> T: "The sum, held within the type's range.";
    saturating_sub(other: T) -> T: "The difference, held within the type's range.";
    saturating_mul(other: T) -> T: "The product, held within the type's range.";
    wrapping_div(divisor: T) -> T: "The quotient, in which `MIN / -1` wraps and is no fault.";
    wrapping_rem(divisor: T) -> T: "The remainder, in which `MIN % -1` is zero and no fault.";
    wrapping_neg() -> T: "The negation, wrapping, which unsigned types have too.";
    count_ones() -> u32: "The number of bits that are set.";
    count_zeros() -> u32: "The number of bits that are clear.";
    leading_zeros() -> u32: "The number of clear bits at the top.";
    leading_ones() -> u32: "The number of set bits at the top.";
    trailing_zeros() -> u32: "The number of clear bits at the bottom.";
    trailing_ones() -> u32: "The number of set bits at the bottom.";
    rotate_left(by: u32) -> T: "Shifts the bits up, and brings those that leave in at the bottom.";
    rotate_right(by: u32) -> T: "Shifts the bits down, and brings those that leave in at the top.";
    reverse_bits() -> T: "Reverses the order of the bits.";
    swap_bytes() -> T: "Reverses the order of the bytes.";
}

methods! {
    Float:
    floor() -> T: "Rounds down.";
    ceil() -> T: "Rounds up.";
    trunc() -> T: "Rounds toward zero.";
    round() -> T: "Rounds to the nearest integer, and halves away from zero.";
    round_ties_even() -> T: "Rounds to the nearest integer, and halves to the even one.";
    fract() -> T: "What `trunc` removes.";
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
    log(base: T) -> T: "The logarithm to any base.";
    to_degrees() -> T: "Converts radians to degrees.";
    to_radians() -> T: "Converts degrees to radians.";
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
    gamma() -> T: "The gamma function.";
    ln_gamma() -> T: "The natural logarithm of the gamma function's magnitude.";
    powi(exponent: i32) -> T: "Each element to an integer power, by repeated multiplication.";
    powf(exponent: T) -> T: "Each element to the power `exponent`.";
    atan2(x: T) -> T: "The angle of the point `(x, self)`, in radians.";
    hypot(other: T) -> T: "The length of the vector `(self, other)`, without needless overflow.";
    copysign(sign: T) -> T: "Each element with the sign of `sign`.";
    mul_add(factor: T, addend: T) -> T: "`self * factor + addend`, rounded once.";
    is_nan() -> bool: "Whether each element is NaN.";
    is_infinite() -> bool: "Whether each element is an infinity.";
    is_finite() -> bool: "Whether each element is neither NaN nor an infinity.";
    is_normal() -> bool: "Whether each element is finite, and neither zero nor subnormal.";
    is_subnormal() -> bool: "Whether each element is nearer zero than any normal number, but not zero.";
    is_sign_negative() -> bool: "Whether each element's sign bit is set, as that of -0.0 is.";
    is_sign_positive() -> bool: "Whether each element's sign bit is clear.";
    to_bits() -> T::Bits: "The bits of each element.";
}

#[device_fn]
#[track_caller]
fn from_bits<T: Float>(bits: T::Bits) -> T {
    T::from_bits(bits)
}

/// The exponential is never of a positive number, so it cannot overflow.
#[device_fn]
#[track_caller]
fn sigmoid<T: Float>(element: T) -> T {
    let (small, one) = ((-element.abs()).exp(), T::ONE);
    (if element < T::ZERO { small } else { one }) / (one + small)
}

impl<T: Float> Expr<T> {
    /// The floats that have these bits.
    #[track_caller]
    pub fn from_bits(bits: impl Operand<T::Bits>) -> Self {
        from_bits::map(bits)
    }

    /// The logistic function, `1 / (1 + exp(-x))`.
    #[track_caller]
    pub fn sigmoid(&self) -> Self {
        sigmoid::map(self.cast::<T::Accumulator>()).cast()
    }

    /// One divided by the square root.
    #[track_caller]
    pub fn rsqrt(&self) -> Self {
        self.cast::<T::Accumulator>().sqrt().recip().cast()
    }

    /// `gamma(x + 1)`, which for a whole number is the product of all from 1 up to it.
    #[track_caller]
    pub fn factorial(&self) -> Self {
        let product = (self.cast::<T::Accumulator>() + <T::Accumulator as Number>::ONE).gamma();
        self.fract().eq(T::ZERO).select(product.round(), product).cast()
    }

    /// The sine and the cosine, of radians.
    #[track_caller]
    pub fn sin_cos(&self) -> (Self, Self) {
        (self.sin(), self.cos())
    }
}

#[device_fn]
#[track_caller]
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
