//! Which items share a reduction loop, and how many of its elements each takes at a step.

use super::elementwise::{Axes, LOADS_IN_FLIGHT, NARROWEST_GROUP, SINGLE, Tiler, extent_of};
use super::tuning::{Tuning, floor_power_of_two};
use crate::fuse::key::{AxisMapping, Cooperators, Tile};
use crate::fuse::lower::Op;
use crate::fuse::schedule::kernel::MemoryAccess;
use crate::launch::Grid;

/// The most consecutive elements that an item scans by itself.
const SCAN_RUN: usize = 8;
/// The group of a scan on a GPU, where a wider one spends longer at its barriers.
const SCAN_GROUP: usize = 64;
/// The fewest items that share a row, if it is long enough: their loads fill a 32-byte sector.
const NARROWEST_SLICE: usize = 8;
/// The most elements of a row that an item of a slice holds.
const SLICE_COPIES: usize = 16;
/// The bytes of a row that an item holds at no cost to how many items a GPU runs at once.
const HELD_WITH_EASE: usize = 128;
/// The most bytes of a row that an item holds: nearly all its registers in the widest group.
const HELD_AT_MOST: usize = 208;
/// The most blocks of lanes that a row is held in, within the first-level cache.
const HELD_BLOCKS: usize = 8;

/// How a kernel with a shared reduction loop lies on the grid.
pub(crate) struct Sharing {
    pub(crate) reduction_loop: AxisMapping,
    /// Who takes the axes outside the reduction loop.
    pub(crate) outer: AxisMapping,
    /// The last of those axes, if it is set apart to lie along the rows of a group.
    pub(crate) columns: Option<Axes>,
    pub(crate) group: usize,
    pub(crate) grid: Grid,
}

impl Tiler<'_, '_> {
    /// Shares the reduction loop over `axes`. The first `fixed` of the `outer` axes choose its chunk.
    pub(crate) fn share(&self, axes: &Axes, outer: &mut Axes, fixed: usize) -> Sharing {
        let several_to_a_group = match self.tuning.lockstep {
            _ if self.is_scan() => None,
            true => self.down_columns(axes, outer, fixed).or_else(|| self.along_rows(axes, outer)),
            false => self.in_slices(axes, outer),
        };
        several_to_a_group.unwrap_or_else(|| self.in_groups(axes, extent_of(outer)))
    }

    /// Spreads even a short row over items, where an item that wrote it alone would leave gaps
    /// between its own stores and its neighbours'.
    pub(crate) fn share_short_rows(&self, axes: &Axes, outer: &Axes) -> Option<Sharing> {
        let is_row = self.kernel.stores.iter().all(|store| streams_along(store, axes));
        if is_row && !self.tuning.lockstep && !self.is_scan() {
            self.in_slices(axes, outer)
        } else {
            None
        }
    }

    /// The mapping of a long reduction loop that an item takes alone, with several loads in flight.
    pub(crate) fn in_strides(&self) -> AxisMapping {
        let copies = LOADS_IN_FLIGHT.min(self.most_copies);
        if self.tuning.lockstep || self.is_scan() {
            return AxisMapping::Loop;
        }
        AxisMapping::Shared {
            by: Cooperators::SubgroupSlice(1),
            tile: Tile { copies, vector: 1 },
            held: false,
        }
    }

    fn is_scan(&self) -> bool {
        matches!(self.kernel.node_of(0).op, Op::Scan(_))
    }

    fn chunk(&self) -> Option<usize> {
        Some(self.kernel.expansion.loops.first()?.chunk.as_ref()?.0)
    }

    /// On a GPU, for many rows that are each too short to repay a group's barriers.
    fn in_slices(&self, axes: &Axes, outer: &Axes) -> Option<Sharing> {
        let Tuning { group, subgroup, .. } = self.tuning;
        let (run, rows, vector) = (extent_of(axes), extent_of(outer), self.vector_width(axes));
        let most_copies = SLICE_COPIES.min(self.most_copies).max(vector);
        let wanted = run.div_ceil(most_copies).next_power_of_two().max(NARROWEST_SLICE);
        // Every item has a first element in the row, to read again in place of missing ones.
        let size = wanted.min(floor_power_of_two(run / vector));
        let tile = Tile { copies: run.div_ceil(size * vector) * vector, vector };
        let fits = (size..=group).contains(&subgroup) && tile.copies <= most_copies;
        if !fits || rows < group || self.chunk().is_some() {
            return None;
        }
        let copies = floor_power_of_two((2 * LOADS_IN_FLIGHT).min(self.most_copies) / tile.copies);
        Some(Sharing {
            reduction_loop: AxisMapping::Shared {
                by: Cooperators::SubgroupSlice(size),
                tile,
                held: true,
            },
            outer: AxisMapping::SubgroupSlices { size, copies },
            columns: None,
            group,
            grid: Grid::new(rows.div_ceil(group / size * copies) * group).group(group),
        })
    }

    /// For lanes: a block is as many whole rows as fit, so that short ones stream like a long one.
    fn along_rows(&self, axes: &Axes, outer: &Axes) -> Option<Sharing> {
        let (run, rows) = (extent_of(axes), extent_of(outer));
        if run > self.tuning.group
            || rows == 1
            || self.chunk().is_some()
            || self.vector_width(axes) > 1
        {
            return None;
        }
        let height = self.tuning.rows_of(run).min(floor_power_of_two(rows));
        Some(Sharing {
            reduction_loop: AxisMapping::Shared {
                by: Cooperators::Axis(1),
                tile: SINGLE,
                held: true,
            },
            outer: AxisMapping::PaddedItems { axis: 0 },
            columns: None,
            group: height * run,
            grid: Grid::new([rows.next_multiple_of(height), run]).group([height, run]),
        })
    }

    /// For lanes, where results lie side by side in short rows: a block takes several at a step.
    fn down_columns(&self, axes: &Axes, outer: &mut Axes, fixed: usize) -> Option<Sharing> {
        let &(column, width) = outer[fixed..].last()?;
        let mut loads =
            self.kernel.loads.iter().filter(|load| load.address.coefficient(column) != 0);
        let suits = width <= self.tuning.group / 2
            && !self.kernel.expansion.writes_rows
            && loads.clone().any(|load| streams_along(load, outer))
            && !loads.any(|load| streams_along(load, axes));
        if !suits {
            return None;
        }
        let run = self.chunk().unwrap_or(extent_of(axes));
        let height = self.tuning.rows_of(width).min(floor_power_of_two(run));
        let columns = Some(outer.pop().into_iter().collect());
        Some(Sharing {
            reduction_loop: AxisMapping::Shared {
                by: Cooperators::Axis(0),
                tile: SINGLE,
                held: false,
            },
            outer: AxisMapping::Groups,
            columns,
            group: height * width,
            grid: Grid::new([extent_of(outer) * height, width]).group([height, width]),
        })
    }

    /// A group to each row, or to each chunk of one.
    fn in_groups(&self, axes: &Axes, rows: usize) -> Sharing {
        let run = self.chunk().unwrap_or(extent_of(axes));
        let vector = match self.vector_width(axes) {
            vector if run / vector >= NARROWEST_GROUP => vector,
            _ => 1,
        };
        let LoopShape { group, step, most_held } = match self.tuning.lockstep {
            _ if self.is_scan() => self.pace_of_scan(axes, run, vector),
            true => self.pace_of_lanes(run, vector),
            false => self.pace_of_gpu(run, vector),
        };
        let whole_row = run.div_ceil(group * step.vector) * step.vector;
        let held = self.chunk().is_none() && whole_row <= most_held;
        let tile = if held { Tile { copies: whole_row, ..step } } else { step };
        Sharing {
            reduction_loop: AxisMapping::Shared { by: Cooperators::Group(group), tile, held },
            outer: AxisMapping::Groups,
            columns: None,
            group,
            grid: Grid::new(rows * group).group(group),
        }
    }

    fn pace_of_scan(&self, axes: &Axes, run: usize, mut vector: usize) -> LoopShape {
        let Tuning { lockstep, group, .. } = self.tuning;
        let (widest, runs) = if lockstep { (group, 1) } else { (group.min(SCAN_GROUP), 2) };
        // Each run of a scan costs two collectives, so its runs are several vectors long.
        let extent = axes.last().map_or(1, |axis| axis.1);
        let longest = SCAN_RUN.min(self.most_copies).min(run / widest);
        while vector > 1 && 2 * vector <= longest && extent.is_multiple_of(2 * vector) {
            vector *= 2;
        }
        LoopShape::new(run, Tile { copies: runs * vector, vector }, widest)
    }

    fn pace_of_lanes(&self, run: usize, vector: usize) -> LoopShape {
        let shape = LoopShape::new(run, Tile { copies: vector, vector }, self.tuning.group);
        // Whole blocks need no masks, and then a few cost less in line than in a loop.
        if self.kernel.expansion.writes_rows || run.is_multiple_of(shape.group) {
            return LoopShape { most_held: HELD_BLOCKS.min(self.most_copies), ..shape };
        }
        shape
    }

    fn pace_of_gpu(&self, run: usize, vector: usize) -> LoopShape {
        let Tuning { group, widest_group, .. } = self.tuning;
        let step = Tile { copies: (2 * LOADS_IN_FLIGHT).min(self.most_copies).max(vector), vector };
        if !self.kernel.expansion.writes_rows {
            return LoopShape::new(run, step, group);
        }
        // The row is used again for the stores, so the group widens to keep it in registers.
        let element = self.kernel.node_of(0).element.size().max(4);
        let with_ease = (run * element).div_ceil(HELD_WITH_EASE).next_power_of_two();
        let shape = LoopShape::new(run, step, with_ease.clamp(group, widest_group));
        LoopShape { most_held: (HELD_AT_MOST / element).min(self.most_copies), ..shape }
    }
}

/// How one group goes along a run.
struct LoopShape {
    group: usize,
    /// What an item takes at each turn of the loop.
    step: Tile,
    /// The most elements that an item holds, to do without the loop.
    most_held: usize,
}

impl LoopShape {
    /// Takes as wide a group as the run fills, and holds no more than one step.
    fn new(run: usize, step: Tile, widest: usize) -> Self {
        // Every item has a first element in the row, to read again in place of missing ones.
        let filled = (run / step.copies).max(NARROWEST_GROUP).min(run / step.vector);
        Self { group: floor_power_of_two(filled).min(widest), step, most_held: step.copies }
    }
}

fn streams_along(access: &MemoryAccess, axes: &Axes) -> bool {
    axes.last().is_some_and(|axis| access.address.coefficient(axis.0).abs() == 1)
}
