//! Runs a schedule, holding each temporary only while it is needed.

use std::sync::Arc;

use smallvec::SmallVec;

use super::key::cache::FusedLaunch;
use super::lower::ScalarSource;
use super::operands::Operands;
use super::schedule::kernel::{Buffer, SlotId, Source};
use super::schedule::{Input, Job, Schedule};
use super::{Destination, Evaluation};
use crate::Result;
use crate::device::{AccessMode, Tensor};
use crate::launch::Binding;
use crate::node::strided::Strided;
use crate::node::{Node, Tensors};

pub(super) struct Execution<'a> {
    request: &'a Evaluation<'a>,
    schedule: &'a Schedule,
    operands: &'a Operands,
    slots: SmallVec<[Slot; 2]>,
}

struct Slot {
    tensor: Option<Tensor>,
    /// The job after which it is freed.
    last_reader: Option<usize>,
}

impl<'a> Execution<'a> {
    /// The `kept` slots are not freed, so that they can be remembered.
    #[inline(always)]
    pub(super) fn new(
        request: &'a Evaluation<'a>,
        schedule: &'a Schedule,
        operands: &'a Operands,
        kept: impl Iterator<Item = SlotId>,
    ) -> Self {
        let mut slots = SmallVec::<[Slot; 2]>::new();
        for slot in &schedule.slots {
            slots.push(Slot { tensor: None, last_reader: slot.last_reader });
        }
        kept.for_each(|slot| slots[slot].last_reader = None);
        Self { request, schedule, operands, slots }
    }

    pub(super) fn run_jobs(&mut self) -> Result<()> {
        for (number, job) in self.schedule.jobs.iter().enumerate().rev() {
            match job {
                Job::Fused { launch, buffers } => {
                    buffers.iter().try_for_each(|buffer| self.allocate(buffer.source))?;
                    self.launch(launch, buffers)?;
                    buffers.iter().for_each(|buffer| self.free_after(number, buffer.source));
                }
                Job::Call { operand, inputs, outputs } => {
                    let inputs = self.take_inputs(number, inputs)?;
                    let operation = &self.operands.calls[*operand].operation;
                    let tensors = operation.run(self.request.device, inputs)?;
                    for (slot, tensor) in outputs.clone().zip(tensors) {
                        self.slots[slot].tensor = Some(self.as_temporary(&tensor)?);
                        self.free_after(number, Source::Slot(slot));
                    }
                }
            }
        }
        Ok(())
    }

    /// A call may give back its input, or a window of it. Kernels expect a slot to start its
    /// storage, and not to change while they write the destination.
    fn as_temporary(&self, output: &Tensor) -> Result<Tensor> {
        match self.request.destination {
            Destination::Replacing(_, target, _) if output.shares_storage_with(target) => {
                output.duplicate()
            }
            _ => output.at_start(),
        }
    }

    /// What a job has stored in a slot that is still held.
    pub(super) fn slot(&self, slot: SlotId) -> Tensor {
        self.tensor(Source::Slot(slot)).clone()
    }

    #[inline(always)]
    pub(super) fn take_results(&mut self, roots: &[&Arc<Node>]) -> Result<Tensors> {
        let mut results = Tensors::new();
        for (&source, root) in self.schedule.results.iter().zip(roots) {
            self.allocate(source)?;
            let taken = match source {
                Source::Slot(slot) if results.len() + 1 == roots.len() => {
                    self.slots[slot].tensor.take()
                }
                _ => None,
            };
            let tensor = taken.unwrap_or_else(|| self.tensor(source).clone());
            // A reshape of what lies in memory shares its storage.
            let is_ready = source == Source::Target || tensor.shape().iter().eq(&root.shape);
            results.push(if is_ready { tensor } else { tensor.window(0, &root.shape) });
        }
        Ok(results)
    }

    fn allocate(&mut self, source: Source) -> Result<()> {
        if let Source::Slot(id) = source
            && self.slots[id].tensor.is_none()
        {
            let slot = &self.schedule.slots[id];
            let tensor = Tensor::uninit(self.request.device, &slot.shape, slot.element.size())?;
            self.slots[id].tensor = Some(tensor);
        }
        Ok(())
    }

    fn free_after(&mut self, job: usize, source: Source) {
        if let Source::Slot(slot) = source
            && self.slots[slot].last_reader == Some(job)
        {
            self.slots[slot].tensor = None;
        }
    }

    fn tensor(&self, source: Source) -> &Tensor {
        let tensor = match (source, self.request.destination) {
            (Source::Data(operand), _) => Some(&self.operands.tensors[operand]),
            (Source::Slot(slot), _) => self.slots[slot].tensor.as_ref(),
            (_, Destination::Replacing(_, target, _) | Destination::Part(target, _)) => {
                Some(target)
            }
            (_, Destination::New) => None,
        };
        tensor.expect("a job names only tensors that exist by then")
    }

    /// A temporary that no later job reads is given away, so that the job can write it in place.
    fn take_inputs(&mut self, job: usize, inputs: &[Input]) -> Result<Vec<(Tensor, Strided)>> {
        inputs.iter().try_for_each(|input| self.allocate(input.source))?;
        let take = |input: &Input| (self.tensor(input.source).clone(), input.view.clone());
        let taken = inputs.iter().map(take).collect();
        inputs.iter().for_each(|input| self.free_after(job, input.source));
        Ok(taken)
    }

    fn launch(&self, launch: &FusedLaunch, buffers: &[Buffer]) -> Result<()> {
        let table;
        let mut bindings: SmallVec<[Binding<'_>; 12]> = SmallVec::new();
        for buffer in buffers {
            bindings.push(Binding::Tensor(self.tensor(buffer.source), buffer.mode));
        }
        for scalar in &launch.scalars {
            bindings.push(Binding::Value(match scalar {
                ScalarSource::Operand(operand) => &self.operands.scalars[*operand],
                ScalarSource::Constant(bytes) => bytes,
            }));
        }
        let (device, index_params) = (self.request.device, &launch.index_params);
        if launch.spilled {
            table = Tensor::upload(device, &[index_params.len()], 1, index_params)?;
            bindings.push(Binding::Tensor(&table, AccessMode::Read));
        } else {
            index_params.chunks(launch.index_size).for_each(|it| bindings.push(Binding::Value(it)));
        }
        launch.run(device, &bindings, self.request.at)
    }
}
