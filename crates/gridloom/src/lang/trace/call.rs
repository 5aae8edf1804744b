//! Calls, which are inlined by running the callee's twin.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::mem;

use super::order::Moment;
use super::place;
use super::resolve::identity;
use super::term::Term;
use super::tracer::{self, locate};
use super::val::{Id, Val, is_reference};

/// The closure that traces a function. It captures nothing, so its type is all there is to it.
pub trait Body: Fn(&mut Frame) -> Id + Copy {}

impl<F: Fn(&mut Frame) -> Id + Copy> Body for F {}

/// The only value of a closure's type.
pub(super) fn conjure<F: Body>() -> F {
    const { assert!(size_of::<F>() == 0, "a twin captures nothing") };
    // SAFETY: the type has no bytes. It is a closure that the macros wrote, which captures nothing
    // and so has no invariant to break.
    unsafe { mem::zeroed() }
}

/// What `name_on_device` returns for a function `name` that returns an `R`.
///
/// It has the original's parameters, so a witness that calls it finds the same function, with the
/// same generic arguments, as the original call. Its type then carries the body out of the witness.
/// For a method, `M` says how it takes `self`.
pub struct Twin<R, F, M = ()>(PhantomData<(*const R, *const F, *const M)>);

impl<R, F: Body, M> Twin<R, F, M> {
    /// The twin with this body.
    pub fn new(_: F) -> Self {
        Self::inferred()
    }

    /// The twin that the witness in the other branch names.
    pub fn inferred() -> Self {
        Self(PhantomData)
    }

    /// Ties the result's type to that of the original call, in a witness.
    pub fn returning(self, _: R) -> Self {
        self
    }

    /// Calls an operator, or a function that the tracer itself names.
    #[track_caller]
    pub fn call(self, arguments: &[Id]) -> Val<R> {
        self.enter(Frame::new(arguments, None, None))
    }

    /// Calls a function by its path, which the original call knows as `original`.
    #[track_caller]
    pub fn call_function<O>(self, original: &O, arguments: &[Id]) -> Val<R> {
        self.enter(Frame::new(arguments, None, Some(HostFunction::of(original))))
    }

    /// Calls a method on the place `arguments[0]`, which was found at the moment `found`.
    #[track_caller]
    pub fn call_method(self, found: Moment, arguments: &[Id]) -> Val<R> {
        self.enter(Frame::new(arguments, Some(found), None))
    }

    #[track_caller]
    fn enter(self, frame: Frame) -> Val<R> {
        locate();
        frame.run(&conjure::<F>(), identity::<F>()).val()
    }
}

/// A function as the host sees it. Each function has a type of its own.
#[derive(Clone, Copy)]
pub(super) struct HostFunction {
    id: TypeId,
    /// For messages only: two functions may have the same path.
    path: &'static str,
}

impl HostFunction {
    fn of<O>(_: &O) -> Self {
        Self { id: identity::<O>(), path: type_name::<O>() }
    }
}

/// The arguments of one call.
pub struct Frame {
    /// Last first.
    arguments: Vec<Id>,
    /// In a method call, the moment between the receiver and the other arguments.
    receiver: Option<Moment>,
    /// In a call by a path, the function that the host would call.
    called_as: Option<HostFunction>,
}

impl Frame {
    pub(super) fn new(
        arguments: &[Id],
        receiver: Option<Moment>,
        called_as: Option<HostFunction>,
    ) -> Self {
        Self { arguments: arguments.iter().rev().copied().collect(), receiver, called_as }
    }

    /// Traces `body`, whose type is `identity`, unless that would recurse.
    pub(super) fn run(mut self, body: &dyn Fn(&mut Self) -> Id, identity: TypeId) -> Id {
        let cycle: Vec<_> = tracer::with(|tracer| {
            tracer.calls.iter().skip_while(|call| call.0 != identity).map(|call| call.1).collect()
        });
        if let Some(name) = cycle.first() {
            let cycle = cycle.join("` calls `");
            tracer::refuse(format_args!("a device cannot recurse, but `{cycle}` calls `{name}`"));
        }
        if tracer::is_discarding() {
            return Id::of(Term::NEVER);
        }
        let caller = tracer::with(|tracer| (tracer.here, tracer.pinned));
        tracer::with(|tracer| tracer.calls.push((identity, "")));
        let result = body(&mut self);
        tracer::with(|tracer| tracer.calls.pop());
        tracer::with(|tracer| (tracer.here, tracer.pinned) = caller);
        result
    }

    /// Says which function this is, and whether its faults point at its caller.
    pub fn introduce(&self, name: &'static str, track_caller: bool) {
        tracer::with(|tracer| tracer.calls.last_mut().map(|call| call.1 = name));
        tracer::with(|tracer| tracer.pinned = track_caller);
    }

    /// Checks that the original call means `original` too. A plain function can hide an imported
    /// device function, or a trait's, from the host while the twin stays in sight.
    pub fn stands_for<O>(&self, original: &O) {
        self.expect_called_as(HostFunction::of(original));
    }

    fn expect_called_as(&self, original: HostFunction) {
        if let Some(called) = self.called_as.filter(|called| called.id != original.id) {
            tracer::refuse(format_args!(
                "`{}` is not a `#[device_fn]`, and it hides `{}`, which is one",
                called.path, original.path
            ));
        }
    }

    /// Gives a kernel, which nothing calls, its arguments.
    pub fn supply(&mut self, arguments: &[Id]) {
        *self = Self::new(arguments, None, None);
    }

    /// Adjusts the receiver of a method call for `self`, whose type is `S`.
    pub fn by_value<S>(&mut self) {
        if is_reference::<S>() { self.by_mutable_reference() } else { self.by_copy() }
    }

    fn by_copy(&mut self) {
        self.adjust_receiver(|place, found| found.insert(|| place.target().read()));
    }

    /// Adjusts the receiver of a method call for `&self`.
    pub fn by_reference(&mut self) {
        self.adjust_receiver(|place, _| place.target().clone().reference());
    }

    /// Adjusts the receiver of a method call for `&mut self`.
    pub fn by_mutable_reference(&mut self) {
        self.adjust_receiver(|place, _| place::borrow_mut(place.target().clone()));
    }

    fn adjust_receiver(&mut self, adjust: fn(Term, Moment) -> Term) {
        if let Some((found, place)) = self.receiver.zip(self.arguments.last_mut()) {
            *place = Id::of(adjust(place.term(), found));
        }
    }

    /// The next argument.
    pub fn argument(&mut self) -> Id {
        self.arguments.pop().unwrap_or_else(|| Id::of(Term::NEVER))
    }

    /// The next argument of a `#[traced]` function.
    pub(in crate::lang) fn take<A: From<Term>>(&mut self) -> A {
        self.argument().term().into()
    }
}
