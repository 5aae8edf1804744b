//! Iterators whose items follow from a count, with no effects: ranges, slices, and what `rev`, `zip`,
//! `skip` and the like make of those. Each becomes one counted loop.

use gridloom_ir::{BinaryOp, Scalar};

use super::{Adaptor, Order, Unroll};
use crate::lang::trace::num::Num;
use crate::lang::trace::pointer::Bounds;
use crate::lang::trace::term::{Kind, Term};
use crate::lang::trace::{flow, place, storage, tracer};

/// A loop of more steps than this is never unrolled while it is traced.
const MAX_UNROLLED: i128 = 1024;

/// The longest array whose loops are unrolled unasked.
const SHORT_ARRAY: i128 = 16;

/// The most copies of a body that nested loops over short arrays may make.
const MAX_COPIES: usize = 256;

/// What an iterator gives for the count `k`. Each has fields of the names that it mentions.
#[derive(Clone, Copy, PartialEq)]
pub enum Items {
    /// `k` itself.
    Counts,
    /// The item of `inner` for `first + k * stride`, wrapping.
    Strided,
    /// `&slice[k]`.
    Elements,
    /// What the item of `inner` refers to.
    Copies,
    /// `value`, whatever `k` is.
    Same,
    /// Parts of `slice` that have `size` elements, but for the last.
    Chunks,
    ExactChunks,
    Windows,
    /// The items of `a` and `b`.
    Pairs,
}

impl Items {
    pub(super) fn of<const N: usize>(self, fields: [(&str, Term); N]) -> Term {
        Term::structure(Kind::Items(self), fields)
    }
}

fn item(items: &Term, k: Num) -> Term {
    let Some(&Kind::Items(kind)) = items.kind() else { return Term::NEVER };
    let part = |name| place::field(items, name);
    let number = |name| Num::from(part(name));
    let run = |start: Num, len: Num| {
        place::slice(&part("slice"), [start, start + len, len], Bounds::Unchecked).reference()
    };
    match kind {
        Items::Counts => k.into(),
        Items::Strided => item(&part("inner"), stride_from(number("first"), number("stride"), k)),
        Items::Elements => place::element(&part("slice"), k, Bounds::Unchecked).reference(),
        Items::Copies => item(&part("inner"), k).dereference().read(),
        Items::Same => part("value"),
        Items::Chunks => {
            let start = k * number("size");
            run(start, number("size").min(place::len(part("slice")) - start))
        }
        Items::ExactChunks => run(k * number("size"), number("size")),
        Items::Windows => run(k, number("size")),
        Items::Pairs => (item(&part("a"), k), item(&part("b"), k)).into(),
    }
}

fn stride_from(first: Num, stride: Num, k: Num) -> Num {
    match stride {
        _ if stride == stride.like(1) => first + k,
        _ if stride == stride.like(-1) => first - k,
        _ => first + stride * k,
    }
}

/// The items for the counts from `start` up to `end`, by `step`, as a counted loop runs them.
#[derive(Clone)]
pub struct Counted {
    pub(super) items: Term,
    start: Num,
    end: Num,
    step: Num,
    /// Whether there is one more count, as for all 2⁶⁴ numbers. No loop gets that far, but `rev` and
    /// `step_by` must know.
    overflows: Num,
}

impl From<Counted> for Term {
    fn from(Counted { items, start, end, step, overflows }: Counted) -> Self {
        let numbers = [("start", start), ("end", end), ("step", step), ("overflows", overflows)];
        let fields = numbers.map(|(name, number)| (name, number.into()));
        let fields = fields.into_iter().chain([("items", items)]);
        Self::structure(Kind::Iterator(Adaptor::Counted), fields)
    }
}

impl Counted {
    /// The items for the counts below `end`.
    pub(super) fn new(items: Term, end: Num) -> Self {
        Self { items, start: end.like(0), end, step: end.like(1), overflows: false.into() }
    }

    /// The items for the counts up to and including `last`, if there are `any`.
    fn through(items: Term, last: Num, any: Num) -> Self {
        let end = any.select(last.min(last.highest() - 1) + 1, last.like(0));
        Self { overflows: any & last.equals(last.highest()), ..Self::new(items, end) }
    }

    /// What is left of a range, or of an iterator that counts.
    pub(super) fn of(iterator: &Term) -> Option<Self> {
        let number = |name| iterator.get(name).cloned().map(Num::from);
        let inclusive = match iterator.kind()? {
            Kind::Iterator(Adaptor::Counted) => {
                let [start, end, step, overflows] = ["start", "end", "step", "overflows"]
                    .map(|it| number(it).unwrap_or(Num::Never));
                return Some(Self {
                    items: iterator.get("items")?.read(),
                    start,
                    end,
                    step,
                    overflows,
                });
            }
            Kind::Range { inclusive } => *inclusive,
            _ => return None,
        };
        let (start, counts) = (number("start")?, Items::Counts.of([]));
        let (step, exhausted) = (start.like(1), number("exhausted").unwrap_or(false.into()));
        let from_start = || strided(counts.clone(), start, step);
        Some(match number("end") {
            None => Self::new(from_start(), (i64::MAX as u64).into()),
            Some(end) if !inclusive => Self { start, ..Self::new(counts, end) },
            Some(last) if exhausted == false.into() && can_add(last, step) => {
                Self { start, ..Self::new(counts, last + step) }
            }
            Some(last) => {
                let counter = if start.scalar().bits() < 32 { Scalar::U32 } else { Scalar::U64 };
                Self::through(
                    from_start(),
                    distance(start, last, counter),
                    start.le(last) & !exhausted,
                )
            }
        })
    }

    fn is_from_zero(&self) -> bool {
        self.start.integer() == Some(0) && self.step.integer() == Some(1)
    }

    /// The position of the last item among those that are left, and whether there is any.
    fn last(&self) -> (Num, Num) {
        let Self { start, end, step, overflows, .. } = *self;
        let counter = if start.scalar().bits() <= 32 { Scalar::U32 } else { Scalar::U64 };
        let last = overflows.select(end, end - 1);
        (distance(start, last, counter) / step, start.lt(end) | overflows)
    }

    /// The same items, for counts that are `u64`s from zero.
    pub(super) fn by_position(self) -> Self {
        if self.is_from_zero() && self.end.scalar() == Scalar::U64 {
            return self;
        }
        let (last, any) = self.last();
        Self::through(strided(self.items, self.start, self.step), last.cast(Scalar::U64), any)
    }

    pub(super) fn len(&self) -> Num {
        self.clone().by_position().end
    }

    pub(super) fn rev(self) -> Self {
        let (last, any) = self.last();
        let items =
            strided(self.items.clone(), stride_from(self.start, self.step, last), -self.step);
        let is_unsigned = self.end.scalar() == last.scalar();
        if self.is_from_zero() && is_unsigned {
            Self { items, ..self }
        } else {
            Self::through(items, last, any)
        }
    }

    pub(super) fn step_by(self, by: Num) -> Self {
        let positive = by.binary(BinaryOp::Max, 1);
        if self.step.integer() == Some(1) && self.overflows == false.into() && can_add(self.end, by)
        {
            return Self { step: positive.cast(self.end.scalar()), ..self };
        }
        let (last, any) = self.last();
        let last = last / positive.min(last.highest().cast(Scalar::U64));
        Self::through(strided(self.items, self.start, self.step * positive), last, any)
    }

    pub(super) fn skip(self, count: Num) -> Self {
        Self { start: count, ..self.by_position() }
    }

    pub(super) fn take(self, count: Num) -> Self {
        let all = self.by_position();
        Self::new(all.items, all.end.min(count))
    }

    pub(super) fn zip(self, other: Self) -> Self {
        let (a, b) = (self.by_position(), other.by_position());
        Self::new(Items::Pairs.of([("a", a.items), ("b", b.items)]), a.end.min(b.end))
    }

    pub(super) fn enumerate(self) -> Self {
        let all = self.by_position();
        Self {
            items: Items::Pairs.of([("a", Items::Counts.of([])), ("b", all.items.clone())]),
            ..all
        }
    }

    /// Traces a loop over the items. If `place` is a variable, it keeps what is left at each step.
    pub(super) fn drive(self, place: &Term, order: Order, body: &mut dyn FnMut(Term)) {
        let counts = Self { items: Items::Counts.of([]), ..self.clone() };
        let counts = if order.backwards { counts.rev() } else { counts };
        let mut visit = |items: &Term, k: Num| {
            let count = Num::from(item(&counts.items, k));
            let item = item(items, count);
            self.keep_rest(place, count, &item, order.backwards);
            body(item);
        };
        let (last, any) = counts.last();
        let len = any.integer().zip(last.integer()).map(|(any, last)| any * (last + 1));
        match len {
            Some(len) if len == 0 || self.should_unroll(len, order.unroll) => {
                let outer = tracer::with(|tracer| tracer.copies);
                tracer::with(|tracer| tracer.copies = outer.saturating_mul(len as usize));
                for position in (0..len).take_while(|_| !tracer::is_discarding()) {
                    visit(&self.items, stride_from(counts.start, counts.step, last.like(position)));
                }
                tracer::with(|tracer| tracer.copies = outer);
            }
            _ => {
                let (items, bounds) =
                    (in_memory(&self.items), [counts.start, counts.end, counts.step]);
                flow::count(bounds, order.unroll == Unroll::Always, &mut |k| visit(&items, k));
            }
        }
    }

    fn should_unroll(&self, len: i128, unroll: Unroll) -> bool {
        let is_register_array =
            |part: &Term| matches!(part, Term::Reference(to) if matches!(**to, Term::Array(..)));
        let copies = tracer::with(|tracer| tracer.copies).saturating_mul(len as usize);
        match unroll {
            _ if len > MAX_UNROLLED => false,
            Unroll::Always => true,
            Unroll::Arrays => self.items.has(&is_register_array),
            Unroll::ShortArrays => {
                len <= SHORT_ARRAY && copies <= MAX_COPIES && self.items.has(&is_register_array)
            }
        }
    }

    /// Takes the item for `count` out of the iterator at `place`, with all that came before it.
    fn keep_rest(&self, place: &Term, count: Num, item: &Term, backwards: bool) {
        let (Some(Term::Variable(_)), Some(kind)) = (place.get("start"), place.kind()) else {
            return;
        };
        let set = |name, number: Num| place::field(place, name).assign(&number.into());
        match (kind, backwards) {
            (Kind::Range { inclusive: true }, _) => {
                let (near, far, step) =
                    if backwards { ("end", "start", -1) } else { ("start", "end", 1) };
                let value = Num::from(item.clone());
                let is_last = value.equals(Num::from(place::field(place, far)));
                set(near, is_last.select(value, value + step));
                set("exhausted", is_last);
            }
            (Kind::Range { .. }, false) => set("start", Num::from(item.clone()) + 1),
            (Kind::Range { .. }, true) => set("end", count),
            (_, false) => set("start", count + self.step),
            (_, true) => {
                set("end", count);
                set("overflows", false.into());
            }
        }
    }
}

fn strided(inner: Term, first: Num, stride: Num) -> Term {
    Items::Strided.of([("inner", inner), ("first", first.into()), ("stride", stride.into())])
}

/// Moves the arrays that `items` index to memory once, and not in every iteration.
fn in_memory(items: &Term) -> Term {
    match (items.kind(), items.get("slice")) {
        (Some(Kind::Items(Items::Same)), _) => items.clone(),
        (_, Some(_)) => items.map(&mut |leaf| match leaf {
            Term::Reference(slice) => storage::in_memory(slice).reference(),
            number => number.clone(),
        }),
        _ => items.map_parts(&mut in_memory).unwrap_or_else(|| items.clone()),
    }
}

fn distance(from: Num, to: Num, counter: Scalar) -> Num {
    (to - from).cast(from.scalar().unsigned()).cast(counter)
}

/// Whether `step` and `end + step` certainly fit the type of `end`.
fn can_add(end: Num, step: Num) -> bool {
    let most = |num: Num| match num {
        Num::Value(value) => {
            tracer::with(|tracer| tracer.sizes.contains(&value)).then_some(i64::MAX.into())
        }
        _ => num.integer(),
    };
    most(end).zip(most(step)).is_some_and(|(a, b)| Some(a.max(0) + b) <= end.highest().integer())
}

/// `slice.iter()`.
pub(super) fn elements(slice: &Term) -> Counted {
    Counted::new(
        Items::Elements.of([("slice", slice.clone().reference())]),
        place::len(slice.clone()),
    )
}

/// The chunks or windows of a slice.
pub fn chunks_or_windows(kind: Items, slice: Term, size: Num) -> Term {
    size.differs(0).assert("chunks and windows need a size above zero");
    let (len, size) = (place::len(slice.clone()), size.binary(BinaryOp::Max, 1));
    let count = match kind {
        Items::Windows => len.lt(size).select(len.like(0), len - size + 1),
        Items::Chunks => len / size + (len % size).differs(0),
        _ => len / size,
    };
    Counted::new(kind.of([("slice", slice.target().reference()), ("size", size.into())]), count)
        .into()
}
