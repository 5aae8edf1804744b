//! The handle that a twin holds in place of each of the original's values and places.

use std::marker::PhantomData;

use super::num::Num;
use super::term::{Kind, Term};
use super::tracer::{self, locate};
use super::{place, storage};

/// A trace of more expressions than this is refused, rather than left to use up the host.
const MAX_TERMS: usize = 1 << 21;

/// The largest array that an item may make for itself, in bytes.
const MAX_PRIVATE_ARRAY: usize = 1 << 18;

/// A [`Val`] without its type.
#[derive(Clone, Copy, PartialEq)]
pub struct Id(usize);

impl Id {
    pub(in crate::lang) fn of(term: impl Into<Term>) -> Self {
        let term = term.into();
        let index = tracer::with(|tracer| {
            tracer.terms.push(term);
            tracer.terms.len() - 1
        });
        if index >= MAX_TERMS {
            tracer::refuse(
                "the kernel is too large once its calls are inlined and its loops unrolled",
            );
        }
        Self(index)
    }

    pub(in crate::lang) fn term(self) -> Term {
        tracer::with(|tracer| tracer.terms[self.0].clone())
    }

    /// Makes it stand for `term`, and gives back what it stood for.
    pub(super) fn exchange(self, term: &mut Term) {
        tracer::with(|tracer| std::mem::swap(&mut tracer.terms[self.0], term));
    }

    pub(in crate::lang) fn num(self) -> Num {
        self.term().into()
    }

    /// Gives it whichever type the witness beside it has.
    #[inline(always)]
    pub fn val<T: ?Sized>(self) -> Val<T> {
        Val(self, std::ptr::null())
    }

    /// The value that this place holds now.
    pub fn read(self) -> Self {
        Self::of(self.term().read())
    }

    /// `&self`.
    pub fn shared(self) -> Self {
        Self::of(self.term().snapshot_if_reference().reference())
    }

    /// `&mut self`.
    #[track_caller]
    pub fn unique(self) -> Self {
        locate();
        Self::of(storage::writable(&self.term()).reference())
    }

    /// `self.name`.
    #[track_caller]
    pub fn field(self, name: &str) -> Self {
        locate();
        Self::of(place::field(&self.term(), name))
    }
}

/// Stands for a value or a place whose type in the original is `T`.
///
/// The pointer is null. A witness, which never runs, writes `**val.1` for a place of that type,
/// since rustc checks that much faster than a call.
pub struct Val<T: ?Sized>(pub Id, pub *const *const T);

impl<T: ?Sized> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Val<T> {}

impl<T: ?Sized> Val<T> {
    /// The place, for a witness that can be reached and so is borrow-checked. It panics.
    pub fn at<'a>(self) -> &'a mut T {
        witness()
    }

    /// Its type.
    pub fn ty(self) -> TypeOf<T> {
        TypeOf::INFERRED
    }
}

impl<T> Val<T> {
    /// The value, for a witness.
    pub fn get(self) -> T {
        witness()
    }
}

/// How many references the type of this name starts with.
///
/// Coercions are not traced, so after a `&&u32` is passed as a `&u32`, its term has one reference
/// more than its type. Only the type can then say whether `*x` is a number or another reference.
///
/// The name is the only way to ask in stable Rust. A trait would have to be a bound of every
/// generic device function, and a `TypeId` says nothing of a type's form. Rust does not promise
/// how names are spelled, so a test below holds each compiler to this one rule.
pub(in crate::lang) fn depth_of(ty: &str) -> usize {
    ty.strip_prefix('&').map_or(0, |target| 1 + depth_of(target.trim_start_matches("mut ")))
}

/// A type that rustc infers from a witness, or from the code around it.
pub struct TypeOf<T: ?Sized>(PhantomData<*const T>);

impl<T: ?Sized> Clone for TypeOf<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for TypeOf<T> {}

impl<T: ?Sized> TypeOf<T> {
    /// Whichever type it turns out to be.
    pub const INFERRED: Self = Self(PhantomData);

    /// The type of `value`.
    pub fn of(_value: &T) -> Self {
        Self::INFERRED
    }

    /// Says in a witness that this is the type behind the references of `value`.
    pub fn is_that_of(self, _value: &T) {}

    /// Says in a witness that this is the type of `value`.
    pub fn typed(self, value: T) -> Val<T>
    where
        T: Sized,
    {
        typed(value)
    }

    /// Gives a handle this type.
    pub fn val(self, id: Id) -> Val<T> {
        id.val()
    }

    /// A value, for a witness.
    pub fn get(self) -> T
    where
        T: Sized,
    {
        witness()
    }
}

/// What a witness calls to get any type. Witnesses are under `if false`.
pub fn witness<T>() -> T {
    unreachable!("a witness is only type-checked")
}

/// Gives a witness's type to the real handle in the other branch.
pub fn typed<T>(_: T) -> Val<T> {
    witness()
}

/// `()`.
pub fn unit() -> Val<()> {
    Id::of(()).val()
}

/// The value of something that does not finish.
pub fn never<T>() -> Val<T> {
    Id::of(Term::NEVER).val()
}

/// `(a, b, ..)`.
pub fn tuple(parts: &[Id]) -> Id {
    Id::of(Term::tuple(parts.iter().map(|part| part.term())))
}

/// A struct with these fields.
pub fn structure(fields: &[(&str, Id)]) -> Id {
    Id::of(Term::structure(Kind::Plain, fields.iter().map(|&(name, field)| (name, field.term()))))
}

/// `[a, b, ..]`.
pub fn array(items: &[Id]) -> Id {
    Id::of(Term::array(items.iter().map(|item| item.term())))
}

/// `[item; N]`.
#[track_caller]
pub fn repeat<T, const N: usize>(item: Val<T>) -> Val<[T; N]> {
    locate();
    repeated(item.0, N, size_of::<T>().max(1).saturating_mul(N)).val()
}

fn repeated(item: Id, count: usize, bytes: usize) -> Id {
    Id::of(if bytes > MAX_PRIVATE_ARRAY {
        Term::refused(format_args!(
            "an item cannot have an array of {bytes} bytes to itself: the most is {MAX_PRIVATE_ARRAY}"
        ))
    } else {
        Term::array(std::iter::repeat_n(item.term(), count))
    })
}

#[cfg(test)]
mod tests {
    use std::any::type_name;

    use super::*;

    fn depth<T: ?Sized>() -> usize {
        depth_of(type_name::<T>())
    }

    #[test]
    fn the_name_of_a_type_starts_with_an_ampersand_for_each_reference() {
        type Item = <&'static [u32] as IntoIterator>::Item;
        assert_eq!([depth::<&u32>(), depth::<&mut [u32]>(), depth::<Item>()], [1; 3]);
        assert_eq!([depth::<&&(u8, u8)>(), depth::<&mut &mut [&u8]>()], [2; 2]);
        assert_eq!([depth::<u32>(), depth::<[&u32]>(), depth::<(&u32,)>()], [0; 3]);
        assert_eq!([depth::<[&u32; 1]>(), depth::<std::ops::Range<&u32>>()], [0; 2]);
    }
}
