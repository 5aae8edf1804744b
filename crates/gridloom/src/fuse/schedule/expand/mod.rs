//! Grows one kernel down from its outputs, deciding what it computes and what it loads.
//!
//! Nodes are taken from the highest number down, so that all the uses a node has in this kernel
//! are known by the time it is decided. Each decision keeps the kernel within its budget.

mod decide;
mod define;

use std::collections::BinaryHeap;

use smallvec::{SmallVec, smallvec};

use self::decide::Decision;
pub(super) use self::decide::EXPENSIVE;
use super::budget::{Budget, scalar_bytes};
use super::index::{Affine, Var, VarList, Vars};
use super::piece::Place;
use crate::fuse::lower::{LoweredGraph, LoweredNode, NodeId, Op, Reduction};
use crate::launch::POINTER_BYTES;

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
    /// The first of some instances whose end lies beyond the coordinate.
    Joined {
        coordinate: Affine,
        parts: SmallVec<[(InstanceId, i64); 1]>,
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

impl Definition {
    pub(crate) fn inputs(&self) -> SmallVec<[InstanceId; 2]> {
        match self {
            Self::Leaf | Self::Stored => SmallVec::new(),
            Self::Map(inputs) => inputs.clone(),
            &Self::Alias(input) | &Self::Reduce { input, .. } => smallvec![input],
            &Self::Picked { value, position } => smallvec![value, position],
            Self::Joined { parts, .. } => parts.iter().map(|part| part.0).collect(),
            Self::Scan { input, bounds } => bounds.iter().chain([input]).copied().collect(),
        }
    }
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
    pub(crate) nodes: &'a [NodeId],
    /// The elements of each that an item writes.
    pub(crate) places: &'a [Place],
}

/// An index that changes sign where the kernel passes the end of an array.
pub(crate) struct Seam(Affine);

impl Seam {
    /// The first position after the seam, if it lies across an `axis` of this extent.
    pub(crate) fn along(&self, axis: Var, extent: usize) -> Option<usize> {
        let position = match self.0.terms[..] {
            [(var, 1)] if var == axis => -self.0.offset,
            [(var, -1)] if var == axis => self.0.offset + 1,
            _ => return None,
        };
        position.try_into().ok().filter(|&position| position < extent)
    }
}

#[derive(Default)]
pub(crate) struct Expansion {
    /// It starts with each of the goal's nodes at each of its places, in order.
    pub(crate) instances: Vec<Instance>,
    pub(crate) seams: Vec<Seam>,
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
    pub(crate) fn expand(&mut self, goal: &Goal<'_>, mut row: Option<Row>) -> Expansion {
        loop {
            let mut growth = Growth::new(self, goal, row);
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
        let count = goal.nodes.len();
        let undecided = BinaryHeap::with_capacity(8);
        let mut growth =
            Self { context, goal, kernel, undecided, bytes: count * POINTER_BYTES, count };
        for (number, &node) in goal.nodes.iter().enumerate() {
            for place in goal.places {
                let output = growth.request(node, place.index.clone());
                growth.kernel.instances[output].used = number == 0;
            }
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
                    for &instance in instances.iter().rev() {
                        self.kernel.instances[instance].definition = self.define(node, instance);
                    }
                    // A join may leave some of its parts to other kernels.
                    for &input in &node.inputs {
                        let mark = &mut self.context.marks[input];
                        mark.uses += usize::from(mark.latest.is_some());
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
        Op::Extend(_) | Op::Join { .. } => 1,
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
