//! What a mutable command tells of itself.

use cl3::event::CL_COMMAND_NDRANGE_KERNEL;

use super::probe::Probe;
use crate::checks::prelude::*;
use crate::rig::Query;

const QUEUE: u32 = 0x12A0;
const BUFFER: u32 = 0x12A1;
const PROPERTIES: u32 = 0x12A2;
const KERNEL: u32 = 0x12A3;
const RANK: u32 = 0x12A4;
const OFFSET: u32 = 0x12A5;
const RANGE: u32 = 0x12A6;
const GROUP: u32 = 0x12A7;
const TYPE: u32 = 0x12AD;

fn ask<'a>(probe: &Probe<'a>, name: u32) -> Query<'a> {
    probe.recording.ask_command(probe.command, name)
}

fn tells_sizes(probe: &Probe) -> Finding {
    same("its offset", vec![probe.offset], ask(probe, OFFSET).list()?)?;
    same("its global size", vec![probe.range], ask(probe, RANGE).list()?)?;
    same("its local size", vec![probe.group.unwrap_or(0)], ask(probe, GROUP).list()?)
}

written!(
    /// CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR is a bit field with at least one bit set.
    fn capabilities(rig: &Rig) -> Finding {
        let answer = rig.device.query(DEVICE_MUTABLE_CAPABILITIES)?;
        same("the answer's bytes", size_of::<u64>(), answer.bytes().len())?;
        at_least("the capabilities", 1, answer.number())
    }

    /// A command tells its command buffer.
    fn buffer(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        ask(&probe, BUFFER).names("its command buffer", probe.recording.raw)
    }

    /// A command that was recorded with no queue tells that of its command buffer.
    fn queue(rig: &Rig) -> Finding {
        ask(&Probe::ready(rig)?, QUEUE).names("its queue", rig.queue.raw())
    }

    /// A recorded launch has the type CL_COMMAND_NDRANGE_KERNEL.
    fn command_type(rig: &Rig) -> Finding {
        same("its type", CL_COMMAND_NDRANGE_KERNEL, ask(&Probe::ready(rig)?, TYPE).one()?)
    }

    /// A command tells the kernel that it was recorded with.
    fn kernel(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        ask(&probe, KERNEL).names("its kernel", probe.kernel.raw())
    }

    /// A command tells the properties that it was recorded with, as they were given.
    fn properties(rig: &Rig) -> Finding {
        let given = vec![UPDATABLE_FIELDS, rig.mutable_fields()?, 0];
        let probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?.finalized(&given)?;
        same("its properties", given, ask(&probe, PROPERTIES).list()?)
    }

    /// A command that was recorded with no properties answers with none.
    fn no_properties(rig: &Rig) -> Finding {
        same("its properties", vec![0u64; 0], ask(&Probe::ready(rig)?, PROPERTIES).list()?)
    }

    /// A command tells its rank.
    fn rank(rig: &Rig) -> Finding {
        same("its rank", 1u32, ask(&Probe::ready(rig)?, RANK).one()?)
    }

    /// A command tells its offset, its global size and its local size, with an entry for each axis.
    fn sizes(rig: &Rig) -> Finding {
        tells_sizes(&Probe::ready(rig)?)
    }

    /// A command that was recorded with no local size answers with zeros.
    fn no_group(rig: &Rig) -> Finding {
        let mut probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        probe.group = None;
        same("its local size", vec![0usize], ask(&probe.finalized(&[])?, GROUP).list()?)
    }

    /// A command tells the sizes of its latest update.
    fn updated_sizes(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        tells_sizes(&probe.changed(&probe.possible_changes()?)?)
    }

    /// Asking a null command gives CL_INVALID_MUTABLE_COMMAND_KHR.
    fn no_command(rig: &Rig) -> Finding {
        let unrecorded = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        refused(CL_INVALID_MUTABLE_COMMAND_KHR, ask(&unrecorded, RANK).one::<u32>())
    }

    /// A query that does not exist, or has too little room, gives CL_INVALID_VALUE.
    fn bad_query(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        refused(CL_INVALID_VALUE, ask(&probe, UNKNOWN).list::<u8>())?;
        refused(CL_INVALID_VALUE, ask(&probe, RANK).cramped())
    }
);
