//! Layouts for a device that runs a group's items in step as SIMD lanes, as the CPU device does.
//!
//! Such items gain nothing from taking several elements each, and lose much by dividing indices. So
//! a group is made of whole rows, or of part of one.
//!
//! The CPU device runs a group in strips of items, each through the whole of a loop before the next
//! starts. A group that loops is therefore one strip wide, and so reads memory in order.

use smallvec::{SmallVec, smallvec};

use super::model::{Model, ScanShape};
use super::reduction::{LoopShape, Sharing, streams_along, whole_groups};
use super::tiler::{Axes, BLOCK_SIDE, PATCH_SIDE, Spread, Tiler, extent_of};
use super::tuning::{SHORT_AXIS, Tuning, floor_power_of_two};
use crate::fuse::key::{AxisMapping, Cooperators, Tile};
use crate::fuse::lower::LoweredNode;
use crate::launch::Grid;
use crate::node::shape::AxisSet;

/// The most blocks of lanes that a row is held in, within the first-level cache.
const HELD_BLOCKS: usize = 8;

/// The items that run at once, on the widest processors.
const STRIP: usize = 64;

/// Lanes that are at most this many elements apart are still loaded as whole vectors.
const NARROW_ROW: usize = 8;

pub(super) struct LockStep;

impl Model for LockStep {
    fn groups_per_unit(&self) -> usize {
        4
    }

    fn most_cooperators(&self) -> usize {
        STRIP
    }

    fn moves_vectors(&self) -> bool {
        false
    }

    /// A strip that crosses a seam loads lane by lane.
    fn splits_at_seams(&self) -> bool {
        true
    }

    /// A tile reads several rows in turn, which for short rows is slower than reading memory in order.
    fn shortest_tiled_row(&self) -> usize {
        2 * STRIP
    }

    /// Each lane takes one column of results, so a narrower row would not fill a vector.
    fn narrowest_block_row(&self) -> usize {
        SHORT_AXIS
    }

    /// Each item takes a narrow row at a step.
    fn column_cooperators(
        &self,
        tuning: Tuning,
        input: &LoweredNode,
        axes: AxisSet,
        run: usize,
    ) -> Option<usize> {
        let side_by_side = (0..=input.streaming_axis?).rev().take_while(|&it| !axes.contains(it));
        let width: usize = side_by_side.map(|axis| input.shape[axis]).product();
        (width <= NARROW_ROW && run > 4 * STRIP).then_some(tuning.reducing_group())
    }

    /// Takes the innermost axes that are together too short to fill a vector. Each item loops over them.
    fn take_serial_axes(&self, axes: &mut Axes, fixed: usize) -> Axes {
        let first = (fixed + 1..axes.len()).find(|&first| extent_of(&axes[first..]) <= NARROW_ROW);
        axes.drain(first.unwrap_or(axes.len())..).collect()
    }

    fn spread(&self, tiler: &Tiler<'_>, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]> {
        let is_large = Tiler::is_large(axes);
        if is_large && let Some(down) = tiler.block_axis(axes, fixed) {
            let (across, down) = Tiler::take_patch(axes, down);
            let group = tiler.tuning.group.min(extent_of(&across).next_power_of_two());
            return smallvec![
                Spread { axes: down, tile: tiler.scalars(BLOCK_SIDE), group: 1 },
                Spread { axes: across, tile: Tile::SINGLE, group },
            ];
        }
        if is_large && let Some(down) = tiler.transposed_axis(axes, fixed) {
            let (across, down) = Tiler::take_patch(axes, down);
            return tiler.patch([down, across], [Tile::SINGLE; 2], 4 * PATCH_SIDE).into();
        }
        if is_large && let Some(rows) = over_short_rows(tiler.tuning, axes, fixed) {
            return rows.into();
        }
        let along = Tiler::take_strip(axes, fixed, SHORT_AXIS);
        let tile = Tile::vector(if is_large { tiler.vector_width(&along) } else { 1 });
        let filled = extent_of(&along).div_ceil(tile.copies).next_power_of_two();
        smallvec![Spread { axes: along, tile, group: tiler.tuning.group.min(filled) }]
    }

    fn solitary_loop(&self, _: &Tiler<'_>, _: &Axes) -> AxisMapping {
        AxisMapping::Loop
    }

    fn share_specially(
        &self,
        tiler: &Tiler<'_>,
        axes: &Axes,
        outer: &mut Axes,
        fixed: usize,
    ) -> Option<Sharing> {
        down_columns(tiler, axes, outer, fixed).or_else(|| along_rows(tiler, axes, outer))
    }

    fn share_short_rows(&self, _: &Tiler<'_>, _: &Axes, _: &Axes) -> Option<Sharing> {
        None
    }

    fn reduction_shape(&self, tiler: &Tiler<'_>, run: usize, vector: usize) -> LoopShape {
        let (tile, most_held) = (Tile::vector(vector), HELD_BLOCKS.min(tiler.most_copies));
        // A row that is used again is held in the first-level cache.
        if tiler.kernel.expansion.writes_rows && run <= most_held * tiler.tuning.group {
            return LoopShape { most_held, ..LoopShape::new(run, tile, tiler.tuning.group) };
        }
        LoopShape::new(run, tile, tiler.tuning.reducing_group())
    }

    fn scan_shape(&self) -> ScanShape {
        ScanShape { widest_group: STRIP, runs: 1, held: 4 }
    }
}

/// A group is as many whole rows as fit, with no division to find them.
fn over_short_rows(tuning: Tuning, axes: &mut Axes, fixed: usize) -> Option<[Spread; 2]> {
    let &[.., down, across] = &axes[fixed..] else { return None };
    if across.1 > tuning.group / 2 {
        return None;
    }
    axes.truncate(axes.len() - 2);
    let spread = |(axis, group)| Spread { axes: smallvec![axis], tile: Tile::SINGLE, group };
    Some([(down, tuning.rows_of(across.1)), (across, across.1)].map(spread))
}

/// A group is as wide as a row that it writes, so that each item holds one element.
fn along_rows(tiler: &Tiler<'_>, axes: &Axes, outer: &Axes) -> Option<Sharing> {
    let run = extent_of(axes);
    let suits = tiler.kernel.expansion.writes_rows
        && run <= tiler.tuning.group
        && tiler.chunk().is_none()
        && tiler.vector_width(axes) == 1;
    suits.then(|| Sharing {
        reduced: AxisMapping::Shared { by: Cooperators::Axis(0), tile: Tile::SINGLE, held: true },
        outer: AxisMapping::Groups,
        columns: None,
        group: run,
        grid: Grid::new(extent_of(outer) * run).group(run),
    })
}

/// Where results lie side by side in narrow rows, each item adds whole rows to a total for each.
fn down_columns(tiler: &Tiler<'_>, axes: &Axes, outer: &mut Axes, fixed: usize) -> Option<Sharing> {
    let (&(column, width), kernel) = (outer[fixed..].last()?, tiler.kernel);
    let mut loads = kernel.loads.iter().filter(|load| load.address.coefficient(column) != 0);
    let suits = width <= NARROW_ROW.min(tiler.most_copies)
        && !kernel.expansion.writes_rows
        && loads.clone().any(|load| streams_along(load, outer))
        && !loads.any(|load| streams_along(load, axes));
    if !suits {
        return None;
    }
    let run = tiler.chunk().unwrap_or(extent_of(axes));
    let group = tiler.tuning.reducing_group().min(floor_power_of_two(run));
    let columns = Some(outer.pop().into_iter().collect());
    Some(Sharing { columns, ..whole_groups(group, Tile::SINGLE, false, extent_of(outer)) })
}
