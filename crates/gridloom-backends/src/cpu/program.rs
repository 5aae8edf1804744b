//! A compiled kernel, and how one thread runs its share of a dispatch.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use gridloom_ir::{Kernel, NativeQuery, Op, ParamKind, Region, Space, Stmt, walk};

use super::allocation::{Allocation, Area};
use super::interpreter::{self, Interpreter, Machine};
use super::tiling::{Grouping, MAX_LANES, Tiling};
use crate::{Argument, Dispatch, Result};

/// The private memory that a block should stay within, to stay in the second-level cache.
const PRIVATE_BYTES: usize = 256 << 10;

/// What a thread keeps between dispatches, so that a dispatch allocates nothing.
#[derive(Default)]
pub struct Context {
    interpreter: interpreter::State,
    /// The memory of each parameter, and then of each region.
    areas: Vec<Area>,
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
    interpreter: Interpreter,
    regions: Vec<Backing>,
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
        Ok(Self {
            interpreter: Interpreter::new(kernel, checked),
            regions: kernel.regions.iter().map(Backing::of).collect::<Result<_>>()?,
            grouping,
            prints,
            has_loops,
            was_brief: AtomicBool::new(false),
        })
    }

    pub fn tiling(&self, dispatch: &Dispatch, threads: usize) -> Tiling {
        let private_bytes = self.regions.iter().fold(0usize, |sum, region| match region {
            Backing::Private { bytes_per_item } => bytes_per_item.saturating_add(sum),
            _ => sum,
        });
        let mut lanes = Interpreter::TILE_ITEMS.min(PRIVATE_BYTES / private_bytes.max(1));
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
        dispatch: &'a Dispatch,
        tiling: &'a Tiling,
    ) -> Result<Running<'a>> {
        self.bind(context, dispatch, tiling.lanes())?;
        let Context { interpreter: state, areas, .. } = context;
        // SAFETY: the caller's promise. The areas are in the dispatch, the context and this kernel,
        // which all stay borrowed.
        let machine = unsafe { self.interpreter.start(state, areas, dispatch, tiling.lanes())? };
        Ok(Running { machine, tiling })
    }

    /// Finds the memory of each parameter and region.
    fn bind(&self, context: &mut Context, dispatch: &Dispatch, lanes: usize) -> Result<()> {
        let areas = &mut context.areas;
        loop {
            let scratch = context.scratch.as_ref();
            let (start, room) =
                scratch.map_or((std::ptr::null_mut(), 0), |s| (s.start(), s.area().bytes));
            let mut used = 0usize;
            let mut carve = |bytes: usize| {
                let area = Area { start: start.wrapping_add(used), bytes };
                used = used.saturating_add(bytes.div_ceil(64).saturating_mul(64));
                area
            };
            areas.clear();
            areas.extend(dispatch.arguments.iter().map(|argument| match argument {
                Argument::Value(bytes) => {
                    Area { start: bytes.as_ptr().cast_mut(), bytes: bytes.len() }
                }
                Argument::Buffer(buffer) => buffer.native::<Allocation>().area(),
                Argument::Local(bytes) => carve(*bytes),
            }));
            areas.extend(self.regions.iter().map(|region| match region {
                Backing::Local { bytes } => carve(*bytes),
                Backing::Private { bytes_per_item } => carve(bytes_per_item.saturating_mul(lanes)),
                Backing::Constant(table) => table.area(),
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
                    let (bytes, size) = (bits.to_ne_bytes(), leaf.scalar.size());
                    let low = if cfg!(target_endian = "big") { &bytes[8 - size..] } else { &bytes };
                    // SAFETY: a type's leaves lie within its size.
                    unsafe { at.copy_from_nonoverlapping(low.as_ptr(), size) };
                }
                Self::Constant(table)
            }
        })
    }
}

/// A thread that is ready to run tiles of a dispatch.
pub struct Running<'a> {
    machine: Machine<'a>,
    tiling: &'a Tiling,
}

impl Running<'_> {
    /// Runs tiles that no other thread runs.
    pub fn run(&mut self, tiles: Range<usize>) {
        tiles.for_each(|number| self.machine.run(self.tiling.tile(number)));
    }

    /// Fails with the first thing that checked mode found.
    pub fn finish(self) -> Result<()> {
        self.machine.finish()
    }
}
