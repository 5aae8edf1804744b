//! Twins of the methods that std has on some concrete types, and no public trait offers.

use gridloom_ir::BinaryOp;
use gridloom_macros::twins;

use crate::lang::builtin::{self, integer};
use crate::lang::trace::num::Num;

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
    #[traced(integer::saturating_add)]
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

/// `u8`.
#[twins]
pub trait Ascii: Sized {
    #[traced(is_within(&[*b"\0\x7f"]))]
    fn is_ascii(&self) -> bool;
    #[traced(is_within(&[*b"09"]))]
    fn is_ascii_digit(&self) -> bool;
    #[traced(is_within(&[*b"09", *b"AF", *b"af"]))]
    fn is_ascii_hexdigit(&self) -> bool;
    #[traced(is_within(&[*b"AZ"]))]
    fn is_ascii_uppercase(&self) -> bool;
    #[traced(is_within(&[*b"az"]))]
    fn is_ascii_lowercase(&self) -> bool;
    #[traced(is_within(&[*b"AZ", *b"az"]))]
    fn is_ascii_alphabetic(&self) -> bool;
    #[traced(is_within(&[*b"09", *b"AZ", *b"az"]))]
    fn is_ascii_alphanumeric(&self) -> bool;
    #[traced(is_within(&[*b"!/", *b":@", *b"[`", *b"{~"]))]
    fn is_ascii_punctuation(&self) -> bool;
    #[traced(is_within(&[*b"\t\n", *b"\x0c\r", *b"  "]))]
    fn is_ascii_whitespace(&self) -> bool;
    #[traced(switch_case(*b"AZ"))]
    fn to_ascii_lowercase(&self) -> Self;
    #[traced(switch_case(*b"az"))]
    fn to_ascii_uppercase(&self) -> Self;
}

impl Ascii for u8 {}

/// Whether `byte` is in one of the ranges, which include their ends.
fn is_within(ranges: &[[u8; 2]], byte: Num) -> Num {
    let holds = |&[first, last]: &[u8; 2]| byte.ge(i128::from(first)) & byte.le(i128::from(last));
    ranges.iter().map(holds).fold(false.into(), |any, one| any | one)
}

fn switch_case(letters: [u8; 2], byte: Num) -> Num {
    is_within(&[letters], byte).select(byte ^ 0x20, byte)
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
