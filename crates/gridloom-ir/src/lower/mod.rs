//! Turns a source kernel into a lowered one: first for a device, then for a kind of launch.

mod buffers;
mod checks;
mod exported;
mod grid;
mod group_collectives;
mod hidden;
mod hoist_checks;
mod instructions;
mod loop_exits;
mod merge_checks;
mod merge_tables;
mod print_log;
mod split_exits;
mod subgroups;
mod workarounds;

use self::instructions::{atomic_loads, float_atomics, halves, vector_accesses};
use self::workarounds::{functions, loop_cap, straighten_barriers};
use crate::rewrite::contains;
use crate::{DriverBug, DriverBugs, Kernel, MAX_RANK, Op, Stmt, simplify};

pub use exported::for_export;
pub use group_collectives::Scratch;
pub use instructions::Instructions;
pub use print_log::PrintLog;

/// How a device runs the items of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExecutionModel {
    /// In lock step, as the SIMD lanes of one thread. Every branch or exit that items may take
    /// differently costs a mask. The CPU device works this way.
    LockStep,
    /// As independent threads, which meet only at barriers and collectives.
    Threads,
}

/// What lowering must know of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// How it runs the items of a group.
    pub execution: ExecutionModel,
    /// Items in a full sub-group: a power of two.
    pub subgroup_width: usize,
    /// Group collectives stay as they are.
    pub native_collectives: bool,
    /// What it does itself, so that lowering need not build it from plainer operations.
    pub instructions: Instructions,
    /// What its driver gets wrong.
    pub bugs: DriverBugs,
}

/// What lowering must know of a launch. Sizes are left out, so that new ones compile nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// The grid's axes.
    pub rank: u8,
    /// For each axis, whether the last group may reach beyond the range.
    pub ragged: [bool; MAX_RANK],
    /// Whether the items beyond the range run.
    pub padded: bool,
    /// Whether global ids may start from other than zero.
    pub offset: bool,
    /// Whether the grid may be split into passes.
    pub several_passes: bool,
}

impl Variant {
    /// Whether a kernel lowered for this variant also serves a launch of the other.
    pub fn serves(&self, other: &Self) -> bool {
        (self.rank, self.padded, self.offset) == (other.rank, other.padded, other.offset)
            && self.several_passes >= other.several_passes
            && self.ragged.iter().zip(&other.ragged).all(|(this, other)| this >= other)
    }
}

/// A kernel that has been lowered as far as its device decides.
#[derive(Clone, Debug)]
pub struct Lowering {
    kernel: Kernel,
    /// Where a failed check tells the item's loops to stop, if any ask.
    faulted: Option<loop_exits::Faulted>,
    scratch: Option<Scratch>,
    flat: bool,
}

impl Lowering {
    /// Starts on a source kernel that is verified, simplified and free of divergent barriers.
    pub fn new(mut kernel: Kernel, target: Target) -> Self {
        functions::run(&mut kernel, target.bugs);
        halves::run(&mut kernel, target.instructions);
        atomic_loads::run(&mut kernel);
        hoist_checks::run(&mut kernel);
        // In lock step, each exit costs a mask.
        if target.execution == ExecutionModel::Threads {
            split_exits::run(&mut kernel);
            merge_tables::run(&mut kernel);
        }
        let faulted = loop_exits::run(&mut kernel, target.bugs.has(DriverBug::ConditionalBarriers));
        subgroups::run(&mut kernel, target.subgroup_width);
        let scratch = group_collectives::run(&mut kernel, target);
        float_atomics::run(&mut kernel, target.instructions);
        if target.instructions == Instructions::Ptx {
            vector_accesses::run(&mut kernel);
        }
        if target.bugs.has(DriverBug::CapsLoops) {
            loop_cap::run(&mut kernel);
        }
        // In lock step, a check shares one test with the access that follows it.
        if target.execution == ExecutionModel::Threads {
            merge_checks::run(&mut kernel);
        }
        if target.bugs.has(DriverBug::ConditionalBarriers) {
            straighten_barriers::run(&mut kernel);
        }
        let flat = contains(&kernel.body, |statement| {
            matches!(statement, Stmt::Let(_, Op::Shuffle(..) | Op::Ballot(_)))
                || (target.bugs.has(DriverBug::BarriersNeedFlatGroups)
                    && *statement == Stmt::Barrier)
        });
        Self { kernel, faulted, scratch, flat }
    }

    /// The local memory that follows the source kernel's own parameters, on every device alike.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.scratch.as_ref()
    }

    /// Whether a group must be launched with all its items along native dimension 0, because some
    /// drivers form sub-groups, or get barriers right, along that dimension only.
    pub fn is_flat(&self) -> bool {
        self.flat
    }

    /// The lowered kernel for one kind of launch.
    pub fn finish(&self, variant: Variant) -> Kernel {
        let mut kernel = self.kernel.clone();
        checks::run(&mut kernel, self.faulted, variant.rank);
        grid::run(&mut kernel, variant, self.flat);
        buffers::run(&mut kernel);
        simplify(&mut kernel);
        hidden::drop_unused(&mut kernel);
        kernel
    }
}
