//! What an expression stands for while it is traced: a tree with scalars at its leaves.

use std::fmt::Display;
use std::rc::Rc;

use gridloom_ir::{SourceLine, Variable};

use super::enums::Enum;
use super::num::Num;
use super::pointer::Pointer;
use super::reference::ReferenceVariable;
use crate::lang::standard::{Adaptor, Items};
use crate::lang::trace::closure::Closure;
use crate::lang::trace::tracer;

/// A value or a place.
#[derive(Clone, PartialEq)]
pub enum Term {
    Scalar(Num),
    Variable(Variable),
    /// A struct, a tuple, or the state of something that the tracer builds in.
    Struct(Kind, Rc<[(Rc<str>, Term)]>),
    /// An array that is not in memory, with the binding that holds it.
    Array(Rc<[Term]>, Option<Binding>),
    /// An enum that is not in memory.
    Enum(Rc<Enum>),
    Memory(Rc<Pointer>),
    Reference(Rc<Term>),
    /// A place that holds a reference.
    ReferenceVariable(Rc<ReferenceVariable>),
    /// The first of these places whose condition holds at run time.
    Choice(Rc<[(Num, Term)]>),
    /// A `let` that has not been given its value yet.
    Unset(Binding),
}

/// What a [`Term::Struct`] is.
#[derive(Clone, PartialEq)]
pub enum Kind {
    /// A struct or a tuple of the user's.
    Plain,
    /// Its fields are `start` and `end`, where it has them.
    Range {
        inclusive: bool,
    },
    /// Its fields are the mutable captures of a `move` closure.
    Closure(Rc<Closure>),
    Iterator(Adaptor),
    /// What an iterator that counts gives for each count.
    Items(Items),
    /// The message of an `expect`.
    Text(&'static str),
}

/// A name in the user's source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Binding {
    pub name: &'static str,
    pub at: SourceLine,
}

impl Term {
    pub const NEVER: Self = Self::Scalar(Num::Never);

    /// Refuses the code being traced, and gives something to go on with.
    pub fn refused(message: impl Display) -> Self {
        tracer::refuse(message);
        Self::NEVER
    }

    pub fn is_never(&self) -> bool {
        matches!(self, Self::Scalar(Num::Never))
    }

    pub fn structure<N: Into<Rc<str>>>(
        kind: Kind,
        fields: impl IntoIterator<Item = (N, Self)>,
    ) -> Self {
        let fields: Rc<[_]> = fields.into_iter().map(|(name, it)| (name.into(), it)).collect();
        if fields.iter().any(|(_, field)| field.is_never()) {
            Self::NEVER
        } else {
            Self::Struct(kind, fields)
        }
    }

    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::structure(Kind::Plain, (0..).map(|position: u32| position.to_string()).zip(parts))
    }

    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Rc<[_]> = items.into_iter().collect();
        if items.iter().any(Self::is_never) { Self::NEVER } else { Self::Array(items, None) }
    }

    pub fn reference(self) -> Self {
        if self.is_never() { self } else { Self::Reference(Rc::new(self)) }
    }

    pub fn kind(&self) -> Option<&Kind> {
        if let Self::Struct(kind, _) = self { Some(kind) } else { None }
    }

    /// A field of a struct that is not in memory.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Struct(_, fields) = self else { return None };
        fields.iter().find(|field| *field.0 == *name).map(|field| &field.1)
    }

    /// The fields of a struct or an enum, or the items of an array, that is not in memory.
    pub fn parts(&self) -> Option<Vec<Self>> {
        match self {
            Self::Struct(_, fields) => Some(fields.iter().map(|field| field.1.clone()).collect()),
            Self::Array(items, _) => Some(items.to_vec()),
            Self::Enum(value) => Some(value.parts()),
            _ => None,
        }
    }

    /// Whether `test` holds for this or any part of it, without following references.
    pub fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().is_some_and(|parts| parts.iter().any(|part| part.has(test)))
    }

    /// Whether it is a place that can be assigned to.
    pub fn is_mutable(&self) -> bool {
        self.has(&|it| {
            matches!(it, Self::Variable(_) | Self::ReferenceVariable(_) | Self::Memory(_))
        })
    }

    /// What is left when every struct, enum and array is taken apart.
    pub fn leaves(&self) -> Vec<Self> {
        self.parts().map_or_else(
            || vec![self.clone()],
            |parts| parts.iter().flat_map(Self::leaves).collect(),
        )
    }

    /// A value of the same shape, with each of [`parts`](Self::parts) replaced.
    pub fn map_parts(&self, part: &mut dyn FnMut(&Self) -> Self) -> Option<Self> {
        Some(match self {
            Self::Struct(kind, fields) => Self::structure(
                kind.clone(),
                fields.iter().map(|(name, field)| (name.clone(), part(field))),
            ),
            Self::Array(items, _) => Self::array(items.iter().map(part)),
            Self::Enum(value) => value.map(part).into(),
            _ => return None,
        })
    }

    /// A value of the same shape, with each of [`leaves`](Self::leaves) replaced.
    pub fn map(&self, leaf: &mut dyn FnMut(&Self) -> Self) -> Self {
        self.map_parts(&mut |part| part.map(leaf)).unwrap_or_else(|| leaf(self))
    }
}

impl From<Num> for Term {
    fn from(num: Num) -> Self {
        Self::Scalar(num)
    }
}

impl<A: Into<Self>, B: Into<Self>> From<(A, B)> for Term {
    fn from((a, b): (A, B)) -> Self {
        Self::tuple([a.into(), b.into()])
    }
}

impl From<()> for Term {
    fn from((): ()) -> Self {
        Self::tuple([])
    }
}

impl From<Pointer> for Term {
    fn from(pointer: Pointer) -> Self {
        Self::Memory(Rc::new(pointer))
    }
}

impl From<Enum> for Term {
    fn from(value: Enum) -> Self {
        if value.has_tag() { Self::Enum(Rc::new(value)) } else { Self::NEVER }
    }
}

impl From<Term> for Num {
    fn from(term: Term) -> Self {
        if let Term::Scalar(num) = term.target().read() {
            return num;
        }
        tracer::refuse("a device can do this only with an integer, a float or a `bool`");
        Self::Never
    }
}
