//! Ranges as values.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use gridloom_macros::twins;

use super::{Trace, apply, less};
use crate::lang::trace::num::Num;
use crate::lang::trace::term::{Kind, Term};
use crate::lang::trace::{Id, Operator, Val, op};

/// `start..end`.
pub fn half_open<T>(start: Val<T>, end: Val<T>) -> Val<Range<T>> {
    new(&[("start", start.0), ("end", end.0)], false).val()
}

/// `start..=end`.
pub fn closed<T>(start: Val<T>, end: Val<T>) -> Val<RangeInclusive<T>> {
    new(&[("start", start.0), ("end", end.0), ("exhausted", Id::of(Num::from(false)))], true).val()
}

/// `start..`.
pub fn from<T>(start: Val<T>) -> Val<RangeFrom<T>> {
    new(&[("start", start.0)], false).val()
}

/// `..end`.
pub fn below<T>(end: Val<T>) -> Val<RangeTo<T>> {
    new(&[("end", end.0)], false).val()
}

/// `..=end`.
pub fn up_to<T>(end: Val<T>) -> Val<RangeToInclusive<T>> {
    new(&[("end", end.0)], true).val()
}

/// `..`.
pub fn full() -> Val<RangeFull> {
    new(&[], false).val()
}

fn new(fields: &[(&str, Id)], inclusive: bool) -> Id {
    let fields = fields.iter().map(|&(name, field)| (name, field.term()));
    Id::of(Term::structure(Kind::Range { inclusive }, fields))
}

/// The methods of ranges of `T`.
#[twins]
pub trait RangeMethods<T> {
    #[traced(contains(less::<T>(), <T as Operator<op::Le>>::trace))]
    fn contains(&self, item: &T) -> bool
    where
        T: Operator<op::Lt> + Operator<op::Le>;
    #[traced(is_empty(less::<T>(), <T as Operator<op::Le>>::trace))]
    fn is_empty(&self) -> bool
    where
        T: Operator<op::Lt> + Operator<op::Le>;
}

impl<T> RangeMethods<T> for Range<T> {}
impl<T> RangeMethods<T> for RangeInclusive<T> {}
impl<T> RangeMethods<T> for RangeFrom<T> {}
impl<T> RangeMethods<T> for RangeTo<T> {}
impl<T> RangeMethods<T> for RangeToInclusive<T> {}

/// Whether `item` comes before the range has ended.
fn is_before_end(less: Trace, at_most: Trace, range: &Term, item: &Term) -> Num {
    let Some(end) = range.get("end") else { return true.into() };
    match range.get("exhausted") {
        _ if range.kind() != Some(&Kind::Range { inclusive: true }) => {
            apply(less, &[item, end]).into()
        }
        Some(exhausted) => Num::from(apply(at_most, &[item, end])) & !Num::from(exhausted.clone()),
        None => apply(at_most, &[item, end]).into(),
    }
}

fn contains(less: Trace, at_most: Trace, range: Term, item: Term) -> Num {
    let (range, item) = (range.target().read(), item.target().read());
    let is_before_end = is_before_end(less, at_most, &range, &item);
    range.get("start").map_or(true.into(), |start| Num::from(apply(at_most, &[start, &item])))
        & is_before_end
}

fn is_empty(less: Trace, at_most: Trace, range: Term) -> Num {
    let range = range.target().read();
    range.get("start").map_or(false.into(), |start| !is_before_end(less, at_most, &range, start))
}
