//! `Option`, the little of `Result` that conversions need, and `?`.

use gridloom_macros::twins;

use super::functions::replace_target;
use super::{Trace, apply, default, iterator};
use crate::lang::Number;
use crate::lang::trace::closure::call;
use crate::lang::trace::enums::{self, ok_if, some, some_if};
use crate::lang::trace::flow::{Jump, branch, only_if};
use crate::lang::trace::num::Num;
use crate::lang::trace::term::{Kind, Term};
use crate::lang::trace::tracer::locate;
use crate::lang::trace::{Exit, Id, Operator, Reference, Val, op};

/// The methods of `Option<T>`.
#[twins]
pub trait OptionMethods<T>: Sized {
    #[traced(is("Some"))]
    fn is_some(&self) -> bool;
    #[traced(is("None"))]
    fn is_none(&self) -> bool;
    #[traced(test(false))]
    fn is_some_and(self, f: impl FnOnce(T) -> bool) -> bool;
    #[traced(test(true))]
    fn is_none_or(self, f: impl FnOnce(T) -> bool) -> bool;

    #[traced(unwrap("Some", "called `Option::unwrap()` on a `None` value"))]
    fn unwrap(self) -> T;
    #[traced(expect("Some"))]
    fn expect(self, message: &str) -> T;
    #[traced(unwrap_or("Some"))]
    fn unwrap_or(self, default: T) -> T;
    #[traced(unwrap_or_else)]
    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T;
    #[traced(unwrap_or_default(default::<T>()))]
    fn unwrap_or_default(self) -> T
    where
        T: Operator<op::Default>;

    #[traced(map)]
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U>;
    #[traced(map_or)]
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U;
    #[traced(map_or_else)]
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U;
    #[traced(and)]
    fn and<U>(self, other: Option<U>) -> Option<U>;
    #[traced(and_then)]
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U>;
    #[traced(filter)]
    fn filter<P: FnOnce(&T) -> bool>(self, predicate: P) -> Option<T>;
    #[traced(or)]
    fn or(self, other: Option<T>) -> Option<T>;
    #[traced(or_else)]
    fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Option<T>;
    #[traced(xor)]
    fn xor(self, other: Option<T>) -> Option<T>;
    #[traced(zip)]
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)>;
    #[traced(ok_or)]
    fn ok_or<E>(self, error: E) -> Result<T, E>;
    #[traced(flatten)]
    fn flatten<U>(self) -> Option<U>
    where
        T: Is<Option<U>>;
    #[traced(copied)]
    fn copied(self) -> Option<T::Target>
    where
        T: Reference<Target: Copy>;
    #[traced(copied)]
    fn cloned(self) -> Option<T::Target>
    where
        T: Reference<Target: ClonesByCopying>;

    #[traced(borrow_payload)]
    fn as_ref(&self) -> Option<&T>;
    #[traced(borrow_payload)]
    fn as_mut(&mut self) -> Option<&mut T>;
    #[traced(iterator::into_iter)]
    fn iter(&self) -> std::option::Iter<'_, T>;
    #[traced(take)]
    fn take(&mut self) -> Option<T>;
    #[traced(replace)]
    fn replace(&mut self, value: T) -> Option<T>;
    #[traced(insert)]
    fn insert(&mut self, value: T) -> &mut T;
    #[traced(get_or_insert)]
    fn get_or_insert(&mut self, value: T) -> &mut T;
    #[traced(get_or_insert_with)]
    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T;
}

impl<T> OptionMethods<T> for Option<T> {}

/// The types whose `Clone` is known to run no code of the user's.
#[diagnostic::on_unimplemented(
    message = "a device cannot clone a `{Self}`",
    label = "write `copied`"
)]
pub trait ClonesByCopying: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Number> ClonesByCopying for T {}
#[diagnostic::do_not_recommend]
impl<T: ClonesByCopying, const N: usize> ClonesByCopying for [T; N] {}
#[diagnostic::do_not_recommend]
impl ClonesByCopying for bool {}

/// Holds only of `T` itself.
pub trait Is<T> {}

impl<T> Is<T> for T {}

/// The methods of `Result<T, E>`.
#[twins]
pub trait ResultMethods<T>: Sized {
    #[traced(is("Ok"))]
    fn is_ok(&self) -> bool;
    #[traced(is("Err"))]
    fn is_err(&self) -> bool;
    #[traced(ok)]
    fn ok(self) -> Option<T>;
    #[traced(unwrap("Ok", "called `Result::unwrap()` on an `Err` value"))]
    fn unwrap(self) -> T;
    #[traced(expect("Ok"))]
    fn expect(self, message: &str) -> T;
    #[traced(unwrap_or("Ok"))]
    fn unwrap_or(self, default: T) -> T;
}

impl<T, E> ResultMethods<T> for Result<T, E> {}

/// The methods of `bool`.
#[twins]
pub trait BoolMethods: Sized {
    #[traced(some_if::<Term>)]
    fn then_some<T>(self, value: T) -> Option<T>;
    #[traced(then)]
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T>;
}

impl BoolMethods for bool {}

pub(super) fn none() -> Term {
    enums::none(None)
}

fn is(variant: &str, value: Term) -> Num {
    value.is_variant(variant)
}

fn test(if_none: bool, option: Term, f: Term) -> Term {
    option.if_some(|value| call(&f, [value]), || Num::from(if_none).into())
}

/// The item goes on after a fault, which is safe since a reference in a payload is guarded.
fn unwrap(variant: &str, message: &str, value: Term) -> Term {
    value.is_variant(variant).require(message);
    value.payload(variant)
}

fn expect(variant: &str, value: Term, message: Term) -> Term {
    let Some(Kind::Text(message)) = message.kind() else {
        return Term::refused("on a device, the message of `expect` is a string literal");
    };
    unwrap(variant, message, value)
}

fn unwrap_or(variant: &str, value: Term, default: Term) -> Term {
    branch(value.is_variant(variant), || value.payload(variant), || default)
}

fn unwrap_or_else(option: Term, default: Term) -> Term {
    option.if_some(|value| value, || call(&default, []))
}

fn unwrap_or_default(default: Trace, option: Term) -> Term {
    option.if_some(|value| value, || apply(default, &[]))
}

fn map(option: Term, f: Term) -> Term {
    option.if_some(|value| some(call(&f, [value])), none)
}

fn map_or(option: Term, default: Term, f: Term) -> Term {
    option.if_some(|value| call(&f, [value]), || default)
}

fn map_or_else(option: Term, default: Term, f: Term) -> Term {
    option.if_some(|value| call(&f, [value]), || call(&default, []))
}

fn and(first: Term, second: Term) -> Term {
    some_if(first.is_variant("Some") & second.is_variant("Some"), second.payload("Some"))
}

fn and_then(option: Term, f: Term) -> Term {
    option.if_some(|value| call(&f, [value]), none)
}

fn filter(option: Term, predicate: Term) -> Term {
    let keeps = |value: Term| call(&predicate, [value.reference()]);
    some_if(option.if_some(keeps, || Num::from(false).into()).into(), option.payload("Some"))
}

fn or(first: Term, second: Term) -> Term {
    first.if_some(some, || second)
}

fn or_else(option: Term, f: Term) -> Term {
    option.if_some(some, || call(&f, []))
}

fn xor(first: Term, second: Term) -> Term {
    first.if_some(|value| some_if(second.is_variant("None"), value), || second.clone())
}

fn zip(first: Term, second: Term) -> Term {
    let both = first.is_variant("Some") & second.is_variant("Some");
    some_if(both, (first.payload("Some"), second.payload("Some")))
}

fn ok_or(option: Term, error: Term) -> Term {
    ok_if(option.is_variant("Some"), option.payload("Some"), error)
}

fn ok(result: Term) -> Term {
    some_if(result.is_variant("Ok"), result.payload("Ok"))
}

fn flatten(outer: Term) -> Term {
    and(outer.clone(), outer.payload("Some"))
}

fn copied(option: Term) -> Term {
    option.if_some(|reference| some(reference.dereference().read()), none)
}

pub(super) fn borrow_payload(option: Term) -> Term {
    some_if(option.is_variant("Some"), option.payload("Some").reference())
}

fn take(option: Term) -> Term {
    replace_target(0, option, none())
}

fn replace(option: Term, value: Term) -> Term {
    replace_target(0, option, some(value))
}

fn insert(option: Term, value: Term) -> Term {
    option.target().assign(&some(value));
    option.payload("Some").reference()
}

fn fill_if_none(option: &Term, value: impl FnOnce() -> Term) -> Term {
    only_if(option.is_variant("None"), || option.target().assign(&some(value())));
    option.payload("Some").reference()
}

fn get_or_insert(option: Term, value: Term) -> Term {
    fill_if_none(&option, || value)
}

fn get_or_insert_with(option: Term, f: Term) -> Term {
    fill_if_none(&option, || call(&f, []))
}

fn then(condition: Num, f: Term) -> Term {
    branch(condition, || some(call(&f, [])), none)
}

/// What `?` can follow in a function that returns an `R`.
#[diagnostic::on_unimplemented(
    message = "a device cannot use `?` on a `{Self}` where the result is a `{R}`",
    note = "`?` works on an `Option`, or on a `Result` whose error needs no conversion"
)]
pub trait Propagates<R> {
    /// What it gives.
    type Output;
    /// The variant that does not return.
    const SUCCESS: &'static str;
}

impl<T, U> Propagates<Option<U>> for Option<T> {
    type Output = T;
    const SUCCESS: &'static str = "Some";
}

#[diagnostic::do_not_recommend]
impl<T, U, E> Propagates<Result<U, E>> for Result<T, E> {
    type Output = T;
    const SUCCESS: &'static str = "Ok";
}

/// `value?`.
#[track_caller]
pub fn propagate<V: Propagates<R>, R>(exit: Exit<R>, value: Val<V>) -> Val<V::Output> {
    leave_unless(V::SUCCESS, value.0, exit.jump()).val()
}

#[track_caller]
fn leave_unless(success: &str, value: Id, exit: Jump) -> Id {
    locate();
    let value = value.term();
    let failure = || match success {
        "Some" => none(),
        _ => ok_if(false.into(), Term::NEVER, value.payload("Err")),
    };
    branch(value.is_variant(success), || (), || exit.leave(failure()));
    Id::of(value.payload(success))
}
