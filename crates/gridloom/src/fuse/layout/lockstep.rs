//! Layouts for a device that runs a group's items in step as SIMD lanes, as the CPU device does.
//!
//! Such items gain nothing from taking several elements each, and lose much by dividing indices. So
//! a group is made of whole rows, or of part of one.

use smallvec::{SmallVec, smallvec};

use super::model::{Model, ScanShape};
use super::reduction::{LoopShape, Sharing, streams_along};
use super::tiler::{Axes, PATCH_SIDE, Spread, Tiler, extent_of};
use super::tuning::{SHORT_AXIS, Tuning, floor_power_of_two};
use crate::fuse::key::{AxisMapping, Cooperators, Tile};
use crate::fuse::lower::LoweredNode;
use crate::launch::Grid;
use crate::node::shape::AxisSet;

/// The most blocks of lanes that a row is held in, within the first-level cache.
const HELD_BLOCKS: usize = 8;

pub(super) struct LockStep;

impl Model for LockStep {
    fn groups_per_unit(&self) -> usize {
        4
    }

    fn moves_vectors(&self) -> bool {
        false
    }

    /// A group takes several short rows at a step.
    fn column_cooperators(
        &self,
        tuning: Tuning,
        input: &LoweredNode,
        axes: AxisSet,
        run: usize,
    ) -> Option<usize> {
        let side_by_side = (0..=input.streaming_axis?).rev().take_while(|&it| !axes.contains(it));
        let rows = tuning.rows_of(side_by_side.map(|axis| input.shape[axis]).product());
        (rows > 1 && run > SHORT_AXIS.max(4 * rows)).then_some(rows)
    }

    /// Those that are too short to fill the lanes, leaving one axis to spread over them.
    fn take_serial_axes(&self, axes: &mut Axes, fixed: usize) -> Axes {
        let first = (fixed + 1..axes.len()).find(|&first| extent_of(&axes[first..]) < SHORT_AXIS);
        axes.drain(first.unwrap_or(axes.len())..).collect()
    }

    fn spread(&self, tiler: &Tiler<'_>, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]> {
        let is_large = Tiler::is_large(axes);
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

    fn solitary_loop(&self, _: &Tiler<'_>) -> AxisMapping {
        AxisMapping::Loop
    }

    fn several_to_a_group(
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
        let shape = LoopShape::new(run, Tile::vector(vector), tiler.tuning.group);
        // Whole blocks need no masks, and then a few cost less in line than in a loop.
        if tiler.kernel.expansion.writes_rows || run.is_multiple_of(shape.group) {
            return LoopShape { most_held: HELD_BLOCKS.min(tiler.most_copies), ..shape };
        }
        shape
    }

    fn scan_shape(&self) -> ScanShape {
        ScanShape { widest_group: usize::MAX, runs: 1, held: 4 }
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

/// A group reduces as many whole rows as fit, so that short ones stream like a long one.
fn along_rows(tiler: &Tiler<'_>, axes: &Axes, outer: &Axes) -> Option<Sharing> {
    let (run, rows, tuning) = (extent_of(axes), extent_of(outer), tiler.tuning);
    if run > tuning.group || rows == 1 || tiler.chunk().is_some() || tiler.vector_width(axes) > 1 {
        return None;
    }
    let height = tuning.rows_of(run).min(floor_power_of_two(rows));
    Some(Sharing {
        reduced: AxisMapping::Shared { by: Cooperators::Axis(1), tile: Tile::SINGLE, held: true },
        outer: AxisMapping::PaddedItems { axis: 0 },
        columns: None,
        group: height * run,
        grid: Grid::new([rows.next_multiple_of(height), run]).group([height, run]),
    })
}

/// Where results lie side by side in short rows, a group takes several rows at a step.
fn down_columns(tiler: &Tiler<'_>, axes: &Axes, outer: &mut Axes, fixed: usize) -> Option<Sharing> {
    let (&(column, width), kernel) = (outer[fixed..].last()?, tiler.kernel);
    let mut loads = kernel.loads.iter().filter(|load| load.address.coefficient(column) != 0);
    let suits = width <= tiler.tuning.group / 2
        && !kernel.expansion.writes_rows
        && loads.clone().any(|load| streams_along(load, outer))
        && !loads.any(|load| streams_along(load, axes));
    if !suits {
        return None;
    }
    let run = tiler.chunk().unwrap_or(extent_of(axes));
    let height = tiler.tuning.rows_of(width).min(floor_power_of_two(run));
    let columns = Some(outer.pop().into_iter().collect());
    Some(Sharing {
        reduced: AxisMapping::Shared { by: Cooperators::Axis(0), tile: Tile::SINGLE, held: false },
        outer: AxisMapping::Groups,
        columns,
        group: height * width,
        grid: Grid::new([extent_of(outer) * height, width]).group([height, width]),
    })
}
