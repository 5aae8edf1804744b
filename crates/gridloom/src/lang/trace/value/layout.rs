//! Values in memory: their layouts, and loading and storing them scalar by scalar.

use gridloom_ir::{Constant, Scalar, Type};

use super::enums::Enum;
use super::num::Num;
use super::pointer::{Bounds, Pointer};
use super::term::{Kind, Term};
use crate::lang::trace::flow;
use crate::lang::trace::tracer::{self, build};

/// Memory is filled with this many equal elements, or more, by a loop.
const FILL_BY_LOOP: usize = 16;

/// A layout for keeping a value in memory, unless it holds a reference, a closure or the like.
pub fn of(term: &Term) -> Option<Type> {
    match term {
        Term::Scalar(num) => Some(num.scalar().into()),
        Term::Variable(variable) => Some(build(|b| b.kernel().variable_type(*variable)).into()),
        Term::Array(items, _) => {
            // The `None`s among `Option`s do not know their payload's layout.
            let element =
                if items.is_empty() { Scalar::U8.into() } else { items.iter().find_map(of)? };
            Some(Type::Array(Box::new(element), items.len()))
        }
        Term::Struct(Kind::Plain, fields) => {
            let fields = fields.iter().map(|(name, field)| Some((name.to_string(), of(field)?)));
            Some(Type::structure("struct", fields.collect::<Option<Vec<_>>>()?))
        }
        Term::Enum(value) => value.layout(),
        _ => None,
    }
}

/// A value of type `ty`, given each leaf's byte offset and type in turn.
pub fn assemble(ty: &Type, leaf: &mut dyn FnMut(usize, Scalar) -> Num) -> Term {
    assemble_at(0, ty, leaf)
}

fn assemble_at(offset: usize, ty: &Type, leaf: &mut dyn FnMut(usize, Scalar) -> Num) -> Term {
    match ty {
        Type::Scalar(scalar) => leaf(offset, *scalar).into(),
        Type::Array(element, length) => Term::array(
            (0..*length).map(|i| assemble_at(offset + i * element.size(), element, leaf)),
        ),
        Type::Struct { fields, variants, .. } => {
            let parts = fields.iter().map(|it| assemble_at(offset + it.offset, &it.ty, leaf));
            if variants.is_empty() {
                Term::structure(Kind::Plain, fields.iter().map(|it| it.name.as_str()).zip(parts))
            } else {
                Enum::from_memory(ty, parts.collect()).into()
            }
        }
    }
}

pub fn zeros(ty: &Type) -> Term {
    assemble(ty, &mut |_, scalar| Constant::of(scalar, 0).into())
}

/// The value for each field of a struct or an enum of type `ty`. What a value lacks is zero.
fn fields_of(value: &Term, ty: &Type) -> Vec<Term> {
    let Type::Struct { fields, .. } = ty else { return Vec::new() };
    let parts = match value {
        Term::Enum(value) => value.to_memory(ty),
        _ => fields.iter().map(|it| value.get(&it.name).cloned().unwrap_or(Term::NEVER)).collect(),
    };
    let or_zeros = |(part, ty): (Term, &Type)| if part.is_never() { zeros(ty) } else { part };
    parts.into_iter().zip(fields.iter().map(|field| &field.ty)).map(or_zeros).collect()
}

/// The scalars of a value, in the order of the leaves of `ty`.
pub fn flatten(value: &Term, ty: &Type) -> Vec<Num> {
    match (ty, value) {
        (Type::Struct { fields, .. }, _) => {
            let parts = fields_of(value, ty).into_iter().zip(fields);
            parts.flat_map(|(part, field)| flatten(&part, &field.ty)).collect()
        }
        (Type::Array(element, _), Term::Array(items, _)) => {
            items.iter().flat_map(|item| flatten(item, element)).collect()
        }
        _ => vec![value.clone().into()],
    }
}

pub fn load(pointer: &Pointer) -> Term {
    let Some(pointer) = pointer.as_sized() else {
        return Term::refused("a device cannot copy a whole slice: borrow it");
    };
    assemble(&pointer.ty, &mut |offset, scalar| pointer.part(&scalar.into(), offset).load())
}

pub fn store(pointer: &Pointer, value: &Term) {
    let Some(pointer) = &pointer.as_sized() else { return };
    match (&pointer.ty, value) {
        (Type::Struct { fields, .. }, Term::Struct(..) | Term::Enum(_)) => {
            for (field, part) in fields.iter().zip(fields_of(value, &pointer.ty)) {
                store(&pointer.part(&field.ty, field.offset), &part);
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
        (Type::Scalar(_), Term::Scalar(num)) => pointer.store(*num),
        (ty, _) => tracer::refuse(format_args!("a device cannot store this value as a `{ty}`")),
    }
}

fn fill(array: &Pointer, length: usize, item: &Term) {
    flow::count([0, length, 1].map(Num::from), false, &mut |position| {
        if let Some(element) = array.index(&[position], Bounds::Unchecked) {
            store(&element, item);
        }
    });
}
