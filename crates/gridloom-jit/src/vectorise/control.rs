//! Branches and scopes. Lanes that part ways run one side after the other, under masks.

use std::mem;

use gridloom_ir::{Label, Value};

use super::Strip;
use crate::machine::{self, Parts, Reg, Source, Ty, Variable};
use crate::tree::{Form, Node, contains, count, is_pure, leaves};

/// The most enclosing branches and loops that may each have a copy without masks.
pub(super) const MAX_VERSIONING_DEPTH: usize = 4;

/// An arm of this many pure nodes costs less than asking whether any lane takes it.
const SHORT_ARM: usize = 8;

/// How a jump gets to its label.
#[derive(Clone)]
pub(super) enum Destination<'a> {
    /// All the active lanes go at once, and these values receive what they pass.
    Uniform(machine::Label, &'a [Value]),
    /// Lanes leave what they pass in `results`, and wait until none is `remaining`.
    Divergent { results: Vec<Vec<Variable>>, remaining: Vec<Variable> },
}

impl<'a> Strip<'a> {
    /// The registers that pass `values` to these `parameters`.
    pub(super) fn pack(&mut self, parameters: &[Value], values: &[Value]) -> Vec<Reg> {
        let mut regs = Vec::new();
        for (&parameter, &value) in parameters.iter().zip(values) {
            match self.form(parameter) {
                Form::Varying => regs.extend(self.lanes(value)),
                _ => regs.push(self.first(value)),
            }
        }
        regs
    }

    /// The type and the number of the registers that pass a value.
    pub(super) fn packing(&self, value: Value) -> (Ty, usize) {
        match self.form(value) {
            Form::Varying => (self.vector_type(value), self.parts_of(self.tree.type_of(value))),
            _ => (self.scalar_type(value), 1),
        }
    }

    /// The opposite of [`pack`](Self::pack), unless this point cannot be reached.
    pub(super) fn unpack(&mut self, parameters: &[Value], mut regs: &[Reg]) {
        for &parameter in parameters {
            let Some(own) = regs.split_off(..self.packing(parameter).1) else { return };
            self.set(parameter, own);
        }
    }

    /// Whether a branch should have copies for the strips whose lanes all go one way.
    pub(super) fn is_worth_copying(&self, condition: Value) -> bool {
        matches!(self.form(condition), Form::Likely(_))
            && self.active.is_none()
            && self.versioning_depth < MAX_VERSIONING_DEPTH
            && self.may_speculate
    }

    /// A branch on a likely `bool`, each of whose copies goes on with the `rest` of its block.
    pub(super) fn copy_branch(
        &mut self,
        condition: Value,
        arms: [&'a [Node]; 2],
        rest: &'a [Node],
    ) {
        let (before, done) = (self.remaining(), self.out.b.label());
        self.versioning_depth += 1;
        // The arm that does more is taken to be the usual one.
        let size = |arm: &[Node]| count(arm) + if leaves(arm) { 0 } else { count(rest) };
        for outcome in if size(arms[0]) >= size(arms[1]) { [true, false] } else { [false, true] } {
            let (other, is_throughout) = (self.out.b.label(), self.throughout(condition, outcome));
            self.out.b.jump_unless(is_throughout, other);
            let arm = arms[usize::from(!outcome)];
            self.cold_if(size(arm) <= 1, |this| {
                this.block(arm);
                this.active = None;
                this.drop_departed(&before);
                this.block(rest);
                this.out.b.jump(done, &[]);
            });
            self.active = None;
            // Only the strips that the usual copy does not take get this far.
            let was_cold = self.out.b.start_cold(size(arms[usize::from(outcome)]) <= 1);
            self.out.b.place(other);
            self.out.b.end_cold(was_cold);
        }
        let has_loop = [arms[0], arms[1], rest]
            .iter()
            .any(|it| contains(it, &|node| matches!(node, Node::Loop { .. })));
        self.cold_if(!has_loop, |this| {
            this.branch(condition, arms, None);
            this.block(rest);
            this.out.b.jump(done, &[]);
        });
        self.versioning_depth -= 1;
        self.active = None;
        self.out.b.place(done);
    }

    /// Appends code, which is cold if it `is_cold` or if this is. It must end in a jump.
    pub(super) fn cold_if(&mut self, is_cold: bool, append: impl FnOnce(&mut Self)) {
        let was_cold = self.out.b.start_cold(is_cold);
        append(self);
        self.out.b.end_cold(was_cold);
    }

    pub(super) fn branch(&mut self, condition: Value, arms: [&'a [Node]; 2], usual: Option<bool>) {
        if let Some(outcome) = usual.filter(|_| self.is_speculating) {
            return self.block(arms[usize::from(!outcome)]);
        }
        let (entry, before) = (self.active.clone(), self.remaining());
        if self.form(condition) == Form::Uniform {
            let [yes, no, done] = [(); 3].map(|()| self.out.b.label());
            self.out.b.branch(self.first(condition), yes, no);
            for (start, arm) in [yes, no].into_iter().zip(arms) {
                self.out.b.place(start);
                self.block(arm);
                self.out.b.jump(done, &[]);
                self.active = entry.clone();
            }
            self.out.b.place(done);
        } else {
            // The first lanes to reach a label need no blending, so a short arm goes first.
            let is_short = |arm: &[Node]| {
                let is_cheap = |node: &Node| {
                    matches!(node, Node::Jump(..))
                        || matches!(node, Node::Let(_, op) if is_pure(*op))
                };
                arm.len() <= SHORT_ARM && arm.iter().all(is_cheap)
            };
            for outcome in
                if arms[0].len() <= arms[1].len() { [true, false] } else { [false, true] }
            {
                let arm = arms[usize::from(!outcome)];
                if arm.is_empty() {
                    continue;
                }
                let (mask, next) = (self.active_where(condition, outcome), self.out.b.label());
                if !is_short(arm) {
                    let any = self.out.b.any_lane(&mask);
                    self.out.b.jump_unless(any, next);
                }
                let outer = mem::replace(&mut self.when_mask_is_empty, next);
                self.active = Some(mask);
                self.block(arm);
                (self.when_mask_is_empty, self.active) = (outer, entry.clone());
                self.out.b.place(next);
            }
        }
        if arms.into_iter().all(leaves) {
            self.out.b.jump(self.when_mask_is_empty, &[]);
        }
        self.drop_departed(&before);
    }

    /// For each divergent label, the lanes that have yet to reach it.
    pub(super) fn remaining(&self) -> Vec<Parts> {
        let of = |label: &Label| match &self.destinations[label.0 as usize] {
            Some(Destination::Divergent { remaining, .. }) => {
                remaining.iter().map(|&it| self.out.b.get(it)).collect()
            }
            _ => Parts::new(),
        };
        if self.out.b.is_reachable() { self.divergent.iter().map(of).collect() } else { Vec::new() }
    }

    /// Turns off the lanes that have left for a label since `before`. Tells whether any may have.
    pub(super) fn narrow_to_remaining(&mut self, before: &[Parts]) -> bool {
        let changed: Vec<_> = self
            .remaining()
            .into_iter()
            .zip(before)
            .filter(|(now, before)| now != *before)
            .collect();
        for (now, before) in &changed {
            let mask = self.mask();
            let narrowed =
                mask.iter().zip(now).map(|(&mask, &now)| self.out.b.and(Ty::MASK, mask, now));
            self.active = Some(if mask == **before { now.clone() } else { narrowed.collect() });
        }
        !changed.is_empty()
    }

    fn drop_departed(&mut self, before: &[Parts]) {
        if self.narrow_to_remaining(before) {
            let mask = self.mask();
            let any = self.out.b.any_lane(&mask);
            self.out.b.jump_unless(any, self.when_mask_is_empty);
        }
    }

    pub(super) fn scope(&mut self, label: Label, results: &'a [Value], body: &'a [Node]) {
        let (entry, before) = (self.active.clone(), self.remaining());
        let regs = if self.forms.is_divergent(label) {
            self.divergent_scope(label, results, body)
        } else {
            let end = self.out.b.label();
            self.destinations[label.0 as usize] = Some(Destination::Uniform(end, results));
            self.block(body);
            // The last lanes may have left for other labels.
            self.out.b.jump(self.when_mask_is_empty, &[]);
            self.out.b.place(end)
        };
        self.unpack(results, &regs);
        self.active = entry;
        self.drop_departed(&before);
    }

    fn divergent_scope(&mut self, label: Label, results: &[Value], body: &'a [Node]) -> Vec<Reg> {
        let remaining: Vec<_> =
            self.mask().into_iter().map(|mask| self.out.b.variable(mask)).collect();
        let start = |&result: &Value| {
            let (ty, parts) = self.packing(result);
            let undefined = self.out.b.sourced(self.out.b.kind_for(ty), Source::Undefined);
            (0..parts).map(|_| self.out.b.variable(undefined)).collect()
        };
        let (results, first): (Vec<Vec<_>>, _) =
            (results.iter().map(start).collect(), remaining[0]);
        self.destinations[label.0 as usize] =
            Some(Destination::Divergent { results: results.clone(), remaining });
        self.divergent.push(label);
        let end = self.out.b.label();
        let outer = mem::replace(&mut self.when_mask_is_empty, end);
        self.block(body);
        self.when_mask_is_empty = outer;
        self.divergent.pop();
        self.out.b.place(end);
        let regs = results.iter().flatten().map(|&variable| self.out.b.get(variable)).collect();
        self.out.b.end_variable(first);
        regs
    }

    pub(super) fn jump(&mut self, label: Label, passed: &[Value]) {
        match self.destinations[label.0 as usize].clone().expect("a jump is inside its label") {
            Destination::Uniform(to, parameters) => {
                let regs = self.pack(parameters, passed);
                self.out.b.jump(to, &regs);
            }
            Destination::Divergent { results, remaining } => {
                let mask = self.mask();
                for (variables, &value) in results.iter().zip(passed) {
                    let (mut lanes, ty) = (self.lanes(value), self.vector_type(value));
                    let b = &mut self.out.b;
                    let earlier: Parts =
                        variables.iter().map(|&variable| b.get(variable)).collect();
                    if !b.is_undefined(earlier[0]) {
                        lanes = b.select_lanes(ty, &mask, &lanes, &earlier);
                    }
                    variables.iter().zip(lanes).for_each(|(&variable, part)| b.set(variable, part));
                }
                for (variable, mask) in remaining.into_iter().zip(mask) {
                    let left = self.out.b.without(self.out.b.get(variable), mask);
                    self.out.b.set(variable, left);
                }
                self.out.b.jump(self.when_mask_is_empty, &[]);
            }
        }
    }
}
