//! Makes loops end after a fault, since a faulted load's zero could keep one going for ever.
//!
//! An item leaves a loop on its own if it can. Where that would let it miss a barrier or a
//! collective, its group or sub-group votes and leaves together. Where another item could hand it
//! that zero, it also looks at the launch's fault record now and then.

use rustc_hash::FxHashSet;

use crate::analysis::{LongLoops, Uniformity};
use crate::rewrite::{Edit, contains, rewrite};
use crate::{
    BinaryOp, Builder, Collective, CompareOp, Kernel, Label, Op, Scalar, Scope, Stmt, Value,
    Variable,
};

/// An item looks at the fault record once in this many iterations, a power of two.
const POLL_PERIOD: i128 = 1024;

/// A group votes once in this many iterations, a power of two.
const VOTE_PERIOD: i128 = 256;

/// The variables by which loops learn of faults. The pass that lowers checks gives them meaning.
#[derive(Clone, Copy, Debug)]
pub(super) struct Faulted {
    /// A failed check sets it.
    pub item: Variable,
    /// Reading it asks whether any item has faulted.
    pub launch: Variable,
}

/// Gives the variables, if any loop reads them.
///
/// A periodic vote is a barrier under a condition, which `vote_every_iteration` avoids.
pub(super) fn run(kernel: &mut Kernel, vote_every_iteration: bool) -> Option<Faulted> {
    if !contains(&kernel.body, is_check) || !contains(&kernel.body, Stmt::is_loop) {
        return None;
    }
    let long_loops = LongLoops::of(kernel);
    let (polled, mut after_checks) = (long_loops.decided_by_other_items(), FxHashSet::default());
    find_loops_after_checks(&kernel.body, &mut false, &mut after_checks);
    let labels = long_loops.loops.iter().map(|long| long.label);
    let needs_exit: FxHashSet<_> =
        labels.filter(|label| after_checks.contains(label) || polled.contains(label)).collect();
    if needs_exit.is_empty() {
        return None;
    }
    let shared = Uniformity::of(kernel).shared_loops();
    let mut variables = None;
    rewrite(kernel, |b, statement| {
        if let Stmt::Loop { label, body } | Stmt::For { label, body, .. } = statement
            && needs_exit.contains(label)
        {
            let variables = variables.get_or_insert_with(|| {
                ExitVariables::declare(b, if vote_every_iteration { 1 } else { VOTE_PERIOD })
            });
            let exit = b.block(|b| {
                if polled.contains(label) {
                    variables.poll(b);
                }
                let stop = variables.should_stop(b, shared.get(label).copied());
                b.break_if(stop, *label);
            });
            body.splice(..0, exit);
        }
        Edit::Keep
    });
    variables.map(|variables| variables.faulted)
}

struct ExitVariables {
    faulted: Faulted,
    /// The iterations of all the loops that look at the fault record.
    polls: Variable,
    /// The iterations of all the loops that the group votes in, so that nesting delays no vote.
    steps: Variable,
    /// The outcome of the group's last vote.
    stopped: Variable,
    /// At 1, the condition around a vote folds away.
    vote_period: i128,
}

impl ExitVariables {
    fn declare(b: &mut Builder, vote_period: i128) -> Self {
        let [item, launch, stopped] = [(); 3].map(|()| b.variable(Scalar::Bool));
        let [polls, steps] = [(); 2].map(|()| b.variable(Scalar::U32));
        Self { faulted: Faulted { item, launch }, polls, steps, stopped, vote_period }
    }

    /// Makes another item's fault this one's own.
    fn poll(&self, b: &mut Builder) {
        once_in(b, POLL_PERIOD, self.polls, |b| {
            let faulted = b.get(self.faulted.launch);
            b.set(self.faulted.item, faulted);
        });
    }

    fn should_stop(&self, b: &mut Builder, voters: Option<Scope>) -> Value {
        let faulted = b.get(self.faulted.item);
        match voters {
            None => faulted,
            Some(Scope::Subgroup) => {
                let lanes = b.define(Scalar::U64, Op::Ballot(faulted));
                b.compare_with(CompareOp::Ne, lanes, 0)
            }
            Some(_) => {
                once_in(b, self.vote_period, self.steps, |b| {
                    let any =
                        Op::Collective(Scope::Group, Collective::Reduce(BinaryOp::Or), faulted);
                    let any = b.define(Scalar::Bool, any);
                    b.set(self.stopped, any);
                });
                b.get(self.stopped)
            }
        }
    }
}

/// Counts an iteration in `counter`, and runs `build` for every `period`th.
fn once_in(b: &mut Builder, period: i128, counter: Variable, build: impl FnOnce(&mut Builder)) {
    let count = b.get(counter);
    let count = b.binary_with(BinaryOp::Add, count, 1);
    b.set(counter, count);
    let phase = b.binary_with(BinaryOp::And, count, period - 1);
    let due = b.compare_with(CompareOp::Eq, phase, 0);
    b.when(due, build);
}

fn is_check(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Check { .. })
}

/// Finds the loops that may start an iteration after a check.
fn find_loops_after_checks(block: &[Stmt], checked: &mut bool, found: &mut FxHashSet<Label>) {
    for statement in block {
        *checked |= is_check(statement);
        if let Stmt::Loop { label, body } | Stmt::For { label, body, .. } = statement {
            *checked = *checked || contains(body, is_check);
            if *checked {
                found.insert(*label);
            }
        }
        statement.blocks().for_each(|inner| find_loops_after_checks(inner, checked, found));
    }
}
