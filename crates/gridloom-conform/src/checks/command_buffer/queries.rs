//! What a device and a command buffer tell of themselves.

use cl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use cl3::device::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES;

use super::tally::Tally;
use crate::checks::prelude::*;
use crate::rig::{Recording, State};

const QUEUES: u32 = 0x1294;
const QUEUE_COUNT: u32 = 0x1295;
const REFERENCE_COUNT: u32 = 0x1296;
const PROPERTIES: u32 = 0x1298;
const CONTEXT: u32 = 0x1299;

written!(
    /// The device tells its capabilities, and requires only queue properties that it has.
    fn capabilities(rig: &Rig) -> Finding {
        rig.bits(DEVICE_CAPABILITIES)?;
        let required = rig.bits(DEVICE_REQUIRED_QUEUE_PROPERTIES)?;
        let has_them = rig.offers(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, required)?;
        expect(has_them, "queue properties that the device has", format!("{required:#b}"))
    }

    /// From 0.9.6, the device tells which queue properties it supports, profiling among them.
    fn supported_queue_properties(rig: &Rig) -> Finding {
        rig.since(COMMAND_BUFFER, [0, 9, 6])?;
        let bits = rig.bits(Rig::SUPPORTED_QUEUE_PROPERTIES)?;
        expect(bits & CL_QUEUE_PROFILING_ENABLE != 0, "profiling", format!("{bits:#b}"))
    }

    /// A command buffer tells the queues that it was created with, and their number.
    fn queues(rig: &Rig) -> Finding {
        let recording = rig.recording(0)?;
        same("CL_COMMAND_BUFFER_NUM_QUEUES_KHR", 1u32, recording.ask(QUEUE_COUNT).one()?)?;
        recording.ask(QUEUES).names("CL_COMMAND_BUFFER_QUEUES_KHR", rig.queue.raw())
    }

    /// From 0.9.2, a command buffer tells its context.
    fn context(rig: &Rig) -> Finding {
        rig.since(COMMAND_BUFFER, [0, 9, 2])?;
        rig.recording(0)?.ask(CONTEXT).names("CL_COMMAND_BUFFER_CONTEXT_KHR", rig.context().raw())
    }

    /// A command buffer's reference count starts at 1, and follows retaining and releasing.
    fn reference_count(rig: &Rig) -> Finding {
        let recording = rig.recording(0)?;
        let is = |count: u32| same("the count", count, recording.ask(REFERENCE_COUNT).one()?);
        is(1)?;
        recording.retain().and_then(|()| is(2))?;
        recording.release().and_then(|()| is(1))
    }

    /// A command buffer tells the properties that it was created with.
    fn properties(rig: &Rig) -> Finding {
        let given = vec![PROPERTY_FLAGS, 0, 0];
        let seen = rig.recording_with(&given)?.ask(PROPERTIES).list()?;
        same("the properties", given, seen)?;
        let none = rig.recording(0)?.ask(PROPERTIES).list::<u64>()?;
        expect(matches!(none[..], [] | [0]), "an empty list for none", format!("{none:?}"))
    }

    /// A command buffer is Recording (0) until it is finalised, and then Executable (1).
    fn states(rig: &Rig) -> Finding {
        let (tally, recording) = (Tally::new(rig)?, rig.recording(0)?);
        recording.is_in(State::Recording)?;
        tally.record(recording, 1, &[])?;
        recording.is_in(State::Recording)?;
        recording.finalize()?.is_in(State::Executable)
    }

    /// While a submission is unfinished, the state is Pending (2), or from 0.9.8 Executable (1).
    fn state_while_submitted(rig: &Rig) -> Finding {
        let (recording, gate) = (Tally::new(rig)?.recorded(1)?, rig.gate()?);
        let submission = recording.submit(&[&gate.event])?;
        let has_pending = recording.entries.revision < [0, 9, 8];
        let state = recording.is_in(if has_pending { State::Pending } else { State::Executable });
        gate.open()?;
        recording.settle(&submission).and(state)
    }

    /// A query that does not exist gives CL_INVALID_VALUE.
    fn unknown(rig: &Rig) -> Finding {
        refused(CL_INVALID_VALUE, rig.recording(0)?.ask(UNKNOWN).list::<u8>())
    }

    /// A query with too little room for its answer gives CL_INVALID_VALUE.
    fn too_little_room(rig: &Rig) -> Finding {
        let recording = rig.recording_with(&[PROPERTY_FLAGS, 0, 0])?;
        [QUEUES, QUEUE_COUNT, REFERENCE_COUNT, Recording::STATE, PROPERTIES, CONTEXT]
            .into_iter()
            .try_for_each(|name| refused(CL_INVALID_VALUE, recording.ask(name).cramped()))
    }
);
