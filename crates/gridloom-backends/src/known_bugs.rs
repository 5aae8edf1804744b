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
    fixed_in: Option<[u32; 3]>,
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

    const fn fixed_in(self, version: [u32; 3]) -> Self {
        Self { fixed_in: Some(version), ..self }
    }

    fn applies_to(&self, platform: &str, device: &str, version: Option<Version>) -> bool {
        let is_fixed = version.zip(self.fixed_in).is_some_and(|(it, fixed)| it.is_at_least(fixed));
        platform == self.platform && device.contains(self.device) && !is_fixed
    }
}

#[derive(Clone, Copy)]
struct Version {
    /// Major, minor and patch, with zero for any that is missing.
    numbers: [u32; 3],
    /// Whether a suffix such as `-rc1` may mean that it was built before that release.
    may_be_prerelease: bool,
}

impl Version {
    /// Takes such as `22.3.6`, `3.1+debian` and `7.0-pre`. A lone number is no version.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let end = text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len());
        let (digits, suffix) = text.split_at(end);
        let mut parts = digits.split('.').map(str::parse);
        let (major, minor) = (parts.next()?.ok()?, parts.next()?.ok()?);
        let patch = parts.next().unwrap_or(Ok(0)).ok()?;
        let may_be_prerelease = !(suffix.is_empty() || suffix.starts_with('+'));
        Some(Self { numbers: [major, minor, patch], may_be_prerelease })
    }

    fn is_at_least(self, release: [u32; 3]) -> bool {
        self.numbers > release || (self.numbers == release && !self.may_be_prerelease)
    }
}

const AMD: &str = "AMD Accelerated Parallel Processing";
const APPLE: &str = "Apple";
const CUDA: &str = "CUDA";
const INTEL_CPU: &str = "Intel(R) OpenCL";
const NVIDIA_OPENCL: &str = "NVIDIA CUDA";
const OCLGRIND: &str = "Oclgrind";
const POCL: &str = "Portable Computing Language";
const RUSTICL: &str = "rusticl";

#[rustfmt::skip]
const TABLE: &[Entry] = &[
    entry(APPLE, RefusesReadOnlyUploads, "an upload from a `static` is CL_INVALID_VALUE, by report"),
    entry(APPLE, BrokenFills, "a fill leaves other bytes, or is out of order, by report"),
    entry(APPLE, FalseTimestamps, "they count ticks of 125/3 ns, by report").on_device("Apple"),

    entry(CUDA, PtxNegation, "`neg.s16` of the least integer is not wrapped before a comparison"),
    entry(CUDA, PtxComplement, "`~x & y` becomes `x & y`, in a branch where `x` equals a constant"),
    entry(CUDA, HypotOverflows, "13.0 gives infinity for `hypot(f64::MAX, 1.0)`"),

    entry(NVIDIA_OPENCL, HypotOverflows, "it has the same maths library as CUDA"),
    entry(NVIDIA_OPENCL, PtxNegation, "it has the same assembler as CUDA"),
    entry(NVIDIA_OPENCL, PtxComplement, "it has the same assembler as CUDA"),

    entry(INTEL_CPU, IntegerNegation, "2026.2 turns `-x >> 31` into `-(x > 0)`, wrong for MIN"),
    entry(INTEL_CPU, FloatNegation, "2026.2 loses `-(id as f32)` after a barrier, or crashes"),
    entry(INTEL_CPU, Complement, "2026.2 gives garbage for `!n` in a loop with a barrier"),
    entry(INTEL_CPU, Narrowing, "2026.2 does not wrap `id as i16 * 1908` between vectors of items"),
    entry(INTEL_CPU, PrivateArrays, "2026.2 loses stores, or crashes, as it interleaves them"),
    entry(INTEL_CPU, DivergentAssignments, "2026.2 gives all items a value that only some set"),
    entry(INTEL_CPU, LosesSubgroups, "2026.2 has no sub-groups where it fails to vectorise"),
    entry(INTEL_CPU, FailsWhenOptimising, "2026.2 optimises loops until it cannot vectorise them"),
    entry(INTEL_CPU, ReleasesRaceWithBuilds, "2026.2 has both in one LLVM context, and may hang"),
    entry(INTEL_CPU, CostlyReplays, "2026.2 is up to 3 times slower, and leaks 2 KB a command"),

    entry(OCLGRIND, WrongWhenOptimising, "21.10 gets one random kernel in 5,000 wrong"),
    entry(OCLGRIND, InexactCbrt, "21.10 is 3 ULP off in `f64`"),
    entry(OCLGRIND, NotThreadSafe, "21.10 has no locks, and runs kernels on the waiting thread"),
    entry(OCLGRIND, CrashesAsThreadsEnd, "21.10 pushes each call on a thread-local stack"),

    entry(POCL, FalseSubgroupSizes, "7.1 lists every size, yet a sub-group is as wide as a group"),
    entry(POCL, CompilesAtLaunch, "it compiles for each new group size, on a thread of its own"),
    entry(POCL, ConditionalBarriers, "7.1 miscompiles what follows; 3.1 crashes on two in a loop"),
    entry(POCL, UniformLoops, "it adds barriers to a uniform loop, even under a condition"),
    entry(POCL, BarriersNeedFlatGroups, "it repeats the first item if a group is one item wide"),
    entry(POCL, StaleGlobalIds, "7.1 gives the first item a stale id after a conditional barrier"),
    entry(POCL, ReloadsAfterBarriers, "7.1 loads a value again to save keeping it, though changed"),
    entry(POCL, IncompleteBinaries, "3.1 omits `program.bc` while another build rewrites it")
        .fixed_in([6, 0, 0]),
    entry(POCL, LosesQuotedPaths, "3.1 fails however the path is quoted").fixed_in([6, 0, 0]),
    entry(POCL, MisreadsHalfImages, "3.1 gives all pixels one wrong value").fixed_in([7, 1, 0]),
    entry(POCL, InexactGamma, "7.1 underflows to 0.0 in place of -0.0"),
    // Before removing this: 7.1 also hangs as it records a kernel that has a sampler argument.
    entry(POCL, CostlyReplays, "7.1 is up to 3 times slower than with plain launches"),

    entry(RUSTICL, FinishReturnsEarly, "22.3 does not wait for commands that were already flushed"),
    entry(RUSTICL, FalseTimestamps, "22.3 gives every event the timestamps 0, 1, 2 and 3"),
    entry(RUSTICL, UnsafeFolding, "22.3 folds `inf * 0.0` to zero"),
    entry(RUSTICL, MulAddOfZero, "22.3 gives -0.0 for `fma(0.1, -0.0, 0.0)`"),
    entry(RUSTICL, InexactErfc, "22.3 is 59 ULP off"),
    entry(RUSTICL, InexactGamma, "22.3 gives infinity for -34.5"),
    entry(RUSTICL, InexactLnGamma, "22.3 gives infinity for some negative arguments"),
    entry(RUSTICL, ByteExtension, "22.3 miscompiles a choice of a constant or a widened `i8`"),
    entry(RUSTICL, Widening, "22.3 finds `x as i64 <= 64` false for every `i32`"),
    entry(RUSTICL, AbortsOnSamplerOrder, "22.3 aborts in the build"),
    entry(RUSTICL, CapsLoops, "22.3 ends an item's loops after 65,535 steps").on_device("llvmpipe"),
];

/// Whether an OpenCL platform's compiler takes inline PTX. PoCL drives NVIDIA's GPUs too, and lists
/// NVIDIA's extension for them, but has a compiler of its own.
pub(crate) fn takes_ptx(platform: &str) -> bool {
    platform == NVIDIA_OPENCL
}

/// The most private memory that an OpenCL platform gives an item of a GPU. There is no query.
pub(crate) fn private_bytes(platform: &str) -> usize {
    match platform {
        AMD => 128 << 10,
        NVIDIA_OPENCL => 512 << 10,
        _ => usize::MAX,
    }
}

/// The bugs to work around on a device: those of the table that the user has not asked to skip.
pub(crate) fn of(platform: &str, device: &str, version: &str) -> Result<DriverBugs> {
    let skipped = std::env::var_os(SKIP).unwrap_or_default();
    skip(in_table(platform, device, version), &skipped.to_string_lossy())
}

/// The bugs of a device. `version` is `CL_DRIVER_VERSION`, or NVRTC's for CUDA.
pub(crate) fn in_table(platform: &str, device: &str, version: &str) -> DriverBugs {
    // Oclgrind puts its name first.
    let version = Version::parse(version.strip_prefix(platform).unwrap_or(version));
    let entries = TABLE.iter().filter(|entry| entry.applies_to(platform, device, version));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn pays(version: &str) -> bool {
        in_table(POCL, "cpu", version).has(LosesQuotedPaths)
    }

    #[test]
    fn a_fixed_driver_stops_paying() {
        for version in ["6.0", "6.0.0", "6.0+debian", "6.1-pre", "7.1", " 7.1 ", "10.0", "6.0.1.9"]
        {
            assert!(!pays(version), "{version}");
        }
        assert!(!pays("Portable Computing Language 7.1"));
        // Its other bugs stay.
        let unfixed = in_table(POCL, "", "3.1").without(LosesQuotedPaths);
        let unfixed = unfixed.without(IncompleteBinaries).without(MisreadsHalfImages);
        assert_eq!(in_table(POCL, "", "7.1"), unfixed);
    }

    #[test]
    fn versions_before_the_fix_pay() {
        for version in ["1.8", "3.1+debian", "5.99.99", "6.0-pre", "6.0-RC1", "6.0~git", "6.0rc1"] {
            assert!(pays(version), "{version}");
        }
    }

    #[test]
    fn a_version_that_cannot_be_parsed_pays() {
        for version in ["", "7", "7.", "7..1", "v7.1", "LLVM 19.1", "99999999999.0", "7.x", "é"] {
            assert!(pays(version), "{version}");
        }
    }

    #[test]
    fn a_bug_with_no_known_fix_is_in_every_version() {
        for version in ["", "1.0", "2026.22.11.0.18_160000.xmain-hotfix", "9999.0"] {
            assert!(in_table(INTEL_CPU, "", version).has(IntegerNegation), "{version}");
        }
    }

    #[test]
    fn the_whole_platform_and_part_of_the_device_must_match() {
        assert_eq!(in_table("Intel(R) OpenCL Graphics", "Arc", "24.1"), DriverBugs::NONE);
        assert!(in_table(RUSTICL, "llvmpipe (LLVM 15.0.6, 256 bits)", "22.3.6").has(CapsLoops));
        assert!(!in_table(RUSTICL, "AMD Radeon RX 6600", "22.3.6").has(CapsLoops));
    }

    #[test]
    fn both_of_nvidias_interfaces_have_the_bugs_that_exports_work_around() {
        assert_eq!(in_table(CUDA, "NVIDIA H200", "13.0"), gridloom_ir::emit::Cuda::WORKAROUNDS);
        let opencl = in_table(NVIDIA_OPENCL, "NVIDIA H200", "580.65.06");
        assert_eq!(opencl, gridloom_ir::emit::Cuda::WORKAROUNDS);
    }

    #[test]
    fn workarounds_are_skipped_by_name() {
        let bugs = DriverBugs::from_iter([Narrowing, Widening, CostlyReplays]);
        assert_eq!(skip(bugs, "").unwrap(), bugs);
        let left = skip(bugs, "Narrowing, CapsLoops,CostlyReplays,").unwrap();
        assert_eq!(left, DriverBugs::NONE.with(Widening));
        let error = skip(bugs, "Narrowing,Widen").unwrap_err().to_string();
        assert!(error.contains("`Widen`") && error.contains("Widening"), "{error}");
    }
}
