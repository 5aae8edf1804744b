//! `f16` and `bf16`. A device sees 16 plain bits, and works on them as an `f32`.
//!
//! An `f32` has over twice their precision, so `+`, `-`, `*`, `/` and `sqrt` still round correctly.

use gridloom_ir::{Scalar, Type, UnaryOp};
use gridloom_macros::{built_in, twins};
use half::{bf16, f16};

use super::cast::{Cast, Comparable, Exact, Narrow, Widen};
use super::float::Float;
use super::real::{Arithmetic, Number, Ordered};
use super::{compound_assignments, like_a_primitive};
use crate::lang::bytes::{Decoder, Encoder};
use crate::lang::element::{Data, Element, struct_layout};
use crate::lang::standard::Compare;
use crate::lang::trace::num::Num;
use crate::lang::trace::term::Term;

const SIGN: u16 = 0x8000;

/// The conversions of the half crate's types that a device has.
#[allow(missing_docs, reason = "half documents them")]
#[built_in]
pub trait HalfMethods: Float {
    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;

    fn from_f64(value: f64) -> Self {
        Self::of(value)
    }
}

#[built_in]
impl HalfMethods for f16 {
    #[traced(half_to_single)]
    fn to_f32(self) -> f32 {
        Self::to_f32(self)
    }

    #[traced(single_to_half)]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value)
    }
}

#[built_in]
impl HalfMethods for bf16 {
    fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        let narrowed = if value.is_nan() { (bits >> 16) | 0x40 } else { Rounding::shift(bits, 16) };
        Self::from_bits(narrowed as u16)
    }
}

/// Rounding twice goes wrong when the first step lands on a tie. It cannot if that step makes
/// every inexact result odd.
struct Rounding;

#[built_in]
impl Rounding {
    /// `bits >> by`, to nearest with ties to even.
    fn shift(bits: u32, by: u32) -> u32 {
        (bits + (1u32 << (by - 1)) - 1 + ((bits >> by) & 1)) >> by
    }

    /// The odd one of `near` and its neighbour toward the exact value.
    fn odd(near: f32, exact_is_less: bool, exact_is_greater: bool) -> f32 {
        let overshot = if near.is_sign_negative() { exact_is_greater } else { exact_is_less };
        let truncated = near.to_bits() - u32::from(overshot);
        f32::from_bits(truncated | u32::from(exact_is_less | exact_is_greater))
    }

    fn convert_to_odd<R: Comparable>(exact: R) -> f32 {
        // The even neighbour serves as well, and no driver can take its way back for a no-op.
        let even = f32::from_bits(f32::narrow(exact).to_bits() & !1);
        Self::odd(even, exact < R::narrow(even), exact > R::narrow(even))
    }

    /// The product of two half-precision numbers is exact, so only the sum has an error.
    fn mul_add_to_odd(a: f32, b: f32, addend: f32) -> f32 {
        let (product, sum) = (a * b, a.mul_add(b, addend));
        let added = sum - product;
        let error = (product - (sum - added)) + (addend - added);
        Self::odd(sum, error < 0.0, error > 0.0)
    }
}

fn bits_of(half: Term) -> Term {
    half.leaves().swap_remove(0)
}

fn with_bits(bits: Num) -> Term {
    Term::tuple([bits.into()])
}

fn half_to_single(half: Term) -> Num {
    let bits = Num::from(bits_of(half)).cast(Scalar::U32);
    bits.unary(UnaryOp::HalfToSingle).bitcast(Scalar::F32)
}

fn single_to_half(single: Num) -> Term {
    with_bits(single.bitcast(Scalar::U32).unary(UnaryOp::SingleToHalf).cast(Scalar::U16))
}

/// Implements a trait with the given items, and the listed methods as those of `f32`.
macro_rules! as_f32 {
    (
        impl $Trait:ident for $Half:ty { $($items:tt)* }
        unary: $($unary:ident)*;
        binary: $($binary:ident)*;
    ) => {
        #[built_in]
        impl $Trait for $Half {
            $($items)*

            $(fn $unary(self) -> Self {
                Self::from_f32(<f32 as $Trait>::$unary(self.to_f32()))
            })*

            $(fn $binary(self, other: Self) -> Self {
                Self::from_f32(<f32 as $Trait>::$binary(self.to_f32(), other.to_f32()))
            })*
        }
    };
}

macro_rules! operators {
    ($Half:ty: $($Trait:ident::$method:ident $op:tt),*) => {
        $(
            #[twins]
            impl $Trait for $Half {
                fn $method(self, other: Self) -> Self {
                    Self::from_f32(self.to_f32() $op other.to_f32())
                }
            }
        )*

        compound_assignments!([] $Half, $Half: $($Trait)*);
    };
}

macro_rules! comparisons {
    ($Trait:ident for $Half:ty: $($method:ident $op:tt),*) => {
        #[twins]
        impl $Trait for $Half {$(
            fn $method(self, other: Self) -> bool {
                self.to_f32() $op other.to_f32()
            }
        )*}
    };
}

macro_rules! constants {
    ($($name:ident)*) => {
        $(const $name: Self = Self::$name;)*
    };
}

macro_rules! halves {
    ($($Half:ident)*) => {$(
        // SAFETY: the type is a transparent wrapper of a `u16`, any value of which is valid.
        unsafe impl Data for $Half {
            const PLAIN: bool = true;

            fn layout() -> Type {
                struct_layout::<Self>(stringify!($Half), vec![("0", 0, Scalar::U16.into())])
            }

            fn encode_element(half: &Self, mut to: Encoder<'_>) {
                to.part(0, &half.to_bits());
            }

            fn decode_element(from: Decoder<'_>) -> Self {
                Self::from_bits(from.part(0))
            }
        }

        impl Element for $Half {}
        impl Cast for $Half {}

        #[built_in]
        impl Widen for $Half {
            type Primitive = f32;

            fn widen(self) -> f32 {
                self.to_f32()
            }
        }

        #[built_in]
        impl Narrow for $Half {
            fn narrow<P: Exact>(value: P) -> Self {
                Self::from_f32(if P::FITS_F32 {
                    f32::narrow(value)
                } else {
                    Rounding::convert_to_odd(<P::Numeric>::narrow(value))
                })
            }
        }

        #[built_in]
        impl Number for $Half {
            type Sum = Self;

            constants!(ZERO ONE);
            const NEGATIVE_ZERO: Self = Self::NEG_ZERO;
        }

        impl Arithmetic for $Half {
            type Working = f32;
        }

        operators!($Half: Add::add +, Sub::sub -, Mul::mul *, Div::div /, Rem::rem %);
        like_a_primitive!([] $Half: Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign);
        impl Compare for $Half {}
        comparisons!(PartialEq for $Half: eq ==);
        comparisons!(PartialOrd for $Half: lt <, le <=, gt >, ge >=);

        #[twins]
        impl Neg for $Half {
            fn neg(self) -> Self {
                Self::from_bits(self.to_bits() ^ SIGN)
            }
        }

        as_f32! {
            impl Ordered for $Half {
                const REAL_MIN: Self = Self::MIN;
                const REAL_MAX: Self = Self::MAX;

                fn clamp(self, min: Self, max: Self) -> Self {
                    Self::from_f32(self.to_f32().clamp(min.to_f32(), max.to_f32()))
                }

                fn abs(self) -> Self {
                    Self::from_bits(self.to_bits() & !SIGN)
                }

                fn real_is_nan(self) -> bool {
                    self.abs().to_bits() > Self::INFINITY.to_bits()
                }
            }
            unary: real_signum;
            binary: min max real_minimum real_maximum real_midpoint real_div_euclid real_rem_euclid;
        }

        as_f32! {
            impl Float for $Half {
                type Bits = u16;
                type Accumulator = f32;

                const MANTISSA_DIGITS: u32 = Self::MANTISSA_DIGITS;
                const TAU: Self = Self::from_f32_const(std::f32::consts::TAU);
                constants!(INFINITY NEG_INFINITY NAN EPSILON MIN_POSITIVE PI E SQRT_2 LN_2 LN_10);

                #[traced(bits_of)]
                fn to_bits(self) -> u16 {
                    Self::to_bits(self)
                }

                #[traced(with_bits)]
                fn from_bits(bits: u16) -> Self {
                    Self::from_bits(bits)
                }

                fn mul_add(self, factor: Self, addend: Self) -> Self {
                    let (a, b) = (self.to_f32(), factor.to_f32());
                    Self::from_f32(Rounding::mul_add_to_odd(a, b, addend.to_f32()))
                }

                fn powi(self, exponent: i32) -> Self {
                    Self::from_f32(self.to_f32().powi(exponent))
                }

                fn sin_cos(self) -> (Self, Self) {
                    (self.sin(), self.cos())
                }

                fn is_finite(self) -> bool {
                    self.abs().to_bits() < Self::INFINITY.to_bits()
                }

                fn is_infinite(self) -> bool {
                    self.abs().to_bits() == Self::INFINITY.to_bits()
                }

                fn is_normal(self) -> bool {
                    self.is_finite() & (self.abs().to_bits() >= Self::MIN_POSITIVE.to_bits())
                }

                fn is_subnormal(self) -> bool {
                    (1..Self::MIN_POSITIVE.to_bits()).contains(&self.abs().to_bits())
                }

                fn is_sign_negative(self) -> bool {
                    self.to_bits() >= SIGN
                }

                fn is_sign_positive(self) -> bool {
                    self.to_bits() < SIGN
                }
            }
            unary: sqrt cbrt floor ceil trunc round round_ties_even exp exp2 exp_m1 ln ln_1p log2
                log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc gamma
                ln_gamma recip fract to_degrees to_radians;
            binary: powf atan2 hypot copysign log;
        }
    )*};
}

halves!(f16 bf16);
