//! `for` over a range, with any chain of `rev` and `step_by`.

use std::marker::PhantomData;

use gridloom_ir::{BinaryOp, Builder, Label, Scalar, Stmt, Value};

use super::flow::{self, Exit};
use super::num::Num;
use super::tracer::{self, build, locate};
use super::val::{Id, Val};
use crate::lang::Integer;

/// An `#[unroll]` loop of more steps than this is left to the driver's compiler.
const MAX_UNROLLED: i128 = 1024;

/// A range of `T` and its adaptors.
pub struct Range<T>(Steps, PhantomData<*const T>);

/// A `for` loop whose body is being traced.
pub struct For<T>(State, PhantomData<*const T>);

/// `start..end`, or `start..=end`.
pub fn range<T: Integer>(start: Val<T>, end: Val<T>, inclusive: bool) -> Range<T> {
    Range(Steps::new(start.0, end.0, inclusive), PhantomData)
}

impl<T> Range<T> {
    /// The same steps, last first.
    pub fn rev(self) -> Self {
        Self(Steps::Counted(self.0.counted().rev()), PhantomData)
    }

    /// Every `step`th step.
    #[track_caller]
    pub fn step_by(self, step: Val<usize>) -> Self {
        locate();
        Self(self.0.step_by(step.0.num()), PhantomData)
    }

    /// Begins the loop, which `break` leaves through `exit`.
    pub fn begin(self, exit: Exit<()>, unroll: bool) -> For<T> {
        For(State::new(self.0, exit.0, unroll), PhantomData)
    }
}

impl<T> For<T> {
    /// The loop's variable, once for each time that the body must be traced.
    pub fn advance(&mut self) -> Option<Val<T>> {
        self.0.advance().map(Id::val)
    }
}

#[derive(Clone, Copy)]
enum Steps {
    /// Just what [`Stmt::For`] does, so that later passes see the user's own bounds.
    Direct {
        start: Num,
        end: Num,
        step: Num,
    },
    Counted(Counted),
}

/// `first + k * stride`, wrapping, for each `k` in `0..=last`, if there is `any`.
#[derive(Clone, Copy)]
struct Counted {
    first: Num,
    stride: Num,
    /// Unsigned, and wide enough to count one further unless the steps are all of 2⁶⁴.
    last: Num,
    any: Num,
}

impl Steps {
    fn new(start: Id, end: Id, inclusive: bool) -> Self {
        let (start, end) = (start.num(), end.num());
        let step = start.like(1);
        if !inclusive {
            Self::Direct { start, end, step }
        } else if can_add(end, step) {
            Self::Direct { start, end: end + step, step }
        } else {
            let counter = if start.scalar().bits() < 32 { Scalar::U32 } else { Scalar::U64 };
            let last = distance(start, end, counter);
            Self::Counted(Counted { first: start, stride: step, last, any: start.le(end) })
        }
    }

    fn counted(self) -> Counted {
        match self {
            Self::Counted(counted) => counted,
            Self::Direct { start, end, step } => {
                let counter = if start.scalar().bits() <= 32 { Scalar::U32 } else { Scalar::U64 };
                let last = distance(start, end - 1, counter) / step;
                Counted { first: start, stride: step, last, any: start.lt(end) }
            }
        }
    }

    fn step_by(self, by: Num) -> Self {
        by.differs(0).assert("`step_by` needs a step above zero");
        let positive = by.binary(BinaryOp::Max, 1);
        match self {
            Self::Direct { start, end, step } if step.integer() == Some(1) && can_add(end, by) => {
                Self::Direct { start, end, step: positive.cast(start.scalar()) }
            }
            _ => {
                let Counted { first, stride, last, any } = self.counted();
                let last = last / positive.binary(BinaryOp::Min, last.highest().cast(Scalar::U64));
                Self::Counted(Counted { first, stride: stride * positive, last, any })
            }
        }
    }
}

impl Counted {
    fn rev(self) -> Self {
        Self { first: self.at(self.last), stride: -self.stride, ..self }
    }

    fn at(self, k: Num) -> Num {
        match self.stride {
            stride if stride == stride.like(1) => self.first + k,
            stride if stride == stride.like(-1) => self.first - k,
            stride => self.first + stride * k,
        }
    }

    fn count(self) -> Num {
        let count = self.last.binary(BinaryOp::Min, self.last.highest() - 1) + 1;
        self.any.select(count, count.like(0))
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

enum State {
    Unrolling { steps: Counted, next: i128, count: i128 },
    Ready { steps: Steps, label: Label, unroll: bool },
    InBody { label: Label, counter: Value, bounds: Option<[Value; 3]>, unroll: bool },
}

impl State {
    fn new(steps: Steps, label: Label, unroll: bool) -> Self {
        match unroll
            .then(|| steps.counted())
            .and_then(|steps| Some((steps, steps.count().integer()?)))
        {
            Some((steps, count @ 1..=MAX_UNROLLED)) => Self::Unrolling { steps, next: 0, count },
            _ => Self::Ready { steps, label, unroll },
        }
    }

    fn advance(&mut self) -> Option<Id> {
        match *self {
            Self::Unrolling { steps, ref mut next, count } => {
                *next += 1;
                let more = *next <= count && !tracer::is_discarding();
                more.then(|| Id::of(steps.at(steps.last.like(*next - 1))))
            }
            Self::Ready { steps, label, unroll } => {
                let bounds = match steps {
                    Steps::Direct { start, end, step } => [start, end, step],
                    Steps::Counted(steps) => {
                        [steps.last.like(0), steps.count(), steps.last.like(1)]
                    }
                };
                let scalar = bounds[0].scalar();
                let counter = build(|builder| builder.fresh_value(scalar));
                *self = Self::InBody { label, counter, bounds: Num::values(bounds), unroll };
                build(Builder::open_block);
                Some(Id::of(match steps {
                    Steps::Direct { .. } => Num::Value(counter),
                    Steps::Counted(steps) => steps.at(Num::Value(counter)),
                }))
            }
            Self::InBody { label, counter, bounds, unroll } => {
                let body = build(Builder::close_block);
                // The loop takes the exit's label, so no scope is needed around it.
                flow::take_jumps(label);
                let [start, end, step] = bounds?;
                tracer::push(Stmt::For { label, counter, start, end, step, unroll, body });
                None
            }
        }
    }
}
