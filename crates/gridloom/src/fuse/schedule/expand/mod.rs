//! Grows one kernel down from its outputs, deciding what it computes and what it loads.
//!
//! Nodes are taken from the highest number down, so that all the uses a node has in this kernel
//! are known by the time it is decided. Each decision keeps the kernel within its budget.

mod decide;

use std::collections::BinaryHeap;

use smallvec::{SmallVec, smallvec};

use self::decide::Decision;
pub(super) use self::decide::EXPENSIVE;
use super::budget::{Budget, POINTER_BYTES, scalar_bytes};
use super::index::{Affine, Coordinates, Origin, Var, VarList, Vars};
use crate::fuse::lower::{LoweredGraph, LoweredNode, NodeId, Op, Reduction};
use crate::node::shape::row_major_strides;

pub(crate) type InstanceId = usize;

/// One node at one index.
pub(crate) struct Instance {
    pub(crate) node: NodeId,
    pub(crate) index: Affine,
    pub(crate) definition: Definition,
    /// False for an optional output that nothing else in the kernel reads.
    pub(crate) used: bool,
    /// The previous instance of the same node.
    pub(crate) sibling: Option<InstanceId>,
}

pub(crate) enum Definition {
    /// Data, a scalar or a position.
    Leaf,
    /// Left to an earlier kernel.
    Stored,
    /// The node's operation on these.
    Map(SmallVec<[InstanceId; 2]>),
    /// The same value as another instance.
    Alias(InstanceId),
    /// A gathered value. Its position is computed, for its faults, even if nothing depends on it.
    Picked {
        value: InstanceId,
        position: InstanceId,
    },
    Reduce {
        reduction_loop: usize,
        input: InstanceId,
    },
    /// Along the first reduction loop.
    Scan {
        input: InstanceId,
        bounds: SmallVec<[InstanceId; 2]>,
    },
}

/// The loop over the last output axis, in a kernel that writes whole rows.
#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) cooperative: bool,
    /// As in a [`ReductionLoop`].
    pub(crate) chunk: Option<(usize, Affine)>,
}

/// A loop over some axes, which one or more reductions share.
pub(crate) struct ReductionLoop {
    pub(crate) axes: VarList,
    /// How many reduction loops it lies inside.
    depth: usize,
    pub(crate) cooperative: bool,
    /// The length of a chunk and which chunk this is, if the loop covers only one.
    pub(crate) chunk: Option<(usize, Affine)>,
}

/// What a kernel should write.
pub(crate) struct Goal<'a> {
    pub(crate) axes: &'a [Var],
    /// The first is the highest node and must be written; the rest only if they fit in well.
    pub(crate) outputs: &'a [(NodeId, Affine)],
}

#[derive(Default)]
pub(crate) struct Expansion {
    /// It starts with the goal's outputs, in order.
    pub(crate) instances: Vec<Instance>,
    pub(crate) loops: SmallVec<[ReductionLoop; 1]>,
    /// Whether the last output axis is also the axis of the first reduction loop: the kernel writes
    /// rows that it has reduced, as softmax does, or that it scans.
    pub(crate) writes_rows: bool,
    /// Statements before unrolling.
    pub(crate) code: usize,
}

/// What a kernel knows of a node. Between kernels, all marks are blank.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    latest: Option<InstanceId>,
    uses: usize,
}

pub(crate) struct Expander<'a> {
    pub(crate) graph: &'a LoweredGraph,
    pub(crate) vars: &'a mut Vars,
    pub(crate) marks: &'a mut [Mark],
    /// Whether a node is already to be stored whole.
    pub(crate) is_stored: &'a dyn Fn(NodeId) -> bool,
    pub(crate) budget: Budget,
}

impl Expander<'_> {
    /// A scan gives its `row`. Other kernels find out whether they have one.
    pub(crate) fn expand(mut self, goal: &Goal<'_>, mut row: Option<Row>) -> Expansion {
        loop {
            let mut growth = Growth::new(&mut self, goal, row);
            let restart = growth.run();
            let kernel = growth.kernel;
            for instance in &kernel.instances {
                self.marks[instance.node] = Mark::default();
            }
            match restart {
                Some(cooperative) => row = Some(Row { cooperative, chunk: None }),
                None => return kernel,
            }
        }
    }
}

struct Growth<'e, 'a> {
    context: &'e mut Expander<'a>,
    goal: &'e Goal<'e>,
    kernel: Expansion,
    undecided: BinaryHeap<NodeId>,
    /// What the parameters would take if every undecided node were stored.
    bytes: usize,
    count: usize,
}

impl<'e, 'a> Growth<'e, 'a> {
    fn new(context: &'e mut Expander<'a>, goal: &'e Goal<'e>, row: Option<Row>) -> Self {
        let mut kernel = Expansion { instances: Vec::with_capacity(16), ..Expansion::default() };
        if let (Some(Row { cooperative, chunk }), Some(&last)) = (row, goal.axes.last()) {
            kernel.loops.push(ReductionLoop {
                axes: smallvec![last],
                depth: 0,
                cooperative,
                chunk,
            });
            kernel.writes_rows = true;
        }
        let count = goal.outputs.len();
        let undecided = BinaryHeap::with_capacity(8);
        let mut growth =
            Self { context, goal, kernel, undecided, bytes: count * POINTER_BYTES, count };
        for (node, index) in goal.outputs {
            let output = growth.request(*node, index.clone());
            growth.kernel.instances[output].used = output == 0;
        }
        growth
    }

    /// Gives whether the row's loop is cooperative, if the kernel should start again with one.
    fn run(&mut self) -> Option<bool> {
        while let Some(id) = self.undecided.pop() {
            let node = &self.context.graph[id];
            let latest = self.context.marks[id].latest;
            let instances: SmallVec<[InstanceId; 4]> =
                std::iter::successors(latest, |&i| self.kernel.instances[i].sibling).collect();
            match self.decide(id, &instances) {
                Decision::WriteRows { cooperative } => return Some(cooperative),
                Decision::Store => self.kernel.code += instances.len(),
                Decision::Compute => {
                    let (bytes, count) = reservation(node);
                    (self.bytes, self.count) = (self.bytes - bytes, self.count - count);
                    self.kernel.code += instances.len() * code_of(node);
                    node.inputs.iter().for_each(|&input| self.context.marks[input].uses += 1);
                    for &instance in instances.iter().rev() {
                        self.kernel.instances[instance].definition = self.define(node, instance);
                    }
                }
            }
        }
        None
    }

    fn request(&mut self, id: NodeId, index: Affine) -> InstanceId {
        let sibling = self.context.marks[id].latest;
        let instances = &mut self.kernel.instances;
        let mut known = std::iter::successors(sibling, |&i| instances[i].sibling);
        if let Some(same) = known.find(|&i| instances[i].index == index) {
            instances[same].used = true;
            return same;
        }

        let node = &self.context.graph[id];
        let is_leaf = node.inputs.is_empty() && !node.is_standalone();
        let definition = if is_leaf { Definition::Leaf } else { Definition::Stored };
        self.context.marks[id].latest = Some(instances.len());
        instances.push(Instance { node: id, index, definition, used: true, sibling });
        if sibling.is_none() {
            let (bytes, count) = reservation(node);
            (self.bytes, self.count) = (self.bytes + bytes, self.count + count);
        }
        if is_leaf {
            self.kernel.code += 1;
        } else if sibling.is_none() {
            self.undecided.push(id);
        }
        instances.len() - 1
    }

    fn define(&mut self, node: &LoweredNode, instance: InstanceId) -> Definition {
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
            Op::Gather => {
                let instance = self.request(inputs[1], index.clone());
                let clamped = graph[inputs[1]].can_fault;
                let origin = Origin::Gathered { instance, at: index, clamped };
                let position = self.context.vars.fresh(graph[inputs[0]].len, origin);
                Definition::Picked {
                    value: self.request(inputs[0], position.into()),
                    position: instance,
                }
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
            _ => unreachable!("leaves are never undecided, and joins and calls are always stored"),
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

    fn find_loop(&self, depth: usize, extents: &[usize], cooperative: bool) -> Option<usize> {
        self.kernel.loops.iter().position(|it| {
            let own = it.axes.iter().map(|&axis| self.context.vars[axis].extent);
            it.depth == depth && it.cooperative == cooperative && own.eq(extents.iter().copied())
        })
    }

    /// How many reduction loops something over `axes` lies inside, unless it also lies inside one
    /// that it does not depend on, and so would be repeated.
    fn depth_of(&self, axes: &[Var]) -> Option<usize> {
        let mut depths = 0u32;
        for reduction_loop in &self.kernel.loops {
            if reduction_loop.axes.iter().any(|axis| axes.contains(axis)) {
                depths |= 1 << reduction_loop.depth;
            }
        }
        (depths.trailing_ones() == depths.count_ones()).then_some(depths.count_ones() as usize)
    }
}

/// The extents above 1 that a reduction runs over.
fn reduced_extents(
    graph: &LoweredGraph,
    node: &LoweredNode,
    reduction: &Reduction,
) -> SmallVec<[usize; 4]> {
    let (mut extents, _) = reduction.axes.partition(&graph[node.inputs[0]].shape);
    extents.retain(|extent| *extent > 1);
    extents
}

fn code_of(node: &LoweredNode) -> usize {
    match &node.op {
        Op::Map(map) => map.function.size.max(1) as usize,
        Op::Reduce(_) | Op::Scan(_) => 16,
        _ => 0,
    }
}

/// The bytes and number of the parameters through which a node would be passed.
fn reservation(node: &LoweredNode) -> (usize, usize) {
    match node.op {
        Op::Position(_) => (0, 0),
        Op::Scalar(_) => (scalar_bytes(node.element.size()), 1),
        _ => (POINTER_BYTES, 1),
    }
}
