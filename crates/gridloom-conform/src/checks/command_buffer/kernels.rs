//! What is special to recording a kernel.

use super::tally::Tally;
use crate::checks::limits::implies_required_size;
use crate::checks::prelude::*;
use crate::rig::Recording;

const CAPABILITY_PRINTF: u64 = 1;
const CAPABILITY_DEVICE_ENQUEUE: u64 = 2;

pub fn checks() -> impl Iterator<Item = Check> {
    let rule = "A recorded kernel prints on every replay. Without that capability, recording it \
                gives CL_INVALID_OPERATION.";
    let printf = Check::new("printf", rule, printf).printing("replay 1\nreplay 2");
    written().into_iter().chain([printf])
}

fn printf(rig: &Rig) -> Finding {
    let source = r#"kernel void check(global uint *count) { printf("replay %u\n", ++*count); }"#;
    let kernel = rig.kernel(source, &[Data(rig.zeros(1)?)])?;
    let recording = recorded_if_capable(rig, CAPABILITY_PRINTF, kernel)?;
    recording.replay()?;
    recording.replay()?;
    Ok(rig.queue.finish()?)
}

/// A finalised recording of one item of a kernel that needs this capability.
fn recorded_if_capable<'a>(
    rig: &'a Rig,
    capability: u64,
    kernel: &Kernel,
) -> Finding<&'a Recording> {
    let recording = rig.recording(0)?;
    let launch = recording.launch(kernel, &Grid::single());
    if !rig.can(capability)? {
        refused(CL_INVALID_OPERATION, launch)?;
        return skip("the device lacks the capability, and rightly refuses the kernel");
    }
    launch.and_then(|()| recording.finalize())
}

written!(
    /// A kernel's arguments are captured when it is recorded, so one object can serve two commands.
    fn arguments_captured(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        let (kernel, recording) = (tally.kernel(1)?, rig.recording(0)?);
        let first =
            recording.after(&[], |slot| recording.launch_in(slot, kernel, &Tally::grid()))?;
        rig.set(kernel, 1, Word(2))?;
        recording.after(&[first], |slot| recording.launch_in(slot, kernel, &Tally::grid()))?;
        recording.finalize()?.replay()?;
        tally.shows(12)
    }

    /// Setting a kernel's argument after finalising does not change the recorded command.
    fn argument_set_after_finalize(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        let (kernel, recording) = (tally.kernel(1)?, rig.recording(0)?);
        recording.launch(kernel, &Tally::grid())?;
        recording.finalize()?;
        rig.set(kernel, 1, Word(2))?;
        recording.replay()?;
        tally.shows(1)
    }

    /// Setting a kernel's argument after a submission changes neither that one nor the next.
    fn argument_set_after_submit(rig: &Rig) -> Finding {
        let (tally, other, gate) = (Tally::new(rig)?, Tally::new(rig)?, rig.gate()?);
        let (kernel, recording) = (tally.kernel(1)?, rig.recording(0)?);
        recording.launch(kernel, &Tally::grid())?;
        let submission = recording.finalize()?.submit(&[&gate.event])?;
        rig.set(kernel, 0, Data(other.data))?;
        gate.open()?;
        recording.settle(&submission)?;
        recording.replay()?;
        tally.shows(11)
    }

    /// Recording a kernel with an argument unset gives CL_INVALID_KERNEL_ARGS, unless a later
    /// update may supply it.
    fn argument_unset(rig: &Rig) -> Finding {
        let may_follow = rig.device.extension_version(MUTABLE_DISPATCH) >= Some([0, 9, 5]);
        let fixed: &[u64] = if may_follow { &[UPDATABLE_FIELDS, 0, 0] } else { &[] };
        let (kernel, recording) = (rig.kernel(Tally::SOURCE, &[Null])?, rig.recording(0)?);
        let slot = CommandArguments { properties: list(fixed), ..recording.slot() };
        refused(CL_INVALID_KERNEL_ARGS, recording.launch_in(slot, kernel, &Tally::grid()))
    }

    /// Recording a launch gives the errors of an ordinary one, here CL_INVALID_WORK_DIMENSION.
    fn bad_rank(rig: &Rig) -> Finding {
        let (kernel, recording) = (Tally::new(rig)?.kernel(1)?, rig.recording(0)?);
        let grid = Grid { rank: 0, ..Tally::grid() };
        refused(CL_INVALID_WORK_DIMENSION, recording.launch(kernel, &grid))
    }

    /// Recorded with no group size, a kernel that requires one runs with it, if it runs at all.
    fn required_size_implied(rig: &Rig) -> Finding {
        implies_required_size(rig, |kernel, grid| {
            let recording = rig.recording(0)?;
            recording.launch(kernel, grid)?;
            recording.finalize()?.replay()
        })
    }

    /// A recorded kernel can launch kernels. Without that capability, recording it gives
    /// CL_INVALID_OPERATION.
    fn device_enqueue(rig: &Rig) -> Finding {
        let source = "kernel void check(global uint *out) {
            queue_t queue = get_default_queue();
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ *out = 7; });
        }";
        rig.open_device_queue()?;
        let out = rig.zeros(1)?;
        let kernel = rig.kernel_with(rig.modern_language()?, source, &[Data(out)])?;
        recorded_if_capable(rig, CAPABILITY_DEVICE_ENQUEUE, kernel)?.replay()?;
        rig.holds(out, &[7u32])
    }
);
