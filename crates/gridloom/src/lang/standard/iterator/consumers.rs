//! What turns an iterator into a value.

use super::Order;
use super::adaptors::{self, drive, next};
use super::counted::Counted;
use crate::lang::number::{Number, Working, convert};
use crate::lang::standard::option::none;
use crate::lang::standard::{Trace, apply};
use crate::lang::trace::closure::call;
use crate::lang::trace::enums::{some, some_if};
use crate::lang::trace::flow::{only_if, scope};
use crate::lang::trace::num::Num;
use crate::lang::trace::storage::{variable, writable};
use crate::lang::trace::term::Term;
use crate::lang::trace::{Operator, constant, place};

fn accumulate(iterator: &Term, start: &Term, step: impl Fn(Term, Term) -> Term) -> Term {
    let total = variable(start);
    drive(iterator, Order::default(), &mut |item| total.assign(&step(total.read(), item)));
    total.read()
}

pub fn fold(iterator: Term, start: Term, f: Term) -> Term {
    let f = writable(&f);
    accumulate(&iterator, &start, |total, item| call(&f, [total, item]))
}

pub fn reduce(iterator: Term, f: Term) -> Term {
    let f = writable(&f);
    accumulate(&iterator, &none(), |total, item| {
        some(total.if_some(|total| call(&f, [total, item.clone()]), || item.clone()))
    })
}

pub fn for_each(iterator: Term, f: Term) {
    let f = writable(&f);
    drive(&iterator, Order::default(), &mut |item| drop(call(&f, [item])));
}

/// A sum or a product, from the value that it has when empty. Halves accumulate in `f32`, as on
/// the host.
pub fn total<S: Number, O>(empty: S, iterator: Term) -> Term
where
    Working<S>: Operator<O>,
{
    let (widen, narrow) = (convert::<S, Working<S>>, convert::<Working<S>, S>);
    narrow(combine(&iterator, constant(empty).0.term(), widen, <Working<S> as Operator<O>>::trace))
}

fn combine(iterator: &Term, empty: Term, widen: fn(Term) -> Term, operator: Trace) -> Term {
    let step = |total, item: Term| apply(operator, &[&total, &widen(item.target().read())]);
    accumulate(iterator, &widen(empty), step)
}

pub fn count(iterator: Term) -> Term {
    match Counted::of(&iterator) {
        Some(counted) => counted.len().into(),
        None => accumulate(&iterator, &Num::from(0usize).into(), |n, _| (Num::from(n) + 1).into()),
    }
}

pub fn last(iterator: Term) -> Term {
    match Counted::of(&iterator) {
        Some(_) => next(Order::BACKWARDS, iterator),
        None => accumulate(&iterator, &none(), |_, item| some(item)),
    }
}

/// The iterator for an adaptor to wrap: a variable is borrowed, so that it keeps what is left.
fn borrowed_if_variable(iterator: &Term) -> Term {
    let place = iterator.target();
    if place.is_mutable() { place.reference() } else { place }
}

pub fn nth(iterator: Term, position: Num) -> Term {
    next(Order::default(), adaptors::skip(borrowed_if_variable(&iterator), position))
}

/// The first `Some` that `test` gives.
fn search(iterator: &Term, mut test: impl FnMut(Term) -> Term) -> Term {
    scope(|exit| {
        drive(iterator, Order::default(), &mut |item| {
            test(item).for_some(|found| exit.leave(some(found)));
        });
        none()
    })
}

pub fn find_map(iterator: Term, f: Term) -> Term {
    let f = writable(&f);
    search(&iterator, |item| call(&f, [item]))
}

pub fn find(iterator: Term, f: Term) -> Term {
    let f = writable(&f);
    search(&iterator, |item| some_if(call(&f, [item.clone().reference()]).into(), item))
}

pub fn position(iterator: Term, f: Term) -> Term {
    let f = writable(&f);
    let numbered = adaptors::enumerate(borrowed_if_variable(&iterator));
    search(&numbered, |pair| {
        some_if(call(&f, [place::field(&pair, "1")]).into(), place::field(&pair, "0"))
    })
}

pub fn any(iterator: Term, f: Term) -> Num {
    let f = writable(&f);
    search(&iterator, |item| some_if(call(&f, [item]).into(), ())).is_variant("Some")
}

pub fn all(iterator: Term, f: Term) -> Num {
    let f = writable(&f);
    search(&iterator, |item| some_if(!Num::from(call(&f, [item])), ())).is_variant("None")
}

/// The first of the least items, or the last of the greatest. `is_greater` compares the keys of the
/// best so far and of a later item.
fn extreme(
    is_greatest: bool,
    iterator: &Term,
    key: impl Fn(&Term) -> Term,
    is_greater: impl Fn(Term, Term) -> Num,
) -> Term {
    let best = variable(&none());
    drive(iterator, Order::default(), &mut |item| {
        let key = key(&item);
        let wins = |best: Term| {
            let is_greater = is_greater(place::field(&best, "0").read(), key.clone());
            Term::from(if is_greatest { !is_greater } else { is_greater })
        };
        let wins = best.if_some(wins, || Num::from(true).into());
        only_if(wins.into(), || best.assign(&some((key, item).into())));
    });
    let best = best.read();
    some_if(best.is_variant("Some"), place::field(&best.payload("Some"), "1"))
}

/// The key is a copy of the item, so that comparing with the best needs no load.
pub fn by_order(is_greatest: bool, less: Trace, iterator: Term) -> Term {
    let is_greater = |best, later| apply(less, &[&later, &best]).into();
    extreme(is_greatest, &iterator, |item| item.target().read(), is_greater)
}

pub fn by_key(is_greatest: bool, less: Trace, iterator: Term, f: Term) -> Term {
    let (f, is_greater) = (writable(&f), |best, later| apply(less, &[&later, &best]).into());
    extreme(is_greatest, &iterator, |item| call(&f, [item.clone().reference()]), is_greater)
}

pub fn by_comparison(is_greatest: bool, iterator: Term, f: Term) -> Term {
    let f = writable(&f);
    extreme(is_greatest, &iterator, Term::clone, |best, later| {
        call(&f, [best.reference(), later.reference()]).is_variant("Greater")
    })
}
