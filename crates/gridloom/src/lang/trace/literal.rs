//! Constants, and the expressions that build structs and enums.

use std::any::type_name;
use std::mem::needs_drop;

use gridloom_ir::{Constant, Type};

use super::enums::{self, Enum};
use super::num::Num;
use super::term::{Kind, Term};
use super::tracer::{self, locate};
use super::val::{Id, TypeOf, Val};
use super::{closure, layout};
use crate::lang::bytes;
use crate::lang::element::Data;

/// What a literal, a `const` or a `static` may be.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be used on a device",
    note = "a constant may be a number, an array, a slice, a tuple, or a struct or an enum with `#[derive(Element)]`",
    note = "a constructor, or a type's function that is not an argument, needs a closure around it"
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
        known(&ty, self.iter().flat_map(bytes::constants).collect()).shared()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Literal for &[T; N] {
    fn trace(&self) -> Id {
        self.as_slice().trace()
    }
}

fn known(ty: &Type, leaves: Vec<Constant>) -> Id {
    let mut leaves = leaves.into_iter();
    Id::of(layout::assemble(ty, &mut |_, _| leaves.next().map_or(Num::Never, Num::Known)))
}

/// A value that the host works out.
#[inline(always)]
pub fn constant<T: Literal>(value: T) -> Val<T> {
    value.trace().val()
}

/// The message of an `expect`.
pub fn text(message: &'static str) -> Val<&'static str> {
    Id::of(Term::structure::<&str>(Kind::Text(message), [])).val()
}

/// `None`, where the original has `given`.
pub fn none<T>(given: Option<T>) -> Val<Option<T>> {
    named_none(type_name::<T>(), given.is_none()).val()
}

fn named_none(payload: &'static str, is_none: bool) -> Id {
    Id::of(if is_none { enums::none(Some(payload)) } else { Term::refused("`None` must be std's") })
}

/// `Some(value)`.
pub fn some<T>(value: Id) -> Val<Option<T>> {
    wrap(value, enums::some).val()
}

/// `Some` as a function.
pub fn some_function<T, F: Fn(T) -> Option<T>>(_: F) -> Val<F> {
    closure::without_captures(Box::new(|arguments| wrap(arguments[0], enums::some))).val()
}

/// `Ok(value)`.
pub fn ok<T, E>(value: Id) -> Val<Result<T, E>> {
    wrap(value, |value| enums::ok_if(true.into(), value, Term::NEVER)).val()
}

/// `Err(error)`.
pub fn err<T, E>(error: Id) -> Val<Result<T, E>> {
    wrap(error, |error| enums::ok_if(false.into(), Term::NEVER, error)).val()
}

fn wrap(payload: Id, variant: fn(Term) -> Term) -> Id {
    if payload.term().is_never() { payload } else { Id::of(variant(payload.term())) }
}

/// What a path in a struct expression or a pattern names.
#[derive(Clone, Copy)]
pub struct Constructor {
    /// The variant's own name, whatever the path calls it.
    pub variant: &'static str,
    /// None for a struct.
    enum_layout: Option<fn() -> Type>,
}

impl Constructor {
    const STRUCT: Self = Self { variant: "", enum_layout: None };

    /// `Path { name: value, ..rest }`.
    pub fn build(self, given: &[(&str, Id)], rest: &[Id]) -> Id {
        let others = rest.first().map(|rest| rest.term()).unwrap_or(().into());
        let Term::Struct(_, others) = others else { return Id::of(Term::NEVER) };
        let is_left =
            |(name, _): &&(std::rc::Rc<str>, Term)| given.iter().all(|it| *it.0 != **name);
        let others = others.iter().filter(is_left).map(|(name, field)| (&**name, field.clone()));
        let given = given.iter().map(|&(name, value)| (name, value.term()));
        let fields = Term::structure(Kind::Plain, given.chain(others));
        Id::of(match self.enum_layout {
            Some(layout) => Enum::construct(&layout(), self.variant, &fields),
            None => fields,
        })
    }
}

impl<T> TypeOf<T> {
    /// What `Type::name` names.
    pub fn variant(self, name: &'static str) -> Constructor
    where
        T: Data,
    {
        let enum_layout = (!T::VARIANT_NAMES.is_empty()).then_some(T::layout as fn() -> Type);
        Constructor { variant: name, enum_layout }
    }
}

impl<T: Data> TypeOf<T> {
    /// What a path names, given a test for its values. An import may have renamed a variant.
    #[track_caller]
    pub fn constructor(self, _name: &'static str, is_it: fn(&T) -> bool) -> Constructor {
        if const { T::VARIANT_NAMES.is_empty() } {
            return structure::<T>();
        }
        let found = (0..T::VARIANT_NAMES.len()).find(|&number| is_it(&bytes::blank(number)));
        self.variant(T::VARIANT_NAMES[found.unwrap_or(0)])
    }
}

/// A value whose path looks like a unit struct's.
pub struct Unit<T>(pub T);

impl<T: Literal> Unit<T> {
    /// The constant.
    pub fn to_constant(self, _name: &'static str) -> Val<T> {
        constant(self.0)
    }
}

/// What rustc falls back on for a type that is no element, and so must be a struct.
pub trait OtherStruct<T>: Sized {
    /// The fallback for `TypeOf::constructor`.
    #[track_caller]
    fn constructor(self, name: &'static str, _is_it: fn(&T) -> bool) -> Constructor {
        require_struct(type_name::<T>(), name, true);
        structure::<T>()
    }

    /// The fallback for `Unit::to_constant`.
    #[track_caller]
    fn to_constant(self, name: &'static str) -> Val<T> {
        require_struct(type_name::<T>(), name, size_of::<T>() == 0);
        structure::<T>().build(&[], &[]).val()
    }
}

impl<T> OtherStruct<T> for TypeOf<T> {}
impl<T> OtherStruct<T> for Unit<T> {}

/// Only a struct's constructor has the name of its type.
#[track_caller]
fn require_struct(ty: &str, name: &str, could_be: bool) {
    locate();
    let path = ty.split('<').next().unwrap_or(ty);
    // The path of a type within a generic function has that function's arguments in it.
    let own = format!("::{name}");
    let is_struct = name == "Self" || path.ends_with(&own) || ty.ends_with(&own);
    if !(is_struct && could_be) {
        tracer::refuse(format_args!(
            "a device can use `{name}` only if `{ty}` has `#[derive(Element)]`"
        ));
    }
}

/// The constructor of the struct `T`.
#[track_caller]
fn structure<T>() -> Constructor {
    if const { needs_drop::<T>() } {
        locate();
        tracer::refuse(format_args!(
            "a device never calls `Drop`, which `{}` has",
            type_name::<T>()
        ));
    }
    Constructor::STRUCT
}
