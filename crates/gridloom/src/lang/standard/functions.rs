//! Free functions. The macros know their names, and fall back on these twins for a path that has
//! none of its own. Each twin checks that the path does mean std's function.

use std::array::from_fn;
use std::cmp::{max, min};
use std::iter::zip;
use std::mem::{replace, swap, take};

use gridloom_macros::twins;

use super::{Trace, apply, default, iterator, less};
use crate::lang::trace::closure::call;
use crate::lang::trace::flow::branch;
use crate::lang::trace::num::Num;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Operator, op, storage};

#[twins]
#[traced(extreme(less::<T>(), false))]
pub fn min<T: Ord + Operator<op::Lt>>(a: T, b: T) -> T {}

#[twins]
#[traced(extreme(less::<T>(), true))]
pub fn max<T: Ord + Operator<op::Lt>>(a: T, b: T) -> T {}

#[twins]
#[traced(swap_targets(depth_of::<T>()))]
pub fn swap<T>(a: &mut T, b: &mut T) {}

#[twins]
#[traced(replace_target(depth_of::<T>()))]
pub fn replace<T>(place: &mut T, value: T) -> T {}

#[twins]
#[traced(take_target(depth_of::<T>(), default::<T>()))]
pub fn take<T: Default + Operator<op::Default>>(place: &mut T) -> T {}

#[twins]
#[traced(tabulate(N))]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(item: F) -> [T; N] {}

#[twins]
#[traced(iterator::zip)]
pub fn zip<A: IntoIterator, B: IntoIterator>(
    a: A,
    b: B,
) -> std::iter::Zip<A::IntoIter, B::IntoIter> {
}

fn depth_of<T>() -> usize {
    crate::lang::trace::depth_of(std::any::type_name::<T>())
}

/// Of two that are equal, the least is the first and the greatest the second.
pub(super) fn extreme(less: Trace, is_greatest: bool, a: Term, b: Term) -> Term {
    let is_reversed = Num::from(apply(less, &[&b, &a]));
    let (if_reversed, in_order) = if is_greatest { (a, b) } else { (b, a) };
    branch(is_reversed, || if_reversed, || in_order)
}

fn swap_targets(depth: usize, a: Term, b: Term) {
    storage::swap(&a.follow(depth), &b.follow(depth));
}

pub(super) fn replace_target(depth: usize, reference: Term, value: Term) -> Term {
    let place = reference.follow(depth);
    let old = place.read();
    place.assign(&value.follow(depth).read());
    old
}

fn take_target(depth: usize, default: Trace, reference: Term) -> Term {
    replace_target(depth, reference, apply(default, &[]))
}

fn tabulate(length: usize, item: Term) -> Term {
    let item = storage::writable(&item);
    Term::array((0..length).map(|position| call(&item, [Num::from(position).into()])))
}
