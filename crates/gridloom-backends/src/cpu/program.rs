//! A compiled kernel, and how one thread runs its share of a dispatch.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use gridloom_ir::{Kernel, NativeQuery, Op, ParamKind, Region, Space, Stmt, walk};

use super::allocation::Allocation;
use super::compile::{Code, compile};
use super::form::{Affine, Form};
use super::machine::{Area, Machine, Slot};
use super::mask::MAX_LANES;
use super::prepare::prepare;
use super::simd::{Isa, Lane, by_size};
use super::tiling::{Grouping, Tile, Tiling};
use crate::{Argument, Dispatch, Result};

/// The private memory that a block should stay within, to stay in the second-level cache.
const PRIVATE_BYTES: usize = 256 << 10;

/// A buffer of this size is worth prefetching.
const FAR_BYTES: usize = 64 << 10;

/// What a thread keeps between dispatches, so that a dispatch allocates nothing.
#[derive(Default)]
pub struct Context {
    pub machine: Machine,
    /// Local and private memory.
    scratch: Option<Allocation>,
}

/// The memory behind a region.
enum Backing {
    Local { bytes: usize },
    Private { bytes_per_item: usize },
    Constant(Allocation),
}

pub struct Compiled {
    code: Code,
    regions: Vec<Backing>,
    variables: usize,
    labels: usize,
    grouping: Grouping,
    pub prints: bool,
    /// Whether one block may take long, so that nothing is gained by timing the first.
    pub has_loops: bool,
    /// Whether the last dispatch was over too soon to be worth sharing.
    pub was_brief: AtomicBool,
}

impl Compiled {
    pub fn new(kernel: &Kernel, checked: bool) -> Result<Self> {
        let (mut prints, mut has_loops) = (false, false);
        let has_local_memory = kernel.regions.iter().any(|region| region.space == Space::Local)
            || kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Local { .. }));
        let mut grouping = if has_local_memory { Grouping::Cooperative } else { Grouping::Ignored };
        walk(&kernel.body, &mut |statement| match statement {
            Stmt::Print(_) => prints = true,
            Stmt::Loop { .. } | Stmt::For { .. } => has_loops = true,
            Stmt::Let(_, Op::Native(NativeQuery::LocalId | NativeQuery::GroupId, _)) => {
                grouping = grouping.max(Grouping::Queried);
            }
            Stmt::Barrier
            | Stmt::Let(
                _,
                Op::Collective(..) | Op::Broadcast(..) | Op::Shuffle(..) | Op::Ballot(_),
            ) => grouping = Grouping::Cooperative,
            _ => {}
        });
        let kernel = &prepare(kernel);
        Ok(Self {
            code: compile(kernel, checked),
            regions: kernel.regions.iter().map(Backing::of).collect::<Result<_>>()?,
            variables: kernel.variables.len(),
            labels: kernel.labels as usize,
            grouping,
            prints,
            has_loops,
            was_brief: AtomicBool::new(false),
        })
    }

    pub fn tiling(&self, dispatch: &Dispatch, threads: usize) -> Tiling {
        let private_bytes = self.regions.iter().fold(0, |sum, region| match region {
            Backing::Private { bytes_per_item } => bytes_per_item.saturating_add(sum),
            _ => sum,
        });
        let mut lanes = PRIVATE_BYTES.checked_div(private_bytes).unwrap_or(MAX_LANES);
        if self.has_loops {
            // A few items may be a lot of work, of which every thread should get some.
            let items: usize = dispatch.groups.iter().chain(&dispatch.group).product();
            lanes = lanes.min(items.div_ceil(threads).max(MAX_LANES / 8));
        }
        Tiling::new(dispatch.groups, dispatch.group, self.grouping, lanes)
    }

    /// Readies a thread to run tiles of a dispatch.
    ///
    /// # Safety
    /// The dispatch is of this kernel and is fit for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn start<'a>(
        &'a self,
        context: &'a mut Context,
        isa: Isa,
        dispatch: &'a Dispatch,
        tiling: &'a Tiling,
    ) -> Result<Running<'a>> {
        self.bind(context, dispatch, tiling.lanes())?;
        let machine = &mut context.machine;
        machine.isa = isa;
        machine.reset(self.code.slots, self.variables, self.labels);
        let uniform = |number: usize| Form::Uniform(number as u64);
        machine.define(Slot::LANE, Form::Affine(Affine { base: 0, step: 1, skip: 0 }));
        machine.define(Slot::LANES, uniform(tiling.lanes()));
        for (dimension, (size, count)) in (0..).zip(dispatch.group.iter().zip(dispatch.groups)) {
            machine.define(Slot::local_size(dimension), uniform(*size));
            machine.define(Slot::group_count(dimension), uniform(count));
        }
        machine.enter(Tile { origin: [0; 3], extent: [1; 3] });
        machine.run(&self.code.prologue);
        Ok(Running { code: &self.code, machine, tiling })
    }

    /// Finds the memory of each parameter and region.
    fn bind(&self, context: &mut Context, dispatch: &Dispatch, lanes: usize) -> Result<()> {
        let areas = &mut context.machine.areas;
        loop {
            let scratch = context.scratch.as_ref();
            let (start, room) =
                scratch.map_or((std::ptr::null_mut(), 0), |s| (s.start(), s.bytes()));
            let mut used = 0usize;
            let mut carve = |bytes: usize| {
                let area = Area::near(start.wrapping_add(used));
                used = used.saturating_add(bytes.div_ceil(64).saturating_mul(64));
                area
            };
            areas.clear();
            areas.extend(dispatch.arguments.iter().map(|argument| match argument {
                Argument::Value(bytes) => Area::near(bytes.as_ptr().cast_mut()),
                Argument::Buffer(buffer) => {
                    let buffer = buffer.native::<Allocation>();
                    let bytes = buffer.bytes();
                    Area { start: buffer.start(), is_far: bytes >= FAR_BYTES, bytes }
                }
                Argument::Local(bytes) => carve(*bytes),
            }));
            areas.extend(self.regions.iter().map(|region| match region {
                Backing::Local { bytes } => carve(*bytes),
                Backing::Private { bytes_per_item } => carve(bytes_per_item.saturating_mul(lanes)),
                Backing::Constant(table) => Area::near(table.start()),
            }));
            if used <= room {
                return Ok(());
            }
            context.scratch = None;
            context.scratch = Some(Allocation::new(used)?);
        }
    }
}

impl Backing {
    fn of(region: &Region) -> Result<Self> {
        let bytes = region.ty.size();
        Ok(match &region.space {
            Space::Local => Self::Local { bytes },
            Space::Private => Self::Private { bytes_per_item: bytes },
            Space::Constant(patterns) => {
                let table = Allocation::new(bytes)?;
                for (leaf, bits) in region.ty.leaves().into_iter().zip(patterns) {
                    let at = table.start().wrapping_add(leaf.offset);
                    // SAFETY: a type's leaves are aligned and lie within its size.
                    by_size!(leaf.scalar.size(), T => unsafe { at.cast::<T>().write(T::of_bits(*bits)) });
                }
                Self::Constant(table)
            }
        })
    }
}

/// A thread that is ready to run tiles of a dispatch.
pub struct Running<'a> {
    code: &'a Code,
    machine: &'a mut Machine,
    tiling: &'a Tiling,
}

impl Running<'_> {
    /// Runs tiles that no other thread runs.
    pub fn run(&mut self, tiles: Range<usize>) {
        for number in tiles {
            self.machine.enter(self.tiling.tile(number));
            self.machine.run(&self.code.body);
        }
    }
}
