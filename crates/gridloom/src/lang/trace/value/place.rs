//! Fields, elements and slices of places.

use gridloom_ir::SiteKind;

use super::num::Num;
use super::pointer::{Bounds, Pointer};
use super::storage::{UNNAMED, in_memory};
use super::term::{Binding, Kind, Term};
use crate::lang::trace::tracer;

pub fn field(place: &Term, name: &str) -> Term {
    place.target().map_cases(&|place| {
        let found = match place {
            Term::Struct(..) => place.get(name).cloned(),
            Term::Memory(pointer) => pointer.field(name).map(Term::from),
            _ => Some(Term::NEVER),
        };
        found.unwrap_or_else(|| Term::refused(format_args!("a device has no field `{name}` here")))
    })
}

/// The length of an array or a slice, or the shape of a view, as an array.
pub fn shape(place: Term) -> Term {
    place.target().in_each_case(&|place| {
        let extents = match place {
            Term::Array(items, _) => Some(vec![items.len().into()]),
            Term::Memory(pointer) => pointer.elements().map(|(_, extents)| extents),
            Term::Struct(..) => None,
            _ => return Term::NEVER,
        };
        match extents {
            Some(extents) => Term::array(extents.into_iter().map(Term::from)),
            None => Term::refused("a device cannot reach a slice through `Deref`"),
        }
    })
}

pub fn len(place: Term) -> Num {
    shape(place).leaves().into_iter().map(Num::from).reduce(|a, b| a * b).unwrap_or(Num::Never)
}

/// `place[index]`, where the index is a number, a range, or an array for a view.
pub fn index(place: &Term, index: &Term, bounds: Bounds) -> Term {
    match index {
        Term::Struct(Kind::Range { .. }, _) => {
            let [start, end] = ends(place, index);
            slice(place, [start, end, end - start], bounds)
        }
        _ => {
            let indices: Vec<Num> = index.leaves().into_iter().map(Num::from).collect();
            place.target().place_in_each_case(&|place| element_of(place, &indices, bounds))
        }
    }
}

/// `place[position]`.
pub fn element(place: &Term, position: Num, bounds: Bounds) -> Term {
    index(place, &position.into(), bounds)
}

/// Where a range starts in a slice, and where it has ended.
pub fn ends(slice: &Term, range: &Term) -> [Num; 2] {
    let bound = |name| range.get(name).cloned().map(Num::from);
    let end = match bound("end") {
        Some(last) if range.kind() == Some(&Kind::Range { inclusive: true }) => {
            last.equals(last.highest()).select(last, last + 1)
        }
        Some(end) => end,
        None => len(slice.clone()),
    };
    let start = bound("start").unwrap_or(0usize.into());
    [bound("exhausted").map_or(start, |exhausted| exhausted.select(end, start)), end]
}

fn element_of(place: &Term, indices: &[Num], bounds: Bounds) -> Term {
    let (Term::Array(items, binding), &[index]) = (place, indices) else {
        return through_pointer(place, |pointer| pointer.index(indices, bounds));
    };
    if let Some(position) = index.integer().or(items.is_empty().then_some(0)) {
        let item = items.get(position as usize).cloned();
        return item.unwrap_or_else(|| out_of_bounds(*binding, index, items.len(), bounds));
    }
    match in_memory(place) {
        Term::Array(..) => {
            check(*binding, index, items.len(), index.lt(Num::from(items.len())), bounds);
            Term::Choice((0..).map(|at| index.equals(at)).zip(items.iter().cloned()).collect())
        }
        stored => element_of(&stored, indices, bounds),
    }
}

/// `place[start..end]`, given the start, the end and the length.
pub fn slice(place: &Term, range: [Num; 3], bounds: Bounds) -> Term {
    place.target().place_in_each_case(&|place| {
        if let Term::Array(items, binding) = place
            && let Some((first, last)) = range[0].integer().zip(range[1].integer())
        {
            let furthest = Num::from(first.max(last) as u64);
            return match items.get(first as usize..last as usize) {
                Some(items) => Term::Array(items.into(), *binding),
                None => out_of_bounds(*binding, furthest, items.len(), bounds),
            };
        }
        if let Term::Array(items, binding) = place
            && items.is_empty()
        {
            let furthest = range[0] | range[1];
            check(*binding, furthest, 0, furthest.equals(0), bounds);
            return place.clone();
        }
        through_pointer(&in_memory(place), |pointer| pointer.slice(range, bounds))
    })
}

fn out_of_bounds(binding: Option<Binding>, index: Num, length: usize, bounds: Bounds) -> Term {
    // A constant index costs nothing to check, even where checks are off.
    if bounds != Bounds::Guarded {
        check(binding, index, length, false.into(), Bounds::Checked);
    }
    Term::NEVER
}

fn check(binding: Option<Binding>, index: Num, length: usize, holds: Num, bounds: Bounds) {
    if bounds == Bounds::Checked {
        let name = binding.map_or(UNNAMED, |binding| binding.name);
        holds.check(tracer::site(SiteKind::Index(name.to_owned())), &[index, length.into()]);
    }
}

fn through_pointer(place: &Term, step: impl FnOnce(&Pointer) -> Option<Pointer>) -> Term {
    let reached = match place {
        Term::Memory(pointer) => step(pointer),
        Term::Array(..) => {
            return Term::refused("on a device, this array can be sliced only with constants");
        }
        Term::Struct(..) => None,
        _ => return Term::NEVER,
    };
    reached
        .map_or_else(|| Term::refused("a device indexes only arrays, slices and views"), Term::from)
}
