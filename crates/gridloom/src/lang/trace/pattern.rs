//! The parts of a value that a pattern reaches, and its tests on them.

use super::num::Num;
use super::place;
use super::term::Term;
use super::tracer::{self, locate};
use super::val::{Id, Val};

impl Id {
    /// The field that a struct or tuple pattern names.
    pub fn pattern_field(self, name: &str) -> Self {
        self.destructure(|whole| place::field(whole, name))
    }

    /// The item at a position in an array pattern.
    #[track_caller]
    pub fn pattern_item(self, position: usize) -> Self {
        locate();
        self.destructure(|whole| place::index(whole, &Num::from(position).into(), true))
    }

    /// Matching through a reference gives references, as in Rust.
    fn destructure(self, part: impl FnOnce(&Term) -> Term) -> Self {
        let whole = self.term();
        let part = part(&whole);
        Self::of(if matches!(whole, Term::Reference(_)) { part.reference() } else { part })
    }

    /// What a `&` pattern reaches.
    pub fn pattern_target(self) -> Self {
        Self::of(self.dereference().term().read())
    }

    /// Whether an integer or a `bool` is in `low..=high`.
    #[track_caller]
    pub fn is_between(self, low: Option<i128>, high: Option<i128>) -> Val<bool> {
        locate();
        let num = self.num();
        if num.scalar().is_float() {
            tracer::refuse("a device cannot match on a float: compare it instead");
        }
        let holds = match (low, high) {
            (Some(low), Some(high)) if low == high => num.equals(low),
            _ => {
                low.map_or(true.into(), |low| num.ge(low))
                    & high.map_or(true.into(), |high| num.le(high))
            }
        };
        Self::of(holds).val()
    }
}

impl Val<bool> {
    /// Both tests.
    pub fn and(self, other: Self) -> Self {
        Id::of(self.0.num() & other.0.num()).val()
    }

    /// Either test.
    pub fn or(self, other: Self) -> Self {
        Id::of(self.0.num() | other.0.num()).val()
    }

    /// The opposite test.
    pub fn negated(self) -> Self {
        Id::of(!self.0.num()).val()
    }
}
