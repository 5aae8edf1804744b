//! Which drivers have which bugs. Nothing else in the back ends goes by a driver's name or version.
//!
//! A bug is assumed in every version that is not known to be free of it, older ones included, and
//! in any version that cannot be parsed. Mark an entry as fixed only on evidence: the upstream
//! change, or a test of the bug that fails on one version and passes on the next.

use gridloom_ir::DriverBug::{self, *};
use gridloom_ir::DriverBugs;

use crate::{Error, Result};

/// Names bugs, separated by commas, that are not to be worked around.
const SKIP: &str = "GRIDLOOM_SKIP_WORKAROUNDS";

struct Entry {
    /// The platform's whole name.
    platform: &'static str,
    /// Part of the device's name; empty for all.
    device: &'static str,
    bug: DriverBug,
    /// The first version that is known not to have the bug.
    fixed_in: Option<&'static [u32]>,
    /// What was seen, and in which version.
    symptom: &'static str,
}

const fn entry(platform: &'static str, bug: DriverBug, symptom: &'static str) -> Entry {
    Entry { platform, device: "", bug, fixed_in: None, symptom }
}

impl Entry {
    const fn on_device(self, device: &'static str) -> Self {
        Self { device, ..self }
    }

    fn applies_to(&self, platform: &str, device: &str, version: &[u32]) -> bool {
        let is_fixed = self.fixed_in.is_some_and(|fixed_in| version >= fixed_in);
        platform == self.platform && device.contains(self.device) && !is_fixed
    }
}

const CUDA: &str = "CUDA";
const INTEL_CPU: &str = "Intel(R) OpenCL";
const NVIDIA_OPENCL: &str = "NVIDIA CUDA";
const OCLGRIND: &str = "Oclgrind";
const POCL: &str = "Portable Computing Language";
const RUSTICL: &str = "rusticl";

#[rustfmt::skip]
const TABLE: &[Entry] = &[
    entry(CUDA, PtxNegation, "`neg.s16` of the least integer is not wrapped before a comparison"),
    entry(CUDA, PtxComplement, "`~x & y` becomes `x & y`, in a branch where `x` equals a constant"),

    entry(NVIDIA_OPENCL, PtxNegation, "it has the same assembler as CUDA"),
    entry(NVIDIA_OPENCL, PtxComplement, "it has the same assembler as CUDA"),
    entry(NVIDIA_OPENCL, CudaGroupCounts, "a launch is a CUDA grid, whose y and z have 16 bits"),

    entry(INTEL_CPU, IntegerNegation, "2026.2 turns `-x >> 31` into `-(x > 0)`, wrong for MIN"),
    entry(INTEL_CPU, FloatNegation, "2026.2 loses `-(id as f32)` after a barrier, or crashes"),
    entry(INTEL_CPU, Narrowing, "2026.2 does not wrap `id as i16 * 1908` between vectors of items"),
    entry(INTEL_CPU, PrivateArrays, "2026.2 loses stores, or crashes, as it interleaves them"),
    entry(INTEL_CPU, DivergentAssignments, "2026.2 gives all items a value that only some set"),
    entry(INTEL_CPU, LosesSubgroups, "2026.2 has no sub-groups where it fails to vectorise"),
    entry(INTEL_CPU, FailsWhenOptimising, "2026.2 optimises loops until it cannot vectorise them"),
    entry(INTEL_CPU, CostlyReplays, "2026.2 is up to 3 times slower, and leaks 2 KB a command"),

    entry(OCLGRIND, FailsWhenOptimising, "21.10 makes 65-bit integers, which it cannot interpret"),
    entry(OCLGRIND, NotThreadSafe, "21.10 has no locks, and runs kernels on the waiting thread"),

    entry(POCL, FalseSubgroupSizes, "7.1 lists every size, yet a sub-group is as wide as a group"),
    entry(POCL, CompilesAtLaunch, "it compiles for each new group size, on a thread of its own"),
    entry(POCL, ConditionalBarriers, "7.1 miscompiles what follows; 3.1 crashes on two in a loop"),
    entry(POCL, UniformLoops, "it adds barriers to a uniform loop, even under a condition"),
    entry(POCL, BarriersNeedFlatGroups, "it repeats the first item if a group is one item wide"),
    entry(POCL, StaleGlobalIds, "7.1 gives the first item a stale id after a conditional barrier"),
    entry(POCL, ReloadsAfterBarriers, "7.1 loads a value again to save keeping it, though changed"),
    entry(POCL, LosesQuotedPaths, "3.1 splits its options at spaces, however they are quoted"),
    entry(POCL, CostlyReplays, "7.1 is up to 3 times slower than with plain launches"),

    entry(RUSTICL, FinishReturnsEarly, "22.3 does not wait for commands that were already flushed"),
    entry(RUSTICL, FalseTimestamps, "22.3 gives every event the timestamps 0, 1, 2 and 3"),
    entry(RUSTICL, UnsafeFolding, "22.3 folds `inf * 0.0` to zero"),
    entry(RUSTICL, ByteExtension, "22.3 miscompiles a choice of a constant or a widened `i8`"),
    entry(RUSTICL, Widening, "22.3 finds `x as i64 <= 64` false for every `i32`"),
    entry(RUSTICL, CapsLoops, "22.3 ends an item's loops after 65,535 steps").on_device("llvmpipe"),
];

/// The bugs to work around on a device: those of the table that the user has not asked to skip.
pub(crate) fn of(platform: &str, device: &str, version: &str) -> Result<DriverBugs> {
    let skipped = std::env::var_os(SKIP).unwrap_or_default();
    skip(in_table(platform, device, version), &skipped.to_string_lossy())
}

/// The bugs of a device. `version` is `CL_DRIVER_VERSION`, or NVRTC's for CUDA.
pub(crate) fn in_table(platform: &str, device: &str, version: &str) -> DriverBugs {
    let version = parse_version(version);
    let entries = TABLE.iter().filter(|entry| entry.applies_to(platform, device, &version));
    entries
        .inspect(|it| tracing::debug!(platform, device, bug = ?it.bug, it.symptom, "a known bug"))
        .map(|entry| entry.bug)
        .collect()
}

fn skip(bugs: DriverBugs, names: &str) -> Result<DriverBugs> {
    let mut names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.try_fold(bugs, |bugs, name| match DriverBug::named(name) {
        Some(bug) => Ok(bugs.without(bug)),
        None => Err(Error::Driver(format!(
            "{SKIP} names `{name}`, which is no driver bug; this device has {bugs:?}"
        ))),
    })
}

/// The numbers that `version` starts with.
fn parse_version(version: &str) -> Vec<u32> {
    version.split('.').map_while(|number| number.parse().ok()).collect()
}
