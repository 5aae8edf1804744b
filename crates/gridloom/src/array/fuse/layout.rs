//! Spreads the axes of a kernel over groups, items, copies of its code and loops.

use gridloom_ir::Type;
use smallvec::SmallVec;

use super::draft::{Draft, Transfer};
use super::index::{Affine, Origin, Var, Vars};
use super::recipe::{Role, Tile};
use super::strategy::{SHORT_AXIS, SMALL_KERNEL, Tuning, floor_power_of_two};
use crate::launch::Grid;

/// The most statements in a kernel after unrolling.
const MOST_UNROLLED_CODE: usize = 4096;
/// The widest access that one instruction makes.
const VECTOR_BYTES: usize = 16;
/// How many loads an item must have in flight for a GPU's memory to stay busy.
const LOADS_IN_FLIGHT: usize = 4;
/// The narrowest group that keeps a GPU's lanes, or a CPU's loops, worth running.
const NARROWEST_GROUP: usize = 32;

/// Axes that one counter runs through, in row-major order, with their extents.
pub(super) type Axes = SmallVec<[(Var, usize); 2]>;

pub(super) struct Level {
    /// An axis that every index walks as one with its successor is left out, and its extent is
    /// multiplied into the successor's.
    pub(super) axes: Axes,
    pub(super) role: Role,
}

pub(super) struct Layout {
    /// The sweeps first, under the same numbers, and then the output's levels.
    pub(super) levels: SmallVec<[Level; 3]>,
    /// The sweep or loop that the stores lie inside.
    pub(super) store_level: Option<usize>,
    pub(super) group: usize,
    pub(super) grid: Grid,
}

pub(super) fn extent_of(axes: &[(Var, usize)]) -> usize {
    axes.iter().map(|axis| axis.1).product()
}

pub(super) fn lay_out(draft: &Draft<'_>, vars: &Vars, tuning: Tuning) -> Layout {
    let indices = draft.indices(vars);
    let (sweeps, writes_rows) = (&draft.expansion.sweeps, draft.expansion.writes_rows);
    let serial = |axes| Level { axes, role: Role::Loop };
    let mut levels: SmallVec<[Level; 3]> =
        sweeps.iter().map(|sweep| serial(merge(&sweep.axes, vars, &indices))).collect();
    let mut store_level = writes_rows.then_some(0);
    let mut outer =
        merge(&draft.axes[..draft.axes.len() - usize::from(writes_rows)], vars, &indices);

    // Which chunk is swept must be the same for a whole group.
    let chunk = sweeps.first().and_then(|sweep| sweep.chunk.as_ref());
    let chunk_axes = chunk.map(|(_, which)| vars.axes_of(which)).unwrap_or_default();
    let per_group =
        outer.iter().rposition(|axis| chunk_axes.contains(&axis.0)).map_or(0, |i| i + 1);

    let shared = sweeps.iter().position(|sweep| sweep.cooperative);
    if tuning.lockstep && shared.is_none() && !writes_rows {
        let short = split_off_short_axes(&mut outer, per_group);
        if !short.is_empty() {
            store_level = Some(levels.len());
            levels.push(serial(short));
        }
    }

    let mut most_copies = MOST_UNROLLED_CODE / draft.expansion.code.max(1);
    for (number, level) in levels.iter_mut().enumerate().rev() {
        let extent = extent_of(&level.axes);
        let is_whole = sweeps.get(number).is_none_or(|sweep| sweep.chunk.is_none());
        if is_whole && extent <= SHORT_AXIS.min(most_copies) {
            level.role = Role::Unrolled(extent);
            most_copies /= extent;
        }
    }

    let tiler = Tiler { draft, vars, tuning, most_copies: floor_power_of_two(most_copies) };
    let (group, grid);
    if let Some(shared) = shared {
        (levels[shared].role, group) =
            tiler.share(&levels[shared].axes, chunk.map(|chunk| chunk.0));
        grid = Grid::new(extent_of(&outer) * group).group(group);
    } else {
        let fills_groups =
            if tuning.lockstep { SHORT_AXIS } else { LOADS_IN_FLIGHT * tuning.group };
        let first = match outer.last() {
            Some(&(_, extent)) if extent >= fills_groups => per_group.max(outer.len() - 1),
            _ => per_group,
        };
        let axes: Axes = outer.drain(first..).collect();
        let tile = tiler.tile_items(&axes, extent_of(&outer));
        let items = extent_of(&axes).div_ceil(tile.copies);
        // Some drivers compile again for each group size, so it varies only where that pays.
        let varies = tuning.lockstep || !outer.is_empty();
        group = if varies { tuning.group.min(items.next_power_of_two()) } else { tuning.group };
        grid = match (extent_of(&outer), items.next_multiple_of(group)) {
            (1, items) => Grid::new(items).group(group),
            (rows, items) => Grid::new([rows, items]).group([1, group]),
        };
        levels.push(Level { axes, role: Role::Items(tile) });
    }
    if !outer.is_empty() {
        levels.push(Level { axes: outer, role: Role::Groups });
    }
    Layout { levels, store_level, group, grid }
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

/// Takes the trailing axes that are too short to fill SIMD lanes, leaving one to spread over them.
fn split_off_short_axes(axes: &mut Axes, fixed: usize) -> Axes {
    let mut splits =
        (fixed + 1..axes.len()).filter(|&first| extent_of(&axes[first..]) < SHORT_AXIS);
    let first = splits.next().unwrap_or(axes.len());
    axes.drain(first..).collect()
}

/// Chooses how many elements each item takes.
struct Tiler<'a, 'd> {
    draft: &'a Draft<'d>,
    vars: &'a Vars,
    tuning: Tuning,
    /// A power of two.
    most_copies: usize,
}

impl Tiler<'_, '_> {
    fn tile_items(&self, axes: &Axes, rows: usize) -> Tile {
        let extent = extent_of(axes);
        if self.tuning.lockstep || rows * extent < LOADS_IN_FLIGHT * SMALL_KERNEL {
            return Tile { copies: 1, vector: 1 };
        }
        match self.vector_width(axes) {
            1 if extent < LOADS_IN_FLIGHT * self.tuning.group => Tile { copies: 1, vector: 1 },
            1 => Tile { copies: LOADS_IN_FLIGHT.min(self.most_copies), vector: 1 },
            vector => Tile { copies: vector, vector },
        }
    }

    /// The role of a cooperative sweep, and the size of its group.
    fn share(&self, axes: &Axes, chunk: Option<usize>) -> (Role, usize) {
        let (lockstep, run) = (self.tuning.lockstep, chunk.unwrap_or(extent_of(axes)));
        let vector = match if lockstep { 1 } else { self.vector_width(axes) } {
            vector if run / vector >= NARROWEST_GROUP => vector,
            _ => 1,
        };
        let per_step = if lockstep {
            1
        } else {
            (2 * LOADS_IN_FLIGHT).clamp(vector, self.most_copies.max(vector))
        };
        // Every item has a first element in the row, to read again in place of missing ones.
        let group = floor_power_of_two((run / per_step).max(NARROWEST_GROUP).min(run / vector));
        let group = group.min(self.tuning.group);

        let whole_row = run.div_ceil(group * vector) * vector;
        let room = if lockstep { 8 } else { 32 };
        let is_reused = self.draft.expansion.writes_rows;
        let most_held = if is_reused { room.min(self.most_copies) } else { per_step };
        let held = chunk.is_none() && whole_row <= most_held;
        let copies = if held { whole_row } else { per_step };
        (Role::Shared { tile: Tile { copies, vector }, held }, group)
    }

    /// How many consecutive elements every access that streams along `axes` can move at once.
    fn vector_width(&self, axes: &Axes) -> usize {
        let Some(&(axis, extent)) = axes.last() else { return 1 };
        let streaming = self.draft.transfers().filter(|transfer| streams_along(transfer, axis));
        let element = |transfer: &Transfer| self.draft.buffers[transfer.buffer].element;
        let widest = streaming.clone().map(|transfer| element(transfer).size()).max();
        let width =
            (VECTOR_BYTES / widest.unwrap_or(VECTOR_BYTES).max(1)).clamp(1, self.most_copies);

        let is_aligned = |transfer: &Transfer| {
            let Affine { offset, terms } = &transfer.address;
            let keeps_alignment = |&(var, coefficient): &(Var, i64)| {
                var == axis
                    || self.vars[var].origin == Origin::Axis && coefficient % width as i64 == 0
            };
            offset % width as i64 == 0
                && terms.iter().all(keeps_alignment)
                && matches!(element(transfer).layout(), Type::Scalar(_))
        };
        if extent.is_multiple_of(width) && streaming.clone().all(is_aligned) { width } else { 1 }
    }
}

pub(super) fn streams_along(transfer: &Transfer, axis: Var) -> bool {
    transfer.address.coefficient(axis) == 1
}
