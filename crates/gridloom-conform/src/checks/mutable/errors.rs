//! Mistakes in an update, and in recording for one.

use std::ptr::null_mut;

use cl3::device::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;

use super::probe::*;
use crate::checks::prelude::*;
use crate::rig::{Argument, Request, Update};

/// A name, the error, when it is given, and what spoils a good call in that way.
type Spoiler = (&'static str, i32, &'static str, fn(&mut Request));

const SPOILERS: [Spoiler; 9] = [
    ("no_buffer", CL_INVALID_COMMAND_BUFFER_KHR, "a null buffer", |it| it.buffer = null_mut()),
    ("no_tags", CL_INVALID_VALUE, "a count but no types", |it| it.tags.clear()),
    ("no_configs", CL_INVALID_VALUE, "a count but no configs", |it| it.configs.clear()),
    ("no_count", CL_INVALID_VALUE, "lists but a count of 0", |it| it.count = 0),
    ("unknown_tag", CL_INVALID_VALUE, "a type that does not exist", |it| it.tags[0] = UNKNOWN),
    ("null_config", CL_INVALID_VALUE, "a null config", |it| it.configs[0] = None),
    ("no_command", CL_INVALID_MUTABLE_COMMAND_KHR, "a null command", |it| {
        it.edit(|config| config.command = null_mut());
    }),
    ("other_rank", CL_INVALID_OPERATION, "another rank than was recorded", |it| {
        it.edit(|config| config.rank = 2);
    }),
    ("uncounted", CL_INVALID_VALUE, "exec infos but a count of 0", |it| {
        it.edit(|config| config.exec_infos = &NOTHING);
    }),
];

const NOTHING: Setting = Setting { index: 0, size: 0, value: std::ptr::null() };

pub fn checks() -> impl Iterator<Item = Check> {
    let spoiled = SPOILERS.map(|(name, code, when, spoil)| {
        Check::new(name, format!("An update with {when} gives {}.", error_text(code)), move |rig| {
            let probe = Probe::ready(rig)?;
            let nothing = Update { command: probe.command, ..Update::default() };
            refused(code, probe.recording.update_spoiled(&[nothing], spoil))
        })
    });
    let names = ["offset", "range", "group", "arguments"];
    let unlisted = names.into_iter().zip(Change::OF_EACH_FIELD).map(|(name, change)| {
        let rule = format!(
            "Updating the {name} gives CL_INVALID_OPERATION unless that field is updatable."
        );
        Check::new(format!("fixed_{name}"), rule, move |rig| {
            let others = [UPDATABLE_FIELDS, rig.mutable_fields()? & !change.field(), 0];
            let probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?.finalized(&others)?;
            refused(CL_INVALID_OPERATION, probe.recording.update(&[probe.plan(&[change])?.0]))
        })
    });
    spoiled.into_iter().chain(unlisted).chain(written())
}

fn update_argument(rig: &Rig, index: u32, argument: Argument, code: i32) -> Finding {
    rig.need_fields(FIELD_ARGUMENTS)?;
    let Probe { recording, command, .. } = Probe::ready(rig)?;
    let update = Update { command, arguments: vec![(index, argument)], ..Update::default() };
    refused(code, recording.update(&[update]))
}

/// Expects an update to a range that the group does not divide to give one of these errors.
fn loses_uniformity(probe: Probe, codes: &[i32]) -> Finding {
    need(probe.group > Some(1), "the device's groups have one item")?;
    refused_with_any(codes, probe.finalized(&[])?.changed(&[Change::Range(17)]))
}

written!(
    /// Updating before finalising gives CL_INVALID_OPERATION.
    fn unfinalized(rig: &Rig) -> Finding {
        let probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?.recorded(&[])?;
        refused(CL_INVALID_OPERATION, probe.changed(&[Change::any(rig, 2)?]))
    }

    /// Updating a command buffer that was not created mutable gives CL_INVALID_OPERATION.
    fn immutable(rig: &Rig) -> Finding {
        let Ok(probe) = Probe::new(rig, rig.recording(0)?)?.finalized(&[]) else {
            return skip("the driver gives no handles for an immutable command buffer");
        };
        refused(CL_INVALID_OPERATION, probe.changed(&[Change::any(rig, 2)?]))
    }

    /// Updating a command of another command buffer gives CL_INVALID_MUTABLE_COMMAND_KHR.
    fn foreign_command(rig: &Rig) -> Finding {
        let (update, _) = Probe::ready(rig)?.plan(&[Change::any(rig, 2)?])?;
        refused(CL_INVALID_MUTABLE_COMMAND_KHR, Probe::ready(rig)?.recording.update(&[update]))
    }

    /// An update with a count of arguments but no list gives CL_INVALID_VALUE.
    fn arguments_missing(rig: &Rig) -> Finding {
        rig.need_fields(FIELD_ARGUMENTS)?;
        let probe = Probe::ready(rig)?;
        let (update, _) = probe.plan(&[])?;
        let spoil = |request: &mut Request| request.edit(|config| config.argument_count = 1);
        refused(CL_INVALID_VALUE, probe.recording.update_spoiled(&[update], spoil))
    }

    /// Updating an argument past the last gives CL_INVALID_ARG_INDEX, as clSetKernelArg does.
    fn argument_index(rig: &Rig) -> Finding {
        update_argument(rig, 3, Word(1), CL_INVALID_ARG_INDEX)
    }

    /// Updating a value to one of another size gives CL_INVALID_ARG_SIZE, as clSetKernelArg does.
    fn argument_size(rig: &Rig) -> Finding {
        update_argument(rig, 2, Bytes(&[0; 2]), CL_INVALID_ARG_SIZE)
    }

    /// Updating to a range that the group does not divide gives CL_INVALID_WORK_GROUP_SIZE, as a
    /// launch does, or CL_INVALID_OPERATION for the change of uniformity.
    fn not_dividing(rig: &Rig) -> Finding {
        let probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        loses_uniformity(probe, &[CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_OPERATION])
    }

    /// Where groups may be non-uniform, an update that makes them so gives CL_INVALID_OPERATION.
    fn uniformity(rig: &Rig) -> Finding {
        let (language, version) = (rig.modern_language()?, rig.version()?);
        let allowed = version < [3, 0] || rig.limit(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)? != 0;
        need(allowed, "the device has only uniform groups")?;
        let mut probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        probe.kernel =
            rig.kernel_with(language, REPORT, &[Data(probe.outputs[0]), Null, Word(0)])?;
        loses_uniformity(probe, &[CL_INVALID_OPERATION])
    }

    /// When an update fails, none of its changes is kept.
    fn all_or_nothing(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        let (good, _) = probe.plan(&[Change::any(rig, 2)?])?;
        let bad = Update { command: null_mut(), ..good.clone() };
        refused(CL_INVALID_MUTABLE_COMMAND_KHR, probe.recording.update(&[good, bad]))?;
        probe.replays()
    }

    /// Recording with an updatable field that the device lacks gives CL_INVALID_OPERATION.
    fn unsupported_field(rig: &Rig) -> Finding {
        let lacking = (2 * FIELD_EXEC_INFO - 1) & !rig.mutable_fields()?;
        need(lacking != 0, "the device can update every field")?;
        let probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        refused(CL_INVALID_OPERATION, probe.recorded(&[UPDATABLE_FIELDS, lacking, 0]))
    }

    /// Recording with no local size, under the promise of no more groups, gives CL_INVALID_VALUE.
    fn promise_without_group(rig: &Rig) -> Finding {
        [(true, false), (false, true)].into_iter().try_for_each(|(of_recording, of_command)| {
            let (mut probe, properties) = Probe::promising(rig, of_recording, of_command)?;
            probe.group = None;
            refused(CL_INVALID_VALUE, probe.recorded(properties))
        })
    }
);
