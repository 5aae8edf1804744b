//! Twins of the methods of slices.

use gridloom_macros::twins;

use super::trace::num::Num;
use super::trace::place;
use super::trace::term::Term;
use super::trace::tracer::is_checked;

/// Slices and, by coercion, arrays.
#[twins]
pub trait Slice<T> {
    #[traced(place::len)]
    fn len(&self) -> usize;
    #[traced(is_empty)]
    fn is_empty(&self) -> bool;
    #[traced(swap)]
    fn swap(&mut self, a: usize, b: usize);
    #[traced(get_unchecked)]
    unsafe fn get_unchecked(&self, index: usize) -> &T;
    #[traced(get_unchecked)]
    unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T;
}

impl<T> Slice<T> for [T] {}

fn is_empty(slice: Term) -> Num {
    place::len(slice).equals(0)
}

fn swap(slice: Term, a: Term, b: Term) {
    place::swap(&place::index(&slice, &a, is_checked()), &place::index(&slice, &b, is_checked()));
}

fn get_unchecked(slice: Term, index: Term) -> Term {
    place::index(&slice, &index, false).reference()
}
