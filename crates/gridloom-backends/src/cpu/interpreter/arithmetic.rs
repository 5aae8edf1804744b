//! The exact operations, as loops over lanes that are written with Rust's own operators.
//!
//! They share no code with [`gridloom_ir::evaluate`], so tests can compare the two.

use std::cell::Cell;
use std::slice;

use gridloom_ir::{BinaryOp, CompareOp, Scalar, UnaryOp};

use super::machine::Row;

/// Sets each lane of a row from the same lanes of `N` others, which are as long.
pub type Function<const N: usize> = fn(&Row, [&Row; N]);

/// A number that a lane holds, extended with zeros. A `bool` is a `u8`.
trait Bits {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($number:ty as $unsigned:ty),*) => {$(
        impl Bits for $number {
            fn of(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }

            fn bits(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

bits!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, f32 as u32);
bits!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, f64 as u64);

/// Evaluates one of two expressions, with `$T` as the Rust type of a scalar.
macro_rules! by_type {
    ($scalar:expr, $T:ident => $any:expr) => {
        by_type!($scalar, $T, integer => $any, float => $any)
    };
    ($scalar:expr, $T:ident, integer => $integer:expr, float => $float:expr) => {
        match $scalar {
            Scalar::I8 => { type $T = i8; $integer }
            Scalar::I16 => { type $T = i16; $integer }
            Scalar::I32 => { type $T = i32; $integer }
            Scalar::I64 => { type $T = i64; $integer }
            Scalar::U8 | Scalar::Bool => { type $T = u8; $integer }
            Scalar::U16 => { type $T = u16; $integer }
            Scalar::U32 => { type $T = u32; $integer }
            Scalar::U64 => { type $T = u64; $integer }
            Scalar::F32 => { type $T = f32; $float }
            Scalar::F64 => { type $T = f64; $float }
        }
    };
}

/// Makes a [`Function`] of an expression on numbers of type `T`.
macro_rules! on_lanes {
    (|$($operand:ident),*| $result:expr) => {
        |out, [$($operand),*]| for (lane, out) in out.iter().enumerate() {
            $(let $operand = T::of($operand[lane].get());)*
            out.set(Bits::bits($result));
        }
    };
}

/// `None` for what is left to `evaluate`: inexact functions, and `round`, which MinGW gets wrong.
pub fn unary(op: UnaryOp, scalar: Scalar) -> Option<Function<1>> {
    Some(by_type!(scalar, T,
        integer => match op {
            UnaryOp::Not if scalar == Scalar::Bool => on_lanes!(|a| a ^ 1),
            UnaryOp::Not => on_lanes!(|a| !a),
            UnaryOp::Neg => on_lanes!(|a| a.wrapping_neg()),
            UnaryOp::Abs => on_lanes!(|a| a.abs_diff(0)),
            UnaryOp::CountOnes => on_lanes!(|a| a.count_ones()),
            UnaryOp::LeadingZeros => on_lanes!(|a| a.leading_zeros()),
            UnaryOp::TrailingZeros => on_lanes!(|a| a.trailing_zeros()),
            _ => return None,
        },
        float => match op {
            UnaryOp::Neg => on_lanes!(|a| -a),
            UnaryOp::Abs => on_lanes!(|a| a.abs()),
            UnaryOp::Sqrt => on_lanes!(|a| a.sqrt()),
            UnaryOp::Floor => on_lanes!(|a| a.floor()),
            UnaryOp::Ceil => on_lanes!(|a| a.ceil()),
            UnaryOp::Trunc => on_lanes!(|a| a.trunc()),
            UnaryOp::RoundTiesEven => on_lanes!(|a| a.round_ties_even()),
            _ => return None,
        }
    ))
}

/// `None` for the inexact functions, which are left to `evaluate`.
pub fn binary(op: BinaryOp, scalar: Scalar) -> Option<Function<2>> {
    Some(by_type!(scalar, T,
        integer => match op {
            BinaryOp::Add => on_lanes!(|a, b| a.wrapping_add(b)),
            BinaryOp::Sub => on_lanes!(|a, b| a.wrapping_sub(b)),
            BinaryOp::Mul => on_lanes!(|a, b| a.wrapping_mul(b)),
            BinaryOp::MulHigh => on_lanes!(|a, b| {
                ((u128::from(a.bits()) * u128::from(b.bits())) >> T::BITS) as u64
            }),
            BinaryOp::Div => on_lanes!(|a, b| a.checked_div(b).unwrap_or(0)),
            BinaryOp::Rem => on_lanes!(|a, b| a.checked_rem(b).unwrap_or(0)),
            BinaryOp::And => on_lanes!(|a, b| a & b),
            BinaryOp::Or => on_lanes!(|a, b| a | b),
            BinaryOp::Xor => on_lanes!(|a, b| a ^ b),
            BinaryOp::Shl => on_lanes!(|a, b| a.wrapping_shl(b.bits() as u32)),
            BinaryOp::Shr => on_lanes!(|a, b| a.wrapping_shr(b.bits() as u32)),
            BinaryOp::Min => on_lanes!(|a, b| a.min(b)),
            BinaryOp::Max => on_lanes!(|a, b| a.max(b)),
            _ => return None,
        },
        float => match op {
            BinaryOp::Add => on_lanes!(|a, b| a + b),
            BinaryOp::Sub => on_lanes!(|a, b| a - b),
            BinaryOp::Mul => on_lanes!(|a, b| a * b),
            BinaryOp::Div => on_lanes!(|a, b| a / b),
            BinaryOp::Rem => on_lanes!(|a, b| a % b),
            // The IR allows either zero from these four. Generated code must pick the same one.
            BinaryOp::Min => on_lanes!(|a, b| if a.is_nan() || b < a { b } else { a }),
            BinaryOp::Max => on_lanes!(|a, b| if a.is_nan() || b > a { b } else { a }),
            BinaryOp::Minimum => on_lanes!(|a, b| if a.is_nan() || a < b { a } else { b }),
            BinaryOp::Maximum => on_lanes!(|a, b| if a.is_nan() || a > b { a } else { b }),
            BinaryOp::CopySign => on_lanes!(|a, b| a.copysign(b)),
            _ => return None,
        }
    ))
}

/// The operator of a loop, an atomic or a collective.
pub fn exact(op: BinaryOp, scalar: Scalar) -> Function<2> {
    binary(op, scalar).expect("the operator is exact, and takes this type")
}

/// Applies a function to one pair of operands.
pub fn once(function: Function<2>, a: u64, b: u64) -> u64 {
    let [out, a, b] = [0, a, b].map(Cell::new);
    function(slice::from_ref(&out), [&a, &b].map(slice::from_ref));
    out.get()
}

pub fn compare(op: CompareOp, scalar: Scalar) -> Function<2> {
    by_type!(scalar, T => match op {
        CompareOp::Eq => on_lanes!(|a, b| u8::from(a == b)),
        CompareOp::Ne => on_lanes!(|a, b| u8::from(a != b)),
        CompareOp::Lt => on_lanes!(|a, b| u8::from(a < b)),
        CompareOp::Le => on_lanes!(|a, b| u8::from(a <= b)),
    })
}

/// Uses libm, since the standard library's `mul_add` rounds wrongly with MinGW.
pub fn mul_add(scalar: Scalar) -> Function<3> {
    if scalar == Scalar::F32 {
        type T = f32;
        on_lanes!(|a, b, c| libm::fmaf(a, b, c))
    } else {
        type T = f64;
        on_lanes!(|a, b, c| libm::fma(a, b, c))
    }
}

pub fn select() -> Function<3> {
    type T = u64;
    on_lanes!(|holds, a, b| if holds != 0 { a } else { b })
}

pub fn cast(from: Scalar, to: Scalar) -> Function<1> {
    by_type!(from, T => match to {
        Scalar::Bool => on_lanes!(|a| u8::from(a != T::default())),
        _ => by_type!(to, To => on_lanes!(|a| a as To)),
    })
}
