//! Takes every barrier out from under its conditions.
//!
//! A compiler that runs a group as loops over its items copies the code around a conditional
//! barrier for each way that the condition can go. This leaves it nothing to copy wrongly. Every
//! item goes through both arms of a branch that has a barrier, and at least once through such a
//! loop, which ends only at its foot. Where an item should not be, it is not *live*, and does
//! nothing but wait at the barriers.

use std::slice;

use rustc_hash::FxHashMap;

use crate::rewrite::rebuild;
use crate::{
    BinaryOp, Block, Builder, CompareOp, Kernel, Label, Op, Stmt, UnaryOp, Value, Variable, walk,
};

pub(in crate::lower) fn run(kernel: &mut Kernel) {
    if kernel.body.iter().any(|statement| statement.blocks().flatten().any(Stmt::holds_barrier)) {
        rebuild(kernel, |b, body| {
            let live = b.constant(true);
            Straightener::default().block(b, body, live);
        });
    }
}

#[derive(Default)]
struct Straightener {
    /// For each scope or loop with a barrier, whether the item has broken out of it.
    left: FxHashMap<Label, Variable>,
}

impl Straightener {
    /// Gives whether the item is still live at the end.
    fn block(&mut self, b: &mut Builder, mut block: Block, mut live: Value) -> Value {
        let tail =
            block.split_off(block.iter().rposition(Stmt::holds_barrier).map_or(0, |at| at + 1));
        for statement in block {
            let exits = exits(slice::from_ref(&statement));
            if statement.holds_barrier() {
                self.straighten(b, statement, live);
            } else if statement.label().is_none() && !statement.results().is_empty() {
                define_if(b, statement, live);
            } else {
                self.run_if(b, vec![statement], live);
            }
            live = self.unless_left(b, &exits, live);
        }
        let exits = exits(&tail);
        self.run_if(b, tail, live);
        self.unless_left(b, &exits, live)
    }

    fn straighten(&mut self, b: &mut Builder, statement: Stmt, live: Value) {
        if let Some(label) = statement.label() {
            let no = b.constant(false);
            self.left.insert(label, b.variable_holding(no));
        }
        match statement {
            Stmt::If { condition, then, otherwise } => {
                for (arm, taken) in
                    [(then, condition), (otherwise, b.unary(UnaryOp::Not, condition))]
                {
                    let live = b.binary(BinaryOp::And, live, taken);
                    self.block(b, arm, live);
                }
            }
            Stmt::Scope { body, .. } => {
                self.block(b, body, live);
            }
            Stmt::Loop { body, .. } => repeat_while(b, |b| self.block(b, body, live)),
            Stmt::For { counter, start, end, step, body, .. } => {
                let has_steps = b.compare(CompareOp::Lt, start, end);
                let live = b.binary(BinaryOp::And, live, has_steps);
                let position = b.variable_holding(start);
                repeat_while(b, |b| {
                    b.push(Stmt::Let(counter, Op::Get(position)));
                    let live = self.block(b, body, live);
                    let next = b.binary(BinaryOp::Add, counter, step);
                    b.set(position, next);
                    let has_more = b.compare(CompareOp::Lt, next, end);
                    b.binary(BinaryOp::And, live, has_more)
                });
            }
            barrier => b.push(barrier),
        }
    }

    /// Runs statements that have no barrier, and whose values nothing else uses.
    fn run_if(&self, b: &mut Builder, mut body: Block, live: Value) {
        let label = b.fresh_label();
        let yes = b.constant(true);
        self.divert_exits(&mut body, label, yes);
        b.when(live, |b| b.push(Stmt::Scope { label, body }));
    }

    /// Has each break that would skip a barrier make a note of it, and leave `to` instead.
    fn divert_exits(&self, block: &mut Block, to: Label, yes: Value) {
        for inner in block.iter_mut().flat_map(Stmt::blocks_mut) {
            self.divert_exits(inner, to, yes);
        }
        if let Some(Stmt::Break(target)) = block.last()
            && let Some(&left) = self.left.get(target)
        {
            block.pop();
            block.extend([Stmt::Set(left, yes), Stmt::Break(to)]);
        }
    }

    fn unless_left(&self, b: &mut Builder, exits: &[Label], live: Value) -> Value {
        exits.iter().fold(live, |live, label| {
            let left = b.get(self.left[label]);
            let stayed = b.unary(UnaryOp::Not, left);
            b.binary(BinaryOp::And, live, stayed)
        })
    }
}

/// Operations are total, so only an access to memory needs holding back.
fn define_if(b: &mut Builder, mut definition: Stmt, live: Value) {
    if let Some(address) = definition.address_mut() {
        address.guard =
            Some(address.guard.map_or(live, |guard| b.binary(BinaryOp::And, guard, live)));
    }
    b.push(definition);
}

/// `do { .. } while (again)`, where `body` gives `again`.
fn repeat_while(b: &mut Builder, body: impl FnOnce(&mut Builder) -> Value) {
    // An optimiser cannot copy a barrier, so these two leave the loop one way in and one way out.
    b.push(Stmt::Barrier);
    b.repeat(|b, label| {
        let again = body(b);
        b.push(Stmt::Barrier);
        let done = b.unary(UnaryOp::Not, again);
        b.break_if(done, label);
    });
}

/// The scopes and loops around these statements that they can break out of.
fn exits(statements: &[Stmt]) -> Vec<Label> {
    let (mut own, mut exits) = (Vec::new(), Vec::new());
    walk(statements, &mut |statement| match *statement {
        Stmt::Break(target) if !own.contains(&target) && !exits.contains(&target) => {
            exits.push(target);
        }
        _ => own.extend(statement.label()),
    });
    exits
}
