//! Keeps out the calls of `Deref` that rustc inserts, which a twin would not see.
//!
//! The tracer finds a field by its name, and passes a reference on as it is. That is right only if
//! the original reaches the field, or coerces the reference, without running the user's code.

use crate::lang::trace::tracer::{locate, refuse};
use crate::lang::trace::val::{Val, witness};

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

/// The type `C` of the closure `|| { let _ = base.field; .. }`, for some fields.
///
/// Such a closure captures a `base` only if it must call `Deref` on it. Rust does so for a field that
/// the struct lacks, and also for one that is private.
pub struct Fields<C>(pub *const C);

impl<C> Fields<C> {
    /// A marker whose `C` is inferred from the closure that a witness assigns through it.
    pub const INFERRED: Self = Self(std::ptr::null());
}

/// Refuses the fields of these `names` if one of them needs `Deref`.
#[track_caller]
#[inline(always)]
pub fn check_fields<C>(_: Fields<C>, names: &str) {
    if const { size_of::<C>() > 0 } {
        refuse_deref(names);
    }
}

#[track_caller]
fn refuse_deref(names: &str) {
    locate();
    refuse(format_args!("a device cannot reach {names} through `Deref`"));
}
