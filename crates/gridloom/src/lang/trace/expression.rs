//! What a twin calls for each binding, place and operator.
//!
//! These are functions and not methods, which rustc takes longer to look up. Each is a thin typed
//! shell around one that is compiled only once, and is inlined before it costs any code of its own.
//! A witness infers each result type `U`. Types are `?Sized` even where they need not be, since
//! rustc revisits each bound until it knows the type.

use std::any::type_name;
use std::panic::Location;

use gridloom_ir::Scalar;

use super::call::Frame;
use super::operator::Operator;
use super::storage;
use super::term::{Binding, Term};
use super::tracer::{self, locate};
use super::val::{Id, TypeOf, Val, depth_of, unit};
use crate::lang::element::Primitive;

/// The value that a place holds now.
#[inline(always)]
pub fn read<T: ?Sized>(place: Val<T>) -> Val<T> {
    place.0.read().val()
}

/// The value at a place, with no more references than the type of this name has.
fn value(place: Id, ty: &str) -> Term {
    place.term().follow(depth_of(ty)).read()
}

#[track_caller]
fn binding(name: &'static str) -> Binding {
    locate();
    Binding { name, at: Location::caller().into() }
}

/// The place that `let name = source` makes.
#[track_caller]
#[inline(always)]
pub fn bind<T: ?Sized>(source: Val<T>, name: &'static str, mutable: bool) -> Val<T> {
    bind_untyped(source.0, name, mutable, type_name::<T>()).val()
}

/// The place of the function's next parameter.
#[track_caller]
#[inline(always)]
pub fn parameter<T: ?Sized>(frame: &mut Frame, name: &'static str, mutable: bool) -> Val<T> {
    bind_untyped(frame.argument(), name, mutable, type_name::<T>()).val()
}

#[track_caller]
fn bind_untyped(source: Id, name: &'static str, mutable: bool, ty: &str) -> Id {
    let binding = binding(name);
    Id::of(storage::bind(&value(source, ty), binding, mutable))
}

/// The place that `let name;` makes.
#[track_caller]
#[inline(always)]
pub fn unset<T>(name: &'static str) -> Val<T> {
    Id::of(Term::Unset(binding(name))).val()
}

/// `place = source`.
#[track_caller]
#[inline(always)]
pub fn assign<P: ?Sized, T: ?Sized>(place: Val<P>, source: Val<T>) -> Val<()> {
    assign_untyped(place.0, source.0, type_name::<P>(), type_name::<T>())
}

#[track_caller]
fn assign_untyped(place: Id, source: Id, ty: &str, given: &str) -> Val<()> {
    locate();
    if needs_deref(given, ty) {
        tracer::refuse(format_args!("a device cannot turn `{given}` into `{ty}` through `Deref`"));
    }
    match (place.term(), value(source, ty)) {
        (Term::Unset(_), value) if value.is_never() || tracer::is_discarding() => {}
        (Term::Unset(binding), value) => place.exchange(&mut storage::bind(&value, binding, true)),
        (place, value) => place.assign(&value),
    }
    unit()
}

/// Whether the coercion between the types of these names does more than drop references, or the
/// length of an array.
fn needs_deref(from: &str, to: &str) -> bool {
    fn target(ty: &str) -> &str {
        ty.strip_prefix('&').map_or(ty, |rest| target(rest.trim_start_matches("mut ")))
    }
    let (from, to) = (target(from), target(to));
    from != to && !(from.starts_with('[') && to.starts_with('['))
}

/// `&place`.
#[inline(always)]
pub fn borrow<'a, T: ?Sized>(place: Val<T>) -> Val<&'a T> {
    place.0.shared().val()
}

/// `&mut place`.
#[track_caller]
#[inline(always)]
pub fn borrow_mut<'a, T: ?Sized>(place: Val<T>) -> Val<&'a mut T> {
    place.0.unique().val()
}

/// What `*` can follow.
#[diagnostic::on_unimplemented(message = "a device can dereference only a reference, not `{Self}`")]
pub trait Reference {
    /// What it refers to.
    type Target: ?Sized;
}

impl<T: ?Sized> Reference for &T {
    type Target = T;
}

impl<T: ?Sized> Reference for &mut T {
    type Target = T;
}

/// `*reference`.
#[inline(always)]
pub fn dereference<R: Reference>(reference: Val<R>) -> Val<R::Target> {
    follow(reference.0, type_name::<R::Target>()).val()
}

fn follow(reference: Id, ty: &str) -> Id {
    Id::of(reference.term().follow(depth_of(ty)))
}

/// `base.name`.
#[track_caller]
#[inline(always)]
pub fn field<U: ?Sized>(base: Id, name: &str) -> Val<U> {
    base.field(name).val()
}

/// `base[index]`, by the operator `O`.
#[track_caller]
#[inline(always)]
pub fn index<A: Operator<O, I> + ?Sized, O, I: ?Sized, U: ?Sized>(
    base: Val<A>,
    _: TypeOf<O>,
    index: Val<I>,
) -> Val<U> {
    index_untyped(A::trace, base.0, index.0).val()
}

#[track_caller]
fn index_untyped(trace: fn(&[Id]) -> Id, base: Id, index: Id) -> Id {
    locate();
    let element = trace(&[Id::of(base.term().target().reference()), index.read()]);
    Id::of(element.term().dereference())
}

/// `operand as U`.
#[track_caller]
#[inline(always)]
pub fn cast<U: Primitive>(operand: Id) -> Val<U> {
    cast_untyped(operand, U::SCALAR).val()
}

#[track_caller]
fn cast_untyped(operand: Id, to: Scalar) -> Id {
    locate();
    Id::of(operand.term().discriminant().cast(to))
}

/// `-operand` or `!operand`.
#[track_caller]
#[inline(always)]
pub fn unary<A: Operator<O> + ?Sized, O, U: ?Sized>(_: O, operand: Val<A>) -> Val<U> {
    apply(A::trace, &[operand.0]).val()
}

/// `left + right`, or another binary operator.
#[track_caller]
#[inline(always)]
pub fn binary<A: Operator<O, B> + ?Sized, O, B: ?Sized, U: ?Sized>(
    left: Val<A>,
    _: O,
    right: Val<B>,
) -> Val<U> {
    apply(A::trace, &[left.0, right.0]).val()
}

/// `place += right`, or another compound assignment.
#[track_caller]
#[inline(always)]
pub fn update<A: Operator<O, B> + ?Sized, O, B: ?Sized>(
    place: Val<A>,
    _: O,
    right: Val<B>,
) -> Val<()> {
    apply(A::trace, &[place.0.unique(), right.0]).val()
}

#[track_caller]
fn apply(trace: fn(&[Id]) -> Id, operands: &[Id]) -> Id {
    locate();
    trace(&Vec::from_iter(operands.iter().map(|operand| operand.read())))
}
