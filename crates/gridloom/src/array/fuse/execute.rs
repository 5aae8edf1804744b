//! Runs a schedule, holding each temporary only while it is needed.

use std::panic::Location;

use gridloom_backends::ValueBytes;
use smallvec::{SmallVec, smallvec};

use super::cache::Prepared;
use super::dag::Dag;
use super::draft::{Buffer, Source};
use super::schedule::{Destination, Job, Schedule, Slot, schedule};
use crate::Result;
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
    run(&schedule(dag, device, None)?, device, at)
}

/// Gives the one root, in the storage of `spare` if that is safe. Only the graph reads `spare`.
pub(crate) fn evaluate_reusing(dag: &Dag<'_>, spare: &Tensor, at: Caller) -> Result<Tensor> {
    let schedule = schedule(dag, spare.device(), Some(Destination::Reuse(spare)))?;
    Ok(run(&schedule, spare.device(), at)?.swap_remove(0))
}

/// Writes the one root, which is not standalone or empty, to part of a tensor that it does not read.
pub(crate) fn evaluate_into(
    dag: &Dag<'_>,
    target: &Tensor,
    part: &Strided,
    at: Caller,
) -> Result<()> {
    let schedule = schedule(dag, target.device(), Some(Destination::Part(target, part)))?;
    run(&schedule, target.device(), at).map(drop)
}

fn run(schedule: &Schedule<'_>, device: &Device, at: Caller) -> Result<SmallVec<[Tensor; 2]>> {
    let mut slots =
        Slots { slots: &schedule.slots, device, tensors: smallvec![None; schedule.slots.len()] };
    for (number, job) in schedule.jobs.iter().enumerate().rev() {
        let sources: SmallVec<[Source<'_>; 4]> = match job {
            Job::Fused { buffers, .. } => buffers.iter().map(|buffer| buffer.source).collect(),
            Job::Opaque { inputs, output, .. } => {
                inputs.iter().copied().chain([Source::Slot(*output)]).collect()
            }
        };
        sources.iter().try_for_each(|&source| slots.allocate(source))?;
        match job {
            Job::Fused { kernel, buffers } => launch(kernel, buffers, &slots, at)?,
            Job::Opaque { algorithm, inputs, output } => {
                let inputs: Vec<Tensor> =
                    inputs.iter().map(|&input| slots.get(input).clone()).collect();
                algorithm.run(&inputs, slots.get(Source::Slot(*output)), at)?;
            }
        }
        for source in sources {
            if let Source::Slot(slot) = source
                && schedule.slots[slot].last_reader == Some(number)
            {
                slots.tensors[slot] = None;
            }
        }
    }
    let result = |&source| slots.allocate(source).map(|()| slots.get(source).clone());
    schedule.results.iter().map(result).collect()
}

struct Slots<'a> {
    slots: &'a [Slot],
    device: &'a Device,
    tensors: SmallVec<[Option<Tensor>; 2]>,
}

impl Slots<'_> {
    fn allocate(&mut self, source: Source<'_>) -> Result<()> {
        if let Source::Slot(id) = source
            && self.tensors[id].is_none()
        {
            let slot = &self.slots[id];
            self.tensors[id] = Some(Tensor::uninit(self.device, &slot.shape, slot.element.size())?);
        }
        Ok(())
    }

    fn get<'s>(&'s self, source: Source<'s>) -> &'s Tensor {
        match source {
            Source::Data(tensor) => tensor,
            Source::Slot(id) => {
                self.tensors[id].as_ref().expect("a job's slots are allocated first")
            }
        }
    }
}

fn launch(
    kernel: &Prepared<'_>,
    buffers: &[Buffer<'_>],
    slots: &Slots<'_>,
    at: Caller,
) -> Result<()> {
    let Prepared { fused, values, grid } = kernel;
    let numbers = values.numbers.iter().map(|&number| match fused.wide {
        true => ValueBytes::from_slice(&number.to_ne_bytes()),
        false => ValueBytes::from_slice(&(number as u32).to_ne_bytes()),
    });
    let table;

    let mut bindings: SmallVec<[Binding<'_>; 12]> = SmallVec::new();
    bindings.extend(
        buffers.iter().map(|buffer| Binding::Tensor(slots.get(buffer.source), buffer.usage)),
    );
    bindings.extend(values.scalars.iter().map(|&bytes| Binding::Value(bytes.clone())));
    if fused.spilled {
        let bytes: Vec<u8> = numbers.flatten().collect();
        table = Tensor::upload(slots.device, &[bytes.len()], 1, &bytes)?;
        bindings.push(Binding::Tensor(&table, Use::Read));
    } else {
        bindings.extend(numbers.map(Binding::Value));
    }
    fused.routine.launch(slots.device, &bindings, grid, at)
}
