//! Puts a run of checks and accesses under one test, which nearly every strip passes.
//!
//! Such a strip skips the checks and accesses memory with no guard. Any other runs a cold copy that
//! assumes nothing. For `out[i] = x[i]` that is, in outline:
//!
//! ```text
//! if i + 63 < x.len() && i + 63 < out.len() { load; store } else { check; masked load; .. }
//! ```

use std::mem;

use gridloom_ir::{Label, Op, Value};

use super::Strip;
use crate::machine::{Reg, Ty};
use crate::tree::{Form, Node, is_pure};

/// The most registers that a run may define.
const MOST_RESULTS: usize = 16;

/// Nodes that wait for the test that they will share.
#[derive(Default)]
struct Run<'a> {
    nodes: Vec<&'a Node>,
    results: Vec<Value>,
    tests: Vec<Reg>,
    /// Likely `bool`s under a mask, each with the outcome that it must have in the active lanes.
    masked: Vec<(Value, bool)>,
    /// Whether the tests include that every lane is active.
    is_full: bool,
}

/// The condition of a check, with its usual outcome.
fn as_check(node: &Node) -> Option<(Value, bool)> {
    match *node {
        Node::If { condition, usual, .. } => Some((condition, usual?)),
        Node::Scope { label, ref body, .. } => match &body[..] {
            [only]
                if only
                    .blocks()
                    .all(|arm| matches!(arm.last(), Some(Node::Jump(to, _)) if *to == label)) =>
            {
                as_check(only)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether a node has a jump to a label that is not its own, nor among those `inside`.
fn jumps_out(node: &Node, inside: &mut Vec<Label>) -> bool {
    match node {
        Node::Jump(label, _) => return !inside.contains(label),
        Node::Scope { label, .. } | Node::Loop { label, .. } => inside.push(*label),
        _ => {}
    }
    node.blocks().flatten().any(|inner| jumps_out(inner, inside))
}

impl<'a> Strip<'a> {
    pub(super) fn block(&mut self, block: &'a [Node]) {
        let mut run = Run::default();
        for (position, node) in block.iter().enumerate() {
            if !self.out.b.is_reachable() {
                return;
            }
            let check = as_check(node).filter(|_| self.may_speculate);
            let is_simple = check.is_some() || matches!(node, Node::Store(..) | Node::Let(..));
            // What is stored need not be known until the store, but all else is needed for the test.
            let mut needed = node.operands();
            needed.extend(check.map(|(condition, _)| condition));
            if let Node::Store(..) = node {
                needed.remove(1);
            }
            let is_long =
                run.results.len() * self.lanes.div_ceil(self.out.b.width()) >= MOST_RESULTS;
            if !is_simple || is_long || needed.iter().any(|value| run.results.contains(value)) {
                self.finish(mem::take(&mut run));
            }
            let mut own = Run::default();
            let test = match (node, check) {
                (&Node::Let(_, op), _)
                    if is_pure(op) || matches!(op, Op::Shuffle(..) | Op::Ballot(_)) =>
                {
                    self.node(node);
                    continue;
                }
                (_, Some((condition, usual))) => Some(self.test_for(condition, usual, &mut own)),
                _ if self.may_speculate && node.access().is_some() => {
                    Some(self.test_for_access(node, &mut own))
                }
                _ => None,
            };
            match (
                node,
                test.filter(|&test| {
                    self.out.b.truth(test).is_none_or(|holds| holds && !own.masked.is_empty())
                }),
            ) {
                (_, Some(test)) => {
                    run.nodes.push(node);
                    run.results.extend(node.results());
                    run.tests.push(test);
                    run.masked.append(&mut own.masked);
                    run.is_full |= own.is_full;
                }
                (Node::If { condition, then, otherwise, .. }, _)
                    if check.is_none() && self.is_worth_copying(*condition) =>
                {
                    // If some lanes may leave, those that stay need a mask.
                    let rest =
                        if jumps_out(node, &mut Vec::new()) { &block[position + 1..] } else { &[] };
                    self.copy_branch(*condition, [then, otherwise], rest);
                    if !rest.is_empty() {
                        return;
                    }
                }
                _ => {
                    self.finish(mem::take(&mut run));
                    self.node(node);
                }
            }
        }
        self.finish(run);
    }

    /// Whether a `bool` has this outcome in the active lanes, unless that is left to the `run`.
    fn test_for(&mut self, condition: Value, outcome: bool, run: &mut Run<'a>) -> Reg {
        if self.active.is_none() || !matches!(self.form(condition), Form::Likely(_)) {
            return self.in_all_active(condition, outcome);
        }
        run.masked.push((condition, outcome));
        self.out.b.number(Ty::BOOL, 1)
    }

    /// A run-time test that an access's guard holds and that its index has its likely step.
    fn test_for_access(&mut self, node: &Node, run: &mut Run<'a>) -> Reg {
        let (address, value) = node.access().expect("the node is an access");
        let mut tests = Vec::from_iter(address.guard.map(|guard| self.test_for(guard, true, run)));
        if self.form(address.index) != Form::Varying {
            tests.push(self.is_strided(address.index));
        }
        if let Some(mask) = self.active.clone()
            && self.gains_without_mask(node, address, value)
        {
            run.is_full = true;
            tests.push(self.out.b.every_lane(&mask));
        }
        self.out.b.all_of(tests)
    }

    fn finish(&mut self, Run { nodes, results, tests, masked, is_full }: Run<'a>) {
        if nodes.is_empty() {
            return;
        }
        let (usual, [unusual, done]) =
            (self.out.b.all_of(tests), [(); 2].map(|()| self.out.b.label()));
        let copy = |this: &mut Self| {
            nodes.iter().for_each(|node| this.node(node));
            if this.out.b.is_reachable() {
                let regs = this.pack(&results, &results);
                this.out.b.jump(done, &regs);
            }
        };
        self.may_speculate = false;
        self.out.b.jump_unless(usual, unusual);
        if !masked.is_empty() {
            // Try the scalar test of all lanes first. Only if it fails are the active lanes tested.
            let [passed, undecided] = [(); 2].map(|()| self.out.b.label());
            let tests: Vec<_> =
                masked.iter().map(|&(it, outcome)| self.throughout(it, outcome)).collect();
            let in_all = self.out.b.all_of(tests);
            self.out.b.branch(in_all, passed, undecided);
            self.out.b.place(undecided);
            let tests: Vec<_> =
                masked.iter().map(|&(it, outcome)| self.in_all_active(it, outcome)).collect();
            let in_active = self.out.b.all_of(tests);
            self.out.b.branch(in_active, passed, unusual);
            self.out.b.place(passed);
        }
        let active = self.active.clone();
        (self.is_speculating, self.active) = (true, active.clone().filter(|_| !is_full));
        copy(self);
        (self.is_speculating, self.active) = (false, active);
        self.out.b.place(unusual);
        self.cold_if(true, copy);
        self.may_speculate = true;
        let regs = self.out.b.place(done);
        self.unpack(&results, &regs);
    }
}
