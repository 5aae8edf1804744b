//! Twins of the methods that std has on some concrete types, and no public trait offers.

use gridloom_ir::BinaryOp;
use gridloom_macros::twins;

use crate::lang::builtin::{self, integer};

/// Unsigned integers.
#[twins]
pub trait Unsigned: Sized {
    /// The signed integer of the same size.
    type Signed;

    #[traced(integer::cast_signed)]
    fn cast_signed(self) -> Self::Signed;
    #[traced(integer::abs_diff)]
    fn abs_diff(self, other: Self) -> Self;
    #[traced(integer::div_ceil)]
    fn div_ceil(self, divisor: Self) -> Self;
    #[traced(integer::next_multiple_of)]
    fn next_multiple_of(self, other: Self) -> Self;
    #[traced(integer::is_multiple_of)]
    fn is_multiple_of(self, other: Self) -> bool;
    #[traced(integer::is_power_of_two)]
    fn is_power_of_two(self) -> bool;
    #[traced(integer::next_power_of_two)]
    fn next_power_of_two(self) -> Self;
    #[traced(builtin::binary(BinaryOp::Add))]
    fn wrapping_add_signed(self, other: Self::Signed) -> Self;
    #[traced(integer::saturating_add_signed)]
    fn saturating_add_signed(self, other: Self::Signed) -> Self;
    #[traced(integer::checked_add)]
    fn checked_add_signed(self, other: Self::Signed) -> Option<Self>;
    #[traced(integer::checked_next_power_of_two)]
    fn checked_next_power_of_two(self) -> Option<Self>;
}

/// Signed integers.
#[twins]
pub trait Signed: Sized {
    /// The unsigned integer of the same size.
    type Unsigned;

    #[traced(integer::cast_unsigned)]
    fn cast_unsigned(self) -> Self::Unsigned;
    #[traced(integer::abs_diff)]
    fn abs_diff(self, other: Self) -> Self::Unsigned;
    #[traced(integer::unsigned_abs)]
    fn unsigned_abs(self) -> Self::Unsigned;
    #[traced(builtin::abs)]
    fn wrapping_abs(self) -> Self;
    #[traced(integer::saturating_abs)]
    fn saturating_abs(self) -> Self;
    #[traced(integer::saturating_neg)]
    fn saturating_neg(self) -> Self;
    #[traced(builtin::is_negative)]
    fn is_negative(self) -> bool;
    #[traced(builtin::is_positive)]
    fn is_positive(self) -> bool;
    #[traced(builtin::binary(BinaryOp::Add))]
    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self;
    #[traced(integer::checked_add)]
    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self>;
    #[traced(integer::checked_abs)]
    fn checked_abs(self) -> Option<Self>;
}

/// Integers of either kind.
#[twins]
pub trait Checked: Sized {
    #[traced(integer::checked_div_euclid)]
    fn checked_div_euclid(self, divisor: Self) -> Option<Self>;
    #[traced(integer::checked_rem_euclid)]
    fn checked_rem_euclid(self, divisor: Self) -> Option<Self>;
    #[traced(integer::checked_ilog2)]
    fn checked_ilog2(self) -> Option<u32>;
}

macro_rules! pairs {
    ($($signed:ty, $unsigned:ty);*) => {$(
        impl Checked for $signed {}
        impl Checked for $unsigned {}

        impl Signed for $signed {
            type Unsigned = $unsigned;
        }

        impl Unsigned for $unsigned {
            type Signed = $signed;
        }
    )*};
}

pairs!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize);
