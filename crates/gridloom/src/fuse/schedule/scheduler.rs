//! Takes the highest node that must be stored, makes its jobs, and goes on to what they read.

use smallvec::{SmallVec, smallvec};

use super::budget::Budget;
use super::draft::{Draft, Drafter};
use super::expand::{Definition, EXPENSIVE, Expander, Expansion, Mark};
use super::index::{Affine, Vars};
use super::jobs::{Input, Job, Schedule, Slot, StoredEntry, Target};
use super::kernel::{FusedKernel, MemoryAccess, SlotId, Source};
use super::piece::{PieceIndices, Place};
use crate::Result;
use crate::device::{AccessMode, Device};
use crate::fuse::key::cache::{self, Compile};
use crate::fuse::layout::tuning::Tuning;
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
            self.add_jobs(id, std::mem::replace(&mut target, Target::New))?;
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

    /// What lies in memory needs no copy to take another shape, and a join is best written as it is.
    fn without_reshapes(&self, id: NodeId) -> NodeId {
        let node = &self.graph[id];
        match (&node.op, node.inputs.first().map(|&input| &self.graph[input])) {
            (Op::View(view), Some(input))
                if (input.is_in_memory() || matches!(input.op, Op::Join { .. }))
                    && input.len == node.len
                    && view.is_contiguous() =>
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

    fn add_jobs(&mut self, id: NodeId, target: Target<'_>) -> Result<()> {
        let (node, job) = (&self.graph[id], self.schedule.jobs.len());
        let Op::Call { operand, ref takes_view, outputs } = node.op else {
            return self.add_kernels(id, target);
        };
        let slot = self.slot_of[id].expect("a task has a slot");
        let outputs = slot..slot + outputs;
        for unread in self.unread.extract_if(.., |slot| outputs.contains(slot)) {
            self.schedule.slots[unread].last_reader = Some(job);
        }
        let inputs = node.inputs.iter().zip(takes_view);
        let inputs = inputs.map(|(&id, &takes_view)| self.input(id, takes_view)).collect();
        self.schedule.jobs.push(Job::Call { operand, inputs, outputs });
        Ok(())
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

    fn add_kernels(&mut self, id: NodeId, mut target: Target<'_>) -> Result<()> {
        let graph = self.graph;
        let nodes: SmallVec<[_; 2]> = [id].into_iter().chain(self.companions(id)).collect();
        let (slot_of, budget, tuning) = (&self.slot_of, self.budget, Tuning::of(self.device));
        let is_stored = &|id: NodeId| slot_of[id].is_some();
        let expander =
            Expander { graph, vars: &mut self.vars, marks: &mut self.marks, is_stored, budget };
        let overwritten = if let Target::Spare { operand } = target { operand } else { None };
        let is_in_place =
            |draft: &Draft| overwritten.is_some_and(|it| reads_in_step(graph, draft, it));
        let drafts = Drafter { expander, tuning }.drafts(&nodes, is_in_place);
        // If a second kernel failed, the first would already have overwritten part of its input.
        if overwritten.is_some() && !matches!(&drafts[..], [only] if is_in_place(only)) {
            target = Target::New;
        }

        for &(node, _) in &drafts[0].outputs[1..] {
            let place = self.tasks.iter().rposition(|&task| task == node);
            self.tasks.remove(place.expect("a companion is a task"));
            self.taken_along.push(node);
            self.shares_kernels = true;
        }
        // The last job runs first, and the others must keep any fault that it leaves.
        let first_to_run = self.schedule.jobs.len() + drafts.len() - 1;
        for draft in drafts {
            let is_first = self.schedule.jobs.len() == first_to_run;
            let mode = if is_first { AccessMode::Overwrite } else { AccessMode::Write };
            let mut kernel = self.bind(draft, mode);
            redirect(&mut kernel, target, &mut self.vars);
            let launch = cache::prepare(self.device, &kernel, &self.vars, self.compile)?;
            self.schedule.jobs.push(Job::Fused { launch, buffers: kernel.buffers });
        }
        if !matches!(target, Target::New) {
            (self.schedule.results[0], self.slot_of[id]) = (Source::Target, None);
        }
        Ok(())
    }

    /// Gives a draft its buffers, and makes tasks of the nodes that it reads.
    fn bind(&mut self, draft: Draft, mode: AccessMode) -> FusedKernel<'a> {
        let Draft { indices: PieceIndices { axes, places, .. }, expansion, outputs, .. } = draft;
        let mut kernel = FusedKernel::new(self.graph, axes, places.len());
        for (node, first) in outputs {
            let slot = Source::Slot(self.slot_of[node].expect("a task has a slot"));
            let buffer = kernel.add_buffer(slot, self.graph[node].element, mode);
            for (instance, Place { index, guard }) in (first..).zip(places.clone()) {
                kernel.stores.push(MemoryAccess { instance, buffer, address: index, guard });
            }
        }
        self.add_loads(&mut kernel, &expansion);
        kernel.expansion = expansion;
        kernel
    }

    /// Other tasks that a kernel for `first` could do along the way.
    fn companions(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        let nearby = self.tasks.iter().copied().rev().take(2 * MOST_OUTPUTS);
        nearby
            .filter(move |&task| self.go_together(first, task))
            .take(self.budget.most_operands().min(MOST_OUTPUTS).saturating_sub(1))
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
            kernel.loads.push(MemoryAccess { instance: id, buffer, address, guard: None });
        }
    }
}

/// Whether each element of a stored `operand` is read by no item but the one that would write it.
fn reads_in_step(graph: &LoweredGraph, draft: &Draft, operand: usize) -> bool {
    let Draft { indices: PieceIndices { places, .. }, expansion, .. } = draft;
    let one_writer_many_readers =
        !expansion.writes_rows && expansion.loops.iter().any(|it| it.cooperative);
    let is_own = |index: &Affine| places.iter().any(|it| it.index == *index && it.guard.is_none());
    expansion.instances.iter().all(|instance| match graph[instance.node].op {
        Op::Data { operand: read, .. } if read == operand => {
            !one_writer_many_readers && is_own(&instance.index)
        }
        _ => true,
    })
}

/// Has a kernel write its first output to `target`.
fn redirect(kernel: &mut FusedKernel<'_>, target: Target<'_>, vars: &mut Vars) {
    match target {
        Target::New => return,
        Target::Spare { operand } => {
            let source = operand.map(Source::Data);
            if let Some(read) = kernel.buffers.iter().position(|it| Some(it.source) == source) {
                kernel.update_in_place(read);
            }
        }
        Target::Part { start, len, part } => {
            for store in &mut kernel.stores[..kernel.places] {
                let coordinates = vars.coordinates(&store.address, &part.shape);
                store.address =
                    Affine::weighted(start as i64 + part.offset, &coordinates, &part.strides);
            }
            (kernel.writes_part, kernel.target_end) = (true, start + len);
            if part.reach() < len {
                kernel.buffers[0].mode = AccessMode::Write;
            }
        }
    }
    kernel.buffers[0].source = Source::Target;
}
