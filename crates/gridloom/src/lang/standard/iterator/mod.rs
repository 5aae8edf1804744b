//! Iterators, which become the loops that one would write by hand.
//!
//! An iterator is a [`Term::Struct`] of its state, and everything is built on [`drive`], which traces
//! a loop with the consumer's code as its body. `next` is such a loop that leaves at the first item.
//!
//! # Example
//!
//! `x.iter().zip(y).map(f).sum()` is a `Map` around one [`Counted`](counted::Counted), since a zip of
//! two iterators that count is another that counts. Driving it gives:
//!
//! ```text
//! for k in 0..min(x.len(), y.len()) { sum += f((&x[k], &y[k])) }      with no bounds checks
//! ```

mod adaptors;
mod consumers;
mod counted;
mod methods;

pub use adaptors::{Adaptor, drive, into_iter, rev, zip};
pub use counted::{Items, chunks_or_windows};
pub use methods::{IntoIteration, Iteration, SizedIteration};

use crate::lang::trace::tracer::locate;
use crate::lang::trace::{Exit, Id, Val};

/// How a loop goes through its items.
#[derive(Clone, Copy, Default)]
pub struct Order {
    backwards: bool,
    unroll: Unroll,
}

/// When a loop of a constant length is traced once for each item.
#[derive(Clone, Copy, Default, PartialEq)]
enum Unroll {
    /// If it is short, and over an array in registers, which a varying index would move to memory.
    #[default]
    ShortArrays,
    /// If it is over such an array. The body is known to be tiny.
    Arrays,
    /// The user has asked. A loop of any other length passes the hint on to the driver.
    Always,
}

impl Order {
    const BACKWARDS: Self = Self { backwards: true, unroll: Unroll::ShortArrays };
    pub const KEEPING_REGISTERS: Self = Self { backwards: false, unroll: Unroll::Arrays };

    fn reversed(self) -> Self {
        Self { backwards: !self.backwards, ..self }
    }
}

/// `for item in items { body }`, which `break` leaves through `exit`.
#[track_caller]
pub fn for_each<I: IntoIterator>(
    items: Val<I>,
    exit: Exit<()>,
    unroll: bool,
    body: &mut dyn FnMut(Val<I::Item>),
) -> Val<()> {
    trace_loop(items.0, exit, unroll, &mut |item| body(item.val()))
}

#[track_caller]
fn trace_loop(items: Id, exit: Exit<()>, unroll: bool, body: &mut dyn FnMut(Id)) -> Val<()> {
    locate();
    let unroll = if unroll { Unroll::Always } else { Unroll::ShortArrays };
    let order = Order { backwards: false, unroll };
    drive(&into_iter(items.term()), order, &mut |item| body(Id::of(item)));
    exit.close_for()
}
