//! Variables whose form grows as they are assigned, and what that means for the loops around them.
//!
//! An enum can gain a field, and a reference a referent. After `let mut last = None;`, the body of
//! `for x in xs { if let Some(y) = last { .. } last = Some(x); }` is traced twice: in the first
//! pass `last` has no payload yet, so the `if let` is wrongly taken never to match.

use std::cell::Cell;

use gridloom_ir::{Block, Constant, Variable};

use super::flow::extended;
use super::tracer::{self, build, splice};

/// The most times that a loop's body is traced while the variables around it grow.
const MAX_PASSES: usize = 32;

/// One pass over the body of a loop.
pub struct Repetition {
    started: u64,
    /// Whether it has read a variable that has since grown, and so has missed what an earlier
    /// iteration may have put there.
    is_stale: bool,
    /// The parts of variables that are declared within it. Some paths leave a part unset, so to a
    /// compiler the last iteration's value would still need a register, unless it is cleared.
    cleared: Vec<Variable>,
}

/// The history of a variable that can grow.
pub struct Growth {
    created: u64,
    last_read: Cell<u64>,
}

impl Growth {
    pub fn new() -> Self {
        let created = tracer::with(|tracer| tracer.growing.unwrap_or(tracer.clock));
        Self { created, last_read: Cell::new(0) }
    }

    pub fn note_read(&self) {
        self.last_read.set(tracer::with(|tracer| tracer.clock));
    }

    /// Runs `declare`, whose variables are parts of this one, and count as being as old.
    pub fn declare_parts<R>(&self, declare: impl FnOnce() -> R) -> R {
        let count = || build(|builder| builder.kernel().variables.len() as u32);
        let (first, outer) = (count(), tracer::with(|tracer| tracer.growing.replace(self.created)));
        let parts = declare();
        let variables = (first..count()).map(Variable);
        tracer::with(|tracer| {
            tracer.growing = outer;
            for pass in tracer.loops.iter_mut().filter(|pass| pass.started <= self.created) {
                pass.cleared.extend(variables.clone());
            }
        });
        parts
    }

    pub fn note_grown(&self) {
        let missed = self.created + 1..=self.last_read.get();
        tracer::with(|tracer| {
            tracer.loops.iter_mut().for_each(|it| it.is_stale |= missed.contains(&it.started));
        });
    }
}

/// Traces the body of a loop, as often as it takes for its variables to stop growing.
pub(super) fn loop_body(trace: &mut dyn FnMut()) -> Block {
    for _ in 0..MAX_PASSES {
        tracer::with(|tracer| {
            tracer.clock += 1;
            let pass = Repetition { started: tracer.clock, is_stale: false, cleared: Vec::new() };
            tracer.loops.push(pass);
        });
        let body = extended(Block::new(), &mut *trace);
        match tracer::with(|tracer| tracer.loops.pop()) {
            Some(pass) if pass.is_stale => {}
            Some(pass) if !pass.cleared.is_empty() => {
                return extended(clear(pass.cleared), || splice(body));
            }
            _ => return body,
        }
    }
    tracer::refuse(
        "a reference or an iterator takes too many forms in this loop for a device: keep an index",
    );
    Block::new()
}

fn clear(mut variables: Vec<Variable>) -> Block {
    variables.sort_by_key(|variable| variable.0);
    variables.dedup();
    build(|builder| {
        builder.block(|builder| {
            for variable in variables {
                let zero = Constant::from_bits(builder.kernel().variable_type(variable), 0);
                let zero = builder.constant(zero);
                builder.set(variable, zero);
            }
        })
    })
}
