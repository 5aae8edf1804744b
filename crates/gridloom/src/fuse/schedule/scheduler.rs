//! Takes the highest node that must be stored, makes its job, and goes on to what that job reads.

use smallvec::{SmallVec, smallvec};

use super::budget::{Budget, POINTER_BYTES};
use super::expand::{Definition, EXPENSIVE, Expander, Expansion, Goal, Mark, Row};
use super::index::{Affine, VarList, Vars};
use super::jobs::{Input, Job, Schedule, Slot, StoredEntry, Target};
use super::kernel::{FusedKernel, MemoryAccess, SlotId, Source};
use crate::Result;
use crate::device::{AccessMode, Device};
use crate::fuse::key::cache::{self, Compile};
use crate::fuse::lower::{LoweredGraph, LoweredNode, NodeId, Op};
use crate::node::strided::Strided;

/// The most results that one kernel writes.
const MOST_OUTPUTS: usize = 8;

pub(super) struct Scheduler<'a> {
    graph: &'a LoweredGraph,
    device: &'a Device,
    budget: Budget,
    compile: Compile,
    schedule: Schedule,
    vars: Vars,
    marks: SmallVec<[Mark; 16]>,
    /// The nodes that no job stores yet, in order, so that the last has no user left to schedule.
    tasks: SmallVec<[NodeId; 2]>,
    /// For each node that is stored, its slot. A call has the slot of its first output.
    slot_of: SmallVec<[Option<SlotId>; 16]>,
    /// The slots of the outputs of calls that nothing has asked for so far.
    unread: Vec<SlotId>,
    /// The nodes that a kernel has taken from the tasks, to write beside its own.
    taken_along: Vec<NodeId>,
    /// Whether some kernel writes several nodes, which then share its faults.
    shares_kernels: bool,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(graph: &'a LoweredGraph, device: &'a Device, compile: Compile) -> Self {
        Self {
            graph,
            device,
            budget: Budget::for_data(device),
            compile,
            schedule: Schedule::default(),
            vars: Vars::default(),
            marks: smallvec![Mark::default(); graph.len()],
            tasks: SmallVec::new(),
            slot_of: smallvec![None; graph.len()],
            unread: Vec::new(),
            taken_along: Vec::new(),
            shares_kernels: false,
        }
    }

    /// Gives `None` if it would have to store a node that may fault unseen.
    pub(super) fn run(mut self, mut target: Target<'_>) -> Result<Option<Schedule>> {
        let graph = self.graph;
        let first = &graph[self.without_reshapes(graph.roots[0])];
        if matches!(target, Target::Spare { .. }) && (first.is_in_memory() || first.len == 0) {
            target = Target::New;
        }
        for &root in &graph.roots {
            let result = match target {
                Target::Part { .. } if root == graph.roots[0] => {
                    Source::Slot(self.store(root, None))
                }
                _ => self.source_of(root, None),
            };
            self.schedule.results.push(result);
        }
        while let Some(id) = self.tasks.pop() {
            if graph[id].may_fault_unseen {
                return Ok(None);
            }
            let job = self.job_for(id, std::mem::replace(&mut target, Target::New))?;
            self.schedule.jobs.push(job);
        }
        self.schedule.stored =
            (0..graph.len()).rev().filter_map(|id| self.stored_entry(id)).collect();
        Ok(Some(self.schedule))
    }

    fn stored_entry(&self, id: NodeId) -> Option<StoredEntry> {
        let (node, slot) = (&self.graph[id], self.slot_of[id].filter(|_| self.graph[id].len > 0)?);
        let count = if let Op::Call { outputs, .. } = node.op { outputs } else { 1 };
        let is_cheap = !node.is_standalone() && node.cost < EXPENSIVE;
        Some(StoredEntry {
            entry: node.entry?,
            slots: slot..slot + count,
            is_cheap_result: is_cheap && self.schedule.slots[slot].last_reader.is_none(),
            faults_are_its_own: !node.can_fault && !self.shares_kernels,
        })
    }

    /// What lies in memory needs no copy to take another shape.
    fn without_reshapes(&self, id: NodeId) -> NodeId {
        let node = &self.graph[id];
        match (&node.op, node.inputs.first().map(|&input| &self.graph[input])) {
            (Op::View(view), Some(input))
                if input.is_in_memory() && input.len == node.len && view.is_contiguous() =>
            {
                node.inputs[0]
            }
            _ => id,
        }
    }

    /// Where the job `reader` finds a node. Jobs ask in the reverse of the order that they run in.
    fn source_of(&mut self, id: NodeId, reader: Option<usize>) -> Source {
        let id = self.without_reshapes(id);
        match self.graph[id].op {
            Op::Data { operand, .. } => Source::Data(operand),
            Op::Output(number) => {
                let slot = self.store(self.graph[id].inputs[0], None) + number;
                if let Some(place) = self.unread.iter().position(|&unread| unread == slot) {
                    self.schedule.slots[self.unread.swap_remove(place)].last_reader = reader;
                }
                Source::Slot(slot)
            }
            _ => Source::Slot(self.store(id, reader)),
        }
    }

    fn store(&mut self, id: NodeId, last_reader: Option<usize>) -> SlotId {
        if let Some(slot) = self.slot_of[id] {
            // The kernel that took it along runs after this reader, which needs it stored sooner.
            if let Some(place) = self.taken_along.iter().position(|&taken| taken == id) {
                self.taken_along.swap_remove(place);
                self.add_task(id);
            }
            return slot;
        }
        let (node, slots) = (&self.graph[id], &mut self.schedule.slots);
        let (first, slot) =
            (slots.len(), Slot { shape: node.shape.clone(), element: node.element, last_reader });
        if let Op::Call { outputs, .. } = node.op {
            slots.resize(first + outputs, slot);
            self.unread.extend(first..first + outputs);
        } else {
            slots.push(slot);
        }
        if node.len > 0 {
            self.add_task(id);
        }
        *self.slot_of[id].insert(first)
    }

    fn add_task(&mut self, id: NodeId) {
        self.tasks.insert(self.tasks.partition_point(|&task| task < id), id);
    }

    fn job_for(&mut self, id: NodeId, target: Target<'_>) -> Result<Job> {
        let (node, job) = (&self.graph[id], self.schedule.jobs.len());
        let slot = self.slot_of[id].expect("a task has a slot");
        Ok(match node.op {
            Op::Join { axis } => {
                let parts = node.inputs.iter().map(|&part| self.input(part, false)).collect();
                Job::Join { axis, parts, output: slot }
            }
            Op::Call { operand, ref takes_view, outputs } => {
                let outputs = slot..slot + outputs;
                for unread in self.unread.extract_if(.., |slot| outputs.contains(slot)) {
                    self.schedule.slots[unread].last_reader = Some(job);
                }
                let inputs = node.inputs.iter().zip(takes_view);
                let inputs = inputs.map(|(&id, &takes_view)| self.input(id, takes_view)).collect();
                Job::Call { operand, inputs, outputs }
            }
            _ => {
                let kernel = self.fuse(id, target);
                let launch = cache::prepare(self.device, &kernel, &self.vars, self.compile)?;
                Job::Fused { launch, buffers: kernel.buffers }
            }
        })
    }

    /// An input of the next job, which reads through a view if it may and that saves a copy.
    fn input(&mut self, id: NodeId, takes_view: bool) -> Input {
        let (node, reader) = (&self.graph[id], Some(self.schedule.jobs.len()));
        if let (Op::View(view), true) = (&node.op, takes_view) {
            // What a view discards must not be computed: it may be expensive, or fault.
            let source = &self.graph[node.inputs[0]];
            if source.is_in_memory() || view.reach() == source.len {
                return Input {
                    source: self.source_of(node.inputs[0], reader),
                    view: view.clone(),
                };
            }
        }
        Input { source: self.source_of(id, reader), view: Strided::dense(&node.shape) }
    }

    fn fuse(&mut self, id: NodeId, target: Target<'_>) -> FusedKernel<'a> {
        let graph = self.graph;
        let mut axes = self.vars.axes(&graph[id].shape);
        let dense = self.vars.row_major(&axes);
        let row = self.scanned_row(id, &mut axes);
        let mut outputs: SmallVec<[_; 2]> = smallvec![(id, dense.clone())];
        if row.is_none() {
            outputs.extend(self.companions(id).map(|node| (node, dense.clone())));
        }

        let (slot_of, budget) = (&self.slot_of, self.budget);
        let is_stored = &|id: NodeId| slot_of[id].is_some();
        let expander =
            Expander { graph, vars: &mut self.vars, marks: &mut self.marks, is_stored, budget };
        let expansion = expander.expand(&Goal { axes: &axes, outputs: &outputs }, row);

        let mut kernel = FusedKernel::new(graph, axes);
        for (instance, &(node, _)) in outputs.iter().enumerate() {
            if matches!(expansion.instances[instance].definition, Definition::Stored) {
                continue;
            }
            if instance > 0 {
                let place = self.tasks.iter().rposition(|&task| task == node);
                self.tasks.remove(place.expect("a companion is a task"));
                self.taken_along.push(node);
                self.shares_kernels = true;
            }
            let slot = Source::Slot(self.slot_of[node].expect("a task has a slot"));
            let buffer = kernel.add_buffer(slot, graph[node].element, AccessMode::Overwrite);
            kernel.stores.push(MemoryAccess { instance, buffer, address: dense.clone() });
        }
        self.add_loads(&mut kernel, &expansion);
        kernel.expansion = expansion;
        if redirect(&mut kernel, target) {
            (self.schedule.results[0], self.slot_of[id]) = (Source::Target, None);
        }
        kernel
    }

    /// For a scan, puts its axis last, and the others as they are in the starts of its chunks.
    fn scanned_row(&mut self, id: NodeId, axes: &mut VarList) -> Option<Row> {
        let node = &self.graph[id];
        let Op::Scan(scan) = &node.op else { return None };
        let earlier = node.shape[..scan.axis].iter().filter(|&&extent| extent > 1).count();
        let scanned = axes.remove(earlier);
        let chunk = scan.split.map(|split| {
            let which = self.vars.axes(&[node.shape[scan.axis].div_ceil(split.chunk)])[0];
            axes.insert(split.axis.min(axes.len()), which);
            (split.chunk, which.into())
        });
        axes.push(scanned);
        Some(Row { cooperative: scan.cooperative, chunk })
    }

    /// Other tasks that a kernel for `first` could do along the way.
    fn companions(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        let most = (self.budget.bytes / POINTER_BYTES).min(self.budget.count) / 4;
        let nearby = self.tasks.iter().copied().rev().take(2 * MOST_OUTPUTS);
        nearby
            .filter(move |&task| self.go_together(first, task))
            .take(most.min(MOST_OUTPUTS).saturating_sub(1))
    }

    fn go_together(&self, a: NodeId, b: NodeId) -> bool {
        let graph = self.graph;
        let chunks = |node: &'a LoweredNode| match &node.op {
            Op::Reduce(stage) => stage
                .split
                .map(|split| (split, stage.axes, stage.cooperative, &graph[node.inputs[0]].shape)),
            _ => None,
        };
        let (first, other) = (&graph[a], &graph[b]);
        first.shape == other.shape
            && chunks(first) == chunks(other)
            && !other.may_fault_unseen
            && (chunks(other).is_some() || graph.roots.contains(&b))
    }

    fn add_loads(&mut self, kernel: &mut FusedKernel<'a>, expansion: &Expansion) {
        let reader = Some(self.schedule.jobs.len());
        let mut buffers: SmallVec<[Option<usize>; 16]> = smallvec![None; expansion.instances.len()];
        for (id, instance) in expansion.instances.iter().enumerate() {
            let (node, mut address) = (&self.graph[instance.node], instance.index.clone());
            let source = match (&instance.definition, &node.op) {
                (_, &Op::Data { operand, offset }) => {
                    address.offset += offset as i64;
                    Source::Data(operand)
                }
                (Definition::Stored, Op::Output(_)) if instance.used => {
                    self.source_of(instance.node, reader)
                }
                (Definition::Stored, _) if instance.used => {
                    Source::Slot(self.store(instance.node, reader))
                }
                _ => continue,
            };
            let shared = instance.sibling.and_then(|sibling| buffers[sibling]);
            let buffer =
                shared.unwrap_or_else(|| kernel.add_buffer(source, node.element, AccessMode::Read));
            buffers[id] = Some(buffer);
            kernel.loads.push(MemoryAccess { instance: id, buffer, address });
        }
    }
}

/// Has a kernel write its first output to `target` if it can, and says whether it does.
fn redirect(kernel: &mut FusedKernel<'_>, target: Target<'_>) -> bool {
    match target {
        Target::New => return false,
        Target::Spare { operand } => {
            let source = operand.map(Source::Data);
            let read = kernel.buffers.iter().position(|buffer| Some(buffer.source) == source);
            if read.is_some_and(|read| !kernel.update_in_place(read)) {
                return false;
            }
        }
        Target::Part { start, len, part } => {
            let mut address = Affine::constant(start as i64 + part.offset);
            let moving = part.axes().filter(|(extent, _)| *extent > 1);
            kernel.axes.iter().zip(moving).for_each(|(&axis, (_, by))| address.add_term(axis, by));
            kernel.stores[0].address = address;
            (kernel.writes_part, kernel.target_end) = (true, start + len);
            if part.reach() < len {
                kernel.buffers[0].mode = AccessMode::Write;
            }
        }
    }
    kernel.buffers[0].source = Source::Target;
    true
}
