//! The methods of slices and arrays.

use std::slice::{
    Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, SliceIndex, Windows,
};

use gridloom_macros::twins;

use super::iterator::{self, Items, Order};
use super::{Trace, apply};
use crate::lang::trace::closure::call;
use crate::lang::trace::enums::some_if;
use crate::lang::trace::flow::{only_if, repeat, scope};
use crate::lang::trace::num::Num;
use crate::lang::trace::pointer::Bounds;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Id, Operator, op, place, storage};

/// Slices and, by coercion, arrays.
#[twins]
pub trait SliceMethods<T> {
    #[traced(place::len)]
    fn len(&self) -> usize;
    #[traced(is_empty)]
    fn is_empty(&self) -> bool;

    #[traced(get)]
    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output>;
    #[traced(get)]
    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output>;
    #[traced(get_unchecked)]
    unsafe fn get_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> &I::Output;
    #[traced(get_unchecked)]
    unsafe fn get_unchecked_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> &mut I::Output;
    #[traced(first)]
    fn first(&self) -> Option<&T>;
    #[traced(first)]
    fn first_mut(&mut self) -> Option<&mut T>;
    #[traced(last)]
    fn last(&self) -> Option<&T>;
    #[traced(last)]
    fn last_mut(&mut self) -> Option<&mut T>;

    #[traced(split_at)]
    fn split_at(&self, middle: usize) -> (&[T], &[T]);
    #[traced(split_at)]
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]);
    #[traced(split_first)]
    fn split_first(&self) -> Option<(&T, &[T])>;
    #[traced(split_first)]
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])>;
    #[traced(split_last)]
    fn split_last(&self) -> Option<(&T, &[T])>;
    #[traced(split_last)]
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])>;

    #[traced(iterator::into_iter)]
    fn iter(&self) -> Iter<'_, T>;
    #[traced(iterator::into_iter)]
    fn iter_mut(&mut self) -> IterMut<'_, T>;
    #[traced(iterator::chunks_or_windows(Items::Chunks))]
    fn chunks(&self, size: usize) -> Chunks<'_, T>;
    #[traced(iterator::chunks_or_windows(Items::Chunks))]
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T>;
    #[traced(iterator::chunks_or_windows(Items::ExactChunks))]
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T>;
    #[traced(iterator::chunks_or_windows(Items::ExactChunks))]
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T>;
    #[traced(iterator::chunks_or_windows(Items::Windows))]
    fn windows(&self, size: usize) -> Windows<'_, T>;

    #[traced(contains(<T as Operator<op::Eq>>::trace))]
    fn contains(&self, item: &T) -> bool
    where
        T: Operator<op::Eq>;
    #[traced(partition_point)]
    fn partition_point<P: FnMut(&T) -> bool>(&self, is_before: P) -> usize;
    #[traced(swap)]
    fn swap(&mut self, a: usize, b: usize);
    #[traced(reverse)]
    fn reverse(&mut self);
    #[traced(fill)]
    fn fill(&mut self, value: T)
    where
        T: Copy;
    #[traced(copy_from_slice)]
    fn copy_from_slice(&mut self, source: &[T]);
}

impl<T> SliceMethods<T> for [T] {}

#[diagnostic::do_not_recommend]
impl<T: Operator<op::Eq>> Operator<op::Eq> for [T] {
    fn trace(operands: &[Id]) -> Id {
        Id::of(are_equal(T::trace, operands))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Operator<op::Eq>> Operator<op::Ne> for [T] {
    fn trace(operands: &[Id]) -> Id {
        Id::of(!are_equal(T::trace, operands))
    }
}

/// The methods of arrays.
#[twins]
pub trait ArrayMethods<T, const N: usize>: Sized {
    #[traced(map)]
    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N];
    #[traced(same)]
    fn as_slice(&self) -> &[T];
    #[traced(same)]
    fn as_mut_slice(&mut self) -> &mut [T];
}

impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}

fn same(reference: Term) -> Term {
    reference
}

fn map(array: Term, f: Term) -> Term {
    let f = storage::writable(&f);
    array.map_parts(&mut |item| call(&f, [item.clone()])).unwrap_or(Term::NEVER)
}

fn is_empty(slice: Term) -> Num {
    place::len(slice).equals(0)
}

fn get(slice: Term, index: Term) -> Term {
    let len = place::len(slice.clone());
    let exists = if index.kind().is_some() {
        let [start, end] = place::ends(&slice, &index);
        end.le(len) & start.le(end)
    } else {
        Num::from(index.clone()).lt(len)
    };
    some_if(exists, place::index(&slice, &index, Bounds::Guarded).reference())
}

fn get_unchecked(slice: Term, index: Term) -> Term {
    place::index(&slice, &index, Bounds::Unchecked).reference()
}

fn first(slice: Term) -> Term {
    get(slice, Num::from(0usize).into())
}

fn last(slice: Term) -> Term {
    let position = place::len(slice.clone()) - 1;
    get(slice, position.into())
}

/// `(&slice[..middle], &slice[middle..])`.
fn halves(slice: &Term, middle: Num, bounds: Bounds) -> [Term; 2] {
    let (zero, len) = (0usize.into(), place::len(slice.clone()));
    [[zero, middle, middle], [middle, len, len - middle]]
        .map(|range| place::slice(slice, range, bounds).reference())
}

fn split_at(slice: Term, middle: Num) -> Term {
    Term::tuple(halves(&slice, middle, Bounds::usual()))
}

fn split_first(slice: Term) -> Term {
    let (first, [_, rest]) = (first(slice.clone()), halves(&slice, 1usize.into(), Bounds::Guarded));
    some_if(first.is_variant("Some"), (first.payload("Some"), rest))
}

fn split_last(slice: Term) -> Term {
    let [rest, _] = halves(&slice, place::len(slice.clone()) - 1, Bounds::Guarded);
    let last = last(slice);
    some_if(last.is_variant("Some"), (last.payload("Some"), rest))
}

/// Visits the items of an iterator over slices. Arrays in registers stay there, however long.
fn each(iterator: &Term, body: &mut dyn FnMut(Term)) {
    iterator::drive(iterator, Order::KEEPING_REGISTERS, body);
}

fn contains(equal: Trace, slice: Term, wanted: Term) -> Term {
    let wanted = wanted.dereference().read();
    scope(|exit| {
        each(&iterator::into_iter(slice), &mut |item| {
            let is_it = apply(equal, &[&item.dereference().read(), &wanted]);
            only_if(is_it.into(), || exit.leave(Num::from(true)));
        });
        Num::from(false).into()
    })
}

fn partition_point(slice: Term, is_before: Term) -> Num {
    let is_before = storage::writable(&is_before);
    let [low, high] =
        [0usize.into(), place::len(slice.clone())].map(|end: Num| storage::variable(&end.into()));
    repeat(&mut |exit| {
        let [start, end] = [&low, &high].map(|end| Num::from(end.clone()));
        exit.leave_if(start.ge(end));
        let middle = start + (end - start) / 2;
        let item = place::element(&slice, middle, Bounds::Unchecked).reference();
        let lies_beyond = Num::from(call(&is_before, [item]));
        low.assign(&lies_beyond.select(middle + 1, start).into());
        high.assign(&lies_beyond.select(end, middle).into());
    });
    low.into()
}

fn swap(slice: Term, a: Num, b: Num) {
    let [a, b] = [a, b].map(|position| place::element(&slice, position, Bounds::usual()));
    storage::swap(&a, &b);
}

/// Visits the places at each position of two iterators over slices.
fn each_pair(a: Term, b: Term, body: impl Fn(&Term, &Term)) {
    each(&iterator::zip(a, b), &mut |pair| {
        let [a, b] = ["0", "1"].map(|side| place::field(&pair, side).dereference());
        body(&a, &b);
    });
}

fn are_equal(equal: Trace, operands: &[Id]) -> Num {
    let [a, b] = [operands[0], operands[1]].map(|slice| slice.term().target().reference());
    let outcome = scope(|exit| {
        let fail_if = |differ: Num| only_if(differ, || exit.leave(Num::from(false)));
        fail_if(place::len(a.clone()).differs(place::len(b.clone())));
        each_pair(a, b, |a, b| fail_if(!Num::from(apply(equal, &[&a.read(), &b.read()]))));
        Num::from(true).into()
    });
    outcome.into()
}

fn reverse(slice: Term) {
    let [front, _] = halves(&slice, place::len(slice.clone()) / 2, Bounds::Unchecked);
    each_pair(front, iterator::rev(iterator::into_iter(slice)), storage::swap);
}

fn fill(slice: Term, value: Term) {
    each(&iterator::into_iter(slice), &mut |item| item.dereference().assign(&value));
}

fn copy_from_slice(target: Term, source: Term) {
    let lengths = [&target, &source].map(|slice| place::len(slice.clone()));
    lengths[0].equals(lengths[1]).require("`copy_from_slice` needs slices of the same length");
    each_pair(target, source, |to, from| to.assign(&from.read()));
}
