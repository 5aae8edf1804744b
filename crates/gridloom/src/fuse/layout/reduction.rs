//! Which items share a reduction or a scan, and how many of its elements each takes at a step.

use super::tiler::{Axes, NARROWEST_GROUP, Tiler, extent_of};
use super::tuning::floor_power_of_two;
use crate::fuse::key::{AxisMapping, Cooperators, Tile};
use crate::fuse::lower::Op;
use crate::fuse::schedule::kernel::MemoryAccess;
use crate::launch::Grid;

/// The most consecutive elements that an item scans by itself.
const SCAN_RUN: usize = 8;

/// How a kernel with a shared reduction loop lies on the grid.
pub(super) struct Sharing {
    /// Who takes the axes of that loop.
    pub(super) reduced: AxisMapping,
    /// Who takes the axes outside it.
    pub(super) outer: AxisMapping,
    /// The last of the outer axes, if each item goes through all of it.
    pub(super) columns: Option<Axes>,
    pub(super) group: usize,
    pub(super) grid: Grid,
}

/// How one group goes along the elements of one result.
pub(super) struct LoopShape {
    pub(super) group: usize,
    /// What an item takes at each turn of the loop.
    pub(super) step: Tile,
    /// The most elements that an item holds, to do without the loop.
    pub(super) most_held: usize,
}

impl LoopShape {
    /// Takes as wide a group as `run` elements fill, and holds no more than one step.
    pub(super) fn new(run: usize, step: Tile, widest: usize) -> Self {
        // Every item has a first element in the row, to read again in place of missing ones.
        let filled = (run / step.copies).max(NARROWEST_GROUP).min(run / step.vector);
        Self { group: floor_power_of_two(filled).min(widest), step, most_held: step.copies }
    }
}

impl Tiler<'_> {
    /// Shares the loop over `axes`. The first `fixed` of the `outer` axes choose its chunk.
    pub(super) fn share(&self, axes: &Axes, outer: &mut Axes, fixed: usize) -> Sharing {
        if self.tuning.is_general {
            return whole_groups(
                self.tuning.reducing_group(),
                Tile::SINGLE,
                false,
                extent_of(outer),
            );
        }
        let special = match self.kernel.is_scan() {
            true => None,
            false => self.tuning.model.share_specially(self, axes, outer, fixed),
        };
        special.unwrap_or_else(|| self.in_groups(axes, extent_of(outer)))
    }

    /// The length of a scan's chunks, if each must be one tile. That is so where results are pinned
    /// to the chunk's end, which takes the whole chunk's total.
    pub(super) fn held_chunk(&self) -> Option<usize> {
        self.chunk()
            .filter(|_| matches!(self.kernel.node_of(0).op, Op::Scan(scan) if scan.is_pinned))
    }

    /// The length of the chunks that the first reduction loop runs over, if it does.
    pub(super) fn chunk(&self) -> Option<usize> {
        Some(self.kernel.expansion.loops.first()?.chunk.as_ref()?.0)
    }

    /// A group to each row, or to each chunk of one.
    fn in_groups(&self, axes: &Axes, rows: usize) -> Sharing {
        let run = self.chunk().unwrap_or(extent_of(axes));
        let vector = match self.vector_width(axes) {
            vector if run / vector >= NARROWEST_GROUP => vector,
            _ => 1,
        };
        let LoopShape { group, step, most_held } = match self.kernel.is_scan() {
            true => self.scan_shape(axes, run, vector),
            false => self.tuning.model.reduction_shape(self, run, vector),
        };
        let whole_row = run.div_ceil(group * step.vector) * step.vector;
        let held = self.chunk().is_none() && whole_row <= most_held;
        let tile = if held { Tile { copies: whole_row, ..step } } else { step };
        whole_groups(group, tile, held, rows)
    }

    fn scan_shape(&self, axes: &Axes, run: usize, mut vector: usize) -> LoopShape {
        let (widest, runs) = (self.tuning.scan_group(), self.tuning.model.scan_shape().runs);
        // Each run of a scan costs a collective, so its runs are several vectors long.
        let extent = axes.last().map_or(1, |axis| axis.1);
        let longest = SCAN_RUN.min(self.most_copies).min(run / widest);
        while vector > 1 && 2 * vector <= longest && extent.is_multiple_of(2 * vector) {
            vector *= 2;
        }
        let mut shape = LoopShape::new(run, Tile { copies: runs * vector, vector }, widest);
        if let Some(chunk) = self.held_chunk() {
            shape.step.copies = chunk / shape.group;
        }
        shape
    }
}

pub(super) fn whole_groups(group: usize, tile: Tile, held: bool, rows: usize) -> Sharing {
    Sharing {
        reduced: AxisMapping::Shared { by: Cooperators::Group(group), tile, held },
        outer: AxisMapping::Groups,
        columns: None,
        group,
        grid: Grid::new(rows * group).group(group),
    }
}

pub(super) fn streams_along(access: &MemoryAccess, axes: &Axes) -> bool {
    axes.last().is_some_and(|axis| access.address.coefficient(axis.0).abs() == 1)
}
