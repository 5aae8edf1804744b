//! Each kind of update, and how long it lasts.

use cl3::memory::{CL_MEM_READ_ONLY, CL_UNSIGNED_INT8};

use super::probe::Change::*;
use super::probe::*;
use crate::checks::prelude::*;
use crate::rig::{Argument, Recording, State, Update, enqueue};

/// A name, a rule, and the changes of each of a series of updates.
const SERIES: [(&str, &str, &[&[Change]]); 8] = [
    ("offset", "The global offset can be updated.", &[&[Offset(3)]]),
    ("range", "The global size can be updated, down and up.", &[&[Range(16)], &[Range(ITEMS)]]),
    ("group", "The local size can be updated.", &[&[HalveGroup]]),
    ("both_sizes", "The global and local sizes can change at once.", &[&[Range(8), HalveGroup]]),
    ("value", "An argument that is a value can be updated.", &[&[Value(7)]]),
    ("buffer", "An argument that is a buffer can be updated.", &[&[OtherOutput]]),
    ("null", "A buffer argument can be updated to NULL.", &[&[NoInput]]),
    ("cumulative", "Updates of different arguments add up.", &[&[Value(7)], &[OtherOutput]]),
];

pub fn checks() -> impl Iterator<Item = Check> {
    let series = SERIES.map(|(name, rule, updates)| {
        Check::new(name, rule, move |rig| {
            let mut probe = Probe::ready(rig)?;
            probe.replays()?;
            for changes in updates {
                probe = probe.changed(changes)?;
                probe.replays()?;
            }
            Ok(())
        })
    });
    series.into_iter().chain(written()).chain(within("in_flight", in_flight()))
}

/// Records one item of a kernel, replays it, and makes an update.
fn updated<'a>(rig: &'a Rig, kernel: &Kernel, update: Update) -> Finding<&'a Recording> {
    let recording = rig.recording(FLAG_MUTABLE)?;
    let command = recording.launch_mutable(kernel, &Grid::single(), &[])?;
    recording.finalize()?.replay()?;
    recording.update(&[Update { command, ..update }]).map(|()| recording)
}

fn of_arguments<'a>(arguments: &[(u32, Argument<'a>)]) -> Update<'a> {
    Update { arguments: arguments.into(), ..Update::default() }
}

fn replaces_image(rig: &Rig, extent: &[usize], kind: &str, corner: &str) -> Finding {
    rig.need_fields(FIELD_ARGUMENTS)?;
    let image = |red: u8| rig.image_with(CL_MEM_READ_ONLY, extent, CL_UNSIGNED_INT8, &[red; 16]);
    let source = format!(
        "kernel void check(global uint *out, read_only {kind} image) {{
            *out = read_imageui(image, {corner}).x;
        }}"
    );
    let (out, old, new) = (rig.zeros(1)?, image(1)?, image(2)?);
    let kernel = rig.kernel(&source, &[Data(out), Data(old)])?;
    updated(rig, kernel, of_arguments(&[(1, Data(new))]))?.replay()?;
    rig.holds(out, &[2u32])
}

/// Shrinks a launch that has promised never to have more groups.
fn keeps_promise(rig: &Rig, of_recording: bool, of_command: bool) -> Finding {
    let (probe, properties) = Probe::promising(rig, of_recording, of_command)?;
    probe.finalized(properties)?.changed(&[Range(16)])?.replays()
}

written!(
    /// Every field that the device can update may change in one update.
    fn everything(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        probe.changed(&probe.possible_changes()?)?.replays()
    }

    /// A launch with no local size can be updated to a multiple of its global size, which whatever
    /// group the driver chose must divide.
    fn range_without_group(rig: &Rig) -> Finding {
        let mut probe = Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?;
        probe.group = None;
        probe.finalized(&[])?.changed(&[Range(2 * probe.range)])?.replays()
    }

    /// An update may repeat the rank that was recorded.
    fn same_rank(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?;
        let (mut update, changed) = probe.plan(&[Change::any(rig, 2)?])?;
        update.grid.rank = 1;
        probe.recording.update(&[update])?;
        changed.replays()
    }

    /// The size of a local argument can be updated.
    fn local_memory(rig: &Rig) -> Finding {
        let source =
            "kernel void check(global uint *out, uint count, local uint *a, local uint *b) {
            for (uint i = 0; i < count; i++) a[i] = i;
            for (uint i = 0; i < count; i++) b[i] = 1000;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint i = 0; i < count; i++) out[i] = a[i] + b[count - 1 - i];
        }";
        rig.need_fields(FIELD_ARGUMENTS)?;
        let out = rig.zeros(96)?;
        let kernel = rig.kernel(source, &[Data(out), Word(1), Local(4), Local(4)])?;
        let larger = [(1, Word(96)), (2, Local(4 * 96)), (3, Local(4 * 96))];
        updated(rig, kernel, of_arguments(&larger))?.replay()?;
        rig.holds(out, &Vec::from_iter(1000..1096u32))
    }

    /// An argument that is a 1-D image can be updated.
    fn image_1d(rig: &Rig) -> Finding {
        replaces_image(rig, &[4], "image1d_t", "0")
    }

    /// An argument that is a 2-D image can be updated.
    fn image_2d(rig: &Rig) -> Finding {
        replaces_image(rig, &[2, 2], "image2d_t", "(int2)(0)")
    }

    /// An argument that points to shared virtual memory can be updated.
    fn svm(rig: &Rig) -> Finding {
        let source = "kernel void check(global uint *out, global const uint *in) { *out = *in; }";
        rig.need_fields(FIELD_ARGUMENTS)?;
        let (out, old, new) = (rig.zeros(1)?, rig.svm(&[1])?, rig.svm(&[2])?);
        let kernel = rig.kernel(source, &[Data(out), Shared(old)])?;
        updated(rig, kernel, of_arguments(&[(1, Shared(new))]))?.replay()?;
        rig.holds(out, &[2u32])
    }

    /// An update can name shared virtual memory that the kernel reaches by a stored pointer.
    fn exec_info(rig: &Rig) -> Finding {
        let source = "kernel void check(global uint *out, global const ulong *address) {
            if (*address) *out = *(global const uint *)*address;
        }";
        rig.need_fields(FIELD_EXEC_INFO)?;
        let (out, address, svm) = (rig.zeros(1)?, rig.zeros(2)?, rig.svm(&[7])?);
        let kernel = rig.kernel(source, &[Data(out), Data(address)])?;
        let recording = updated(rig, kernel, Update { reachable: Some(svm), ..Update::default() })?;
        rig.write(address, 0, &[svm.start as u64])?;
        recording.replay()?;
        rig.holds(out, &[7u32])
    }

    /// From 0.9.5, a kernel may be recorded with its arguments unset. The state is then Finalized
    /// (2), and submitting gives CL_INVALID_OPERATION, until an update supplies them.
    fn deferred_arguments(rig: &Rig) -> Finding {
        rig.since(MUTABLE_DISPATCH, [0, 9, 5])?;
        rig.need_fields(FIELD_ARGUMENTS)?;
        let (out, kernel) = (rig.zeros(4)?, rig.kernel(REPORT, &[])?);
        let recording = rig.recording(FLAG_MUTABLE)?;
        let fields = [UPDATABLE_FIELDS, FIELD_ARGUMENTS, 0];
        let command = recording.launch_mutable(kernel, &Grid::single(), &fields)?;
        recording.finalize()?.is_in(State::Finalized)?;
        refused(CL_INVALID_OPERATION, recording.submit(&[]))?;
        let arguments = of_arguments(&[(0, Data(out)), (1, Null), (2, Word(7))]);
        recording.update(&[Update { command, ..arguments }])?;
        recording.is_in(State::Executable)?;
        recording.replay()?;
        rig.holds(out, &[7u32])
    }

    /// An update holds for every later submission.
    fn persists(rig: &Rig) -> Finding {
        let probe = Probe::ready(rig)?.changed(&[Change::any(rig, 2)?])?;
        (0..3).try_for_each(|_| probe.replays())
    }

    /// Of two updates of one field, the later wins.
    fn overwritten(rig: &Rig) -> Finding {
        let (first, second) = (Change::any(rig, 3)?, Change::any(rig, 2)?);
        Probe::ready(rig)?.changed(&[first])?.changed(&[second])?.replays()
    }

    /// One call can update two commands, each in its own way.
    fn two_commands(rig: &Rig) -> Finding {
        let recording = rig.recording(FLAG_MUTABLE)?;
        let first = Probe::new(rig, recording)?.recorded(&[])?;
        let second = Probe::new(rig, recording)?.finalized(&[])?;
        let (one, first) = first.plan(&[Change::any(rig, 2)?])?;
        let (other, second) = second.plan(&[Change::any(rig, 3)?])?;
        recording.update(&[one, other])?;
        first.replays().and_then(|()| second.replays())
    }

    /// An update does not change the kernel object, nor does the kernel object change the command.
    fn kernel_object_apart(rig: &Rig) -> Finding {
        let original = Probe::ready(rig)?;
        let changed = original.changed(&[Value(7)])?;
        rig.launch(original.kernel, &original.grid())?;
        original.wrote(original.outputs[0])?;
        rig.set(original.kernel, 1, Null)?;
        changed.changed(&[Value(8)])?.replays()
    }

    /// A command that lists its updatable fields can have those updated.
    fn listed_fields(rig: &Rig) -> Finding {
        let (change, probe) =
            (Change::any(rig, 2)?, Probe::new(rig, rig.recording(FLAG_MUTABLE)?)?);
        probe.finalized(&[UPDATABLE_FIELDS, change.field(), 0])?.changed(&[change])?.replays()
    }

    /// A recording may promise that no launch gains groups, and its launches may still shrink.
    fn promise_of_recording(rig: &Rig) -> Finding {
        keeps_promise(rig, true, false)
    }

    /// A command may promise that it gains no groups, and may still shrink.
    fn promise_of_command(rig: &Rig) -> Finding {
        keeps_promise(rig, false, true)
    }

    /// A recording and its command may both promise no more groups.
    fn promise_of_both(rig: &Rig) -> Finding {
        keeps_promise(rig, true, true)
    }
);

/// The queues of a first and a second submission.
type Queues = fn(&Rig) -> Finding<[&Rig; 2]>;

fn in_flight() -> impl Iterator<Item = Check> {
    let queues: [(&str, &str, Queues); 3] = [
        ("in_order", "an in-order queue", |rig| Ok([rig; 2])),
        ("out_of_order", "an out-of-order queue", |rig| Ok([rig.unordered_for_replay()?; 2])),
        ("two_queues", "two queues", |rig| Ok([rig, rig.sibling(rig.properties)?])),
    ];
    queues.into_iter().flat_map(|(name, place, queues)| {
        let rule = format!(
            "an update between two unfinished submissions to {place} changes only the second."
        );
        [
            Check::new(name, format!("From 0.9.4, {rule}"), move |rig| {
                rig.since(COMMAND_BUFFER, [0, 9, 8])?;
                rig.since(MUTABLE_DISPATCH, [0, 9, 4])?;
                updates_in_flight(queues(rig)?, 0)
            }),
            Check::new(
                format!("{name}_simultaneous"),
                format!("With simultaneous use, {rule}"),
                move |rig| {
                    rig.need_simultaneous_use()?;
                    updates_in_flight(queues(rig)?, FLAG_SIMULTANEOUS_USE)
                },
            ),
        ]
    })
}

fn updates_in_flight([rig, other]: [&Rig; 2], flags: u64) -> Finding {
    const BYTES: usize = ITEMS * size_of::<Report>();
    let before = Probe::new(rig, rig.recording(FLAG_MUTABLE | flags)?)?.finalized(&[])?;
    let (gate, [out, saved], zeros) = (rig.gate()?, before.outputs, rig.zeros(BYTES / 4)?);
    let copy = |from: &Memory, to: &Memory, wait: Event| {
        enqueue!(rig, clEnqueueCopyBuffer(from.raw(), to.raw(), 0, 0, BYTES), after[&wait])
    };
    let first = before.recording.submit(&[&gate.event])?;
    let cleared = copy(zeros, out, copy(out, saved, first)?)?;
    rig.queue.flush()?;
    let after = before.changed(&[Change::any(rig, 2)?])?;
    let second = after.recording.submit_on(other, &[&cleared])?;
    gate.open()?;
    second.wait()?;
    before.wrote(saved).and_then(|()| after.wrote(out))
}
