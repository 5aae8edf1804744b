//! Twins of the methods that std has on some concrete types, and no public trait offers.

use gridloom_ir::BinaryOp;
use gridloom_macros::twins;

use crate::lang::builtin::{self, integer};
use crate::lang::element::Data;
use crate::lang::trace::{Body, ByValue, Certain, Frame, Operator, Twin, op};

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
}

macro_rules! pairs {
    ($($signed:ty, $unsigned:ty);*) => {$(
        impl Signed for $signed {
            type Unsigned = $unsigned;
        }

        impl Unsigned for $unsigned {
            type Signed = $signed;
        }
    )*};
}

pairs!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize);

/// `From` and `Into`, with std's bounds too, as those can settle the type of a literal.
pub trait Convert: Sized {
    /// The twin of `Self::from`.
    fn from_on_device<A>(_: A) -> Twin<Self, impl Body>
    where
        Self: From<A> + Operator<op::From, A>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as From<A>>::from);
            Self::trace(&[frame.argument()])
        })
    }

    /// The twin of `into`.
    fn into_on_device<B: Operator<op::From, Self>>(self) -> Twin<B, impl Body, ByValue<Self>>
    where
        Self: Into<B>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as Into<B>>::into);
            frame.by_value::<Self>();
            B::trace(&[frame.argument()])
        })
    }

    /// The macros check for an inherent `into` themselves.
    fn certainty_of_into(&self) -> Certain {
        Certain
    }
}

impl<T: Data> Convert for T {}
