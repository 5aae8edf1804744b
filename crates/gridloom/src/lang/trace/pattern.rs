//! The parts of a value that a pattern reaches, and its tests on them.
//!
//! All of a pattern's tests are traced together, with no branch. That is safe because a reference
//! in an enum or in a slice pattern is guarded: where it does not exist, nothing is loaded.

use gridloom_ir::Type;

use super::num::Num;
use super::place;
use super::pointer::Bounds;
use super::term::Term;
use super::tracer::{self, locate};
use super::val::{Id, Val};

impl Id {
    /// The field that a struct or tuple pattern names.
    pub fn pattern_field(self, name: &str) -> Self {
        self.destructure(|whole| place::field(whole, name))
    }

    /// The field that comes `after` others before the end of a tuple.
    pub fn pattern_last_field(self, after: usize) -> Self {
        self.destructure(|whole| {
            whole.target().map_cases(&|tuple| {
                let count = match tuple {
                    Term::Memory(to) if let Type::Struct { fields, .. } = &to.ty => fields.len(),
                    _ => tuple.parts().map_or(0, |parts| parts.len()),
                };
                place::field(tuple, &count.wrapping_sub(after + 1).to_string())
            })
        })
    }

    /// The fields of a variant. With no name, those of a struct or of an enum's only variant.
    pub fn pattern_variant(self, name: &str) -> Self {
        self.destructure(|whole| whole.variant(name))
    }

    /// The item at a position in a slice pattern.
    pub fn pattern_item(self, position: usize) -> Self {
        self.destructure(|whole| place::element(whole, position.into(), Bounds::Guarded))
    }

    /// The item that comes `after` others before the end of a slice pattern.
    pub fn pattern_last_item(self, after: usize) -> Self {
        self.destructure(|whole| {
            let position = place::len(whole.clone()) - Num::from(after + 1);
            place::element(whole, position, Bounds::Guarded)
        })
    }

    /// What `..` stands for, between so many items.
    pub fn pattern_rest(self, before: usize, after: usize) -> Self {
        self.destructure(|whole| {
            let (start, end) = (Num::from(before), place::len(whole.clone()) - Num::from(after));
            place::slice(whole, [start, end, end - start], Bounds::Guarded)
        })
    }

    /// Matching through a reference gives references, as in Rust.
    fn destructure(self, part: impl FnOnce(&Term) -> Term) -> Self {
        let whole = self.term();
        let part = part(&whole);
        Self::of(if whole.depth() > 0 { part.reference() } else { part })
    }

    /// What a `&` pattern reaches.
    pub fn pattern_target(self) -> Self {
        Self::of(self.term().dereference())
    }

    /// Whether it is this variant.
    #[track_caller]
    pub fn is_variant(self, name: &str) -> Val<bool> {
        locate();
        Self::of(self.term().is_variant(name)).val()
    }

    /// Whether a slice has `count` items, or at least that many.
    pub fn has_items(self, count: usize, or_more: bool) -> Val<bool> {
        let (len, count) = (place::len(self.term()), Num::from(count));
        Self::of(if or_more { len.ge(count) } else { len.equals(count) }).val()
    }

    /// Whether it has the value of a constant.
    #[track_caller]
    pub fn is_constant(self, constant: Self) -> Val<bool> {
        locate();
        Self::of(equals(&self.term(), &constant.term().target())).val()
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

fn equals(place: &Term, constant: &Term) -> Num {
    match constant {
        Term::Struct(_, fields) => fields.iter().fold(true.into(), |all, (name, field)| {
            all & equals(&place::field(place, name), field)
        }),
        Term::Array(items, _) => {
            let has_length = place::len(place.clone()).equals(Num::from(items.len()));
            items.iter().enumerate().fold(has_length, |all, (position, item)| {
                all & equals(&place::element(place, position.into(), Bounds::Guarded), item)
            })
        }
        Term::Enum(value) => {
            let name = value.constant_variant();
            place.is_variant(name) & equals(&place.variant(name), &constant.variant(name))
        }
        _ => Num::from(place.clone()).equals(Num::from(constant.clone())),
    }
}

impl Val<bool> {
    /// Both tests.
    pub fn and(self, other: Self) -> Self {
        Id::of(self.0.num() & other.0.num()).val()
    }

    /// Either test.
    pub fn or(self, other: Self) -> Self {
        // A test of an absent field has no value, and fails.
        let [a, b] = [self, other].map(|it| Some(it.0.num()).filter(|&it| it != Num::Never));
        Id::of(a.unwrap_or(false.into()) | b.unwrap_or(false.into())).val()
    }

    /// The opposite test.
    pub fn negated(self) -> Self {
        Id::of(!self.0.num()).val()
    }
}
