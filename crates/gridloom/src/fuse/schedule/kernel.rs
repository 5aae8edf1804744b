//! A fused kernel whose work and memory are settled, but not its layout.

use std::mem;

use smallvec::SmallVec;

use super::expand::{Definition, Expansion, InstanceId};
use super::index::{Affine, VarList, Vars};
use crate::device::AccessMode;
use crate::fuse::lower::{LoweredGraph, LoweredNode, Op};
use crate::node::Bits;
use crate::node::element_type::ElementType;

/// An index into [`Schedule::slots`](crate::fuse::schedule::Schedule::slots).
pub(crate) type SlotId = usize;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The tensor at this position among the operands.
    Data(usize),
    Slot(SlotId),
    /// The tensor that an assignment writes.
    Target,
}

pub(crate) struct Buffer {
    pub(crate) source: Source,
    pub(crate) element: ElementType,
    pub(crate) mode: AccessMode,
}

/// A load or a store of an instance.
pub(crate) struct MemoryAccess {
    pub(crate) instance: InstanceId,
    pub(crate) buffer: usize,
    /// In elements from the start of the storage.
    pub(crate) address: Affine,
    /// As in a [`Place`](super::piece::Place).
    pub(crate) guard: Option<(Affine, i64)>,
}

pub(crate) struct FusedKernel<'a> {
    graph: &'a LoweredGraph,
    /// The axes of the outputs.
    pub(crate) axes: VarList,
    /// How many elements of each output an item writes.
    pub(crate) places: usize,
    pub(crate) expansion: Expansion,
    pub(crate) buffers: SmallVec<[Buffer; 4]>,
    /// In the order of their instances.
    pub(crate) loads: SmallVec<[MemoryAccess; 4]>,
    pub(crate) stores: SmallVec<[MemoryAccess; 2]>,
    /// Whether the output is part of a tensor, at an offset that may move from launch to launch.
    pub(crate) writes_part: bool,
    /// The end of that tensor in its storage, in elements.
    pub(crate) target_end: usize,
}

impl<'a> FusedKernel<'a> {
    pub(crate) fn new(graph: &'a LoweredGraph, axes: VarList, places: usize) -> Self {
        let (buffers, loads, stores) = Default::default();
        Self {
            graph,
            axes,
            places,
            expansion: Expansion::default(),
            buffers,
            loads,
            stores,
            writes_part: false,
            target_end: 0,
        }
    }

    pub(crate) fn node_of(&self, instance: InstanceId) -> &'a LoweredNode {
        &self.graph[self.expansion.instances[instance].node]
    }

    pub(crate) fn add_buffer(
        &mut self,
        source: Source,
        element: ElementType,
        mode: AccessMode,
    ) -> usize {
        self.buffers.push(Buffer { source, element, mode });
        self.buffers.len() - 1
    }

    pub(crate) fn accesses(&self) -> impl Iterator<Item = &MemoryAccess> + Clone {
        self.loads.iter().chain(&self.stores)
    }

    pub(crate) fn is_scan(&self) -> bool {
        matches!(self.node_of(0).op, Op::Scan(_))
    }

    /// Whether it goes along a row again after reducing it: to write it, or to reduce it once more.
    pub(crate) fn rereads_rows(&self) -> bool {
        if self.expansion.writes_rows {
            return true;
        }
        let instances = &self.expansion.instances;
        let is_reduction = |&id: &usize| match instances[id].definition {
            Definition::Reduce { reduction_loop, .. } => {
                self.expansion.loops[reduction_loop].cooperative
            }
            _ => false,
        };
        let mut pending: Vec<_> = (0..instances.len()).filter(is_reduction).collect();
        let mut is_operand = vec![false; instances.len()];
        while let Some(id) = pending.pop() {
            let inputs = instances[id].definition.inputs().into_iter();
            pending.extend(inputs.filter(|&input| !mem::replace(&mut is_operand[input], true)));
        }
        (0..instances.len()).filter(is_reduction).any(|id| is_operand[id])
    }

    /// Whether its results depend on the order in which it reduces.
    pub(crate) fn rounds_a_reduction(&self) -> bool {
        self.expansion.instances.iter().enumerate().any(|(id, instance)| {
            match (&instance.definition, self.node_of(id)) {
                (Definition::Reduce { .. }, LoweredNode { op: Op::Reduce(it), element, .. }) => {
                    element.layout().leaves().iter().any(|leaf| it.reducer.rounds(leaf.scalar))
                }
                _ => false,
            }
        })
    }

    /// The loads that move along a reduction loop, each with all the axes that it moves along.
    pub(crate) fn looped_loads(
        &self,
        vars: &Vars,
    ) -> impl Iterator<Item = (&MemoryAccess, VarList)> {
        let loads = self.loads.iter().map(|load| (load, vars.axes_of(&load.address)));
        loads.filter(|(_, axes)| {
            self.expansion.loops.iter().flat_map(|it| &it.axes).any(|axis| axes.contains(axis))
        })
    }

    /// Whether one of its loops reads only part of an array.
    pub(crate) fn reduces_a_slice(&self, vars: &Vars) -> bool {
        self.looped_loads(vars)
            .any(|(load, axes)| vars.volume(&axes) < self.node_of(load.instance).len)
    }

    /// Whether it stores only elements of no size, and cannot fault.
    pub(crate) fn has_no_effect(&self) -> bool {
        let mut outputs = self.stores.iter().map(|store| self.node_of(store.instance));
        outputs.all(|node| node.element.size() == 0 && !node.can_fault)
    }

    /// The indices whose runs share work, with the length of those runs.
    pub(crate) fn shared_runs(&self) -> impl Iterator<Item = (&Affine, usize)> + Clone {
        self.expansion.instances.iter().filter_map(|instance| match self.graph[instance.node].op {
            Op::Position(Bits::Run(length)) => Some((&instance.index, length)),
            _ => None,
        })
    }

    /// Every index that the kernel computes.
    pub(crate) fn indices<'v>(&'v self, vars: &'v Vars) -> SmallVec<[&'v Affine; 8]> {
        let instances = self.expansion.instances.iter();
        let positions = instances.filter(|i| matches!(self.graph[i.node].op, Op::Position(_)));
        let chunks = self.expansion.loops.iter().filter_map(|it| it.chunk.as_ref());
        let mut indices: SmallVec<[_; 8]> = self.accesses().map(|access| &access.address).collect();
        indices
            .extend(positions.map(|instance| &instance.index).chain(chunks.map(|chunk| &chunk.1)));
        indices.extend(self.stores.iter().filter_map(|store| Some(&store.guard.as_ref()?.0)));
        for instance in &self.expansion.instances {
            if let Definition::Joined { coordinate, .. } = &instance.definition {
                indices.push(coordinate);
            }
        }
        let derived = vars.reached_from(indices.iter().copied());
        indices.extend(derived.into_iter().filter_map(|var| vars[var].origin.operand()));
        indices
    }

    /// Makes the buffer `read` the first output too.
    pub(crate) fn update_in_place(&mut self, read: usize) {
        // The output was buffer 0.
        self.buffers.remove(read);
        self.buffers[0].mode = AccessMode::Write;
        for load in &mut self.loads {
            load.buffer =
                if load.buffer == read { 0 } else { load.buffer - usize::from(load.buffer > read) };
        }
    }
}
