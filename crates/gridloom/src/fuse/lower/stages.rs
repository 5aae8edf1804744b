//! Divides a long reduction or scan into stages that keep a device busy.

use super::graph::{LoweredGraph, LoweredNode, NodeId, Op, Reduction, Scan, Split};
use crate::device::Shape;
use crate::fuse::layout::tuning::Tuning;
use crate::node::shape::AxisSet;
use crate::node::strided::Strided;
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
        let mut stage =
            first_stage(&self[input], running.reducer, AxisSet::only(axis), tuning, false);
        let (element, shape) = (self[input].element, self[input].shape.clone());
        let is_pinned = running.reducer.rounds(element.layout().leaves()[0].scalar);
        let mut inputs = vec![input];
        if let Some(split) = &mut stage.split {
            let (place, before) = (split.axis, Running { exclusive: true, ..running });
            if is_pinned {
                split.chunk = tuning.held_chunk(stage.cooperative);
                // With an empty chunk after the last, each chunk ends where another starts.
                let mut shape = self.shape_after(input, stage);
                shape[place] += 1;
                let totals = self.push(Op::Reduce(stage), &[input], element, &shape);
                let starts = self.scan(totals, before, place, tuning);
                let mut view = Strided::dense(&shape);
                view.shape[place] -= 1;
                let ends = Strided { offset: view.strides[place], ..view.clone() };
                inputs.extend([view, ends].map(|view| self.view(starts, view)));
            } else {
                let totals = self.reduce_once(input, stage);
                inputs.push(self.scan(totals, before, place, tuning));
            }
        }
        let Reduction { cooperative, split, .. } = stage;
        self.push(
            Op::Scan(Scan { running, axis, cooperative, split, is_pinned }),
            &inputs,
            element,
            &shape,
        )
    }

    pub(super) fn reduce_once(&mut self, input: NodeId, stage: Reduction) -> NodeId {
        self.push(Op::Reduce(stage), &[input], self[input].element, &self.shape_after(input, stage))
    }

    fn shape_after(&self, input: NodeId, stage: Reduction) -> Shape {
        let (reduced, mut shape) = stage.axes.partition(&self[input].shape);
        if let Some(Split { chunk, axis }) = stage.split {
            shape.insert(axis, reduced.iter().product::<usize>().div_ceil(chunk));
        }
        shape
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
    let cooperators = match reducer {
        // No collective could rescale between its steps.
        Reducer::ScaledProduct => 1,
        _ => in_columns.unwrap_or_else(|| tuning.cooperators(input, axes, run)),
    };
    let cooperative = cooperators > 1;
    // The chunks' results are laid out as the elements were, so that they too stream.
    let along_rows = input.streaming_axis.map_or(cooperative, |axis| axes.contains(axis));
    let axis = if along_rows { kept.len() } else { 0 };
    let split = tuning.chunk(cooperators, run, input.len).map(|chunk| Split { chunk, axis });
    Reduction { reducer, axes, cooperative, split }
}
