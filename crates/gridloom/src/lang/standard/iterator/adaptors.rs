//! Iterators over other iterators, and the loop that runs any of them.
//!
//! An adaptor of an iterator that counts is usually another that counts. The kinds here are for the
//! rest, such as whatever follows a closure, whose effects must happen as they do in std.

use gridloom_ir::Scalar;

use super::Order;
use super::counted::{Counted, Items, elements};
use crate::lang::standard::option::{borrow_payload, none};
use crate::lang::trace::closure::call;
use crate::lang::trace::enums::some;
use crate::lang::trace::flow::{branch, loop_scope, only_if, scope};
use crate::lang::trace::num::Num;
use crate::lang::trace::storage::{variable, writable};
use crate::lang::trace::term::{Kind, Term};
use crate::lang::trace::{place, tracer};

/// What an iterator does with `inner`. Its other fields are a closure `f`, a number `n`, a flag
/// `done`, or a second iterator `other`.
#[derive(Clone, Copy, PartialEq)]
pub enum Adaptor {
    /// It has no inner iterator: see [`Counted`].
    Counted,
    Copied,
    Rev,
    Map,
    Filter,
    FilterMap,
    FlatMap,
    TakeWhile,
    SkipWhile,
    Enumerate,
    Take,
    Skip,
    /// `n` items are dropped before the next, and then `gap` before each.
    StepBy,
    Zip,
    Chain,
}

impl Adaptor {
    fn around<const N: usize>(self, inner: Term, fields: [(&str, Term); N]) -> Term {
        Term::structure(Kind::Iterator(self), [("inner", inner)].into_iter().chain(fields))
    }
}

pub fn into_iter(items: Term) -> Term {
    let (is_borrowed, place) = (items.depth() > 0, items.target());
    let mut sample = &place;
    while let Term::Choice(cases) = sample {
        sample = &cases[0].1;
    }
    match sample {
        Term::Struct(..) if is_borrowed => place.reference(),
        Term::Struct(..) | Term::Scalar(_) => items,
        _ if sample.is_enum() => of_option(if is_borrowed { borrow_payload(items) } else { items }),
        Term::Memory(pointer) if pointer.elements().is_none() => unknown(sample),
        _ if is_borrowed => elements(&place).into(),
        _ => copied(elements(&place).into()),
    }
}

fn of_option(option: Term) -> Term {
    let Term::Enum(_) = &option else { return option };
    let payload = Some(option.payload("Some")).filter(|payload| !payload.is_never());
    let items = Items::Same.of([("value", payload.unwrap_or(().into()))]);
    Counted::new(items, option.is_variant("Some").cast(Scalar::U64)).into()
}

pub fn with_closure(kind: Adaptor, inner: Term, f: Term) -> Term {
    match kind {
        Adaptor::TakeWhile | Adaptor::SkipWhile => {
            kind.around(inner, [("f", f), ("done", Num::from(false).into())])
        }
        _ => kind.around(inner, [("f", f)]),
    }
}

pub fn flatten(inner: Term) -> Term {
    Adaptor::FlatMap.around(inner, [])
}

pub fn copied(inner: Term) -> Term {
    let Some(mut counted) = Counted::of(&inner) else { return Adaptor::Copied.around(inner, []) };
    counted.items = Items::Copies.of([("inner", counted.items)]);
    counted.into()
}

pub fn rev(inner: Term) -> Term {
    Counted::of(&inner).map_or_else(|| Adaptor::Rev.around(inner, []), |it| it.rev().into())
}

pub fn enumerate(inner: Term) -> Term {
    match Counted::of(&inner) {
        Some(counted) => counted.enumerate().into(),
        None => Adaptor::Enumerate.around(inner, [("n", Num::from(0usize).into())]),
    }
}

pub fn take(inner: Term, count: Num) -> Term {
    match Counted::of(&inner) {
        Some(counted) => counted.take(count).into(),
        None => Adaptor::Take.around(inner, [("n", count.into())]),
    }
}

pub fn skip(inner: Term, count: Num) -> Term {
    match Counted::of(&inner) {
        Some(counted) => counted.skip(count).into(),
        None => Adaptor::Skip.around(inner, [("n", count.into())]),
    }
}

pub fn step_by(inner: Term, step: Num) -> Term {
    step.differs(0).assert("`step_by` needs a step above zero");
    match Counted::of(&inner) {
        Some(counted) => counted.step_by(step).into(),
        None => {
            Adaptor::StepBy.around(inner, [("n", step.like(0).into()), ("gap", (step - 1).into())])
        }
    }
}

pub fn zip(first: Term, second: Term) -> Term {
    let (first, second) = (into_iter(first), into_iter(second));
    match Counted::of(&first).zip(Counted::of(&second)) {
        Some((first, second)) => first.zip(second).into(),
        None => Adaptor::Zip.around(first, [("other", second)]),
    }
}

pub fn chain(first: Term, second: Term) -> Term {
    Adaptor::Chain.around(first, [("other", into_iter(second))])
}

/// The number of items left in an `ExactSizeIterator`.
pub fn len(iterator: Term) -> Num {
    let of_place = |place: &Term| {
        let Some(Kind::Iterator(kind)) = place.kind().filter(|_| place.get("inner").is_some())
        else {
            return Counted::of(place).map_or_else(|| unknown(place), |it| it.len().into());
        };
        let inner = len(place::field(place, "inner"));
        let number = |name| Num::from(place::field(place, name));
        match kind {
            Adaptor::Take => inner.min(number("n")),
            Adaptor::Skip => inner - inner.min(number("n")),
            Adaptor::StepBy => {
                let later = (inner - number("n") - 1) / (number("gap") + 1);
                inner.le(number("n")).select(inner.like(0), later + 1)
            }
            Adaptor::Zip => inner.min(len(place::field(place, "other"))),
            _ => inner,
        }
        .into()
    };
    iterator.target().in_each_case(&of_place).into()
}

fn unknown(iterator: &Term) -> Term {
    if !iterator.is_never() {
        tracer::refuse("a device iterates only over ranges, slices, arrays and adaptors of those");
    }
    Term::NEVER
}

/// The next item from one end. The iterator may be a temporary.
pub fn next(order: Order, iterator: Term) -> Term {
    scope(|exit| {
        drive(&iterator, order, &mut |item| exit.leave(some(item)));
        none()
    })
}

/// Traces a loop that runs `body` for each item. If the iterator is a variable, it is kept up to
/// date, so that it can go on after the body has jumped out.
pub fn drive(iterator: &Term, order: Order, body: &mut dyn FnMut(Term)) {
    let body = std::cell::RefCell::new(body);
    iterator.target().in_each_case(&|place| {
        let body = &mut **body.borrow_mut();
        match (Counted::of(place), place.kind()) {
            (Some(counted), _) => counted.drive(place, order, body),
            (None, Some(&Kind::Iterator(kind))) => Driver { place, order }.run(kind, body),
            _ => _ = unknown(place),
        }
        ().into()
    });
}

/// One loop over an adaptor.
struct Driver<'a> {
    place: &'a Term,
    order: Order,
}

/// A number that changes as a loop runs.
struct Counter(Term);

impl Counter {
    fn new(start: Num) -> Self {
        Self(variable(&start.into()))
    }

    fn get(&self) -> Num {
        self.0.clone().into()
    }

    fn set(&self, number: Num) {
        self.0.assign(&number.into());
    }

    /// Counts down if it is above zero, and otherwise runs `at_zero`.
    fn count_down(&self, at_zero: impl FnOnce()) {
        let left = self.get();
        branch(left.equals(0), at_zero, || self.set(left - 1));
    }
}

impl Driver<'_> {
    fn field(&self, name: &str) -> Term {
        place::field(self.place, name)
    }

    /// A field that the loop changes. That of a temporary gets a variable.
    fn state(&self, name: &str) -> Term {
        writable(&self.field(name))
    }

    fn each(&self, body: &mut dyn FnMut(Term)) {
        drive(&self.field("inner"), self.order, body);
    }

    fn run(&self, kind: Adaptor, body: &mut dyn FnMut(Term)) {
        let f = self.place.get("f").map(writable);
        let apply = |item: Term| f.as_ref().map_or(item.clone(), |f| call(f, [item]));
        let holds = |item: &Term| Num::from(apply(item.clone().reference()));
        match kind {
            Adaptor::Counted => {}
            Adaptor::Copied => self.each(&mut |item| body(item.dereference().read())),
            Adaptor::Rev => drive(&self.field("inner"), self.order.reversed(), body),
            Adaptor::Map => self.each(&mut |item| body(apply(item))),
            Adaptor::Filter => self.each(&mut |item| only_if(holds(&item), || body(item))),
            Adaptor::FilterMap => self.each(&mut |item| apply(item).for_some(&mut *body)),
            Adaptor::FlatMap if self.field("inner").is_mutable() => tracer::refuse(
                "a device cannot resume `flat_map` or `flatten`: use it in one `for` loop or chain",
            ),
            Adaptor::FlatMap => {
                self.each(&mut |item| drive(&into_iter(apply(item)), self.order, body))
            }
            Adaptor::TakeWhile => loop_scope(|exit| {
                let done = Counter(self.state("done"));
                exit.leave_if(done.get());
                self.each(&mut |item| {
                    only_if(!holds(&item), || {
                        done.set(true.into());
                        exit.leave(());
                    });
                    body(item);
                });
            }),
            Adaptor::SkipWhile => {
                let done = Counter(self.state("done"));
                self.each(&mut |item| {
                    only_if(!done.get(), || done.set(!holds(&item)));
                    only_if(done.get(), || body(item));
                });
            }
            Adaptor::Chain => {
                let sides =
                    if self.order.backwards { ["other", "inner"] } else { ["inner", "other"] };
                sides.into_iter().for_each(|side| drive(&self.field(side), self.order, body));
            }
            Adaptor::Enumerate => self.enumerate(body),
            Adaptor::Take => self.take(body),
            Adaptor::Skip => self.skip(body),
            Adaptor::StepBy => self.step_by(body),
            Adaptor::Zip => self.zip(body),
        }
    }

    fn enumerate(&self, body: &mut dyn FnMut(Term)) {
        let (count, step) = match self.order.backwards {
            true => (Counter::new(Num::from(self.field("n")) + len(self.field("inner")) - 1), -1),
            false => (Counter(self.state("n")), 1),
        };
        self.each(&mut |item| {
            let position = count.get();
            count.set(position + step);
            body((position, item).into());
        });
    }

    fn take(&self, body: &mut dyn FnMut(Term)) {
        let (mut inner, left) = (self.field("inner"), Counter(self.state("n")));
        if self.order.backwards {
            inner = writable(&inner);
            left.set(left.get().min(len(inner.clone())));
            only_if(left.get().differs(0), || trim(&inner, left.get()));
        }
        drive_at_most(&inner, self.order, &left, body);
    }

    fn skip(&self, body: &mut dyn FnMut(Term)) {
        if self.order.backwards {
            let left = Counter::new(len(self.place.clone()));
            return drive_at_most(&self.field("inner"), self.order, &left, body);
        }
        let skipped = Counter(self.state("n"));
        self.each(&mut |item| skipped.count_down(|| body(item)));
    }

    fn step_by(&self, body: &mut dyn FnMut(Term)) {
        let gap = Num::from(self.field("gap"));
        let skipped = if self.order.backwards {
            let (all, first) = (len(self.field("inner")), Num::from(self.field("n")));
            Counter::new(all.le(first).select(all, (all - first - 1) % (gap + 1)))
        } else {
            Counter(self.state("n"))
        };
        self.each(&mut |item| {
            skipped.count_down(|| {
                skipped.set(gap);
                body(item);
            });
        });
    }

    fn zip(&self, body: &mut dyn FnMut(Term)) {
        let (mut first, second) = (self.field("inner"), self.state("other"));
        // std may ask the first side for an item too many, and avoids that where it knows both
        // lengths. So does this, as the item could fault.
        let left =
            (has_len(&first) && has_len(&second)).then(|| Counter::new(len(self.place.clone())));
        if self.order.backwards {
            first = writable(&first);
            let common = len(self.place.clone());
            only_if(common.differs(0), || {
                [&first, &second].into_iter().for_each(|it| trim(it, common))
            });
        }
        loop_scope(|exit| {
            let pair = &mut |item: Term| {
                let partner = next(self.order, second.clone());
                exit.leave_if(partner.is_variant("None"));
                body((item, partner.payload("Some")).into());
            };
            match &left {
                Some(left) => drive_at_most(&first, self.order, left, pair),
                None => drive(&first, self.order, pair),
            }
        });
    }
}

/// Whether [`len`] is exact for an iterator that is not borrowed.
fn has_len(iterator: &Term) -> bool {
    use Adaptor::*;
    match iterator.kind() {
        Some(Kind::Iterator(Filter | FilterMap | FlatMap | TakeWhile | SkipWhile | Chain)) => false,
        Some(_) => ["inner", "other"].iter().all(|side| iterator.get(side).is_none_or(has_len)),
        None => false,
    }
}

/// Takes no more items than are `left`, and counts those down.
fn drive_at_most(iterator: &Term, order: Order, left: &Counter, body: &mut dyn FnMut(Term)) {
    loop_scope(|exit| {
        exit.leave_if(left.get().equals(0));
        drive(iterator, order, &mut |item| {
            left.set(left.get() - 1);
            body(item);
            exit.leave_if(left.get().equals(0));
        });
    });
}

/// Drops items from the back of a variable until `count` are left.
fn trim(iterator: &Term, count: Num) {
    let surplus = Counter::new(len(iterator.clone()) - count);
    drive_at_most(iterator, Order::BACKWARDS, &surplus, &mut drop);
}
