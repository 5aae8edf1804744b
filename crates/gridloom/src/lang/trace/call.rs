//! Calls, which are inlined by running the callee's twin.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::closure::Trace;
use super::order::Moment;
use super::resolve::identity;
use super::storage;
use super::term::{Kind, Term};
use super::tracer::{self, locate};
use super::val::{Id, Val, depth_of};

/// The closure that traces a function. It captures no data, so its type is all there is to it.
pub trait Body: Fn(&mut Frame) -> Id + Copy {}

impl<F: Fn(&mut Frame) -> Id + Copy> Body for F {}

/// Runs the only value of a closure's type.
pub(super) fn run<F: Body>(frame: &mut Frame) -> Id {
    const { assert!(size_of::<F>() == 0, "a twin captures no data") };
    // SAFETY: the type has no bytes, so any aligned pointer is valid for it. It is a closure that the
    // macros wrote, which captures at most markers of types, and so has no invariant to break.
    let body = unsafe { NonNull::<F>::dangling().as_ref() };
    body(frame)
}

/// What `name_on_device` returns for a function `name` that returns an `R`.
///
/// It has the original's parameters, so a witness that calls it finds the same function, with the
/// same generic arguments, as the original call. Its type then carries the body out of the witness.
/// For a method, `M` says how it takes `self`. The pointer is as for a [`Val`].
pub struct Twin<R: ?Sized, F: ?Sized, M: ?Sized = ()>(
    pub *const *const R,
    PhantomData<(*const F, *const M)>,
);

impl<R: ?Sized, F: ?Sized, M: ?Sized> Twin<R, F, M> {
    /// The twin that a witness names.
    pub const INFERRED: Self = Self(std::ptr::null(), PhantomData);
}

impl<R, F: Body, M> Twin<R, F, M> {
    /// The twin with this body.
    pub fn new(_: F) -> Self {
        Self::INFERRED
    }

    /// Calls an operator, or a function that the tracer itself names.
    #[track_caller]
    #[inline(always)]
    pub fn call(self, arguments: &[Id]) -> Val<R> {
        enter(run::<F>, identity::<F>(), arguments, None, None).val()
    }

    /// What traces a call of the function, which is passed as the value `original`.
    pub(super) fn boxed<O>(self, original: &O) -> Trace<'static> {
        boxed(run::<F>, identity::<F>(), HostFunction::of(original))
    }
}

/// Calls a function by its path, which the original call knows as `original`.
#[track_caller]
#[inline(always)]
pub fn call_function<R: ?Sized, F: Body, M: ?Sized, O>(
    _: Twin<R, F, M>,
    original: &O,
    arguments: &[Id],
) -> Val<R> {
    enter(run::<F>, identity::<F>(), arguments, None, Some(HostFunction::of(original))).val()
}

/// Calls a method on the place `arguments[0]`, which was found at the moment `found`.
#[track_caller]
#[inline(always)]
pub fn call_method<R: ?Sized, F: Body, M: ?Sized>(
    _: Twin<R, F, M>,
    found: Moment,
    arguments: &[Id],
) -> Val<R> {
    enter(run::<F>, identity::<F>(), arguments, Some(found), None).val()
}

fn boxed(run: fn(&mut Frame) -> Id, identity: TypeId, by: HostFunction) -> Trace<'static> {
    Box::new(move |arguments| Frame::new(arguments, None, Some(by)).run(&run, identity))
}

#[track_caller]
fn enter(
    body: fn(&mut Frame) -> Id,
    identity: TypeId,
    arguments: &[Id],
    receiver: Option<Moment>,
    called_as: Option<HostFunction>,
) -> Id {
    locate();
    // An argument may be a place, if nothing after it could write. A receiver is adjusted later.
    let (receivers, others) = arguments.split_at(receiver.is_some().into());
    let arguments: Vec<Id> =
        receivers.iter().copied().chain(others.iter().map(|it| it.read())).collect();
    Frame::new(&arguments, receiver, called_as).run(&body, identity)
}

/// A function as the host sees it. Each function has a type of its own.
#[derive(Clone, Copy)]
pub(super) struct HostFunction {
    id: TypeId,
    /// For messages only: two functions may have the same path.
    path: &'static str,
}

impl HostFunction {
    #[inline(always)]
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
    #[inline(always)]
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
    #[inline(always)]
    pub fn by_value<S>(&mut self) {
        self.by_copy(type_name::<S>());
    }

    fn by_copy(&mut self, self_type: &str) {
        self.adjust_receiver(|place, found| match depth_of(self_type) {
            depth if depth <= place.depth() => found.insert(|| place.follow(depth).read()),
            _ if self_type.starts_with("&mut ") => storage::writable(&place).reference(),
            _ => place.reference(),
        });
    }

    /// Adjusts the receiver of a method call for `&self`.
    pub fn by_reference<S: ?Sized>(&mut self) {
        self.borrow(type_name::<S>(), Term::snapshot_if_reference);
    }

    /// Adjusts the receiver of a method call for `&mut self`. An iterator's built-in methods need
    /// no variables for a temporary, and are faster without.
    pub fn by_mutable_reference<S: ?Sized>(&mut self, is_built_in: bool) {
        let prepare: fn(&Term) -> Term = if is_built_in {
            |place| match place.kind() {
                Some(Kind::Iterator(_) | Kind::Range { .. }) => place.clone(),
                _ => storage::writable(place),
            }
        } else {
            storage::writable
        };
        self.borrow(type_name::<S>(), prepare);
    }

    fn borrow(&mut self, self_type: &str, prepare: fn(&Term) -> Term) {
        self.adjust_receiver(|place, found| {
            found.insert(|| prepare(&place.follow(depth_of(self_type))).reference())
        });
    }

    fn adjust_receiver(&mut self, adjust: impl FnOnce(Term, Moment) -> Term) {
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
