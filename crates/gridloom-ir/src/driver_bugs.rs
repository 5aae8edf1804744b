//! The record of what a driver gets wrong.
//!
//! Every layer reads the same record: lowering and the emitter here, the back ends, and the API.
//! The table that says which drivers have which bugs is `known_bugs.rs` in the back ends.

use std::fmt;

macro_rules! driver_bugs {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// One way in which a driver departs from its specification or from Rust's semantics.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum DriverBug {
            $($(#[$doc])* $name,)*
        }

        impl DriverBug {
            const ALL: &[Self] = &[$(Self::$name),*];

            /// The bug whose variant is spelled `name`.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

driver_bugs! {
    // These have no workaround, so the API reports them.

    /// `f32` denormals become zero.
    FlushesDenormals,
    /// `f32` division and square root are not correctly rounded.
    InexactDivision,
    /// `f32` arithmetic rounds toward zero.
    RoundsTowardZero,
    /// `f32` arithmetic need not give or take infinities and NaN.
    LacksInfinityAndNan,

    // Lowering works around these.

    /// Loops silently end after some number of steps. Lowering makes that a fault.
    CapsLoops,
    /// Barriers under conditions are miscompiled, so lowering leaves none there.
    ConditionalBarriers,
    /// Barriers go wrong unless a group has all its items along dimension 0, so a kernel that has
    /// one is launched that way.
    BarriersNeedFlatGroups,
    /// A fused multiply-add of `f32` is done in software, so it is used only where it is asked for.
    SlowMulAdd,
    /// A fused multiply-add gives the wrong zero when a factor is zero, so that case is not fused.
    MulAddOfZero,
    /// `cbrt` misses its bound, so the IR's own is used.
    InexactCbrt,
    /// Likewise `erfc`.
    InexactErfc,
    /// Likewise `gamma`.
    InexactGamma,
    /// Likewise `ln_gamma`.
    InexactLnGamma,
    /// `hypot` of the greatest `f64` rounds up to infinity, so a side that dominates is the result.
    HypotOverflows,

    // The emitter writes the C in a roundabout way for these. An "opaque zero" is an expression
    // that is always zero, but that a compiler cannot fold.

    /// Sign-extending an `i8` is miscompiled, so it is done by arithmetic on the bits.
    ByteExtension,
    /// Integer negation is miscompiled, so the operand is subtracted from an opaque zero.
    IntegerNegation,
    /// A negated float is lost across a barrier, so its sign bit is flipped by an opaque mask.
    FloatNegation,
    /// A complement is lost across a barrier, so whatever could become one is shifted by an
    /// opaque zero.
    Complement,
    /// The compiler folds float arithmetic as if it were exact and had no NaN or infinity, so each
    /// operand is mixed with an opaque zero.
    UnsafeFolding,
    /// Narrowing to 8 or 16 bits does not wrap, so the operand is first mixed with an opaque zero.
    Narrowing,
    /// A signed integer widened to 64 bits compares wrongly, so it is mixed with an opaque zero.
    Widening,
    /// Global ids go stale after a barrier, so they are computed from the group and local ids.
    StaleGlobalIds,
    /// A load is repeated after a later barrier, so loads that a barrier follows are `volatile`.
    ReloadsAfterBarriers,
    /// Stores to private arrays are lost, so those arrays are `volatile`.
    PrivateArrays,
    /// A variable that only some items set is taken to be uniform, so each value assigned to it is
    /// mixed with an opaque zero that depends on the item.
    DivergentAssignments,
    /// The compiler adds barriers to uniform loops, so each loop without a barrier is put under an
    /// opaque condition that depends on the item.
    UniformLoops,
    /// NVIDIA's assembler does not wrap a 16-bit negation, so inline PTX keeps it in 32 bits.
    PtxNegation,
    /// NVIDIA's assembler loses a complement, so inline PTX writes it as a subtraction.
    PtxComplement,

    // The OpenCL back end works around these.

    /// The driver is not thread-safe, so no two calls overlap.
    NotThreadSafe,
    /// Freeing a program corrupts any build that is under way, so the two take turns.
    ReleasesRaceWithBuilds,
    /// Calls from a thread-local's destructor corrupt memory, so another thread makes them.
    CrashesAsThreadsEnd,
    /// `clFinish` does not wait for flushed commands, so a marker is queued first.
    FinishReturnsEarly,
    /// Timestamps mean nothing, so the host's clock is used.
    FalseTimestamps,
    /// The sub-group sizes that it lists cannot be required, so sub-groups are not used.
    FalseSubgroupSizes,
    /// A build can succeed yet leave each item in a sub-group of its own, so its log is read.
    LosesSubgroups,
    /// Some kernels build only with the optimiser off, so a failed build is tried again that way.
    FailsWhenOptimising,
    /// The optimiser makes wrong code, so it is always off.
    WrongWhenOptimising,
    /// Filling a buffer may leave other bytes in it, so a kernel writes zeros.
    BrokenFills,
    /// An upload from read-only pages is refused, so the data is first copied.
    RefusesReadOnlyUploads,
    /// The process crashes if it exits during the first launch, so that launch is waited for.
    CompilesAtLaunch,
    /// A program's binary can lack its code if the same source is being built elsewhere, and
    /// loading that binary aborts the process. So binaries are not cached.
    IncompleteBinaries,
    /// Include paths with spaces are not searched, so such a folder is given another path.
    LosesQuotedPaths,
    /// Kernels misread images with one channel of `f16`, so that format is refused.
    MisreadsHalfImages,
    /// The compiler aborts if a kernel with a sampler parameter follows a use of a constant
    /// sampler, so such a program is refused.
    AbortsOnSamplerOrder,

    // Graphs work around this.

    /// Replaying a native graph costs more time or memory than plain launches, so none is made.
    CostlyReplays,
}

/// The bugs of one driver. The default has none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct DriverBugs(u64);

impl DriverBugs {
    /// A faultless driver.
    pub const NONE: Self = Self(0);

    /// A driver that could be any.
    pub const ALL: Self = Self(u64::MAX >> (64 - DriverBug::ALL.len()));

    /// Whether the driver has this bug.
    #[inline]
    pub const fn has(self, bug: DriverBug) -> bool {
        self.0 & 1 << bug as u32 != 0
    }

    /// These bugs and one more.
    #[must_use]
    pub const fn with(self, bug: DriverBug) -> Self {
        Self(self.0 | 1 << bug as u32)
    }

    /// These bugs but one.
    #[must_use]
    pub const fn without(self, bug: DriverBug) -> Self {
        Self(self.0 & !(1 << bug as u32))
    }

    /// Each of the bugs.
    pub fn iter(self) -> impl Iterator<Item = DriverBug> {
        DriverBug::ALL.iter().copied().filter(move |&bug| self.has(bug))
    }
}

impl FromIterator<DriverBug> for DriverBugs {
    fn from_iter<I: IntoIterator<Item = DriverBug>>(bugs: I) -> Self {
        bugs.into_iter().fold(Self::NONE, Self::with)
    }
}

impl fmt::Debug for DriverBugs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
