//! Refuses a closure that has taken a value whose variable is assigned again before the call.
//!
//! ```text
//! let mut steps = Some(0..n);
//! let total = || steps.unwrap().sum();   // takes `steps`, though it does not say `move`
//! steps = Some(5..6);
//! total()                                // must see 0..n
//! ```
//!
//! A twin cannot tell at the capture whether a closure takes or borrows, so the closure shares the
//! variable's enums and arrays, and passes on its writes. That is wrong only if all of these hold:
//!
//! 1. a struct, an enum or an array is assigned between the capture and the call;
//! 2. the closure reads it, or a part of it, by value, and that value may not be `Copy`;
//! 3. the closure shares it or writes it.

use std::cell::{Cell, RefCell};

use gridloom_ir::Type;

use super::term::Term;
use super::tracer;

/// The mutable places that a closure has captured without `move`.
#[derive(Default)]
pub struct Captured {
    /// Each place as the closure's surroundings see it, and as the closure does.
    places: Vec<(Term, Term)>,
    /// How much of the tracer's list of overwritten places has been compared with them.
    compared: Cell<usize>,
    suspects: RefCell<Vec<Suspect>>,
}

/// A leaf of a captured place, whose original has been assigned since the capture.
#[derive(Clone)]
pub struct Suspect {
    leaf: Term,
    may_be_taken: bool,
    reaches_original: bool,
}

impl Captured {
    pub fn add(&mut self, original: &Term, stand_in: &Term) {
        self.places.push((original.clone(), stand_in.clone()));
        self.skip_assignments_so_far();
    }

    /// Traces one `call` of the closure.
    pub fn guard(&self, call: impl FnOnce() -> Term) -> Term {
        if self.places.is_empty() {
            return call();
        }
        self.find_suspects();
        let outer = tracer::with(|tracer| tracer.suspects.len());
        tracer::with(|tracer| tracer.suspects.extend_from_slice(&self.suspects.borrow()));
        let result = call();
        let suspects = tracer::with(|tracer| tracer.suspects.split_off(outer));
        if suspects.iter().any(|it| it.may_be_taken && it.reaches_original) {
            tracer::refuse(
                "a closure may have taken a variable that was assigned after the closure was made; \
                 make the closure after the assignment, or pass it the value as an argument",
            );
        }
        self.skip_assignments_so_far();
        result
    }

    fn find_suspects(&self) {
        let overwritten = tracer::with(|tracer| tracer.overwritten[self.compared.get()..].to_vec());
        if overwritten.is_empty() {
            return;
        }
        let assigned: Vec<_> = overwritten.iter().flat_map(Term::leaves).collect();
        let pairs = self.places.iter().flat_map(|(a, b)| a.leaves().into_iter().zip(b.leaves()));
        for (original, leaf) in pairs.filter(|(it, _)| it.is_mutable() && assigned.contains(it)) {
            let reaches_original = leaf == original;
            self.suspects.borrow_mut().push(Suspect {
                leaf,
                may_be_taken: false,
                reaches_original,
            });
        }
    }

    fn skip_assignments_so_far(&self) {
        self.compared.set(tracer::with(|tracer| tracer.overwritten.len()));
    }
}

/// Notes that a whole struct, enum or array is being assigned.
pub fn note_overwritten(place: &Term) {
    tracer::with(|tracer| tracer.overwritten.push(place.clone()));
}

/// Notes that `place` is read by value.
pub fn note_read(place: &Term) {
    if tracer::with(|tracer| !tracer.suspects.is_empty()) && place.has(&may_not_be_copy) {
        let leaves = place.leaves();
        for_suspects(|it| it.may_be_taken |= leaves.contains(&it.leaf));
    }
}

/// Notes that a variable is written.
pub fn note_written(leaf: &Term) {
    for_suspects(|it| it.reaches_original |= it.leaf == *leaf);
}

fn for_suspects(update: impl FnMut(&mut Suspect)) {
    tracer::with(|tracer| tracer.suspects.iter_mut().for_each(update));
}

fn may_not_be_copy(part: &Term) -> bool {
    fn has_struct(ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => has_struct(element),
            _ => matches!(ty, Type::Struct { .. }),
        }
    }
    match part {
        Term::Memory(pointer) => has_struct(&pointer.ty),
        _ => matches!(part, Term::Struct(..) | Term::ReferenceVariable(_)),
    }
}
