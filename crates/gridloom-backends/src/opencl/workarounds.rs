//! What drivers get wrong, or cannot be asked. Nothing else in the back end goes by a name.

use gridloom_ir::emit::Disguises;

use super::api::Precautions;
use crate::Quirks;

/// How to treat one device.
#[derive(Clone, Copy, Default)]
pub struct Workarounds {
    /// These hold for a whole platform.
    pub precautions: Precautions,
    /// Events have timestamps that mean nothing.
    pub false_timestamps: bool,
    /// The sub-group sizes that it lists cannot be required.
    pub false_subgroup_sizes: bool,
    /// It compiles a kernel again, on a thread of its own, for each new group size.
    pub compiles_at_launch: bool,
    /// It cannot build some kernels unless its optimiser is off.
    pub optimises_beyond_itself: bool,
    /// Words in the log of a build that succeeded, but left each item in a sub-group of its own.
    pub sign_of_lost_subgroups: Option<&'static str>,
    /// What its compiler must not see.
    pub disguises: Disguises,
    /// It cannot find an include path that has a space in it.
    pub loses_quoted_paths: bool,
    /// The most groups along each dimension, for which OpenCL has no query.
    pub group_counts: Option<[usize; 3]>,
    /// What the layers above must know.
    pub quirks: Quirks,
}

struct Entry {
    /// The platform's whole name.
    platform: &'static str,
    /// Part of the device's name; empty for all.
    device: &'static str,
    reason: &'static str,
    apply: fn(&mut Workarounds),
}

const TABLE: &[Entry] = &[
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 turns `-x >> 31` into `-(x > 0)`, which is wrong for the least integer",
        apply: |it| it.disguises.negation = true,
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 loses `-(id as f32)`, or crashes, as it computes it again after a barrier",
        apply: |it| it.disguises.float_negation = true,
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 steps `id as i16 * 1908` from vector to vector without wrapping it",
        apply: |it| it.disguises.narrowing = true,
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 loses stores, or crashes, as it interleaves the private arrays of items",
        apply: |it| it.disguises.private_arrays = true,
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 can give all items the same value of a variable that only some of them set",
        apply: |it| it.disguises.assignments = true,
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 can optimise loops into a shape that it cannot vectorise, losing sub-groups",
        apply: |it| {
            it.sign_of_lost_subgroups = Some("was not vectorized");
            it.optimises_beyond_itself = true;
        },
    },
    Entry {
        platform: "Intel(R) OpenCL",
        device: "",
        reason: "2026.2 leaks 2 to 3 KB for each kernel in each submission of a command buffer",
        apply: |it| it.quirks.leaks_replays = true,
    },
    Entry {
        platform: "Oclgrind",
        device: "",
        reason: "its optimiser makes 65-bit integers and intrinsics that its interpreter refuses",
        apply: |it| it.optimises_beyond_itself = true,
    },
    Entry {
        platform: "Oclgrind",
        device: "",
        reason: "it has no locks, and runs kernels on the thread that waits for them",
        apply: |it| it.precautions.one_call_at_a_time = true,
    },
    Entry {
        platform: "rusticl",
        device: "",
        reason: "in 22.3, `clFinish` does not wait for commands that were already flushed",
        apply: |it| it.precautions.marker_before_finish = true,
    },
    Entry {
        platform: "rusticl",
        device: "",
        reason: "22.3 gives every event the timestamps 0, 1, 2 and 3",
        apply: |it| it.false_timestamps = true,
    },
    Entry {
        platform: "rusticl",
        device: "",
        reason: "it folds `inf * 0.0` to zero",
        apply: |it| it.quirks.unsafe_folding = true,
    },
    Entry {
        platform: "rusticl",
        device: "",
        reason: "22.3 crashes or gives garbage for a choice between a constant and a widened `i8`",
        apply: |it| it.disguises.byte_extension = true,
    },
    Entry {
        platform: "rusticl",
        device: "",
        reason: "22.3 finds `x as i64 <= 64` false for every `i32`",
        apply: |it| it.disguises.widening = true,
    },
    Entry {
        platform: "rusticl",
        device: "llvmpipe",
        reason: "an item's loops silently end after 65,535 steps in all",
        apply: |it| it.quirks.caps_loops = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "7.1 lists every sub-group size, yet makes a sub-group as wide as the group",
        apply: |it| it.false_subgroup_sizes = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "it crashes if the process exits while it is specialising a kernel",
        apply: |it| it.compiles_at_launch = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "it miscompiles what follows a conditional barrier, and 3.1 crashes on two in a loop",
        apply: |it| it.quirks.fragile_barriers = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "it adds barriers to a loop that all items take alike, even under a condition",
        apply: |it| it.disguises.uniform_loops = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "it repeats the first item near a conditional barrier, if a group is one item wide",
        apply: |it| it.quirks.flat_barriers = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "7.1 gives the first item a stale global id after a conditional barrier",
        apply: |it| it.disguises.global_ids = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "7.1 loads a value again after a barrier to save keeping it, though it has changed",
        apply: |it| it.disguises.loads_before_barriers = true,
    },
    Entry {
        platform: "Portable Computing Language",
        device: "",
        reason: "3.1 finds no header in a folder whose path has a space, however it is quoted",
        apply: |it| it.loses_quoted_paths = true,
    },
    Entry {
        platform: "NVIDIA CUDA",
        device: "",
        reason: "a launch becomes a CUDA grid, whose slow dimensions have 16 bits",
        apply: |it| it.group_counts = Some([i32::MAX as usize, 65_535, 65_535]),
    },
];

impl Workarounds {
    pub fn of(platform: &str, device: &str) -> Self {
        let mut workarounds = Self::default();
        for entry in TABLE {
            if platform == entry.platform && device.contains(entry.device) {
                tracing::debug!(platform, device, reason = entry.reason, "working around a driver");
                (entry.apply)(&mut workarounds);
            }
        }
        workarounds
    }
}
