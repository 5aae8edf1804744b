//! `Ordering`, and the comparisons that give one.

use std::cmp::Ordering;

use gridloom_ir::{Scalar, Type};
use gridloom_macros::twins;

use super::functions::extreme;
use super::{Trace, apply, less};
use crate::lang::builtin::integer::cast_signed;
use crate::lang::bytes::{Decoder, Encoder};
use crate::lang::element::{Data, Element, enum_layout, for_tuples};
use crate::lang::trace::closure::call;
use crate::lang::trace::enums::{Enum, some_if};
use crate::lang::trace::flow::branch;
use crate::lang::trace::num::Num;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Operator, op};

// SAFETY: it claims nothing of the host's layout.
unsafe impl Data for Ordering {
    const PLAIN: bool = false;
    const HAS_HOST_LAYOUT: bool = false;
    const VARIANT_NAMES: &'static [&'static str] = &["Less", "Equal", "Greater"];

    fn layout() -> Type {
        let variants = Self::VARIANT_NAMES.iter().zip(-1..);
        enum_layout(
            "Ordering",
            variants.map(|(&name, number)| (name, number, Vec::new())).collect(),
        )
    }

    fn encode_element(ordering: &Self, mut to: Encoder<'_>) {
        to.select((*ordering as isize + 1) as usize);
    }

    fn decode_element(mut from: Decoder<'_>) -> Self {
        from.select().cmp(&1)
    }
}

impl Element for Ordering {}

/// The types whose `cmp` and `partial_cmp` are std's own, and so follow from their operators.
#[twins]
pub trait Compare: Sized {
    #[traced(cmp(less::<Self>()))]
    fn cmp(&self, other: &Self) -> Ordering
    where
        Self: Ord + Operator<op::Lt>;
    #[traced(partial_cmp(less::<Self>(), <Self as Operator<op::Eq>>::trace))]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering>
    where
        Self: PartialOrd + Operator<op::Lt> + Operator<op::Eq>;
}

macro_rules! scalars {
    ($($rust:ty)*) => {
        $(impl Compare for $rust {})*
    };
}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {
        $(impl<$($part: Compare),*> Compare for ($($part,)*) {})*
    };
}

scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);
for_tuples!(tuples);
impl<T: Compare> Compare for &T {}
impl<T: Compare> Compare for Option<T> {}
impl<T: Compare, const N: usize> Compare for [T; N] {}

/// `Ord`'s methods on references, which Rust finds before those of what they refer to.
#[twins]
pub trait ReferenceOrder: Sized {
    #[traced(extreme(less::<Self>(), false))]
    fn min(self, other: Self) -> Self
    where
        Self: Operator<op::Lt>;
    #[traced(extreme(less::<Self>(), true))]
    fn max(self, other: Self) -> Self
    where
        Self: Operator<op::Lt>;
}

impl<T: Compare + Ord> ReferenceOrder for &T {}

/// `f32` and `f64`.
#[twins]
pub trait TotalOrder {
    #[traced(total_cmp)]
    fn total_cmp(&self, other: &Self) -> Ordering;
}

impl TotalOrder for f32 {}
impl TotalOrder for f64 {}

/// The methods of `Ordering`.
#[twins]
pub trait OrderingMethods: Sized {
    #[traced(is("Equal", true))]
    fn is_eq(self) -> bool;
    #[traced(is("Equal", false))]
    fn is_ne(self) -> bool;
    #[traced(is("Less", true))]
    fn is_lt(self) -> bool;
    #[traced(is("Less", false))]
    fn is_ge(self) -> bool;
    #[traced(is("Greater", true))]
    fn is_gt(self) -> bool;
    #[traced(is("Greater", false))]
    fn is_le(self) -> bool;
    #[traced(reverse)]
    fn reverse(self) -> Ordering;
    #[traced(then)]
    fn then(self, other: Ordering) -> Ordering;
    #[traced(then_with)]
    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering;
}

impl OrderingMethods for Ordering {}

fn ordering(is_less: Num, is_greater: Num) -> Term {
    let tag = is_greater.cast(Scalar::U32) + !is_less;
    Enum::from_memory(&Ordering::layout(), vec![tag.into()]).into()
}

fn both_ways(less: Trace, a: &Term, b: &Term) -> [Num; 2] {
    [[a, b], [b, a]].map(|pair| apply(less, &pair).into())
}

fn cmp(less: Trace, a: Term, b: Term) -> Term {
    let [is_less, is_greater] = both_ways(less, &a, &b);
    ordering(is_less, is_greater)
}

fn partial_cmp(less: Trace, equal: Trace, a: Term, b: Term) -> Term {
    let [is_less, is_greater] = both_ways(less, &a, &b);
    let is_ordered = is_less | is_greater | Num::from(apply(equal, &[&a, &b]));
    some_if(is_ordered, ordering(is_less, is_greater))
}

/// As signed integers, floats are in order but for the negative ones, which are in reverse.
fn total_cmp(a: Num, b: Num) -> Term {
    let [a, b] = [a, b].map(|float| {
        let bits = cast_signed(float.bitcast(float.scalar().unsigned()));
        bits.lt(0).select(bits ^ bits.highest(), bits)
    });
    ordering(a.lt(b), a.gt(b))
}

fn is(variant: &str, wanted: bool, ordering: Term) -> Num {
    if wanted { ordering.is_variant(variant) } else { !ordering.is_variant(variant) }
}

fn reverse(given: Term) -> Term {
    ordering(given.is_variant("Greater"), given.is_variant("Less"))
}

fn then(first: Term, second: Term) -> Term {
    branch(first.is_variant("Equal"), || second, || first.clone())
}

fn then_with(first: Term, second: Term) -> Term {
    branch(first.is_variant("Equal"), || call(&second, []), || first.clone())
}
