//! Mistakes in creating, finalising and submitting.

use std::ptr::null_mut;

use super::tally::Tally;
use crate::checks::prelude::*;
use crate::rig::Recording;

fn ready(rig: &Rig) -> Finding<&Recording> {
    Tally::new(rig)?.recorded(1)
}

/// Expects a queue that the device cannot replay on to be refused, whether early or late.
fn is_unfit(rig: &Rig, unfit: &Rig) -> Finding {
    if rig.entries()?.revision < [0, 9, 7] {
        refused(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, unfit.recording(0))?;
    }
    refused(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, ready(rig)?.submit_on(unfit, &[]))
}

written!(
    /// Finalising, retaining, releasing, querying or submitting a null command buffer gives
    /// CL_INVALID_COMMAND_BUFFER_KHR.
    fn no_buffer(rig: &Rig) -> Finding {
        let (none, code) = (rig.no_recording()?, CL_INVALID_COMMAND_BUFFER_KHR);
        refused(code, none.finalize())?;
        refused(code, none.retain())?;
        refused(code, none.release())?;
        refused(code, none.ask(Recording::STATE).one::<u32>())?;
        refused(code, none.submit(&[]))
    }

    /// Creating with a count of 0, or with no list of queues, gives CL_INVALID_VALUE.
    fn create_without_queues(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, rig.create_recording(0, &[rig.queue.raw()], &[]))?;
        refused(CL_INVALID_VALUE, rig.create_recording(1, &[], &[]))
    }

    /// Without the multi-device extension, creating with two queues gives CL_INVALID_VALUE.
    fn create_with_two_queues(rig: &Rig) -> Finding {
        let several = rig.device.has_extension("cl_khr_command_buffer_multi_device");
        need(!several, "the device has the multi-device extension")?;
        let queues = [rig.queue.raw(), rig.sibling(rig.properties)?.queue.raw()];
        refused(CL_INVALID_VALUE, rig.create_recording(2, &queues, &[]))
    }

    /// Creating with a null queue gives CL_INVALID_COMMAND_QUEUE.
    fn create_with_null_queue(rig: &Rig) -> Finding {
        refused(CL_INVALID_COMMAND_QUEUE, rig.create_recording(1, &[null_mut()], &[]))
    }

    /// Creating with a property that does not exist gives CL_INVALID_VALUE.
    fn create_with_bad_property(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, rig.recording_with(&[UNKNOWN.into(), 1, 0]))
    }

    /// Creating with a flag that does not exist gives CL_INVALID_VALUE.
    fn create_with_bad_flag(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, rig.recording(1 << 30))
    }

    /// Creating with a property named twice gives CL_INVALID_VALUE.
    fn create_with_repeated_property(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, rig.recording_with(&[PROPERTY_FLAGS, 0, PROPERTY_FLAGS, 0, 0]))
    }

    /// Creating for simultaneous use on a device that lacks it gives CL_INVALID_PROPERTY.
    fn create_with_unsupported_flag(rig: &Rig) -> Finding {
        need(!rig.can(CAPABILITY_SIMULTANEOUS_USE)?, "the device has simultaneous use")?;
        if rig.entries()?.revision >= [0, 9, 8] {
            rig.since(MUTABLE_DISPATCH, [0, 9, 4])?;
        }
        refused(CL_INVALID_PROPERTY, rig.recording(FLAG_SIMULTANEOUS_USE))
    }

    /// From 0.9.1, finalising twice gives CL_INVALID_OPERATION.
    fn finalize_twice(rig: &Rig) -> Finding {
        rig.since(COMMAND_BUFFER, [0, 9, 1])?;
        refused(CL_INVALID_OPERATION, ready(rig)?.finalize())
    }

    /// Submitting before finalising gives CL_INVALID_OPERATION.
    fn submit_unfinalized(rig: &Rig) -> Finding {
        refused(CL_INVALID_OPERATION, rig.recording(0)?.submit(&[]))
    }

    /// Before 0.9.8, submitting while Pending without simultaneous use gives CL_INVALID_OPERATION.
    fn submit_while_pending(rig: &Rig) -> Finding {
        rig.before(COMMAND_BUFFER, [0, 9, 8])?;
        let (recording, gate) = (ready(rig)?, rig.gate()?);
        let (first, second) = (recording.submit(&[&gate.event])?, recording.submit(&[]));
        gate.open()?;
        first.wait()?;
        refused(CL_INVALID_OPERATION, second)
    }

    /// Submitting with a list of queues that disagrees with its count gives CL_INVALID_VALUE.
    fn submit_miscounted_queues(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, ready(rig)?.submit_lists((1, &[]), (0, &[])))?;
        refused(CL_INVALID_VALUE, ready(rig)?.submit_lists((0, &[rig.queue.raw()]), (0, &[])))
    }

    /// Submitting to more queues than it was created with gives CL_INVALID_VALUE.
    fn submit_to_two_queues(rig: &Rig) -> Finding {
        let queues = [rig.queue.raw(), rig.sibling(rig.properties)?.queue.raw()];
        refused(CL_INVALID_VALUE, ready(rig)?.submit_lists((2, &queues), (0, &[])))
    }

    /// Submitting to a null queue gives CL_INVALID_COMMAND_QUEUE.
    fn submit_to_null_queue(rig: &Rig) -> Finding {
        refused(CL_INVALID_COMMAND_QUEUE, ready(rig)?.submit_lists((1, &[null_mut()]), (0, &[])))
    }

    /// Submitting to a queue of another context gives CL_INVALID_CONTEXT. Before 0.9.7 such a queue
    /// is also incompatible.
    fn submit_to_other_context(rig: &Rig) -> Finding {
        let codes = [CL_INVALID_CONTEXT, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR];
        let broken = if rig.entries()?.revision < [0, 9, 7] { &codes[..] } else { &codes[..1] };
        refused_with_any(broken, ready(rig)?.submit_on(rig.stranger()?, &[]))
    }

    /// Submitting to a queue of another device gives CL_INVALID_DEVICE, or as the specification
    /// once had it, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR.
    fn submit_to_other_device(rig: &Rig) -> Finding {
        let [here, there] = rig.neighbours()?;
        let submission = here.recording(0)?.finalize()?.submit_on(there, &[]);
        refused_with_any(&[CL_INVALID_DEVICE, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR], submission)
    }

    /// Before 0.9.7, submitting to a queue with other properties than the recording's gives
    /// CL_INCOMPATIBLE_COMMAND_QUEUE_KHR.
    fn submit_to_different_queue(rig: &Rig) -> Finding {
        rig.before(COMMAND_BUFFER, [0, 9, 7])?;
        let other = rig.profiled()?;
        need(other.properties != rig.properties, "the device requires profiling")?;
        refused(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, ready(rig)?.submit_on(other, &[]))
    }

    /// A queue that lacks a required property gives CL_INCOMPATIBLE_COMMAND_QUEUE_KHR.
    fn queue_lacks_property(rig: &Rig) -> Finding {
        need(rig.properties != 0, "the device requires no queue property")?;
        is_unfit(rig, rig.sibling(0)?)
    }

    /// An out-of-order queue gives CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, unless that is supported.
    fn queue_has_unsupported_property(rig: &Rig) -> Finding {
        need(!rig.replays_unordered()?, "the device supports out-of-order queues")?;
        is_unfit(rig, rig.unordered()?)
    }

    /// Submitting with a list of events that disagrees with its count, or holds a null event, gives
    /// CL_INVALID_EVENT_WAIT_LIST.
    fn submit_with_bad_events(rig: &Rig) -> Finding {
        let write = rig.write(rig.zeros(1)?, 0, &[1u32])?;
        [(1, &[][..]), (0, &[write.raw()]), (1, &[null_mut()])].into_iter().try_for_each(|waits| {
            refused(CL_INVALID_EVENT_WAIT_LIST, ready(rig)?.submit_lists((0, &[]), waits))
        })
    }

    /// Submitting behind an event of another context gives CL_INVALID_CONTEXT.
    fn submit_with_foreign_event(rig: &Rig) -> Finding {
        let stranger = rig.stranger()?;
        let write = stranger.write(stranger.zeros(1)?, 0, &[1u32])?;
        refused(CL_INVALID_CONTEXT, ready(rig)?.submit(&[&write]))
    }
);
