//! Runs a schedule, holding each temporary only while it is needed.

use std::panic::Location;
use std::sync::Arc;

use smallvec::SmallVec;

use super::key::cache::{Compile, Prepared, compile_together};
use super::memo::Memo;
use super::schedule::dag::{Dag, NodeId};
use super::schedule::kernel::{Buffer, SlotId, Source};
use super::schedule::signature::Signature;
use super::schedule::{Destination, Job, Schedule, schedule};
use crate::Result;
use crate::device::{Device, Tensor, Use};
use crate::launch::Binding;
use crate::node::Kind;
use crate::node::strided::Strided;

type Caller = &'static Location<'static>;

/// Gives a tensor for each root.
pub(crate) fn evaluate(
    dag: &Dag<'_>,
    device: &Device,
    at: Caller,
) -> Result<SmallVec<[Tensor; 2]>> {
    run(dag, device, None, at)
}

/// Gives the one root, in the storage of `spare` if that is safe. Only the graph reads `spare`.
pub(crate) fn evaluate_reusing(dag: &Dag<'_>, spare: &Tensor, at: Caller) -> Result<Tensor> {
    Ok(run(dag, spare.device(), Some(Destination::Reuse(spare)), at)?.swap_remove(0))
}

/// Writes the one root, neither standalone nor empty, to part of a tensor that it does not read.
pub(crate) fn evaluate_into(
    dag: &Dag<'_>,
    target: &Tensor,
    part: &Strided,
    at: Caller,
) -> Result<()> {
    run(dag, target.device(), Some(Destination::Part(target, part)), at).map(drop)
}

fn run(
    dag: &Dag<'_>,
    device: &Device,
    destination: Option<Destination<'_>>,
    at: Caller,
) -> Result<SmallVec<[Tensor; 2]>> {
    dag.entries().iter().try_for_each(|entry| entry.node.check_data())?;
    let schedule = find_or_schedule(dag, device, destination)?;
    let target =
        destination.map(|(Destination::Reuse(tensor) | Destination::Part(tensor, _))| tensor);
    let mut run = Run { dag, device, schedule: &schedule, target, slots: SmallVec::new(), at };
    schedule.slots.iter().for_each(|_| run.slots.push(None));

    for (number, job) in schedule.jobs.iter().enumerate().rev() {
        match job {
            Job::Fused { kernel, buffers } => {
                let sources = buffers.iter().map(|buffer| buffer.source);
                run.with_slots(number, sources, |run| run.launch(kernel, buffers))?;
            }
            Job::Opaque { node, inputs, output } => {
                let sources = inputs.iter().copied().chain([Source::Slot(*output)]);
                run.with_slots(number, sources, |run| run.call(*node, inputs, *output))?;
            }
        }
    }
    let mut results = SmallVec::new();
    for (position, &result) in schedule.results.iter().enumerate() {
        run.allocate(result)?;
        let last = match result {
            Source::Slot(slot) if position + 1 == schedule.results.len() => run.slots[slot].take(),
            _ => None,
        };
        results.push(last.unwrap_or_else(|| run.tensor(result).clone()));
    }
    Ok(results)
}

fn find_or_schedule(
    dag: &Dag<'_>,
    device: &Device,
    destination: Option<Destination<'_>>,
) -> Result<Arc<Schedule>> {
    /// The nodes of a graph that weighs as much as an ordinary one, among those remembered.
    const ORDINARY_NODES: usize = 256;

    let known = device.extension::<Memo<Box<[usize]>, Schedule>>();
    let signature = Signature::of(dag, destination);
    if let Some(schedule) = known.get(signature.words()) {
        return Ok(schedule);
    }
    let mut planned = schedule(dag, device, destination, Compile::Later)?;
    let kernels = planned.jobs.iter().filter_map(|job| match job {
        Job::Fused { kernel, .. } => Some(kernel),
        Job::Opaque { .. } => None,
    });
    if !compile_together(device, &kernels.collect::<Vec<_>>())? {
        planned = schedule(dag, device, destination, Compile::Now)?;
    }
    Ok(known.keep(signature.words().into(), planned, dag.len().div_ceil(ORDINARY_NODES)))
}

struct Run<'a, 'd> {
    dag: &'a Dag<'d>,
    device: &'a Device,
    schedule: &'a Schedule,
    target: Option<&'a Tensor>,
    slots: SmallVec<[Option<Tensor>; 2]>,
    at: Caller,
}

impl Run<'_, '_> {
    /// Allocates what a job writes, runs it, and frees what no later job reads.
    fn with_slots(
        &mut self,
        job: usize,
        sources: impl Iterator<Item = Source> + Clone,
        work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        sources.clone().try_for_each(|source| self.allocate(source))?;
        work(self)?;
        for source in sources {
            if let Source::Slot(slot) = source
                && self.schedule.slots[slot].last_reader == Some(job)
            {
                self.slots[slot] = None;
            }
        }
        Ok(())
    }

    fn allocate(&mut self, source: Source) -> Result<()> {
        if let Source::Slot(id) = source
            && self.slots[id].is_none()
        {
            let slot = &self.schedule.slots[id];
            self.slots[id] = Some(Tensor::uninit(self.device, &slot.shape, slot.element.size())?);
        }
        Ok(())
    }

    fn tensor(&self, source: Source) -> &Tensor {
        let tensor = match source {
            Source::Data(node) => self.dag[node].node.tensor(),
            Source::Slot(slot) => self.slots[slot].as_ref(),
            Source::Target => self.target,
        };
        tensor.expect("a job names only tensors that exist by then")
    }

    fn call(&self, node: NodeId, inputs: &[Source], output: SlotId) -> Result<()> {
        let Kind::Opaque(algorithm) = &self.dag[node].node.kind else {
            unreachable!("an opaque job is for an opaque node")
        };
        let inputs: Vec<Tensor> = inputs.iter().map(|&input| self.tensor(input).clone()).collect();
        algorithm(&inputs, self.tensor(Source::Slot(output)), self.at)
    }

    fn launch(&self, kernel: &Prepared, buffers: &[Buffer]) -> Result<()> {
        let table;
        let mut bindings: SmallVec<[Binding<'_>; 12]> = SmallVec::new();
        for buffer in buffers {
            bindings.push(Binding::Tensor(self.tensor(buffer.source), buffer.usage));
        }
        for &node in &kernel.scalars {
            if let Kind::Scalar(bytes) = &self.dag[node].node.kind {
                bindings.push(Binding::Value(bytes));
            }
        }
        let numbers = &kernel.numbers;
        if kernel.spilled {
            table = Tensor::upload(self.device, &[numbers.len()], 1, numbers)?;
            bindings.push(Binding::Tensor(&table, Use::Read));
        } else {
            numbers.chunks(kernel.number_size).for_each(|it| bindings.push(Binding::Value(it)));
        }
        kernel.launch(self.device, &bindings, self.at)
    }
}
