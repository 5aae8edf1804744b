//! Spreads the axes of a kernel over groups, items, copies of its code and loops.
//!
//! The choices that depend on a device's execution model are a [`Model`](model::Model), with a file
//! for each: [`threads`] and [`lockstep`].

mod lockstep;
mod model;
mod reduction;
mod threads;
pub(super) mod tiler;
pub(super) mod tuning;

use smallvec::SmallVec;

use self::tiler::{Axes, Spread, Tiler, extent_of};
use self::tuning::{SHORT_AXIS, Tuning, floor_power_of_two};
use super::key::{AxisMapping, Tile};
use super::schedule::index::{Affine, Var, Vars};
use super::schedule::kernel::FusedKernel;
use crate::launch::Grid;

/// The most statements in a kernel after unrolling.
const MOST_UNROLLED_CODE: usize = 4096;

/// The array axes that one loop axis runs through, and who takes them.
pub(crate) struct MappedAxes {
    /// An axis that every index walks as one with its successor is left out, and its extent is
    /// multiplied into the successor's.
    pub(crate) axes: Axes,
    pub(crate) mapping: AxisMapping,
}

pub(crate) struct Layout {
    /// The reduction loops first, under the same numbers, and then the output's axes.
    pub(crate) loop_axes: SmallVec<[MappedAxes; 3]>,
    /// The loop axis that the stores lie inside.
    pub(crate) store_axis: Option<usize>,
    pub(crate) group: usize,
    pub(crate) grid: Grid,
    /// Whether loads that lie side by side along an unrolled axis should be joined into vectors.
    pub(crate) loads_channels: bool,
    /// As in [`Tuning`].
    pub(crate) is_general: bool,
}

pub(crate) fn lay_out(kernel: &FusedKernel<'_>, vars: &Vars, tuning: Tuning) -> Layout {
    let indices = kernel.indices(vars);
    let (loops, writes_rows) = (&kernel.expansion.loops, kernel.expansion.writes_rows);
    let serial = |axes| MappedAxes { axes, mapping: AxisMapping::Loop };
    let mut loop_axes: SmallVec<[MappedAxes; 3]> =
        loops.iter().map(|it| serial(merge(&it.axes, vars, &indices))).collect();
    let mut store_axis = writes_rows.then_some(0);
    let mut outer =
        merge(&kernel.axes[..kernel.axes.len() - usize::from(writes_rows)], vars, &indices);

    let loads_channels = tuning.model.moves_vectors() && Tiler::is_large(&outer);

    // Which chunk is reduced must be the same for a whole group.
    let chunk = loops.first().and_then(|it| it.chunk.as_ref());
    let chunk_axes = chunk.map(|(_, which)| vars.axes_of(which)).unwrap_or_default();
    let per_group =
        outer.iter().rposition(|axis| chunk_axes.contains(&axis.0)).map_or(0, |i| i + 1);

    let shared = loops.iter().position(|it| it.cooperative);
    if shared.is_none() && !writes_rows && !tuning.is_general {
        let short = tuning.model.take_serial_axes(&mut outer, per_group);
        if !short.is_empty() {
            store_axis = Some(loop_axes.len());
            loop_axes.push(serial(short));
        }
    }

    let mut most_copies = match tuning.is_general {
        true => 1,
        false => MOST_UNROLLED_CODE / kernel.expansion.code.max(1),
    };
    for (number, loop_axis) in loop_axes.iter_mut().enumerate().rev() {
        let extent = extent_of(&loop_axis.axes);
        let is_whole = loops.get(number).is_none_or(|it| it.chunk.is_none());
        if is_whole && extent <= SHORT_AXIS.min(most_copies) {
            loop_axis.mapping = AxisMapping::Unrolled(extent);
            most_copies /= extent;
        }
    }

    let tiler = |copies| Tiler { kernel, vars, tuning, most_copies: floor_power_of_two(copies) };
    let is_scan = kernel.is_scan();
    let sharing = match (shared, loop_axes.first()) {
        (Some(shared), _) => {
            Some(tiler(most_copies).share(&loop_axes[shared].axes, &mut outer, per_group))
        }
        (None, Some(MappedAxes { axes, mapping }))
            if writes_rows && !is_scan && !tuning.is_general =>
        {
            tuning.model.share_short_rows(&tiler(most_copies * mapping.copies()), axes, &outer)
        }
        _ => None,
    };
    let (group, grid);
    let mut outer_mapping = AxisMapping::Groups;
    if let Some(sharing) = sharing {
        loop_axes[shared.unwrap_or(0)].mapping = sharing.reduced;
        (outer_mapping, group, grid) = (sharing.outer, sharing.group, sharing.grid);
        let unrolled =
            |axes: Axes| MappedAxes { mapping: AxisMapping::Unrolled(extent_of(&axes)), axes };
        loop_axes.extend(sharing.columns.map(unrolled));
    } else {
        let is_long =
            chunk.is_some() || loops.len() == 1 && loop_axes[0].mapping == AxisMapping::Loop;
        if let Some(chunk) = tiler(most_copies).held_chunk() {
            loop_axes[0].mapping = AxisMapping::alone(Tile { copies: chunk, vector: 1 });
        } else if is_long && !is_scan {
            loop_axes[0].mapping =
                tuning.model.solitary_loop(&tiler(most_copies), &loop_axes[0].axes);
        }
        if is_long {
            most_copies /= loop_axes[0].mapping.copies();
        }
        let spreads = tuning.model.spread(&tiler(most_copies), &mut outer, per_group);
        let rows = (!outer.is_empty()).then(|| (extent_of(&outer), 1));
        let (mut range, mut items): (SmallVec<[usize; 3]>, SmallVec<[usize; 3]>) =
            rows.into_iter().unzip();
        for Spread { axes, tile, group } in spreads {
            let axis = range.len() as u8;
            range.push(extent_of(&axes).div_ceil(tile.copies).next_multiple_of(group));
            items.push(group);
            loop_axes.push(MappedAxes { axes, mapping: AxisMapping::Items { tile, axis } });
        }
        if kernel.has_no_effect() {
            // An empty launch still passes faults from its inputs to its outputs.
            range[0] = 0;
        }
        (group, grid) = (items.iter().product(), grid_of(&range, &items));
    }
    if !outer.is_empty() {
        loop_axes.push(MappedAxes { axes: outer, mapping: outer_mapping });
    }
    Layout { loop_axes, store_axis, group, grid, loads_channels, is_general: tuning.is_general }
}

fn grid_of(range: &[usize], group: &[usize]) -> Grid {
    match *range {
        [x] => Grid::new(x).group(group[0]),
        [y, x] => Grid::new([y, x]).group([group[0], group[1]]),
        _ => Grid::new([range[0], range[1], range[2]]).group([group[0], group[1], group[2]]),
    }
}

fn merge(axes: &[Var], vars: &Vars, indices: &[&Affine]) -> Axes {
    let mut merged = Axes::new();
    for &axis in axes {
        let mut extent = vars[axis].extent;
        if let Some(&(previous, previous_extent)) = merged.last() {
            let run_on = |index: &&Affine| {
                index.coefficient(axis).checked_mul(extent as i64)
                    == Some(index.coefficient(previous))
            };
            if indices.iter().all(run_on) {
                merged.pop();
                extent *= previous_extent;
            }
        }
        merged.push((axis, extent));
    }
    merged
}
