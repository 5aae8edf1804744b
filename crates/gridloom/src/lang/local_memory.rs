//! Memory that the items of a group share.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use gridloom_ir::{Space, Type};
use gridloom_macros::device_fn;

use super::bytes;
use super::element::Data;
use super::grid::require_grid;
use super::trace::resolve::identity;
use super::trace::storage::{self, UNNAMED};
use super::trace::term::Term;
use crate::launch::LocalSize;

/// Declares local memory: one `T` for each group, with unspecified contents.
///
/// `T` is an element, an [`Atomic`](super::Atomic), or an array of either with any number of axes.
/// Each call in the source is a separate piece of memory, and so is each inlined or unrolled copy
/// of one.
///
/// On the host, the memory is zeroed and belongs to the `#[device_fn]` that calls `local`. So that
/// function can pass it to others, but cannot return it. Any other caller gets it for good, as from
/// [`Box::leak`].
#[device_fn]
#[traced(declare(T::layout()))]
pub fn local<T: Data>() -> &'static mut T {
    Box::leak(zeroed())
}

fn zeroed<T: Data>() -> Box<T> {
    if !T::HAS_HOST_LAYOUT {
        return Box::new(bytes::blank(0));
    }
    // SAFETY: zero is valid for every scalar, which is enough for a type with the host's layout.
    unsafe { Box::new_zeroed().assume_init() }
}

/// What one call of [`local`] gives on the host. The macro puts one in the caller's frame, and turns
/// `local()` into `storage.lend_to(local).run()`.
#[derive(Default)]
pub struct HostLocal(Option<Box<dyn Any>>);

/// A call of a function named `local`.
pub struct LocalCall<'a, F>(&'a mut HostLocal, F);

impl HostLocal {
    /// Readies the call.
    pub fn lend_to<F>(&mut self, function: F) -> LocalCall<'_, F> {
        LocalCall(self, function)
    }
}

impl<'a, F: FnOnce() -> &'static mut T, T: Data> LocalCall<'a, F> {
    /// Makes the call.
    pub fn run(self) -> &'a mut T {
        if identity::<F>() != Any::type_id(&local::<T>) {
            return self.1();
        }
        self.0.0.insert(zeroed::<T>()).downcast_mut().expect("a `T` has just been put there")
    }
}

/// What rustc falls back on for the user's own function named `local`.
pub trait OtherLocal<R> {
    /// Makes the call.
    fn run(self) -> R;
}

impl<F: FnOnce() -> R, R> OtherLocal<R> for LocalCall<'_, F> {
    fn run(self) -> R {
        self.1()
    }
}

fn declare(ty: Type) -> Term {
    require_grid();
    storage::declare(UNNAMED, ty, Space::Local).reference()
}

/// Local memory whose length is given at launch, in elements.
///
/// A kernel's parameter of type `&mut Local<[T]>` is a `&mut [T]` in its body, with unspecified
/// contents. The host passes one of the three sizes below.
pub struct Local<T: ?Sized> {
    pub(super) size: LocalSize,
    contents: PhantomData<fn(&T)>,
}

impl<T> Local<[T]> {
    /// `count` elements for each group.
    pub fn elements(count: usize) -> Self {
        Self { size: LocalSize::elements(count), contents: PhantomData }
    }

    /// `count` elements for each item of the group.
    pub fn per_item(count: usize) -> Self {
        Self { size: LocalSize::per_item(count), contents: PhantomData }
    }

    /// `count` elements for each sub-group of the group.
    pub fn per_subgroup(count: usize) -> Self {
        Self { size: LocalSize::per_subgroup(count), contents: PhantomData }
    }
}

impl<T: ?Sized> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Local<T> {}

impl<T: ?Sized> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.size.fmt(f)
    }
}
