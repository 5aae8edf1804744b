//! Makes sure that a method call finds the same method as its twin.
//!
//! For `x.f()`, rustc tries receivers in order: the type of `x`, a reference to it, a mutable
//! reference to it, and then the same for what `x` refers to. At each, an inherent method wins over
//! a trait's. The twin calls `x.f_on_device()`, which sees only device functions, so any other `f`
//! that comes first would hide the original from the host. There are two ways to come first:
//!
//! - **At an earlier receiver.** [`Reaches`] lists them, and the macros probe each for an `f`.
//! - **At the same receiver, by being inherent.** No probe can tell this from the trait's own method.
//!   So the twin must be [`Certain`]: itself inherent, built in, or from a type parameter's bound.
//!
//! # Example
//!
//! If `x` is a `[u32; 4]`, then `x.len_on_device()` finds the twin that takes a `&[u32]`. The earlier
//! receivers are `[u32; 4]`, `&[u32; 4]` and `&mut [u32; 4]`. If a trait in scope has a `len` for one
//! of them, the probe is ambiguous and the kernel does not compile.

use std::marker::PhantomData;

use crate::lang::trace::call::Twin;
use crate::lang::trace::operator::op;
use crate::lang::trace::val::{TypeOf, Val, witness};

/// In the type of a twin: the method takes `self`, which is an `S`.
pub struct ByValue<S: ?Sized>(PhantomData<S>);
/// The method takes `&self`.
pub struct ByRef<S: ?Sized>(PhantomData<S>);
/// The method takes `&mut self`.
pub struct ByMut<S: ?Sized>(PhantomData<S>);

/// How a method takes `self`.
pub trait Receiver {
    /// Its `Self`.
    type Owner: ?Sized;
    /// The operator that indexes on the way to the receiver.
    type Indexing;
}

impl<S: ?Sized> Receiver for ByValue<S> {
    type Owner = S;
    type Indexing = op::Index;
}

impl<S: ?Sized> Receiver for ByRef<S> {
    type Owner = S;
    type Indexing = op::Index;
}

impl<S: ?Sized> Receiver for ByMut<S> {
    type Owner = S;
    type Indexing = op::IndexMut;
}

/// What a probe gives when there is no other method.
pub struct Absent;
/// No inherent method can hide the twin's original.
pub struct Certain;
/// An inherent method might hide the twin's original.
pub struct Uncertain;

/// No type has this. The macros bound a stand-in for each twin by it, so that rustc gives this
/// message where it finds no other.
#[diagnostic::on_unimplemented(
    message = "a device does not have this function of `{Self}`",
    label = "this cannot run on a device",
    note = "if it is yours, put `#[device_fn]` on its `impl`; the manual lists what devices have of std"
)]
pub trait DeviceFn {}

/// Refuses [`Uncertain`].
#[diagnostic::on_unimplemented(
    message = "device code must call this method of `{S}` as `Trait::method(x)`",
    label = "a device cannot tell whether an inherent method of this name hides the trait's",
    note = "`x.method()` can be used where the type of `x` is a parameter that has the trait as a bound"
)]
pub trait IsCertain<S: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<S: ?Sized> IsCertain<S> for Certain {}

/// These are only for witnesses.
impl<R, F, M: Receiver> Twin<R, F, M> {
    /// The receivers that are tried before this method's, when it is called on a `P`.
    pub fn earlier<'a, P: Reaches<'a, M, N> + ?Sized, N>(&self, _: Val<P>, _: N) -> P::Earlier {
        witness()
    }

    /// A reference to the method's `Self`.
    pub fn owner<'a>(&self) -> &'a M::Owner {
        witness()
    }

    /// Says how the receiver is indexed.
    pub fn indexing(&self, _: TypeOf<M::Indexing>) {}

    /// Takes the result of the original `x.into()`, which compiles only if that is std's `into`.
    pub fn converting(self, _: AnyConversion<M::Owner>) -> Self {
        self
    }

    /// Compiles only if `certainty_of_f` on the [`owner`](Self::owner) gives `Certain`.
    pub fn require(&self, _: impl IsCertain<M::Owner>) {}
}

/// Receivers to probe, filled up with an `N`, which has no methods. `S` counts only if it is sized.
pub struct Earlier<N, S: ?Sized = N, A = N, B = N, C = N, D = N, E = N, F = N>(
    pub A,
    pub B,
    pub C,
    pub D,
    pub E,
    pub F,
    pub MaybeSized<S, N>,
);

/// Gives an `S` if that is sized, or else an `N`.
pub struct MaybeSized<S: ?Sized, N>(PhantomData<N>, PhantomData<S>);

impl<S, N> MaybeSized<S, N> {
    /// The receiver.
    pub fn if_sized(self) -> S {
        witness()
    }
}

/// What rustc falls back on where `S` may be unsized.
pub trait Unsized<N>: Sized {
    /// No receiver.
    fn if_sized(self) -> N {
        witness()
    }
}

impl<S: ?Sized, N> Unsized<N> for MaybeSized<S, N> {}

/// The way from the type of `x` in `x.f()` to the method's receiver `M`, which never calls `Deref`.
#[diagnostic::on_unimplemented(
    message = "a device cannot reach this method from a `{Self}`",
    note = "a device never calls `Deref`, and follows at most two references: name the field, or write `(*x)`"
)]
pub trait Reaches<'a, M, N> {
    /// The receivers on the way.
    type Earlier;
}

macro_rules! ways {
    ($generics:tt $($from:ty => $to:ty: [$($earlier:ty),*];)*) => {
        $(ways!(@one $generics $from, $to, $($earlier),*);)*
    };
    (@one [$($generics:tt)*] $from:ty, $to:ty, $($earlier:ty),*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*, N> Reaches<'a, $to, N> for $from {
            type Earlier = Earlier<N, $($earlier),*>;
        }
    };
}

ways! {
    [S: ?Sized + 'a]
    S => ByValue<S>: [];
    S => ByValue<&'a S>: [S];
    S => ByValue<&'a mut S>: [S, &'a S];
    S => ByRef<S>: [S];
    S => ByMut<S>: [S, &'a S];
    &'a S => ByValue<S>: [N, Self, &'a Self, &'a mut Self];
    &'a S => ByRef<S>: [];
    &'a mut S => ByValue<S>: [N, Self, &'a Self, &'a mut Self];
    &'a mut S => ByRef<S>: [S, Self, &'a Self, &'a mut Self];
    &'a mut S => ByMut<S>: [];
}

ways! {
    ['b: 'a, S: ?Sized + 'b]
    &'a &'b S => ByValue<S>: [N, Self, &'a Self, &'a mut Self, &'b S, &'a mut &'b S];
    &'a &'b S => ByRef<S>: [N, Self, &'a Self, &'a mut Self];
    &'a mut &'b S => ByValue<S>: [N, Self, &'a Self, &'a mut Self, &'b S, &'a &'b S];
    &'a mut &'b S => ByRef<S>: [N, Self, &'a Self, &'a mut Self];
    &'a &'b mut S => ByValue<S>: [N, Self, &'a Self, &'a mut Self, &'b mut S, &'a mut &'b mut S];
    &'a &'b mut S => ByRef<S>: [S, Self, &'a Self, &'a mut Self, &'b mut S, &'a mut &'b mut S];
    &'a mut &'b mut S => ByValue<S>: [N, Self, &'a Self, &'a mut Self, &'b mut S, &'a &'b mut S];
    &'a mut &'b mut S => ByRef<S>: [S, Self, &'a Self, &'a mut Self, &'b mut S, &'a &'b mut S];
    &'a mut &'b mut S => ByMut<S>: [N, Self, &'a Self, &'a mut Self];
}

// An array becomes a slice last of all.
ways! {
    [T: 'a, const L: usize]
    [T; L] => ByRef<[T]>: [Self, &'a Self, &'a mut Self];
    [T; L] => ByMut<[T]>: [Self, &'a Self, &'a mut Self, &'a [T]];
    &'a [T; L] => ByRef<[T]>: [[T; L], Self, &'a Self, &'a mut Self, &'a mut [T; L]];
    &'a mut [T; L] => ByRef<[T]>: [[T; L], Self, &'a Self, &'a mut Self, &'a [T; L]];
    &'a mut [T; L] => ByMut<[T]>: [[T; L], Self, &'a Self, &'a mut Self, &'a [T; L], &'a [T]];
}

ways! {
    ['b: 'a, T: 'b, const L: usize]
    &'a &'b [T; L] => ByRef<[T]>:
        [[T; L], Self, &'a Self, &'a mut Self, &'b [T; L], &'a mut &'b [T; L], &'b mut [T; L]];
    &'a &'b mut [T; L] => ByRef<[T]>:
        [[T; L], Self, &'a Self, &'a mut Self, &'b mut [T; L], &'a mut &'b mut [T; L], &'b [T; L]];
}

/// What `Into` converts any `T` to, and an inherent method named `into` does not.
pub struct AnyConversion<T: ?Sized>(PhantomData<T>);

impl<T> From<T> for AnyConversion<T> {
    fn from(_: T) -> Self {
        Self(PhantomData)
    }
}
