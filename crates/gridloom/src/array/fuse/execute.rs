//! Runs a schedule, holding each temporary only while it is needed.

use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::ValueBytes;
use smallvec::{SmallVec, smallvec};

use super::cache::Prepared;
use super::dag::{Dag, NodeId};
use super::draft::{Buffer, SlotId, Source};
use super::memo::Memo;
use super::schedule::{Destination, Job, Schedule, schedule};
use super::signature::Signature;
use crate::Result;
use crate::array::node::Kind;
use crate::array::strided::Strided;
use crate::device::{Device, Tensor, Use};
use crate::launch::Binding;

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
    let plan = || schedule(dag, device, destination);
    let schedule = match Signature::of(dag, destination) {
        Some(signature) => {
            device.extension::<Memo<Signature, Schedule>>().get_or_make(signature, |_| plan())?
        }
        None => Arc::new(plan()?),
    };
    let target =
        destination.map(|(Destination::Reuse(tensor) | Destination::Part(tensor, _))| tensor);
    let slots = smallvec![None; schedule.slots.len()];
    let mut run = Run { dag, device, schedule: &schedule, target, slots, at };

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
    schedule
        .results
        .iter()
        .map(|&result| run.allocate(result).map(|()| run.tensor(result).clone()))
        .collect()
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

    fn launch(
        &self,
        Prepared { fused, values, grid }: &Prepared,
        buffers: &[Buffer],
    ) -> Result<()> {
        let numbers = values.numbers.iter().map(|&number| match fused.wide {
            true => ValueBytes::from_slice(&number.to_ne_bytes()),
            false => ValueBytes::from_slice(&(number as u32).to_ne_bytes()),
        });
        let table;

        let mut bindings: SmallVec<[Binding<'_>; 12]> = SmallVec::new();
        for buffer in buffers {
            bindings.push(Binding::Tensor(self.tensor(buffer.source), buffer.usage));
        }
        for &node in &values.scalars {
            if let Kind::Scalar(bytes) = &self.dag[node].node.kind {
                bindings.push(Binding::Value(ValueBytes::from_slice(bytes)));
            }
        }
        if fused.spilled {
            let bytes: Vec<u8> = numbers.flatten().collect();
            table = Tensor::upload(self.device, &[bytes.len()], 1, &bytes)?;
            bindings.push(Binding::Tensor(&table, Use::Read));
        } else {
            bindings.extend(numbers.map(Binding::Value));
        }
        fused.routine.launch(self.device, &bindings, grid, self.at)
    }
}
