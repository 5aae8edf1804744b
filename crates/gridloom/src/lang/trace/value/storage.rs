//! Where values are kept, and how places are read and written.
//!
//! An array starts out as one scalar or variable for each element. If it then meets an index that
//! is not a constant, its binding is *spilled*: the trace runs again with that array in memory.

use gridloom_ir::{Memory, Region, RegionId, Space, Stmt, Type, Variable};

use super::layout;
use super::num::Num;
use super::pointer::Pointer;
use super::reference::ReferenceVariable;
use super::term::{Binding, Term};
use crate::lang::trace::reuse;
use crate::lang::trace::tracer::{self, build};

/// What messages call memory that no `let` names.
pub const UNNAMED: &str = "array";

/// The place that a `let` or a parameter makes for `value`.
pub fn bind(value: &Term, binding: Binding, mutable: bool) -> Term {
    let bind_part = &mut |part: &Term| bind(part, binding, mutable);
    match value {
        Term::Scalar(num) if mutable => num.value().map_or(Term::NEVER, |value| {
            Term::Variable(build(|builder| builder.variable_holding(value)))
        }),
        Term::Array(items, _) => {
            let is_spilled = tracer::with(|tracer| tracer.learned.spilled.contains(&binding));
            if is_spilled {
                match layout::of(value) {
                    Some(ty) => return copy_to_private(value, ty, binding.name),
                    None => tracer::with(|tracer| tracer.unspillable.insert(binding)),
                };
            }
            Term::Array(items.iter().map(bind_part).collect(), Some(binding))
        }
        Term::Enum(value) if mutable => value.variable(binding).into(),
        Term::Reference(target) => {
            name_region(target, binding.name);
            if mutable { ReferenceVariable::holding(target, binding) } else { value.clone() }
        }
        _ => value.map_parts(bind_part).unwrap_or_else(|| value.clone()),
    }
}

/// A mutable place that no `let` names.
pub fn variable(value: &Term) -> Term {
    bind(value, Binding { name: UNNAMED, at: tracer::here() }, true)
}

/// The place itself if it can be written, or else a variable that holds the temporary.
pub fn writable(place: &Term) -> Term {
    if has_values(place) { variable(&place.read()) } else { place.clone() }
}

/// Whether some part of a place is a plain value, so that the whole cannot be written.
pub fn has_values(place: &Term) -> bool {
    place.has(&|part| match part {
        Term::Scalar(num) => *num != Num::Never,
        _ => matches!(part, Term::Reference(_)),
    })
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

/// Assigns a variable, and the one that it stands in for within a closure.
pub fn set(variable: Variable, num: Num) {
    reuse::note_written(&Term::Variable(variable));
    let mut next = Some(variable);
    while let Some((variable, value)) = next.zip(num.value()) {
        tracer::push(Stmt::Set(variable, value));
        next = tracer::with(|tracer| tracer.originals.get(&variable).copied());
    }
}

pub fn get(variable: Variable) -> Num {
    Num::Value(build(|builder| builder.get(variable)))
}

pub fn swap(a: &Term, b: &Term) {
    let (first, second) = (a.read(), b.read());
    a.assign(&second);
    b.assign(&first);
}

impl Term {
    /// The value that this place holds now.
    pub fn read(&self) -> Self {
        reuse::note_read(self);
        self.map(&mut |leaf| match leaf {
            Self::Variable(variable) => get(*variable).into(),
            Self::Memory(pointer) => layout::load(pointer),
            Self::ReferenceVariable(variable) => variable.referent().reference(),
            Self::Choice(_) => leaf.in_each_case(&Self::read),
            Self::Unset(_) => Self::NEVER,
            _ => leaf.clone(),
        })
    }

    /// Writes `value` to this place.
    pub fn assign(&self, value: &Self) {
        if self.is_never() || value.is_never() || tracer::is_discarding() {
            return;
        }
        if matches!(value, Self::Struct(..) | Self::Enum(_) | Self::Array(..)) {
            reuse::note_overwritten(self);
        }
        match (self, value) {
            (Self::Variable(variable), Self::Scalar(num)) => set(*variable, *num),
            (Self::Memory(pointer), _) => layout::store(pointer, value),
            (Self::Array(places, _), Self::Array(items, _)) => {
                places.iter().zip(items.iter()).for_each(|(place, item)| place.assign(item));
            }
            (Self::Struct(kind, places), Self::Struct(other, fields))
                if kind == other && places.len() == fields.len() =>
            {
                for (name, place) in places.iter() {
                    place.assign(value.get(name).unwrap_or(&Self::NEVER));
                }
            }
            (Self::Struct(..), _) => tracer::refuse(
                "a device cannot choose between these closures or iterators at run time",
            ),
            (Self::Enum(place), Self::Enum(value)) => place.assign(value),
            (Self::ReferenceVariable(variable), Self::Reference(target)) => {
                reuse::note_written(self);
                variable.point(target)
            }
            (Self::Choice(_), _) => {
                self.in_each_case(&|place| {
                    place.assign(value);
                    ().into()
                });
            }
            _ => tracer::refuse("a temporary cannot be assigned to on a device"),
        }
    }
}

/// Where a varying index can reach an array: in a constant table or in private memory. An array
/// that has no layout, such as one of references, stays as it is. One that a binding holds is only
/// marked as spilled, and gives `Term::NEVER` until the trace runs again.
pub fn in_memory(place: &Term) -> Term {
    let Term::Array(_, binding) = place else { return place.clone() };
    if tracer::is_discarding() {
        return Term::NEVER;
    }
    let Some(ty) = layout::of(place).filter(|ty| ty.size() > 0) else { return place.clone() };
    let name = binding.map_or(UNNAMED, |binding| binding.name);
    let is_constant =
        !place.is_mutable() && !place.has(&|it| matches!(it, Term::Scalar(Num::Value(_))));
    match binding {
        _ if is_constant => {
            let leaves = layout::flatten(place, &ty).into_iter().filter_map(Num::known);
            declare(name, ty, Space::Constant(leaves.map(|leaf| leaf.bits()).collect()))
        }
        Some(binding) if tracer::with(|tracer| tracer.unspillable.contains(binding)) => {
            place.clone()
        }
        Some(binding) => {
            tracer::with(|tracer| tracer.learned.spilled.insert(*binding));
            Term::NEVER
        }
        None => copy_to_private(place, ty, name),
    }
}

fn copy_to_private(array: &Term, ty: Type, name: &str) -> Term {
    if ty.size() == 0 {
        return array.clone();
    }
    let place = declare(name, ty, Space::Private);
    place.assign(array);
    place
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
