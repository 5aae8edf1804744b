//! Makes loops end after a fault, since a faulted load's zero could keep one going for ever.
//!
//! An item leaves a loop on its own if it can. Where that would let it miss a barrier or a
//! collective, its group or sub-group votes and leaves together.

use rustc_hash::FxHashSet;

use crate::analysis::Uniformity;
use crate::rewrite::{Edit, Table, contains, ends_in_break, rewrite};
use crate::{
    BinaryOp, Builder, Collective, CompareOp, Kernel, Label, Op, Scalar, Scope, Stmt, Value,
    Variable, walk,
};

/// A loop of at most this many iterations ends soon enough by itself.
const SHORT_LOOP: i128 = 1024;

/// A group votes once in this many iterations, a power of two.
const VOTE_PERIOD: i128 = 256;

/// Gives the variable that a failed check must set, if any loop reads it.
///
/// A periodic vote is a barrier under a condition, which `vote_every_iteration` avoids.
pub(super) fn run(kernel: &mut Kernel, vote_every_iteration: bool) -> Option<Variable> {
    let mut needs_exit = FxHashSet::default();
    find_long_loops_after_checks(
        &kernel.body,
        &Table::definitions(&kernel.body),
        &mut false,
        &mut needs_exit,
    );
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
    faulted: Variable,
    /// The iterations of all the loops that the group votes in, so that nesting delays no vote.
    steps: Variable,
    /// The outcome of the group's last vote.
    stopped: Variable,
    /// At 1, the condition around a vote folds away.
    vote_period: i128,
}

impl ExitVariables {
    fn declare(b: &mut Builder, vote_period: i128) -> Self {
        let [faulted, steps, stopped] =
            [Scalar::Bool, Scalar::U32, Scalar::Bool].map(|ty| b.variable(ty));
        Self { faulted, steps, stopped, vote_period }
    }

    fn should_stop(&self, b: &mut Builder, voters: Option<Scope>) -> Value {
        let faulted = b.get(self.faulted);
        match voters {
            None => faulted,
            Some(Scope::Subgroup) => {
                let lanes = b.define(Scalar::U64, Op::Ballot(faulted));
                b.compare_with(CompareOp::Ne, lanes, 0)
            }
            Some(_) => {
                let steps = b.get(self.steps);
                let steps = b.binary_with(BinaryOp::Add, steps, 1);
                b.set(self.steps, steps);
                let phase = b.binary_with(BinaryOp::And, steps, self.vote_period - 1);
                let due = b.compare_with(CompareOp::Eq, phase, 0);
                b.when(due, |b| {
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

/// Finds the loops that may start an iteration after a check, and may then run for long.
fn find_long_loops_after_checks(
    block: &[Stmt],
    definitions: &Table<Op>,
    checked: &mut bool,
    needs_exit: &mut FxHashSet<Label>,
) {
    let is_check = |statement: &Stmt| matches!(statement, Stmt::Check { .. });
    for statement in block {
        *checked |= is_check(statement);
        if let Stmt::Loop { label, body } | Stmt::For { label, body, .. } = statement {
            *checked = *checked || contains(body, is_check);
            if *checked && !is_short(statement, definitions) {
                needs_exit.insert(*label);
            }
        }
        statement.blocks().for_each(|inner| {
            find_long_loops_after_checks(inner, definitions, checked, needs_exit)
        });
    }
}

fn is_short(statement: &Stmt, definitions: &Table<Op>) -> bool {
    match statement {
        Stmt::For { start, end, step, .. } => {
            match [*start, *end, *step].map(|bound| definitions.integer(bound)) {
                [Some(start), Some(end), Some(step)] => end - start <= SHORT_LOOP * step,
                _ => false,
            }
        }
        Stmt::Loop { body, .. } => halves_to_zero(body, definitions).is_some(),
        _ => false,
    }
}

/// Recognises `while stride > 0 { ..; stride /= 2 }`, so that a tree reduction needs no vote.
fn halves_to_zero(body: &[Stmt], definitions: &Table<Op>) -> Option<()> {
    let test = body.iter().position(|statement| !matches!(statement, Stmt::Let(..)))?;
    let Stmt::If { condition, then, otherwise } = &body[test] else { return None };
    let (Op::Compare(CompareOp::Lt, floor, stride) | Op::Compare(CompareOp::Ne, stride, floor)) =
        definitions.get(*condition)?
    else {
        return None;
    };
    let variable = body[..test].iter().find_map(|statement| match *statement {
        Stmt::Let(value, Op::Get(variable)) if value == stride => Some(variable),
        _ => None,
    })?;
    let halves = |statement: &Stmt| {
        matches!(*statement, Stmt::Set(target, value) if target == variable
            && matches!(definitions.get(value), Some(Op::Binary(BinaryOp::Shr, of, by))
                if of == stride && matches!(definitions.integer(by), Some(1..8))))
    };
    let mut assignments = 0;
    walk(body, &mut |statement| {
        assignments +=
            usize::from(matches!(*statement, Stmt::Set(target, _) if target == variable));
    });
    let floor = definitions.constant(floor)?;
    let ends_at_zero = floor.bits() == 0 && !floor.scalar().is_signed() && ends_in_break(otherwise);
    (ends_at_zero && assignments == 1 && body.iter().chain(then).any(halves)).then_some(())
}
