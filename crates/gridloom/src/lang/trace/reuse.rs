//! Refuses a closure that would use a value which it took, after its variable was assigned again.
//!
//! ```text
//! let mut steps = Some(0..n);
//! let total = || steps.unwrap().sum();   // takes `steps`, though it does not say `move`
//! steps = Some(5..6);
//! total()                                // must see 0..n
//! ```
//!
//! A twin cannot tell such a closure from one that borrows, so the two share the variable's storage.
//! Rust allows no assignment between a borrow and its use, which is how the case is found.

use std::cell::{Cell, RefCell};

use super::term::Term;
use super::tracer;

/// The mutable structs, enums and arrays that a closure shares with its surroundings.
#[derive(Default)]
pub struct Shared {
    places: Vec<Term>,
    /// How much of the tracer's list of overwritten places has been compared with them.
    compared: Cell<usize>,
    /// Their parts that have been assigned outside the closure.
    reused: RefCell<Vec<Term>>,
}

impl Shared {
    pub fn add(&mut self, place: &Term) {
        self.places.push(place.clone());
        self.skip_assignments_so_far();
    }

    /// Traces one `call` of the closure. What its `arguments` refer to was not taken.
    pub fn guard(&self, arguments: &[Term], call: impl FnOnce() -> Term) -> Term {
        if self.places.is_empty() {
            return call();
        }
        let overwritten = tracer::with(|tracer| tracer.overwritten[self.compared.get()..].to_vec());
        if !overwritten.is_empty() {
            let own: Vec<_> = self.places.iter().flat_map(Term::leaves).collect();
            let parts = overwritten.iter().flat_map(Term::leaves);
            self.reused.borrow_mut().extend(parts.filter(|it| it.is_mutable() && own.contains(it)));
        }
        let mut reused = self.reused.borrow().clone();
        if !reused.is_empty() {
            let given: Vec<_> = arguments.iter().flat_map(|it| it.target().leaves()).collect();
            reused.retain(|part| !given.contains(part));
        }
        let outer = tracer::with(|tracer| tracer.reused.len());
        tracer::with(|tracer| tracer.reused.extend(reused));
        let result = call();
        tracer::with(|tracer| tracer.reused.truncate(outer));
        self.skip_assignments_so_far();
        result
    }

    fn skip_assignments_so_far(&self) {
        self.compared.set(tracer::with(|tracer| tracer.overwritten.len()));
    }
}

/// Notes that a whole struct, enum or array is being assigned. Only those can have been taken.
pub fn note_overwritten(place: &Term) {
    tracer::with(|tracer| tracer.overwritten.push(place.clone()));
}

/// Checks a read or a write of a variable, or of a place in memory.
pub fn check(place: &Term) {
    let overlaps = |reused: &Term| match (reused, place) {
        (Term::Memory(whole), Term::Memory(part)) => whole.memory == part.memory,
        _ => reused == place,
    };
    if tracer::with(|tracer| tracer.reused.iter().any(overlaps)) {
        tracer::refuse(
            "a closure uses a variable that was assigned after the closure was made; \
             write `move`, or make the closure after the assignment",
        );
    }
}
