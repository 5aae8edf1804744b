//! Divides a long reduction or scan into stages that keep a device busy.

use super::graph::{LoweredGraph, LoweredNode, NodeId, Op, Reduction, Scan, Split};
use crate::fuse::layout::tuning::Tuning;
use crate::node::shape::AxisSet;
use crate::node::{Reducer, Running};

impl LoweredGraph {
    /// Reduces along `axes` in as many stages as the device needs.
    pub(super) fn reduce(
        &mut self,
        input: NodeId,
        reducer: Reducer,
        axes: AxisSet,
        tuning: Tuning,
    ) -> NodeId {
        let stage = first_stage(&self[input], reducer, axes, tuning, true);
        let reduced = self.reduce_once(input, stage);
        match stage.split {
            Some(split) => self.reduce(reduced, reducer, AxisSet::only(split.axis), tuning),
            None => reduced,
        }
    }

    /// A long axis is read twice, first for the totals of its chunks, so that no group ever waits
    /// for another.
    pub(super) fn scan(
        &mut self,
        input: NodeId,
        running: Running,
        axis: usize,
        tuning: Tuning,
    ) -> NodeId {
        let reducer = Reducer::Fold(running.op);
        let stage = first_stage(&self[input], reducer, AxisSet::only(axis), tuning, false);
        let Reduction { cooperative, split, .. } = stage;
        let mut inputs = vec![input];
        if let Some(split) = split {
            let totals = self.reduce_once(input, stage);
            inputs.push(self.scan(
                totals,
                Running { exclusive: true, ..running },
                split.axis,
                tuning,
            ));
        }
        let (element, shape) = (self[input].element, self[input].shape.clone());
        self.push(Op::Scan(Scan { running, axis, cooperative, split }), &inputs, element, &shape)
    }

    pub(super) fn reduce_once(&mut self, input: NodeId, stage: Reduction) -> NodeId {
        let (reduced, mut shape) = stage.axes.partition(&self[input].shape);
        if let Some(Split { chunk, axis }) = stage.split {
            shape.insert(axis, reduced.iter().product::<usize>().div_ceil(chunk));
        }
        self.push(Op::Reduce(stage), &[input], self[input].element, &shape)
    }
}

fn first_stage(
    input: &LoweredNode,
    reducer: Reducer,
    axes: AxisSet,
    tuning: Tuning,
    in_any_order: bool,
) -> Reduction {
    let (reduced, kept) = axes.partition(&input.shape);
    let run = reduced.iter().product();
    let in_columns = tuning.column_cooperators(input, axes, run).filter(|_| in_any_order);
    let cooperators = in_columns.unwrap_or_else(|| tuning.cooperators(input, axes, run));
    let cooperative = cooperators > 1;
    // The chunks' results are laid out as the elements were, so that they too stream.
    let along_rows = input.streaming_axis.map_or(cooperative, |axis| axes.contains(axis));
    let axis = if along_rows { kept.len() } else { 0 };
    let split = tuning.chunk(cooperators, run, input.len).map(|chunk| Split { chunk, axis });
    Reduction { reducer, axes, cooperative, split }
}
