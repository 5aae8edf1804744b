//! Integers.

use std::hash::Hash;
use std::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, ShlAssign, Shr,
    ShrAssign,
};

use gridloom_ir::{BinaryOp, UnaryOp};
use gridloom_macros::built_in;

use super::forward;
use super::real::Real;
use crate::lang::builtin::{binary, integer, pow, unary};
use crate::lang::trace::{Operator, op};

/// A signed or unsigned integer of up to 64 bits, with the bitwise operators and shifts by a `u32`.
#[built_in]
pub trait Integer:
    Real
    + Eq
    + Hash
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
    + Bitwise
{
    /// The size in bits.
    const BITS: u32;

    /// As [`i32::count_ones`].
    #[traced(integer::count(UnaryOp::CountOnes))]
    fn count_ones(self) -> u32;

    /// As [`i32::count_zeros`].
    #[traced(integer::count_inverted(UnaryOp::CountOnes))]
    fn count_zeros(self) -> u32;

    /// As [`i32::leading_zeros`].
    #[traced(integer::count(UnaryOp::LeadingZeros))]
    fn leading_zeros(self) -> u32;

    /// As [`i32::leading_ones`].
    #[traced(integer::count_inverted(UnaryOp::LeadingZeros))]
    fn leading_ones(self) -> u32;

    /// As [`i32::trailing_zeros`].
    #[traced(integer::count(UnaryOp::TrailingZeros))]
    fn trailing_zeros(self) -> u32;

    /// As [`i32::trailing_ones`].
    #[traced(integer::count_inverted(UnaryOp::TrailingZeros))]
    fn trailing_ones(self) -> u32;

    /// As [`i32::ilog2`].
    #[traced(integer::ilog2)]
    fn ilog2(self) -> u32;

    /// As [`i32::ilog10`].
    #[traced(integer::ilog10)]
    fn ilog10(self) -> u32;

    /// As [`i32::isqrt`].
    #[traced(integer::isqrt)]
    fn isqrt(self) -> Self;

    /// As [`i32::reverse_bits`].
    #[traced(integer::reverse(1))]
    fn reverse_bits(self) -> Self;

    /// As [`i32::swap_bytes`].
    #[traced(integer::reverse(8))]
    fn swap_bytes(self) -> Self;

    /// As [`i32::wrapping_neg`].
    #[traced(unary(UnaryOp::Neg))]
    fn wrapping_neg(self) -> Self;

    /// As [`i32::rotate_left`].
    #[traced(integer::rotate_left)]
    fn rotate_left(self, by: u32) -> Self;

    /// As [`i32::rotate_right`].
    #[traced(integer::rotate_right)]
    fn rotate_right(self, by: u32) -> Self;

    /// As [`i32::wrapping_shl`].
    #[traced(binary(BinaryOp::Shl))]
    fn wrapping_shl(self, by: u32) -> Self;

    /// As [`i32::wrapping_shr`].
    #[traced(binary(BinaryOp::Shr))]
    fn wrapping_shr(self, by: u32) -> Self;

    /// As [`i32::pow`].
    #[traced(pow)]
    fn pow(self, exponent: u32) -> Self;

    /// As [`i32::wrapping_pow`].
    #[traced(pow)]
    fn wrapping_pow(self, exponent: u32) -> Self;

    /// As [`i32::wrapping_add`].
    #[traced(binary(BinaryOp::Add))]
    fn wrapping_add(self, other: Self) -> Self;

    /// As [`i32::wrapping_sub`].
    #[traced(binary(BinaryOp::Sub))]
    fn wrapping_sub(self, other: Self) -> Self;

    /// As [`i32::wrapping_mul`].
    #[traced(binary(BinaryOp::Mul))]
    fn wrapping_mul(self, other: Self) -> Self;

    /// As [`i32::wrapping_div`].
    #[traced(integer::wrapping_div)]
    fn wrapping_div(self, other: Self) -> Self;

    /// As [`i32::wrapping_rem`].
    #[traced(integer::wrapping_rem)]
    fn wrapping_rem(self, other: Self) -> Self;

    /// As [`i32::saturating_add`].
    #[traced(integer::saturating_add)]
    fn saturating_add(self, other: Self) -> Self;

    /// As [`i32::saturating_sub`].
    #[traced(integer::saturating_sub)]
    fn saturating_sub(self, other: Self) -> Self;

    /// As [`i32::saturating_mul`].
    #[traced(integer::saturating_mul)]
    fn saturating_mul(self, other: Self) -> Self;

    /// As [`i32::overflowing_add`].
    #[traced(integer::overflowing_add)]
    fn overflowing_add(self, other: Self) -> (Self, bool);

    /// As [`i32::overflowing_sub`].
    #[traced(integer::overflowing_sub)]
    fn overflowing_sub(self, other: Self) -> (Self, bool);

    /// As [`i32::overflowing_mul`].
    #[traced(integer::overflowing_mul)]
    fn overflowing_mul(self, other: Self) -> (Self, bool);

    /// As [`i32::checked_add`].
    #[traced(integer::checked_add)]
    fn checked_add(self, other: Self) -> Option<Self>;

    /// As [`i32::checked_sub`].
    #[traced(integer::checked_sub)]
    fn checked_sub(self, other: Self) -> Option<Self>;

    /// As [`i32::checked_mul`].
    #[traced(integer::checked_mul)]
    fn checked_mul(self, other: Self) -> Option<Self>;

    /// As [`i32::checked_div`].
    #[traced(integer::checked_div)]
    fn checked_div(self, other: Self) -> Option<Self>;

    /// As [`i32::checked_rem`].
    #[traced(integer::checked_rem)]
    fn checked_rem(self, other: Self) -> Option<Self>;

    /// As [`i32::checked_shl`].
    #[traced(integer::checked_shl)]
    fn checked_shl(self, by: u32) -> Option<Self>;

    /// As [`i32::checked_shr`].
    #[traced(integer::checked_shr)]
    fn checked_shr(self, by: u32) -> Option<Self>;

    /// As [`i32::checked_pow`].
    #[traced(integer::checked_pow)]
    fn checked_pow(self, exponent: u32) -> Option<Self>;

    /// As [`i32::checked_neg`].
    #[traced(integer::checked_neg)]
    fn checked_neg(self) -> Option<Self>;
}

/// The twins of an [`Integer`]'s operators.
pub trait Bitwise:
    Sized
    + Operator<op::Not>
    + Operator<op::BitAnd>
    + Operator<op::BitOr>
    + Operator<op::BitXor>
    + Operator<op::Shl, u32>
    + Operator<op::Shr, u32>
    + Operator<op::BitAndAssign>
    + Operator<op::BitOrAssign>
    + Operator<op::BitXorAssign>
    + Operator<op::ShlAssign, u32>
    + Operator<op::ShrAssign, u32>
{
}

macro_rules! integers {
    ($($rust:ty)*) => {$(
        impl Bitwise for $rust {}

        impl Integer for $rust {
            const BITS: u32 = Self::BITS;

            forward! {
                count_ones, count_zeros, leading_zeros, leading_ones, trailing_zeros, trailing_ones,
                ilog2, ilog10: () -> u32;
                isqrt, reverse_bits, swap_bytes, wrapping_neg: () -> Self;
                rotate_left, rotate_right, wrapping_shl, wrapping_shr, pow,
                wrapping_pow: (by: u32) -> Self;
                wrapping_add, wrapping_sub, wrapping_mul, wrapping_div, wrapping_rem,
                saturating_add, saturating_sub, saturating_mul: (other: Self) -> Self;
                overflowing_add, overflowing_sub, overflowing_mul: (other: Self) -> (Self, bool);
                checked_add, checked_sub, checked_mul, checked_div,
                checked_rem: (other: Self) -> Option<Self>;
                checked_shl, checked_shr, checked_pow: (by: u32) -> Option<Self>;
                checked_neg: () -> Option<Self>;
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
