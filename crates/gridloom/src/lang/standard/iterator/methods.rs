//! The signatures of the iterator methods that a device has.

use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

use gridloom_macros::twins;

use super::adaptors::{self, Adaptor, with_closure};
use super::{Order, consumers};
use crate::lang::number::Number;
use crate::lang::standard::less;
use crate::lang::standard::option::ClonesByCopying;
use crate::lang::trace::storage::writable;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Operator, op};

/// `Iterator` and `DoubleEndedIterator`.
#[twins]
pub trait Iteration: Iterator + Sized {
    #[traced(with_closure(Adaptor::Map))]
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F>;
    #[traced(with_closure(Adaptor::Filter))]
    fn filter<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> iter::Filter<Self, P>;
    #[traced(with_closure(Adaptor::FilterMap))]
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F>;
    #[traced(with_closure(Adaptor::FlatMap))]
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        f: F,
    ) -> iter::FlatMap<Self, U, F>;
    #[traced(with_closure(Adaptor::TakeWhile))]
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> iter::TakeWhile<Self, P>;
    #[traced(with_closure(Adaptor::SkipWhile))]
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> iter::SkipWhile<Self, P>;
    #[traced(adaptors::flatten)]
    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator;
    #[traced(adaptors::copied)]
    fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<Self>
    where
        Self: Iterator<Item = &'a T>;
    #[traced(adaptors::copied)]
    fn cloned<'a, T: ClonesByCopying + 'a>(self) -> iter::Cloned<Self>
    where
        Self: Iterator<Item = &'a T>;
    #[traced(adaptors::rev)]
    fn rev(self) -> iter::Rev<Self>;
    #[traced(adaptors::enumerate)]
    fn enumerate(self) -> iter::Enumerate<Self>;
    #[traced(adaptors::take)]
    fn take(self, count: usize) -> iter::Take<Self>;
    #[traced(adaptors::skip)]
    fn skip(self, count: usize) -> iter::Skip<Self>;
    #[traced(adaptors::step_by)]
    fn step_by(self, step: usize) -> iter::StepBy<Self>;
    #[traced(adaptors::zip)]
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter>;
    #[traced(adaptors::chain)]
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter>;
    #[traced(by_ref)]
    fn by_ref(&mut self) -> &mut Self;
    #[traced(clone)]
    fn clone(&self) -> Self
    where
        Self: Clone;

    #[traced(adaptors::next(Order::default()))]
    fn next(&mut self) -> Option<Self::Item>;
    #[traced(adaptors::next(Order::BACKWARDS))]
    fn next_back(&mut self) -> Option<Self::Item>;
    #[traced(consumers::nth)]
    fn nth(&mut self, position: usize) -> Option<Self::Item>;
    #[traced(consumers::last)]
    fn last(self) -> Option<Self::Item>;
    #[traced(consumers::count)]
    fn count(self) -> usize;
    #[traced(consumers::fold)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, f: F) -> B;
    #[traced(consumers::reduce)]
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item>;
    #[traced(consumers::for_each)]
    fn for_each<F: FnMut(Self::Item)>(self, f: F);
    #[traced(consumers::total::<S, op::Add>(iter::empty::<Self::Item>().sum()))]
    fn sum<S: Number + Sum<Self::Item>>(self) -> S;
    #[traced(consumers::total::<P, op::Mul>(iter::empty::<Self::Item>().product()))]
    fn product<P: Number + Product<Self::Item>>(self) -> P;

    #[traced(consumers::any)]
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool;
    #[traced(consumers::all)]
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool;
    #[traced(consumers::position)]
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, predicate: P) -> Option<usize>;
    #[traced(consumers::find)]
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item>;
    #[traced(consumers::find_map)]
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B>;

    #[traced(consumers::by_order(false, less::<Self::Item>()))]
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Operator<op::Lt>;
    #[traced(consumers::by_order(true, less::<Self::Item>()))]
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Operator<op::Lt>;
    #[traced(consumers::by_key(false, less::<B>()))]
    fn min_by_key<B: Operator<op::Lt>, F: FnMut(&Self::Item) -> B>(
        self,
        f: F,
    ) -> Option<Self::Item>;
    #[traced(consumers::by_key(true, less::<B>()))]
    fn max_by_key<B: Operator<op::Lt>, F: FnMut(&Self::Item) -> B>(
        self,
        f: F,
    ) -> Option<Self::Item>;
    #[traced(consumers::by_comparison(false))]
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item>;
    #[traced(consumers::by_comparison(true))]
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item>;
}

impl<I: Iterator> Iteration for I {}

/// `ExactSizeIterator`.
#[twins]
pub trait SizedIteration {
    #[traced(adaptors::len)]
    fn len(&self) -> usize;
}

impl<I: ExactSizeIterator> SizedIteration for I {}

/// `IntoIterator`.
#[twins]
pub trait IntoIteration: IntoIterator + Sized {
    #[traced(adaptors::into_iter)]
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: IntoIterator> IntoIteration for I {}

fn by_ref(iterator: Term) -> Term {
    writable(&iterator.target()).reference()
}

fn clone(iterator: Term) -> Term {
    iterator.target().read()
}
