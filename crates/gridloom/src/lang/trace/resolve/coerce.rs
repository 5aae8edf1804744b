//! Keeps out the calls of `Deref` that rustc inserts, which a twin would not see.
//!
//! The tracer finds a field by its name, and passes a reference on as it is. That is right only if
//! the original reaches the field, or coerces the reference, without running the user's code.

use std::marker::PhantomData;

use crate::lang::trace::place;
use crate::lang::trace::term::Term;
use crate::lang::trace::tracer::locate;
use crate::lang::trace::val::{Id, Val, witness};

impl<T> Val<T> {
    /// The value as whichever type a witness expects here.
    pub fn coerced<U>(self) -> U
    where
        T: CoercesTo<U>,
    {
        witness()
    }
}

/// The coercions that leave a reference pointing at the same thing.
#[diagnostic::on_unimplemented(
    message = "a device cannot use a `{Self}` as a `{U}`",
    note = "a device never calls `Deref`: borrow the field instead"
)]
pub trait CoercesTo<U> {}

/// Makes each type coerce to more than one, or rustc would infer that it stays as it is.
pub struct Undecided<T>(T);

macro_rules! coercions {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> CoercesTo<$to> for $from {}
    )*};
}

coercions! {
    [T] T => T;
    [T] T => Undecided<T>;
    [T: ?Sized] &mut T => &T;
    [T: ?Sized] &&T => &T;
    [T: ?Sized] &&mut T => &T;
    [T: ?Sized] &&&T => &T;
    [T: ?Sized] &&&mut T => &T;
    [T: ?Sized] &mut &T => &T;
    [T: ?Sized] &mut &mut T => &T;
    [T: ?Sized] &mut &mut T => &mut T;
    [T, const N: usize] &[T; N] => &[T];
    [T, const N: usize] &mut [T; N] => &[T];
    [T, const N: usize] &mut [T; N] => &mut [T];
}

/// A field of type `T`, where `C` is the closure `|| { let _ = base.field; }`.
///
/// Such a closure captures `base` only if it must call `Deref` on it. Rust does so for a field that
/// the struct lacks, and also for one that is private.
pub struct Field<T: ?Sized, C>(PhantomData<C>, PhantomData<T>);

impl<T: ?Sized, C> Field<T, C> {
    /// The field that a witness names.
    pub fn new(_: &T, _: C) -> Self {
        witness()
    }

    /// The field that the witness in the other branch names.
    pub fn inferred() -> Self {
        Self(PhantomData, PhantomData)
    }

    /// `base.name`.
    #[track_caller]
    pub fn of(self, base: Id, name: &str) -> Val<T> {
        field(base, name, size_of::<C>() > 0).val()
    }
}

#[track_caller]
fn field(base: Id, name: &str, calls_deref: bool) -> Id {
    locate();
    Id::of(if calls_deref {
        Term::refused(format_args!("a device cannot reach `{name}` through `Deref`"))
    } else {
        place::field(&base.term(), name)
    })
}
