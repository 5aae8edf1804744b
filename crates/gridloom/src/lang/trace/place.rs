//! Bindings, fields and indexing.
//!
//! An array starts out as one scalar or variable for each element. If it then meets an index that
//! is not a constant, its binding is *spilled*: the trace runs again with that array in memory.

use gridloom_ir::{Memory, Region, RegionId, SiteKind, Space, Type};

use super::num::Num;
use super::pointer::Pointer;
use super::term::{Binding, Term};
use super::tracer::{self, build};

/// What messages call memory that no `let` names.
pub const UNNAMED: &str = "array";

/// The place that a `let` or a parameter makes for `value`.
pub fn bind(value: &Term, binding: Binding, mutable: bool) -> Term {
    match value {
        Term::Scalar(num) if mutable => num.value().map_or(Term::NEVER, |value| {
            Term::Variable(build(|builder| builder.variable_holding(value)))
        }),
        Term::Struct(fields) => Term::Struct(
            fields
                .iter()
                .map(|(name, field)| (name.clone(), bind(field, binding, mutable)))
                .collect(),
        ),
        Term::Array(..) if tracer::with(|tracer| tracer.spilled.contains(&binding)) => {
            copy_to_private(value, binding.name)
        }
        Term::Array(items, _) => Term::Array(
            items.iter().map(|item| bind(item, binding, mutable)).collect(),
            Some(binding),
        ),
        Term::Reference(target) => {
            name_region(target, binding.name);
            value.clone()
        }
        _ => value.clone(),
    }
}

/// Names local memory after the first binding that refers to it.
fn name_region(target: &Term, name: &str) {
    if let Term::Memory(pointer) = target
        && let Memory::Region(RegionId(id)) = pointer.memory
    {
        build(|builder| {
            let region = &mut builder.kernel_mut().regions[id as usize];
            if region.name == UNNAMED {
                name.clone_into(&mut region.name);
            }
        });
    }
}

/// `&mut place`. A temporary is given somewhere to live first.
pub fn borrow_mut(place: Term) -> Term {
    if place.leaves().iter().any(|leaf| matches!(leaf, Term::Scalar(_))) {
        bind(&place, Binding { name: UNNAMED, at: tracer::here() }, true).reference()
    } else {
        place.reference()
    }
}

pub fn swap(a: &Term, b: &Term) {
    let (first, second) = (a.read(), b.read());
    a.assign(&second);
    b.assign(&first);
}

pub fn field(place: &Term, name: &str) -> Term {
    let found = match place.target() {
        Term::Struct(fields) => {
            fields.iter().find(|field| *field.0 == *name).map(|field| field.1.clone())
        }
        Term::Memory(pointer) => pointer.field(name).map(Term::from),
        _ => Some(Term::NEVER),
    };
    found.unwrap_or_else(|| Term::refused(format_args!("a device has no field `{name}` here")))
}

/// The length of an array or a slice, or the shape of a view.
pub fn extents(place: &Term) -> Vec<Num> {
    let extents = match place.target() {
        Term::Array(items, _) => Some(vec![items.len().into()]),
        Term::Memory(pointer) => pointer.elements().map(|(_, extents)| extents),
        Term::Struct(_) => None,
        _ => Some(vec![Num::Never]),
    };
    extents.unwrap_or_else(|| {
        vec![Term::refused("a device cannot reach a slice through `Deref`").into()]
    })
}

pub fn len(place: Term) -> Num {
    extents(&place).into_iter().reduce(|a, b| a * b).unwrap_or(Num::Never)
}

/// `place[index]`, where a view's index is an array.
pub fn index(place: &Term, index: &Term, checked: bool) -> Term {
    let indices: Vec<Num> = match index {
        Term::Array(indices, _) => indices.iter().cloned().map(Num::from).collect(),
        _ => vec![index.clone().into()],
    };
    if let (Term::Array(items, binding), [index]) = (place.target(), &indices[..])
        && let Some(position) = index.integer().or(items.is_empty().then_some(0))
    {
        let item = items.get(position as usize).cloned();
        return item.unwrap_or_else(|| out_of_bounds(*binding, *index, items.len()));
    }
    through_memory(place, |pointer| pointer.index(&indices, checked))
}

/// `place[start..end]`.
pub fn slice(place: &Term, start: Num, end: Num) -> Term {
    if let Term::Array(items, binding) = place.target()
        && let Some((first, last)) = start.integer().zip(end.integer())
    {
        return match items.get(first as usize..last as usize) {
            Some(items) => Term::Array(items.into(), *binding),
            None => out_of_bounds(
                *binding,
                first.max(last).try_into().unwrap_or(u64::MAX).into(),
                items.len(),
            ),
        };
    }
    through_memory(place, |pointer| pointer.slice(start, end, tracer::is_checked()))
}

fn out_of_bounds(binding: Option<Binding>, index: Num, length: usize) -> Term {
    let name = binding.map_or(UNNAMED, |binding| binding.name);
    Num::from(false)
        .check(tracer::site(SiteKind::Index(name.to_owned())), Some([index, length.into()]));
    Term::NEVER
}

fn through_memory(place: &Term, step: impl FnOnce(&Pointer) -> Option<Pointer>) -> Term {
    let reached = match in_memory(place.target()) {
        Term::Memory(pointer) => step(&pointer),
        Term::Struct(_) => None,
        _ => return Term::NEVER,
    };
    reached
        .map_or_else(|| Term::refused("a device indexes only arrays, slices and views"), Term::from)
}

fn in_memory(place: &Term) -> Term {
    let Term::Array(_, binding) = place else { return place.clone() };
    if tracer::is_discarding() {
        return Term::NEVER;
    }
    let name = binding.map_or(UNNAMED, |binding| binding.name);
    let constant = |leaf: &Term| if let Term::Scalar(num) = leaf { num.known() } else { None };
    let bits: Option<_> =
        place.leaves().into_iter().map(|leaf| Some(constant(leaf)?.bits())).collect();
    match (bits.zip(place.layout()), binding) {
        (Some((bits, ty)), _) => declare(name, ty, Space::Constant(bits)),
        (None, Some(binding)) => {
            tracer::with(|tracer| tracer.spilled.insert(*binding));
            Term::NEVER
        }
        (None, None) => copy_to_private(place, name),
    }
}

fn copy_to_private(array: &Term, name: &str) -> Term {
    match array.layout() {
        Some(ty) if ty.size() == 0 => array.clone(),
        Some(ty) => {
            let place = declare(name, ty, Space::Private);
            place.assign(array);
            place
        }
        None => Term::refused("on a device, an array of references takes only constant indices"),
    }
}

/// Declares memory. Equal constant tables are declared once.
pub fn declare(name: &str, ty: Type, space: Space) -> Term {
    let region = Region { name: name.to_owned(), ty: ty.clone(), space };
    let id = build(|builder| {
        let is_table = matches!(region.space, Space::Constant(_));
        match builder.kernel().regions.iter().position(|other| is_table && *other == region) {
            Some(id) => RegionId(id as u32),
            None => builder.region(region),
        }
    });
    Pointer::new(Memory::Region(id), ty, Vec::new()).into()
}
