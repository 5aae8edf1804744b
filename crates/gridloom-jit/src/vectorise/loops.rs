//! Loops. A loop runs under a mask from the first iteration in which only some lanes leave it.

use std::mem;

use gridloom_ir::{Label, Value};

use super::Strip;
use super::control::{Destination, MAX_VERSIONING_DEPTH};
use crate::machine::{Kind, Reg, Variable};
use crate::tree::{Form, Node, contains, is_pure, walk};

#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    pub label: Label,
    pub carried: &'a [Value],
    pub body: &'a [Node],
}

/// If a node only jumps out when a condition has some outcome, that condition and its other outcome.
fn as_exit(node: &Node) -> Option<(Value, bool)> {
    let Node::If { condition, then, otherwise, .. } = node else { return None };
    match (&then[..], &otherwise[..]) {
        ([], [Node::Jump(..)]) => Some((*condition, true)),
        ([Node::Jump(..)], []) => Some((*condition, false)),
        _ => None,
    }
}

impl<'a> Strip<'a> {
    pub(super) fn repeat(&mut self, the_loop: Loop<'a>, initial: &[Value]) {
        let (changed, mut regs) =
            (self.changed_by(the_loop.body), self.pack(the_loop.carried, initial));
        let is_opening = |node: &&Node| {
            as_exit(node).is_some() || matches!(node, Node::Let(_, op) if is_pure(*op))
        };
        let opening = the_loop.body.iter().take_while(is_opening).count();
        let (opening, rest) = the_loop.body.split_at(
            the_loop.body[..opening]
                .iter()
                .rposition(|it| as_exit(it).is_some())
                .map_or(0, |last| last + 1),
        );
        let has_divergent_exit = opening
            .iter()
            .filter_map(as_exit)
            .any(|(condition, _)| self.form(condition) != Form::Uniform);
        // Masks cost arithmetic little, so only a loop that touches memory gets a copy without them.
        if self.active.is_none()
            && has_divergent_exit
            && self.versioning_depth < MAX_VERSIONING_DEPTH
            && self.changed_by(rest).is_empty()
            && contains(rest, &|node| node.access().is_some())
        {
            regs = self.repeat_unmasked(the_loop, &regs, opening, rest);
        }
        if self.out.b.is_reachable() {
            let before = self.remaining();
            self.emit_loop(the_loop, &changed, &regs, |this, _| {
                this.narrow_to_remaining(&before);
                this.block(the_loop.body);
            });
        }
    }

    /// Runs the iterations at whose `opening` no lane leaves. Gives the values that the next starts with.
    fn repeat_unmasked(
        &mut self,
        the_loop: Loop<'a>,
        initial: &[Reg],
        opening: &'a [Node],
        rest: &'a [Node],
    ) -> Vec<Reg> {
        let done = self.out.b.label();
        self.versioning_depth += 1;
        self.emit_loop(the_loop, &[], initial, |this, carried| {
            let some_leave = this.out.b.label();
            for node in opening {
                match as_exit(node) {
                    Some((condition, stays)) => {
                        let all_stay = this.in_all_active(condition, stays);
                        this.out.b.jump_unless(all_stay, some_leave);
                    }
                    None => this.node(node),
                }
            }
            this.block(rest);
            this.out.b.jump(this.when_mask_is_empty, &[]);
            this.out.b.place(some_leave);
            this.out.b.jump(done, carried);
        });
        (self.versioning_depth, self.active) = (self.versioning_depth - 1, None);
        self.out.b.place(done)
    }

    /// Appends a loop that sets the `changed` variables. `iteration` gets the registers that it carries.
    fn emit_loop(
        &mut self,
        Loop { label, carried, body }: Loop<'a>,
        changed: &[Variable],
        initial: &[Reg],
        iteration: impl FnOnce(&mut Self, &[Reg]),
    ) {
        let kinds = carried.iter().map(|&value| self.packing(value));
        let kinds: Vec<Kind> =
            kinds.flat_map(|(ty, parts)| vec![self.out.b.kind_for(ty); parts]).collect();
        let counters = self.counters_of(carried, body);
        let (head, regs) = self.out.b.begin_loop(
            changed,
            &kinds.into_iter().zip(initial.iter().copied()).collect::<Vec<_>>(),
        );
        self.unpack(carried, &regs);
        self.destinations[label.0 as usize] = Some(Destination::Uniform(head, carried));
        let outer = mem::replace(&mut self.counters, counters);
        iteration(self, &regs);
        self.counters = outer;
        self.out.b.jump(self.when_mask_is_empty, &[]);
        self.out.b.end_loop();
    }

    /// The variables of the open divergent labels that a block jumps to.
    fn changed_by(&self, block: &[Node]) -> Vec<Variable> {
        let (mut changed, mut labels) = (Vec::new(), Vec::new());
        walk(block, &mut |node| {
            if let Node::Jump(to, _) = node
                && self.divergent.contains(to)
                && !labels.contains(to)
                && let Some(Destination::Divergent { results, remaining }) =
                    &self.destinations[to.0 as usize]
            {
                labels.push(*to);
                changed.extend(results.iter().flatten().chain(remaining));
            }
        });
        changed
    }
}
