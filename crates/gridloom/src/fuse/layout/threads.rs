//! Layouts for a device whose items are threads, as a GPU's are.
//!
//! Such a device waits on memory, so neighbouring items take neighbouring elements, and each has
//! several loads in flight.

use std::mem;

use smallvec::{SmallVec, smallvec};

use super::model::{Model, ScanShape};
use super::reduction::{LoopShape, Sharing, streams_along};
use super::tiler::{Axes, BLOCK_SIDE, NARROWEST_GROUP, PATCH_SIDE, Spread, Tiler, extent_of};
use super::tuning::{Tuning, floor_power_of_two};
use crate::fuse::key::{AxisMapping, Cooperators, Tile};
use crate::fuse::lower::LoweredNode;
use crate::launch::Grid;
use crate::node::shape::AxisSet;

/// How many loads an item must have in flight for the memory to stay busy.
const LOADS_IN_FLIGHT: usize = 4;
/// The group that takes a strip of the output. A group starts only when a whole one has ended, so
/// narrow ones keep the device fuller.
const STRIP_GROUP: usize = 128;
/// The group of a scan. A wider one spends longer at its barriers.
const SCAN_GROUP: usize = 64;
/// The elements of a scan that an item keeps in registers.
const SCAN_HELD: usize = 16;
/// An input of this many elements stays in the cache.
const CACHED_ELEMENTS: usize = 1 << 20;
/// The fewest items that share a row, if it is long enough: their loads fill a 32-byte sector.
const NARROWEST_SLICE: usize = 8;
/// The most elements of a row that an item holds when a slice of a sub-group shares that row. An
/// item holds up to twice as many where the slice is the whole sub-group.
const SLICE_COPIES: usize = 16;
/// The bytes of a row that an item holds at no cost to how many items run at once.
const HELD_WITH_EASE: usize = 128;
/// The most bytes of a row that an item holds: nearly all its registers in the widest group.
const HELD_AT_MOST: usize = 208;

pub(super) struct Threads;

impl Model for Threads {
    fn groups_per_unit(&self) -> usize {
        16
    }

    fn most_cooperators(&self) -> usize {
        usize::MAX
    }

    fn moves_vectors(&self) -> bool {
        true
    }

    fn splits_at_seams(&self) -> bool {
        false
    }

    fn shortest_tiled_row(&self) -> usize {
        NARROWEST_GROUP
    }

    fn narrowest_block_row(&self) -> usize {
        2 * BLOCK_SIDE
    }

    fn column_cooperators(
        &self,
        tuning: Tuning,
        input: &LoweredNode,
        _: AxisSet,
        run: usize,
    ) -> Option<usize> {
        // Scattered reads from the cache cost less than the further kernel that they save.
        let saves_a_stage = tuning.chunk(1, run, input.len).is_some();
        (saves_a_stage && input.len <= CACHED_ELEMENTS).then_some(tuning.group)
    }

    fn take_serial_axes(&self, _: &mut Axes, _: usize) -> Axes {
        Axes::new()
    }

    fn spread(&self, tiler: &Tiler<'_>, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]> {
        let (is_large, group) = (Tiler::is_large(axes), tiler.tuning.group);
        if is_large && let Some(down) = tiler.block_axis(axes, fixed) {
            return in_blocks(tiler, axes, down, fixed);
        }
        if is_large && let Some(patch) = over_patch(tiler, axes, fixed) {
            return patch.into();
        }
        let fills_groups = LOADS_IN_FLIGHT * group;
        let along = Tiler::take_strip(axes, fixed, fills_groups);
        let extent = extent_of(&along);
        let tile = match if is_large { tiler.vector_width(&along) } else { 1 } {
            1 if is_large && extent >= fills_groups => tiler.scalars(LOADS_IN_FLIGHT),
            vector => Tile::vector(vector),
        };
        // Some drivers compile again for each group size, so it varies only where that pays.
        let filled =
            if axes.is_empty() { group } else { extent.div_ceil(tile.copies).next_power_of_two() };
        smallvec![Spread { axes: along, tile, group: group.min(filled).min(STRIP_GROUP) }]
    }

    fn solitary_loop(&self, tiler: &Tiler<'_>, axes: &Axes) -> AxisMapping {
        AxisMapping::alone(match tiler.vector_width(axes) {
            vector @ LOADS_IN_FLIGHT.. => Tile::vector(vector),
            _ => tiler.scalars(LOADS_IN_FLIGHT),
        })
    }

    fn share_specially(
        &self,
        tiler: &Tiler<'_>,
        axes: &Axes,
        outer: &mut Axes,
        _: usize,
    ) -> Option<Sharing> {
        in_slices(tiler, axes, outer)
    }

    /// An item that wrote a row alone would leave gaps between its stores and its neighbours'.
    fn share_short_rows(&self, tiler: &Tiler<'_>, axes: &Axes, outer: &Axes) -> Option<Sharing> {
        let is_row = tiler.kernel.stores.iter().all(|store| streams_along(store, axes));
        is_row.then(|| in_slices(tiler, axes, outer))?
    }

    fn reduction_shape(&self, tiler: &Tiler<'_>, run: usize, vector: usize) -> LoopShape {
        let Tuning { group, widest_group, .. } = tiler.tuning;
        let step =
            Tile { copies: (2 * LOADS_IN_FLIGHT).min(tiler.most_copies).max(vector), vector };
        if !tiler.kernel.rereads_rows() {
            return LoopShape::new(run, step, group);
        }
        // The group widens to keep the row in registers.
        let element = tiler.kernel.node_of(0).element.size().max(4);
        let with_ease = (run * element).div_ceil(HELD_WITH_EASE).next_power_of_two();
        let shape = LoopShape::new(run, step, with_ease.clamp(group, widest_group));
        LoopShape { most_held: (HELD_AT_MOST / element).min(tiler.most_copies), ..shape }
    }

    fn scan_shape(&self) -> ScanShape {
        ScanShape { widest_group: SCAN_GROUP, runs: 2, held: SCAN_HELD }
    }
}

/// Each item keeps a square of results in registers, so that each load serves several.
fn in_blocks(
    tiler: &Tiler<'_>,
    axes: &mut Axes,
    down: usize,
    fixed: usize,
) -> SmallVec<[Spread; 2]> {
    let (across, down) = Tiler::take_patch(axes, down);
    let wide = match tiler.vector_width(&across) {
        vector @ ..=BLOCK_SIDE if vector > 1 => Tile::vector(vector),
        _ => tiler.scalars(BLOCK_SIDE),
    };
    let tall = Tile { copies: BLOCK_SIDE.min(tiler.most_copies / wide.copies), vector: 1 };
    let items = |axes: &Axes, tile: Tile| extent_of(axes).div_ceil(tile.copies).next_power_of_two();
    let columns = items(&across, wide).min(2 * PATCH_SIDE).min(tiler.tuning.group);
    let rows = items(&down, tall).min(tiler.tuning.rows_of(columns));
    let mut spreads: SmallVec<_> = smallvec![
        Spread { axes: down, tile: tall, group: rows },
        Spread { axes: across, tile: wide, group: columns },
    ];
    // One small matrix would not fill a group.
    let layers = (STRIP_GROUP.min(tiler.tuning.group) / (rows * columns)).min(tiler.tuning.layers);
    if layers > 1 && fixed == 0 && !axes.is_empty() {
        spreads.insert(0, Spread { axes: mem::take(axes), tile: Tile::SINGLE, group: layers });
    }
    spreads
}

fn over_patch(tiler: &Tiler<'_>, axes: &mut Axes, fixed: usize) -> Option<[Spread; 2]> {
    let outruns_strips = axes.last()?.1 >= LOADS_IN_FLIGHT * tiler.tuning.group;
    let transposed = tiler.transposed_axis(axes, fixed);
    let down = transposed.or_else(|| tiler.reread_axis(axes, fixed).filter(|_| outruns_strips))?;
    let (across, down) = Tiler::take_patch(axes, down);
    let vectors = (tiler.vector_width(&down), tiler.vector_width(&across));
    let in_vectors = (2..=tiler.most_copies).contains(&(vectors.0 * vectors.1));
    let tiles = match (in_vectors, transposed) {
        (true, _) => [vectors.0, vectors.1].map(Tile::vector),
        (false, Some(_)) => [tiler.scalars(LOADS_IN_FLIGHT), Tile::SINGLE],
        (false, None) => [Tile::SINGLE, tiler.scalars(2 * LOADS_IN_FLIGHT)],
    };
    let rows = if in_vectors && transposed.is_some() { PATCH_SIDE } else { PATCH_SIDE / 2 };
    Some(tiler.patch([down, across], tiles, rows))
}

/// A slice of a sub-group to each row, for many rows that are too short to repay a group's barriers.
fn in_slices(tiler: &Tiler<'_>, axes: &Axes, outer: &Axes) -> Option<Sharing> {
    let Tuning { group, subgroup, .. } = tiler.tuning;
    let (run, rows, vector) = (extent_of(axes), extent_of(outer), tiler.vector_width(axes));
    let most_copies = (2 * SLICE_COPIES).min(tiler.most_copies).max(vector);
    let usual_copies = SLICE_COPIES.min(most_copies).max(vector);
    let wanted = run.div_ceil(usual_copies).next_power_of_two().min(subgroup).max(NARROWEST_SLICE);
    // Every item has a first element in the row, to read again in place of missing ones.
    let size = wanted.min(floor_power_of_two(run / vector));
    let tile = Tile { copies: run.div_ceil(size * vector) * vector, vector };
    let fits = (size..=group).contains(&subgroup) && tile.copies <= most_copies;
    if !fits || rows < group || tiler.chunk().is_some() {
        return None;
    }
    let copies = floor_power_of_two((2 * LOADS_IN_FLIGHT).min(tiler.most_copies) / tile.copies);
    Some(Sharing {
        reduced: AxisMapping::Shared { by: Cooperators::SubgroupSlice(size), tile, held: true },
        outer: AxisMapping::SubgroupSlices { size, copies },
        columns: None,
        group,
        grid: Grid::new(rows.div_ceil(group / size * copies) * group).group(group),
    })
}
