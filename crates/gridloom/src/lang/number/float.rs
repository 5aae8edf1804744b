//! Floating-point numbers.

use std::ops::Neg;

use gridloom_ir::{BinaryOp, UnaryOp};
use gridloom_macros::built_in;

use super::forward;
use super::integer::Integer;
use super::real::Real;
use crate::lang::builtin::{binary, float, unary};

/// A floating-point number: `f32`, `f64`, [`f16`](struct@half::f16) or [`bf16`](half::bf16).
///
/// std has unstable methods named `erf`, `erfc`, `gamma` and `ln_gamma`, so on a concrete float
/// write `Float::erf(x)`. Generic code can write `x.erf()`.
#[built_in]
pub trait Float: Real<Sum = Self> + Neg<Output = Self> {
    /// The unsigned integer of the same size.
    type Bits: Integer;
    /// What to add many of these in: `f32` for the half types, and otherwise the type itself.
    type Accumulator: Float;

    /// The number of significant bits.
    const MANTISSA_DIGITS: u32;
    /// Infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The distance from 1 to the next number.
    const EPSILON: Self;
    /// The least positive normal number.
    const MIN_POSITIVE: Self;
    /// π.
    const PI: Self;
    /// 2π.
    const TAU: Self;
    /// Euler's number.
    const E: Self;
    /// √2.
    const SQRT_2: Self;
    /// ln 2.
    const LN_2: Self;
    /// ln 10.
    const LN_10: Self;

    /// As [`f32::sqrt`].
    #[traced(unary(UnaryOp::Sqrt))]
    fn sqrt(self) -> Self;

    /// As [`f32::cbrt`].
    #[traced(unary(UnaryOp::Cbrt))]
    fn cbrt(self) -> Self;

    /// As [`f32::floor`].
    #[traced(unary(UnaryOp::Floor))]
    fn floor(self) -> Self;

    /// As [`f32::ceil`].
    #[traced(unary(UnaryOp::Ceil))]
    fn ceil(self) -> Self;

    /// As [`f32::trunc`].
    #[traced(unary(UnaryOp::Trunc))]
    fn trunc(self) -> Self;

    /// As [`f32::round`].
    #[traced(unary(UnaryOp::Round))]
    fn round(self) -> Self;

    /// As [`f32::round_ties_even`].
    #[traced(unary(UnaryOp::RoundTiesEven))]
    fn round_ties_even(self) -> Self;

    /// As [`f32::exp`].
    #[traced(unary(UnaryOp::Exp))]
    fn exp(self) -> Self;

    /// As [`f32::exp2`].
    #[traced(unary(UnaryOp::Exp2))]
    fn exp2(self) -> Self;

    /// As [`f32::exp_m1`].
    #[traced(unary(UnaryOp::ExpM1))]
    fn exp_m1(self) -> Self;

    /// As [`f32::ln`].
    #[traced(unary(UnaryOp::Ln))]
    fn ln(self) -> Self;

    /// As [`f32::ln_1p`].
    #[traced(unary(UnaryOp::Ln1p))]
    fn ln_1p(self) -> Self;

    /// As [`f32::log2`].
    #[traced(unary(UnaryOp::Log2))]
    fn log2(self) -> Self;

    /// As [`f32::log10`].
    #[traced(unary(UnaryOp::Log10))]
    fn log10(self) -> Self;

    /// As [`f32::sin`].
    #[traced(unary(UnaryOp::Sin))]
    fn sin(self) -> Self;

    /// As [`f32::cos`].
    #[traced(unary(UnaryOp::Cos))]
    fn cos(self) -> Self;

    /// As [`f32::tan`].
    #[traced(unary(UnaryOp::Tan))]
    fn tan(self) -> Self;

    /// As [`f32::asin`].
    #[traced(unary(UnaryOp::Asin))]
    fn asin(self) -> Self;

    /// As [`f32::acos`].
    #[traced(unary(UnaryOp::Acos))]
    fn acos(self) -> Self;

    /// As [`f32::atan`].
    #[traced(unary(UnaryOp::Atan))]
    fn atan(self) -> Self;

    /// As [`f32::sinh`].
    #[traced(unary(UnaryOp::Sinh))]
    fn sinh(self) -> Self;

    /// As [`f32::cosh`].
    #[traced(unary(UnaryOp::Cosh))]
    fn cosh(self) -> Self;

    /// As [`f32::tanh`].
    #[traced(unary(UnaryOp::Tanh))]
    fn tanh(self) -> Self;

    /// As [`f32::asinh`].
    #[traced(unary(UnaryOp::Asinh))]
    fn asinh(self) -> Self;

    /// As [`f32::acosh`].
    #[traced(unary(UnaryOp::Acosh))]
    fn acosh(self) -> Self;

    /// As [`f32::atanh`].
    #[traced(unary(UnaryOp::Atanh))]
    fn atanh(self) -> Self;

    /// The error function.
    #[traced(unary(UnaryOp::Erf))]
    fn erf(self) -> Self;

    /// `1 - erf`, without the loss of precision.
    #[traced(unary(UnaryOp::Erfc))]
    fn erfc(self) -> Self;

    /// The gamma function.
    #[traced(unary(UnaryOp::Gamma))]
    fn gamma(self) -> Self;

    /// The natural logarithm of the gamma function's magnitude.
    #[traced(unary(UnaryOp::LnGamma))]
    fn ln_gamma(self) -> Self;

    /// As [`f32::powf`].
    #[traced(binary(BinaryOp::Pow))]
    fn powf(self, exponent: Self) -> Self;

    /// As [`f32::atan2`].
    #[traced(binary(BinaryOp::Atan2))]
    fn atan2(self, x: Self) -> Self;

    /// As [`f32::hypot`].
    #[traced(binary(BinaryOp::Hypot))]
    fn hypot(self, other: Self) -> Self;

    /// As [`f32::copysign`].
    #[traced(binary(BinaryOp::CopySign))]
    fn copysign(self, sign: Self) -> Self;

    /// As [`f32::recip`].
    #[traced(float::recip)]
    fn recip(self) -> Self;

    /// As [`f32::fract`].
    #[traced(float::fract)]
    fn fract(self) -> Self;

    /// As [`f32::to_degrees`].
    #[traced(float::to_degrees)]
    fn to_degrees(self) -> Self;

    /// As [`f32::to_radians`].
    #[traced(float::to_radians)]
    fn to_radians(self) -> Self;

    /// As [`f32::mul_add`].
    #[traced(float::mul_add)]
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// As [`f32::powi`].
    #[traced(float::powi)]
    fn powi(self, exponent: i32) -> Self;

    /// As [`f32::log`].
    #[traced(float::log)]
    fn log(self, base: Self) -> Self;

    /// As [`f32::sin_cos`].
    #[traced(float::sin_cos)]
    fn sin_cos(self) -> (Self, Self);

    /// As [`f32::is_finite`].
    #[traced(float::is_finite)]
    fn is_finite(self) -> bool;

    /// As [`f32::is_infinite`].
    #[traced(float::is_infinite)]
    fn is_infinite(self) -> bool;

    /// As [`f32::is_normal`].
    #[traced(float::is_normal)]
    fn is_normal(self) -> bool;

    /// As [`f32::is_subnormal`].
    #[traced(float::is_subnormal)]
    fn is_subnormal(self) -> bool;

    /// As [`f32::is_sign_negative`].
    #[traced(float::is_sign_negative)]
    fn is_sign_negative(self) -> bool;

    /// As [`f32::is_sign_positive`].
    #[traced(float::is_sign_positive)]
    fn is_sign_positive(self) -> bool;

    /// As [`f32::to_bits`].
    #[traced(float::to_bits)]
    fn to_bits(self) -> Self::Bits;

    /// As [`f32::from_bits`].
    #[traced(float::from_bits)]
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! floats {
    ($($rust:ident: $bits:ty),*) => {$(
        impl Float for $rust {
            type Bits = $bits;
            type Accumulator = Self;

            const MANTISSA_DIGITS: u32 = Self::MANTISSA_DIGITS;
            const INFINITY: Self = Self::INFINITY;
            const NEG_INFINITY: Self = Self::NEG_INFINITY;
            const NAN: Self = Self::NAN;
            const EPSILON: Self = Self::EPSILON;
            const MIN_POSITIVE: Self = Self::MIN_POSITIVE;
            const PI: Self = std::$rust::consts::PI;
            const TAU: Self = std::$rust::consts::TAU;
            const E: Self = std::$rust::consts::E;
            const SQRT_2: Self = std::$rust::consts::SQRT_2;
            const LN_2: Self = std::$rust::consts::LN_2;
            const LN_10: Self = std::$rust::consts::LN_10;

            forward! {
                sqrt, cbrt, floor, ceil, trunc, round, round_ties_even, exp,
                exp2, exp_m1, ln, ln_1p, log2, log10, sin, cos, tan, asin, acos,
                atan, sinh, cosh, tanh, asinh, acosh, atanh, recip, fract,
                to_degrees, to_radians: () -> Self;
                powf, atan2, hypot, copysign, log: (other: Self) -> Self;
                mul_add: (factor: Self, addend: Self) -> Self;
                powi: (exponent: i32) -> Self;
                sin_cos: () -> (Self, Self);
                is_finite, is_infinite, is_normal, is_subnormal,
                is_sign_negative, is_sign_positive: () -> bool;
                to_bits: () -> $bits;
            }

            fn from_bits(bits: $bits) -> Self {
                Self::from_bits(bits)
            }

            fn erf(self) -> Self {
                libm::Libm::<Self>::erf(self)
            }

            fn erfc(self) -> Self {
                libm::Libm::<Self>::erfc(self)
            }

            fn gamma(self) -> Self {
                libm::Libm::<Self>::tgamma(self)
            }

            fn ln_gamma(self) -> Self {
                libm::Libm::<Self>::lgamma(self)
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);
