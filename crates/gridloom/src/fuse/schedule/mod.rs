//! Divides a graph into jobs, from its results back to its data.

pub(super) mod budget;
pub(super) mod dag;
pub(super) mod expand;
pub(super) mod index;
pub(super) mod kernel;
pub(super) mod signature;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::budget::{Budget, POINTER_BYTES};
use self::dag::{Dag, NodeId};
use self::expand::{Definition, Expander, Expansion, Goal, Mark, Row};
use self::index::{Affine, VarList, Vars};
use self::kernel::{Buffer, Draft, SlotId, Source, Transfer};
use super::key::cache::{self, Compile, Prepared};
use crate::Result;
use crate::device::{Device, Shape, Tensor, Use};
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;
use crate::node::{Kind, Node};

/// The most results that one kernel writes.
const MOST_OUTPUTS: usize = 8;

/// Where the one root of a graph should go, if not into new storage.
#[derive(Clone, Copy)]
pub(crate) enum Destination<'a> {
    /// This whole tensor, which only the graph still reads, if the kernel allows.
    Reuse(&'a Tensor),
    /// This part of a tensor that the graph does not read.
    Part(&'a Tensor, &'a Strided),
}

/// A result or a temporary.
pub(crate) struct Slot {
    pub(crate) shape: Shape,
    pub(crate) element: ElementType,
    /// The job after which it is freed. Results have none.
    pub(crate) last_reader: Option<usize>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every job is fused")]
pub(crate) enum Job {
    Fused { kernel: Prepared, buffers: SmallVec<[Buffer; 4]> },
    Opaque { node: NodeId, inputs: Vec<Source>, output: SlotId },
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// The last to run comes first.
    pub(crate) jobs: SmallVec<[Job; 1]>,
    pub(crate) slots: SmallVec<[Slot; 2]>,
    /// One for each root.
    pub(crate) results: SmallVec<[Source; 2]>,
}

/// A slot that no job fills yet.
struct Task {
    node: NodeId,
    slot: SlotId,
    /// The elements to compute, if not all.
    piece: Option<Affine>,
}

struct Scheduler<'a> {
    dag: &'a Dag<'a>,
    device: &'a Device,
    budget: Budget,
    compile: Compile,
    schedule: Schedule,
    vars: Vars,
    marks: SmallVec<[Mark; 16]>,
    /// Sorted by node, so that the last has no user left to schedule.
    tasks: SmallVec<[Task; 2]>,
    /// For each node, the slot of the task that will store it whole.
    whole: SmallVec<[Option<SlotId>; 16]>,
    pieces: FxHashMap<(NodeId, Affine), SlotId>,
}

/// Prepares the kernels that the jobs need, and runs nothing.
pub(crate) fn schedule<'a>(
    dag: &'a Dag<'a>,
    device: &'a Device,
    destination: Option<Destination<'_>>,
    compile: Compile,
) -> Result<Schedule> {
    let mut scheduler = Scheduler {
        dag,
        device,
        budget: Budget::for_data(device),
        compile,
        schedule: Schedule::default(),
        vars: Vars::default(),
        marks: smallvec![Mark::default(); dag.len()],
        tasks: SmallVec::new(),
        whole: smallvec![None; dag.len()],
        pieces: FxHashMap::default(),
    };
    for &root in &dag.roots {
        let result = match destination {
            Some(_) => Source::Slot(scheduler.store_whole(root, None)),
            None => scheduler.source_of_whole(root, None),
        };
        scheduler.schedule.results.push(result);
    }
    let mut destination = destination;
    while let Some(task) = scheduler.tasks.pop() {
        scheduler.plan(task, destination.take())?;
    }
    Ok(scheduler.schedule)
}

impl<'a> Scheduler<'a> {
    fn node(&self, id: NodeId) -> &'a Node {
        self.dag[id].node
    }

    fn source_of_whole(&mut self, id: NodeId, reader: Option<usize>) -> Source {
        match self.node(id).tensor() {
            Some(_) => Source::Data(id),
            None => Source::Slot(self.store_whole(id, reader)),
        }
    }

    fn store_whole(&mut self, id: NodeId, reader: Option<usize>) -> SlotId {
        let slot = self.whole[id].unwrap_or_else(|| self.add_task(id, None, reader));
        *self.whole[id].insert(slot)
    }

    fn store_piece(&mut self, id: NodeId, index: &Affine, reader: usize) -> SlotId {
        let key = (id, index.clone());
        let known = self.pieces.get(&key).copied();
        let slot = known.unwrap_or_else(|| self.add_task(id, Some(index.clone()), Some(reader)));
        self.pieces.insert(key, slot);
        slot
    }

    fn add_task(
        &mut self,
        id: NodeId,
        piece: Option<Affine>,
        last_reader: Option<usize>,
    ) -> SlotId {
        let (node, slot) = (self.node(id), self.schedule.slots.len());
        let shape = match &piece {
            Some(index) => smallvec![self.vars.volume(&self.vars.axes_of(index))],
            None => node.shape.clone(),
        };
        self.schedule.slots.push(Slot { shape, element: node.element, last_reader });
        if node.len > 0 {
            let place = self.tasks.partition_point(|task| task.node <= id);
            self.tasks.insert(place, Task { node: id, slot, piece });
        }
        slot
    }

    fn plan(&mut self, task: Task, destination: Option<Destination<'_>>) -> Result<()> {
        let reader = Some(self.schedule.jobs.len());
        let job = if let Kind::Opaque(_) = &self.node(task.node).kind {
            let inputs = self.dag[task.node].inputs.iter();
            let inputs = inputs.map(|&input| self.source_of_whole(input, reader)).collect();
            Job::Opaque { node: task.node, inputs, output: task.slot }
        } else {
            let draft = self.draft(task, destination);
            Job::Fused {
                kernel: cache::prepare(self.device, &draft, &self.vars, self.compile)?,
                buffers: draft.buffers,
            }
        };
        self.schedule.jobs.push(job);
        Ok(())
    }

    fn draft(&mut self, task: Task, destination: Option<Destination<'_>>) -> Draft<'a> {
        let mut axes = match &task.piece {
            Some(index) => self.vars.axes_of(index),
            None => self.vars.axes(&self.node(task.node).shape),
        };
        let dense = self.vars.row_major(&axes);
        let row = self.scanned_row(task.node, &mut axes);
        let mut outputs: SmallVec<[_; 2]> = SmallVec::new();
        outputs.push((task.node, task.piece.clone().unwrap_or_else(|| dense.clone())));
        if task.piece.is_none() && row.is_none() {
            outputs.extend(self.companions(task.node).map(|node| (node, dense.clone())));
        }

        let (dag, whole, budget) = (self.dag, &self.whole, self.budget);
        let is_stored = &|id: NodeId| whole[id].is_some();
        let expander =
            Expander { dag, vars: &mut self.vars, marks: &mut self.marks, is_stored, budget };
        let expansion = expander.expand(&Goal { axes: &axes, outputs: &outputs }, row);

        let mut draft = Draft::new(dag, axes);
        for (instance, &(node, _)) in outputs.iter().enumerate() {
            let slot = match expansion.instances[instance].definition {
                Definition::Stored => continue,
                _ if instance == 0 => task.slot,
                _ => self.claim(node),
            };
            let buffer =
                draft.add_buffer(Source::Slot(slot), self.node(node).element, Use::Overwrite);
            draft.stores.push(Transfer { instance, buffer, address: dense.clone() });
        }
        if task.piece.is_none() {
            self.whole[task.node] = None;
        }
        self.add_loads(&mut draft, &expansion);
        draft.expansion = expansion;
        if let Some(destination) = destination {
            self.redirect(&mut draft, destination);
        }
        draft
    }

    /// For a scan, puts its axis last, and the others as they are in the starts of its chunks.
    fn scanned_row(&mut self, id: NodeId, axes: &mut VarList) -> Option<Row> {
        let node = self.node(id);
        let Kind::Scan(scan) = &node.kind else { return None };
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
        let nearby = self.tasks.iter().rev().take(2 * MOST_OUTPUTS);
        nearby
            .filter(move |task| task.piece.is_none() && self.go_together(first, task.node))
            .map(|task| task.node)
            .take(most.min(MOST_OUTPUTS).saturating_sub(1))
    }

    fn go_together(&self, a: NodeId, b: NodeId) -> bool {
        let chunks = |node: &'a Node| match &node.kind {
            Kind::Reduce(reduction) => reduction
                .split
                .map(|split| (split, reduction.axes, reduction.cooperative, &node.inputs[0].shape)),
            _ => None,
        };
        let (first, other) = (self.node(a), self.node(b));
        first.shape == other.shape
            && chunks(first) == chunks(other)
            && (chunks(other).is_some() || self.dag.roots.contains(&b))
    }

    /// Takes over the task that stores `node` whole.
    fn claim(&mut self, node: NodeId) -> SlotId {
        let slot = self.whole[node].take().expect("a companion is a pending task");
        let place = self.tasks.iter().rposition(|task| task.slot == slot);
        self.tasks.remove(place.expect("a companion is a pending task")).slot
    }

    fn add_loads(&mut self, draft: &mut Draft<'a>, expansion: &Expansion) {
        let reader = self.schedule.jobs.len();
        let mut buffers: SmallVec<[Option<usize>; 16]> = smallvec![None; expansion.instances.len()];
        for (id, instance) in expansion.instances.iter().enumerate() {
            let (node, mut address) = (self.node(instance.node), instance.index.clone());
            let mut shared = instance.sibling.and_then(|sibling| buffers[sibling]);
            let source = match (&instance.definition, node.tensor()) {
                (_, Some(tensor)) => {
                    address.offset += tensor.offset() as i64;
                    Source::Data(instance.node)
                }
                (Definition::Stored, _)
                    if instance.used && self.dag[instance.node].is_piecewise() =>
                {
                    (address, shared) = (self.vars.row_major(&self.vars.axes_of(&address)), None);
                    Source::Slot(self.store_piece(instance.node, &instance.index, reader))
                }
                (Definition::Stored, _) if instance.used => {
                    self.source_of_whole(instance.node, Some(reader))
                }
                _ => continue,
            };
            let buffer =
                shared.unwrap_or_else(|| draft.add_buffer(source, node.element, Use::Read));
            buffers[id] = Some(buffer);
            draft.loads.push(Transfer { instance: id, buffer, address });
        }
    }

    fn redirect(&mut self, draft: &mut Draft<'a>, destination: Destination<'_>) {
        match destination {
            Destination::Part(tensor, part) => {
                draft.stores[0].address = part_address(tensor, part, &draft.axes);
                (draft.writes_part, draft.target_end) = (true, tensor.offset() + tensor.len());
                if part.reach() < tensor.len() {
                    draft.buffers[0].usage = Use::Write;
                }
            }
            Destination::Reuse(tensor) => {
                let target = self.dag.reader_of(tensor).map(Source::Data);
                if let Some(read) =
                    draft.buffers.iter().position(|buffer| Some(buffer.source) == target)
                    && !draft.update_in_place(read)
                {
                    return;
                }
            }
        }
        draft.buffers[0].source = Source::Target;
        self.schedule.results[0] = Source::Target;
    }
}

fn part_address(tensor: &Tensor, part: &Strided, axes: &VarList) -> Affine {
    let mut address = Affine::constant(tensor.offset() as i64 + part.offset);
    for (&axis, (_, stride)) in axes.iter().zip(part.axes().filter(|(extent, _)| *extent > 1)) {
        address.add_term(axis, stride);
    }
    address
}
