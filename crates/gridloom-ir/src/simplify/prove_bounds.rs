//! Drops the checks, guards and comparisons whose outcome follows from what is known of ranges.
//!
//! Two kinds of fact are kept: an interval for each integer, and which values are below which.
//! A branch or a loop adds to both for the statements under it.

use std::mem;

use rustc_hash::FxHashSet;

use crate::analysis::Interval;
use crate::rewrite::{Table, ends_in_break};
use crate::{
    BinaryOp, Block, CompareOp, Constant, Kernel, Op, Stmt, UnaryOp, Value, Variable, walk,
};

/// How far into a tree of `&&`, `||` and `!` an assumption is followed.
const MAX_DEPTH: u32 = 6;

pub(super) fn run(kernel: &mut Kernel) {
    let mut body = mem::take(&mut kernel.body);
    let definitions = Table::definitions(&body);
    let variables = variable_bounds(kernel, &body, &definitions);
    let (intervals, below, checked, undo) = Default::default();
    Prover { kernel, definitions, variables, intervals, below, checked, undo }
        .block(&mut body, |_| {});
    kernel.body = body;
}

/// Bounds each unsigned variable that is only given constants and fractions of itself, like the
/// stride of a tree reduction.
fn variable_bounds(kernel: &Kernel, body: &[Stmt], definitions: &Table<Op>) -> Vec<Interval> {
    let types = (0..kernel.variables.len() as u32).map(|id| kernel.variable_type(Variable(id)));
    let mut bounds: Vec<_> = types.map(Interval::all).collect();
    let mut greatest: Vec<_> = bounds.iter().map(|all| (all.low == 0).then_some(0)).collect();
    walk(body, &mut |statement| {
        let Stmt::Set(variable, value) = *statement else { return };
        let most = &mut greatest[variable.0 as usize];
        *most = match definitions.get(value) {
            Some(Op::Binary(BinaryOp::Shr | BinaryOp::Div, of, _))
                if definitions.get(of) == Some(Op::Get(variable)) =>
            {
                *most
            }
            _ => most.zip(definitions.integer(value)).map(|(most, given)| given.max(most)),
        };
    });
    for (bound, most) in bounds.iter_mut().zip(greatest) {
        bound.high = most.unwrap_or(bound.high);
    }
    bounds
}

struct Prover<'a> {
    kernel: &'a Kernel,
    definitions: Table<Op>,
    variables: Vec<Interval>,
    intervals: Table<Interval>,
    /// Pairs of which the first is less than the second.
    below: FxHashSet<(Value, Value)>,
    /// Conditions that an earlier check has already reported on.
    checked: FxHashSet<Value>,
    undo: Vec<Undo>,
}

enum Undo {
    Narrowed(Value, Interval),
    Below(Value, Value),
    Checked(Value),
}

impl Prover<'_> {
    fn block(&mut self, block: &mut Block, assume: impl FnOnce(&mut Self)) {
        let mark = self.undo.len();
        assume(self);
        block.retain_mut(|statement| self.statement(statement));
        for step in self.undo.drain(mark..).rev() {
            match step {
                Undo::Narrowed(value, wider) => self.intervals.insert(value, wider),
                Undo::Below(a, b) => _ = self.below.remove(&(a, b)),
                Undo::Checked(holds) => _ = self.checked.remove(&holds),
            }
        }
    }

    /// Gives whether the statement is still needed.
    fn statement(&mut self, statement: &mut Stmt) -> bool {
        if let Some(address) = statement.address_mut() {
            address.guard.take_if(|guard| self.truth(*guard) == Some(true));
        }
        match statement {
            Stmt::Let(value, op) => self.define(*value, op),
            Stmt::Check { holds, .. } => {
                if self.truth(*holds) == Some(true) || !self.checked.insert(*holds) {
                    return false;
                }
                self.undo.push(Undo::Checked(*holds));
            }
            Stmt::If { condition, then, otherwise } => {
                self.block(then, |this| this.assume(*condition, true, MAX_DEPTH));
                self.block(otherwise, |this| this.assume(*condition, false, MAX_DEPTH));
                if ends_in_break(then) != ends_in_break(otherwise) {
                    self.assume(*condition, ends_in_break(otherwise), MAX_DEPTH);
                }
            }
            Stmt::For { counter, start, end, body, .. } => self.block(body, |this| {
                this.assume_order(*start, *counter, false);
                this.assume_order(*counter, *end, true);
            }),
            Stmt::Scope { body, .. } | Stmt::Loop { body, .. } => self.block(body, |_| {}),
            _ => {}
        }
        true
    }

    fn define(&mut self, value: Value, op: &mut Op) {
        let ty = self.kernel.type_of(value);
        let interval = match (self.decide(*op), *op) {
            (Some(truth), _) => Interval::exactly(truth.into()),
            (_, Op::Get(variable)) => self.variables[variable.0 as usize],
            _ => Interval::of(self.kernel, ty, *op, |operand| self.interval(operand)),
        };
        self.intervals.insert(value, interval);
        if let Some(only) = interval.single() {
            *op = Op::Constant(Constant::of(ty, only));
        }
    }

    fn interval(&self, value: Value) -> Interval {
        self.intervals.get(value).unwrap_or_else(|| Interval::all(self.kernel.type_of(value)))
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        let known = self.interval(condition).single().map(|only| only == 1);
        known.or_else(|| self.decide(self.definitions.get(condition)?))
    }

    /// The outcome of a comparison of integers, if it is certain here.
    fn decide(&self, op: Op) -> Option<bool> {
        let Op::Compare(op, a, b) = op else { return None };
        if self.kernel.type_of(a).is_float() {
            return None;
        }
        let less =
            |a, b| self.interval(a).high < self.interval(b).low || self.below.contains(&(a, b));
        let at_most = |a, b| self.interval(a).high <= self.interval(b).low || less(a, b);
        let (equal, unequal) = (at_most(a, b) && at_most(b, a), less(a, b) || less(b, a));
        let (holds, fails) = match op {
            CompareOp::Eq => (equal, unequal),
            CompareOp::Ne => (unequal, equal),
            CompareOp::Lt => (less(a, b), at_most(b, a)),
            CompareOp::Le => (at_most(a, b), less(b, a)),
        };
        (holds || fails).then_some(holds)
    }

    fn assume(&mut self, condition: Value, truth: bool, depth: u32) {
        self.narrow(condition, Interval::exactly(truth.into()));
        let (Some(depth), Some(op)) = (depth.checked_sub(1), self.definitions.get(condition))
        else {
            return;
        };
        match (op, truth) {
            (Op::Unary(UnaryOp::Not, a), _) => self.assume(a, !truth, depth),
            (Op::Binary(BinaryOp::And, a, b), true) | (Op::Binary(BinaryOp::Or, a, b), false) => {
                self.assume(a, truth, depth);
                self.assume(b, truth, depth);
            }
            (Op::Compare(_, a, _), _) if self.kernel.type_of(a).is_float() => {}
            (Op::Compare(op, a, b), _) => match (op, truth) {
                (CompareOp::Lt | CompareOp::Le, true) => {
                    self.assume_order(a, b, op == CompareOp::Lt)
                }
                (CompareOp::Lt | CompareOp::Le, false) => {
                    self.assume_order(b, a, op == CompareOp::Le);
                }
                (CompareOp::Eq, true) | (CompareOp::Ne, false) => {
                    self.assume_order(a, b, false);
                    self.assume_order(b, a, false);
                }
                _ if self.interval(b).high <= self.interval(a).low => self.assume_order(b, a, true),
                _ => {}
            },
            _ => {}
        }
    }

    /// Takes `a <= b` as given, or `a < b` if `strict`.
    fn assume_order(&mut self, a: Value, b: Value, strict: bool) {
        let gap = i128::from(strict);
        self.narrow(a, Interval::new(i128::MIN, self.interval(b).high - gap));
        self.narrow(b, Interval::new(self.interval(a).low + gap, i128::MAX));
        if strict && self.below.insert((a, b)) {
            self.undo.push(Undo::Below(a, b));
            if let Some(Op::Binary(BinaryOp::Min, first, second)) = self.definitions.get(b) {
                for bound in [first, second] {
                    if self.below.insert((a, bound)) {
                        self.undo.push(Undo::Below(a, bound));
                    }
                }
            }
        }
    }

    /// A contradiction means that the code is unreachable, so no fact is recorded.
    fn narrow(&mut self, value: Value, bound: Interval) {
        let wider = self.interval(value);
        if let Some(narrower) = wider.intersect(bound) {
            self.intervals.insert(value, narrower);
            self.undo.push(Undo::Narrowed(value, wider));
        }
    }
}
