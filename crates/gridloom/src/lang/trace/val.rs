//! The handle that a twin holds in place of each of the original's values and places.

use std::any::type_name;
use std::marker::PhantomData;

use gridloom_ir::Type;

use super::num::Num;
use super::place;
use super::resolve::identity;
use super::term::{Binding, Term};
use super::tracer::{self, locate};
use crate::lang::bytes;
use crate::lang::element::{Data, Primitive};

/// A trace of more expressions than this is refused, rather than left to use up the host.
const MAX_TERMS: usize = 1 << 21;

/// The largest array that an item may make for itself, in bytes.
const MAX_PRIVATE_ARRAY: usize = 1 << 18;

/// A [`Val`] without its type.
#[derive(Clone, Copy)]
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

    pub(super) fn num(self) -> Num {
        self.term().into()
    }

    /// Gives it whichever type the witness beside it has.
    pub fn val<T: ?Sized>(self) -> Val<T> {
        Val(self, PhantomData)
    }

    #[track_caller]
    fn bind(self, name: &'static str, mutable: bool, is_reference: bool) -> Self {
        let value = match self.term() {
            // A pattern has copied through references that it did not spell out.
            reference @ Term::Reference(_) if !is_reference => reference.target().read(),
            value => value,
        };
        Self::of(place::bind(&value, binding(name), mutable))
    }

    fn target(self) -> Self {
        Self::of(self.term().target().clone())
    }

    fn read(self) -> Self {
        Self::of(self.term().read())
    }

    fn assign(self, value: Self) {
        match self.term() {
            Term::Unset(_) if value.term().is_never() || tracer::is_discarding() => {}
            Term::Unset(binding) => {
                let value = value.term();
                if value.leaves().iter().any(|leaf| matches!(leaf, Term::Reference(_))) {
                    tracer::refuse("on a device, a reference must be set where it is declared");
                }
                let place = place::bind(&value, binding, true);
                tracer::with(|tracer| tracer.terms[self.0] = place);
            }
            place => place.assign(&value.term()),
        }
    }

    /// `self.name`.
    #[track_caller]
    pub fn field(self, name: &str) -> Self {
        locate();
        Self::of(place::field(&self.term(), name))
    }

    /// `*self`. An operator's operand may stand for its own reference.
    pub(super) fn dereference(self) -> Self {
        if let Term::Reference(target) = self.term() { Self::of((*target).clone()) } else { self }
    }

    /// `self[index]`.
    #[track_caller]
    pub fn element(self, index: Self) -> Self {
        locate();
        Self::of(place::index(&self.term(), &index.term(), tracer::is_checked()))
    }

    /// `self[start..end]` or `self[start..=end]`.
    #[track_caller]
    pub fn slice(self, start: Option<Self>, end: Option<Self>, inclusive: bool) -> Self {
        locate();
        let start = start.map_or(0usize.into(), Self::num);
        let end = match end.map(Self::num) {
            Some(last) if inclusive => last.equals(last.highest()).select(last, last + 1),
            Some(end) => end,
            None => place::len(self.term()),
        };
        Self::of(place::slice(&self.term(), start, end))
    }
}

#[track_caller]
fn binding(name: &'static str) -> Binding {
    locate();
    Binding { name, at: std::panic::Location::caller().into() }
}

/// Stands for a value or a place whose type in the original is `T`.
pub struct Val<T: ?Sized>(pub Id, PhantomData<*const T>);

impl<T: ?Sized> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Val<T> {}

impl<T: ?Sized> Val<T> {
    /// The place, for a witness.
    pub fn at<'a>(self) -> &'a mut T {
        witness()
    }

    /// `&self`.
    pub fn shared<'a>(self) -> Val<&'a T> {
        Id::of(self.0.term().reference()).val()
    }

    /// `&mut self`.
    #[track_caller]
    pub fn unique<'a>(self) -> Val<&'a mut T> {
        locate();
        Id::of(place::borrow_mut(self.0.term())).val()
    }
}

impl<T> Val<T> {
    /// The value, for a witness.
    pub fn get(self) -> T {
        witness()
    }

    /// The value that this place holds now.
    pub fn read(self) -> Self {
        self.0.read().val()
    }

    /// The place that `let name = self` makes.
    #[track_caller]
    pub fn bind(self, name: &'static str, mutable: bool) -> Self {
        self.0.bind(name, mutable, is_reference::<T>()).val()
    }

    /// `*self`.
    pub fn dereference(self) -> Id
    where
        T: Reference,
    {
        if is_reference::<T::Target>() { self.0 } else { self.0.target() }
    }

    /// `place = self`.
    #[track_caller]
    pub fn assign_to(self, place: Id) -> Val<()> {
        locate();
        place.assign(self.0);
        unit()
    }

    /// `self as U`.
    #[track_caller]
    pub fn cast<U: Primitive>(self) -> Val<U> {
        locate();
        Id::of(self.0.num().cast(U::SCALAR)).val()
    }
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

/// Whether `T` is `&U` or `&mut U`.
///
/// Coercions are not traced, so after a `&&u32` is passed as a `&u32`, its term has one reference
/// more than its type. Only the type can then say whether `*x` is a number or another reference.
///
/// The name is the only way to ask in stable Rust. A trait would have to be a bound of every
/// generic device function, and a `TypeId` says nothing of a type's form. Rust does not promise
/// how names are spelled, so a test below holds each compiler to this one rule.
pub(super) fn is_reference<T: ?Sized>() -> bool {
    type_name::<T>().starts_with('&')
}

/// What a witness calls to get any type. Witnesses are under `if false`.
pub fn witness<T>() -> T {
    unreachable!("a witness is only type-checked")
}

/// Gives a witness's type to the real handle in the other branch.
pub fn typed<T>(_: T) -> Val<T> {
    witness()
}

/// [`typed`] for a tuple's only part, which nothing can coerce.
pub fn typed_only<T>(_: (T,)) -> Val<T> {
    witness()
}

/// [`typed`] for a place.
pub fn typed_place<T: ?Sized>(_: &T) -> Val<T> {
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

/// The place that `let name;` makes.
#[track_caller]
pub fn unset<T>(name: &'static str) -> Val<T> {
    Id::of(Term::Unset(binding(name))).val()
}

/// What a literal, a `const` or a `static` may be.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be used on a device",
    note = "constants may be scalars, arrays, slices, tuples, or structs with `#[derive(Element)]`"
)]
pub trait Literal {
    /// The constant.
    fn trace(&self) -> Id;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Literal for T {
    fn trace(&self) -> Id {
        known(&T::layout(), bytes::constants(self))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Literal for &[T] {
    fn trace(&self) -> Id {
        let ty = Type::Array(Box::new(T::layout()), self.len());
        Id::of(known(&ty, self.iter().flat_map(bytes::constants).collect()).term().reference())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Literal for &[T; N] {
    fn trace(&self) -> Id {
        self.as_slice().trace()
    }
}

fn known(ty: &Type, leaves: Vec<gridloom_ir::Constant>) -> Id {
    let mut leaves = leaves.into_iter();
    Id::of(Term::assemble(ty, &mut |_, _| leaves.next().map_or(Num::Never, Num::Known)))
}

/// A value that the host works out.
pub fn constant<T: Literal>(value: T) -> Val<T> {
    value.trace().val()
}

/// `mem::swap(a, b)`, where the original calls `called`.
#[track_caller]
pub fn swap<C, S>(_called: &C, _standard: &S, a: Id, b: Id) -> Val<()> {
    locate();
    if identity::<C>() != identity::<S>() {
        tracer::refuse(format_args!(
            "on a device `mem::swap` is std's, so call `{}` by another path",
            type_name::<C>()
        ));
    }
    place::swap(&a.dereference().term(), &b.dereference().term());
    unit()
}

/// `(a, b, ..)`.
pub fn tuple(parts: &[Id]) -> Id {
    Id::of(Term::tuple(parts.iter().map(|part| part.term())))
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

/// `T { name: value, ..rest }`.
pub fn structure<T: Data>(fields: &[(&str, Id)], rest: &[Id]) -> Val<T> {
    in_declared_order(T::layout(), fields, rest.first()).val()
}

fn in_declared_order(ty: Type, given: &[(&str, Id)], rest: Option<&Id>) -> Id {
    let Type::Struct { fields, .. } = ty else {
        return Id::of(Term::refused(format_args!("`{ty}` is not a struct")));
    };
    Id::of(Term::structure(fields.iter().map(|field| {
        let value = match given.iter().find(|(name, _)| *name == field.name) {
            Some((_, value)) => value.term(),
            None => rest.map_or(Term::NEVER, |rest| place::field(&rest.term(), &field.name)),
        };
        (field.name.as_str().into(), value)
    })))
}

#[cfg(test)]
mod tests {
    use super::is_reference;

    #[test]
    fn only_a_reference_has_a_name_that_starts_with_an_ampersand() {
        type Item = <&'static [u32] as IntoIterator>::Item;
        assert!(is_reference::<&u32>() && is_reference::<&mut [u32]>());
        assert!(is_reference::<&&(u8, u8)>() && is_reference::<Item>());
        assert!(!is_reference::<u32>() && !is_reference::<[&u32]>());
        assert!(!is_reference::<(&u32,)>() && !is_reference::<[&u32; 1]>());
        assert!(!is_reference::<std::ops::Range<&u32>>());
    }
}
