//! What an expression stands for while it is traced: a tree with scalars at its leaves.

use std::fmt::Display;
use std::rc::Rc;

use gridloom_ir::{Builder, Field, Scalar, SourceLine, Stmt, Type, Variable};

use super::num::Num;
use super::pointer::Pointer;
use super::tracer::{self, build};

/// Memory is filled with this many equal elements, or more, by a loop.
const FILL_BY_LOOP: usize = 16;

/// A value or a place. References exist only here, never on the device.
#[derive(Clone, PartialEq)]
pub enum Term {
    Scalar(Num),
    Variable(Variable),
    /// A struct or a tuple, in declaration order.
    Struct(Rc<[(Rc<str>, Term)]>),
    /// An array that is not in memory, with the binding that holds it.
    Array(Rc<[Term]>, Option<Binding>),
    Memory(Rc<Pointer>),
    Reference(Rc<Term>),
    /// A `let` that has not been given its value yet.
    Unset(Binding),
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

    pub fn structure(fields: impl IntoIterator<Item = (Rc<str>, Self)>) -> Self {
        let fields: Rc<[_]> = fields.into_iter().collect();
        if fields.iter().any(|(_, field)| field.is_never()) {
            Self::NEVER
        } else {
            Self::Struct(fields)
        }
    }

    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::structure((0..).zip(parts).map(|(i, part)| (i.to_string().into(), part)))
    }

    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Rc<[_]> = items.into_iter().collect();
        if items.iter().any(Self::is_never) { Self::NEVER } else { Self::Array(items, None) }
    }

    pub fn reference(self) -> Self {
        if self.is_never() { self } else { Self::Reference(Rc::new(self)) }
    }

    /// What lies behind any number of references.
    pub fn target(&self) -> &Self {
        if let Self::Reference(target) = self { target.target() } else { self }
    }

    /// A value of type `ty`, given each leaf's byte offset and type in turn.
    pub fn assemble(ty: &Type, leaf: &mut dyn FnMut(usize, Scalar) -> Num) -> Self {
        Self::assemble_at(0, ty, leaf)
    }

    fn assemble_at(offset: usize, ty: &Type, leaf: &mut dyn FnMut(usize, Scalar) -> Num) -> Self {
        match ty {
            Type::Scalar(scalar) => leaf(offset, *scalar).into(),
            Type::Array(element, length) => Self::array(
                (0..*length).map(|i| Self::assemble_at(offset + i * element.size(), element, leaf)),
            ),
            Type::Struct { fields, .. } => Self::structure(fields.iter().map(|field| {
                (
                    field.name.as_str().into(),
                    Self::assemble_at(offset + field.offset, &field.ty, leaf),
                )
            })),
        }
    }

    /// The fields of a struct or the items of an array that is not in memory.
    pub fn parts(&self) -> Option<Vec<&Self>> {
        match self {
            Self::Struct(fields) => Some(fields.iter().map(|(_, field)| field).collect()),
            Self::Array(items, _) => Some(items.iter().collect()),
            _ => None,
        }
    }

    /// What is left when every struct and array is taken apart.
    pub fn leaves(&self) -> Vec<&Self> {
        self.parts()
            .map_or_else(|| vec![self], |parts| parts.into_iter().flat_map(Self::leaves).collect())
    }

    /// The same shape with each of [`leaves`](Self::leaves) replaced.
    pub fn map(&self, leaf: &mut dyn FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Struct(fields) => {
                Self::structure(fields.iter().map(|(name, field)| (name.clone(), field.map(leaf))))
            }
            Self::Array(items, _) => Self::array(items.iter().map(|item| item.map(leaf))),
            _ => leaf(self),
        }
    }

    /// A layout for keeping this value in memory, unless it holds a reference.
    pub fn layout(&self) -> Option<Type> {
        match self {
            Self::Scalar(num) => Some(num.scalar().into()),
            Self::Array(items, _) => {
                let element = items.first().map_or(Some(Scalar::U8.into()), Self::layout)?;
                Some(Type::Array(Box::new(element), items.len()))
            }
            Self::Struct(parts) => {
                let (mut fields, mut end, mut align) = (Vec::new(), 0usize, 1);
                for (name, part) in parts.iter() {
                    let ty = part.layout()?;
                    let offset = end.next_multiple_of(ty.align());
                    (end, align) = (offset + ty.size(), align.max(ty.align()));
                    fields.push(Field { name: name.to_string(), offset, ty });
                }
                let size = end.next_multiple_of(align);
                Some(Type::Struct { name: "struct".to_owned(), fields, size })
            }
            _ => None,
        }
    }

    /// The value that this place holds now.
    pub fn read(&self) -> Self {
        self.map(&mut |leaf| match leaf {
            Self::Variable(variable) => Num::Value(build(|builder| builder.get(*variable))).into(),
            Self::Memory(pointer) => Self::assemble(&pointer.ty, &mut |offset, scalar| {
                pointer.part(&scalar.into(), offset).load()
            }),
            Self::Unset(_) => Self::NEVER,
            _ => leaf.clone(),
        })
    }

    /// Writes `value` to this place.
    pub fn assign(&self, value: &Self) {
        if self.is_never() || value.is_never() {
            return;
        }
        match (self, value, self.parts().zip(value.parts())) {
            (_, _, Some((places, values))) => {
                places.into_iter().zip(values).for_each(|(place, value)| place.assign(value));
            }
            (Self::Variable(variable), Self::Scalar(num), _) => {
                if let Some(value) = num.value() {
                    tracer::push(Stmt::Set(*variable, value));
                }
            }
            (Self::Memory(pointer), _, _) => store(pointer, value),
            (_, Self::Reference(_), _) => {
                tracer::refuse(
                    "a reference cannot be reassigned on a device: keep an index instead",
                );
            }
            _ => tracer::refuse("a temporary cannot be assigned to on a device"),
        }
    }
}

fn store(pointer: &Pointer, value: &Term) {
    match (&pointer.ty, value) {
        (Type::Struct { fields, .. }, Term::Struct(values)) => {
            for (field, (_, value)) in fields.iter().zip(values.iter()) {
                store(&pointer.part(&field.ty, field.offset), value);
            }
        }
        (Type::Array(element, length), Term::Array(items, _)) => {
            if *length >= FILL_BY_LOOP && items.iter().all(|item| *item == items[0]) {
                return fill(pointer, *length, &items[0]);
            }
            for (i, item) in items.iter().enumerate() {
                store(&pointer.part(element, i * element.size()), item);
            }
        }
        _ => pointer.store(value.clone().into()),
    }
}

fn fill(array: &Pointer, length: usize, item: &Term) {
    let [start, end, step] = [0, length, 1].map(|n| build(|builder| builder.constant(n)));
    let (label, counter) =
        build(|builder| (builder.fresh_label(), builder.fresh_value(Scalar::U64)));
    build(Builder::open_block);
    if let Some(element) = array.index(&[Num::Value(counter)], false) {
        store(&element, item);
    }
    let body = build(Builder::close_block);
    tracer::push(Stmt::For { label, counter, start, end, step, unroll: false, body });
}

impl From<Num> for Term {
    fn from(num: Num) -> Self {
        Self::Scalar(num)
    }
}

impl From<(Num, Num)> for Term {
    fn from((a, b): (Num, Num)) -> Self {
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

impl From<Term> for Num {
    fn from(term: Term) -> Self {
        if let Term::Scalar(num) = term.target().read() {
            return num;
        }
        tracer::refuse("a device can do this only with an integer, a float or a `bool`");
        Self::Never
    }
}
