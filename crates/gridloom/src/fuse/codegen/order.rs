//! The order in which a key's steps are computed.

use super::loop_axes::LoopAxisSet;
use crate::fuse::key::{KernelKey, Step, StepId};

pub(super) struct Order {
    /// For each step, the loop axes that its value varies with.
    pub(super) loop_axes: Vec<LoopAxisSet>,
    /// For each step, the most reductions on a path into it. Those of one round are independent.
    rounds: Vec<usize>,
    /// For each step, the loop axis that it reduces.
    reduces: Vec<Option<usize>>,
    inputs: Vec<Vec<StepId>>,
    /// Round by round, with the reductions last, so that they can share a loop.
    sequence: Vec<StepId>,
}

impl Order {
    pub(super) fn of(key: &KernelKey) -> Self {
        let steps = &key.steps;
        let reduced_axis = |step: &Step| {
            if let Step::Reduce { loop_axis, .. } = *step { Some(loop_axis) } else { None }
        };
        let inputs: Vec<Vec<StepId>> = steps.iter().map(|step| step.inputs().into_vec()).collect();
        let mut order = Self {
            loop_axes: vec![LoopAxisSet::default(); steps.len()],
            rounds: vec![0; steps.len()],
            reduces: steps.iter().map(reduced_axis).collect(),
            sequence: inputs_first(&inputs),
            inputs,
        };
        for &step in &order.sequence {
            let mut loop_axes = LoopAxisSet::default();
            for &input in &order.inputs[step] {
                loop_axes = loop_axes.union(order.loop_axes[input]);
                let round = order.rounds[input] + usize::from(order.reduces[input].is_some());
                order.rounds[step] = order.rounds[step].max(round);
            }
            order.loop_axes[step] = match steps[step] {
                Step::Counter(loop_axis) => LoopAxisSet::only(loop_axis),
                Step::Reduce { loop_axis, .. } => loop_axes.without(loop_axis),
                Step::Scan { .. } => loop_axes.union(LoopAxisSet::only(0)),
                _ => loop_axes,
            };
        }
        order.sequence.sort_by_key(|&step| (order.rounds[step], order.reduces[step].is_some()));
        order
    }

    /// The steps that `targets` still need, in order.
    pub(super) fn needed_for(
        &self,
        targets: &[StepId],
        is_known: impl Fn(StepId) -> bool,
    ) -> Vec<StepId> {
        let mut needed = vec![false; self.sequence.len()];
        targets.iter().for_each(|&target| needed[target] = true);
        for &step in self.sequence.iter().rev() {
            needed[step] &= !is_known(step);
            if needed[step] {
                self.inputs[step].iter().for_each(|&input| needed[input] = true);
            }
        }
        self.sequence.iter().copied().filter(|&step| needed[step]).collect()
    }

    /// The reductions among `due` that one loop computes together with `step`, itself included.
    pub(super) fn reduced_along_with(&self, step: StepId, due: &[StepId]) -> Vec<StepId> {
        let key = |step: StepId| (self.rounds[step], self.reduces[step]);
        due.iter().copied().filter(|&other| key(other) == key(step)).collect()
    }
}

/// A depth-first order, which keeps few values alive at once.
fn inputs_first(inputs: &[Vec<StepId>]) -> Vec<StepId> {
    let mut sequence = Vec::with_capacity(inputs.len());
    let mut entered = vec![false; inputs.len()];
    let mut stack: Vec<(StepId, bool)> =
        (0..inputs.len()).rev().map(|step| (step, false)).collect();
    while let Some((step, inputs_done)) = stack.pop() {
        if inputs_done {
            sequence.push(step);
        } else if !std::mem::replace(&mut entered[step], true) {
            stack.push((step, true));
            stack.extend(inputs[step].iter().rev().map(|&input| (input, false)));
        }
    }
    sequence
}
