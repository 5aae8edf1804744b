//! What an instance of each operation asks of its inputs.

use smallvec::SmallVec;

use super::{Definition, Growth, InstanceId, ReductionLoop, Seam, reduced_extents};
use crate::fuse::lower::{LoweredNode, NodeId, Op, Reduction};
use crate::fuse::schedule::index::{Affine, Coordinates, Origin};
use crate::node::shape::row_major_strides;
use crate::node::{Beyond, Extension};

impl Growth<'_, '_> {
    pub(super) fn define(&mut self, node: &LoweredNode, instance: InstanceId) -> Definition {
        let index = self.kernel.instances[instance].index.clone();
        let (graph, inputs) = (self.context.graph, &node.inputs);
        let vars = &mut *self.context.vars;
        match &node.op {
            Op::Map(_) => {
                let request = |&id: &NodeId| {
                    self.request(
                        id,
                        if graph[id].len == 1 { Affine::default() } else { index.clone() },
                    )
                };
                Definition::Map(inputs.iter().map(request).collect())
            }
            Op::View(view) => {
                let position = if view.is_contiguous() {
                    Affine { offset: index.offset + view.offset, ..index }
                } else if view.reach() == 1 {
                    Affine::constant(view.offset)
                } else {
                    Affine::weighted(
                        view.offset,
                        &vars.coordinates(&index, &view.shape),
                        &view.strides,
                    )
                };
                Definition::Alias(self.request(inputs[0], position))
            }
            Op::Packed => Definition::Alias(self.request(inputs[0], index)),
            &Op::Extend(extension) => {
                let coordinates = vars.coordinates(&index, &node.shape);
                Definition::Alias(self.request_extended(inputs[0], coordinates, extension))
            }
            &Op::Join { axis } => self.define_join(node, axis, &index),
            &Op::Gather { run } => {
                let (at, within) = match run {
                    1 => (index, Affine::default()),
                    _ => {
                        let parts = vars.coordinates(&index, &[node.len / run, run]);
                        (Affine::weighted(0, &parts[..1], &[run as i64]), parts[1].clone())
                    }
                };
                let instance = self.request(inputs[1], at.clone());
                let origin = Origin::Gathered { instance, at, clamped: graph[inputs[1]].can_fault };
                let number = self.context.vars.fresh(graph[inputs[0]].len / run, origin);
                let position = Affine::weighted(0, &[number.into(), within], &[run as i64, 1]);
                Definition::Picked { value: self.request(inputs[0], position), position: instance }
            }
            Op::Reduce(reduction) => {
                let source = &graph[inputs[0]];
                let (reduction_loop, kept) = self.loop_for(node, reduction, &index);
                let (reduced, _) = reduction.axes.partition(&source.shape);
                let (inner, outer) = reduction.axes.partition(&row_major_strides(&source.shape));
                let mut position = Affine::weighted(0, &kept, &outer);
                let moving = reduced.iter().zip(inner).filter(|(extent, _)| **extent > 1);
                for (&var, (_, stride)) in self.kernel.loops[reduction_loop].axes.iter().zip(moving)
                {
                    position.add_term(var, stride);
                }
                Definition::Reduce { reduction_loop, input: self.request(inputs[0], position) }
            }
            Op::Scan(_) => {
                let chunk = vars.row_major(&self.goal.axes[..self.goal.axes.len() - 1]);
                let bounds =
                    inputs[1..].iter().map(|&it| self.request(it, chunk.clone())).collect();
                Definition::Scan { input: self.request(inputs[0], index), bounds }
            }
            _ => unreachable!("leaves are never undecided, and calls are always stored"),
        }
    }

    fn request_extended(
        &mut self,
        input: NodeId,
        mut coordinates: Coordinates,
        Extension { axis, start, beyond }: Extension,
    ) -> InstanceId {
        let (shape, wanted) = (&self.context.graph[input].shape, coordinates[axis].shifted(start));
        // An end whose distance overflows is never reached.
        let seam = |at: usize| {
            let offset = wanted.offset.checked_sub(at as i64)?;
            Some(Seam(Affine { offset, ..wanted.clone() }))
        };
        self.kernel.seams.extend([0, shape[axis]].into_iter().filter_map(seam));
        coordinates[axis] = self.context.vars.within(wanted, shape[axis], beyond);
        self.request(input, Affine::weighted(0, &coordinates, &row_major_strides(shape)))
    }

    /// Each part that the index can reach is computed at its nearest element, and one is chosen.
    fn define_join(&mut self, node: &LoweredNode, axis: usize, index: &Affine) -> Definition {
        let coordinates = self.context.vars.coordinates(index, &node.shape);
        let (least, most) = self.context.vars.range(&coordinates[axis]);
        let (mut parts, mut end) = (SmallVec::new(), 0);
        for &part in &node.inputs {
            let extension = Extension { axis, start: -end, beyond: Beyond::Edge };
            end += self.context.graph[part].shape[axis] as i64;
            if least < end.into() {
                parts.push((self.request_extended(part, coordinates.clone(), extension), end));
            }
            if most < end.into() {
                break;
            }
        }
        match parts[..] {
            [(only, _)] => Definition::Alias(only),
            _ => Definition::Joined { coordinate: coordinates[axis].clone(), parts },
        }
    }

    /// Finds or starts the loop for a reduction, and gives the coordinates of its result.
    fn loop_for(
        &mut self,
        node: &LoweredNode,
        reduction: &Reduction,
        index: &Affine,
    ) -> (usize, Coordinates) {
        let depth = self.depth_of(&self.context.vars.axes_of(index)).unwrap_or(0);
        let mut kept = self.context.vars.coordinates(index, &node.shape);
        let chunk = reduction.split.map(|split| (split.chunk, kept.remove(split.axis)));
        let extents = reduced_extents(self.context.graph, node, reduction);
        let reduction_loop =
            self.find_loop(depth, &extents, reduction.cooperative).unwrap_or_else(|| {
                let axes = self.context.vars.axes(&extents);
                self.kernel.loops.push(ReductionLoop {
                    axes,
                    depth,
                    cooperative: reduction.cooperative,
                    chunk,
                });
                self.kernel.loops.len() - 1
            });
        (reduction_loop, kept)
    }
}
