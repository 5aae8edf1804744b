//! How many elements each item takes, and how items lie in their group.

use gridloom_ir::Type;
use smallvec::{SmallVec, smallvec};

use super::draft::{Draft, Transfer};
use super::index::{Affine, Origin, Var, Vars};
use super::recipe::{Role, Tile, VECTOR_BYTES};
use super::strategy::{SHORT_AXIS, SMALL_KERNEL, Tuning, floor_power_of_two};
use crate::array::node::Kind;

/// How many loads an item must have in flight for a GPU's memory to stay busy.
const LOADS_IN_FLIGHT: usize = 4;
/// The narrowest group that keeps a GPU's lanes, or a CPU's loops, worth running.
const NARROWEST_GROUP: usize = 32;
/// The side of a square group on a GPU.
const PATCH_SIDE: usize = 16;
/// The most consecutive elements that an item scans by itself.
const SCAN_RUN: usize = 8;
/// The group of a scan on a GPU, where a wider one spends longer at its barriers.
const SCAN_GROUP: usize = 64;
const SINGLE: Tile = Tile { copies: 1, vector: 1 };

/// Axes that one counter runs through, in row-major order, with their extents.
pub(super) type Axes = SmallVec<[(Var, usize); 2]>;

pub(super) fn extent_of(axes: &[(Var, usize)]) -> usize {
    axes.iter().map(|axis| axis.1).product()
}

/// What one axis of the grid covers.
pub(super) struct Spread {
    pub(super) axes: Axes,
    pub(super) tile: Tile,
    /// The group's extent along it.
    pub(super) group: usize,
}

pub(super) struct Tiler<'a, 'd> {
    pub(super) draft: &'a Draft<'d>,
    pub(super) vars: &'a Vars,
    pub(super) tuning: Tuning,
    /// A power of two.
    pub(super) most_copies: usize,
}

impl Tiler<'_, '_> {
    /// Takes from `axes`, past the `fixed` ones, those that the items of a group run along.
    pub(super) fn spread_over_items(&self, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]> {
        let (tuning, is_large) = (self.tuning, extent_of(axes) >= LOADS_IN_FLIGHT * SMALL_KERNEL);
        if is_large && let Some(patch) = self.spread_over_patch(axes, fixed) {
            return patch.into();
        }
        let fills_groups =
            if tuning.lockstep { SHORT_AXIS } else { LOADS_IN_FLIGHT * tuning.group };
        let first = match axes.last() {
            Some(&(_, extent)) if extent >= fills_groups => fixed.max(axes.len() - 1),
            _ => fixed,
        };
        let along: Axes = axes.drain(first..).collect();
        let extent = extent_of(&along);
        let tile = match if is_large { self.vector_width(&along) } else { 1 } {
            1 if !is_large || tuning.lockstep || extent < fills_groups => SINGLE,
            1 => Tile { copies: LOADS_IN_FLIGHT.min(self.most_copies), vector: 1 },
            vector => Tile { copies: vector, vector },
        };
        // Some drivers compile again for each group size, so it varies only where that pays.
        let varies = tuning.lockstep || !axes.is_empty();
        let most =
            if varies { extent.div_ceil(tile.copies).next_power_of_two() } else { usize::MAX };
        smallvec![Spread { axes: along, tile, group: tuning.group.min(most) }]
    }

    /// Gives each group a rectangle of the output, where a strip would waste the caches: for an
    /// input that is transposed, or whose rows are read again for neighbouring rows of the output.
    fn spread_over_patch(&self, axes: &mut Axes, fixed: usize) -> Option<[Spread; 2]> {
        let (&(across, width), others) = axes.split_last()?;
        let (loads, Tuning { lockstep, group, .. }) = (&self.draft.loads, self.tuning);
        let candidates =
            || (fixed..others.len()).filter(|&place| others[place].1 >= NARROWEST_GROUP);
        let is_transposed = |&place: &usize| {
            loads.iter().any(|load| {
                load.address.coefficient(others[place].0).abs() == 1
                    && load.address.coefficient(across).unsigned_abs() >= SHORT_AXIS as u64
            })
        };
        let is_reread = |&place: &usize| {
            loads.iter().zip(loads.iter().skip(1)).any(|(a, b)| {
                let row = a.address.coefficient(others[place].0).unsigned_abs();
                a.buffer == b.buffer
                    && row > 1
                    && a.address.offset.abs_diff(b.address.offset) >= row / 2
            })
        };
        if width < NARROWEST_GROUP || group < 4 * PATCH_SIDE {
            return None;
        }
        let transposed = candidates().find(is_transposed);
        let place = transposed.or_else(|| candidates().rfind(is_reread).filter(|_| !lockstep))?;

        let across: Axes = axes.pop().into_iter().collect();
        let down: Axes = smallvec![axes.remove(place)];
        let vector = match (self.vector_width(&across), self.vector_width(&down)) {
            (a, b) if !lockstep && (a * b) <= self.most_copies => (a, b),
            _ => (1, 1),
        };
        let whole = |vector| Tile { copies: vector, vector };
        let (rows, tile_across) = match vector {
            _ if lockstep => (4 * PATCH_SIDE, SINGLE),
            (1, 1) if transposed.is_some() => (2 * PATCH_SIDE, SINGLE),
            (1, 1) => (
                PATCH_SIDE / 2,
                Tile { copies: (2 * LOADS_IN_FLIGHT).min(self.most_copies), vector: 1 },
            ),
            (vector, _) if transposed.is_some() => (PATCH_SIDE, whole(vector)),
            (vector, _) => (PATCH_SIDE / 2, whole(vector)),
        };
        let rows = floor_power_of_two(rows.min(self.tuning.rows));
        Some([
            Spread { axes: down, tile: whole(vector.1), group: rows },
            Spread { axes: across, tile: tile_across, group: group / rows },
        ])
    }

    /// The role of a cooperative sweep, and the size of its group.
    pub(super) fn share(&self, axes: &Axes, chunk: Option<usize>) -> (Role, usize) {
        let (lockstep, run) = (self.tuning.lockstep, chunk.unwrap_or(extent_of(axes)));
        let is_scan = matches!(self.draft.node_of(0).kind, Kind::Scan(_));
        let mut vector = match self.vector_width(axes) {
            vector if run / vector >= NARROWEST_GROUP => vector,
            _ => 1,
        };
        let widest =
            self.tuning.group.min(if is_scan && !lockstep { SCAN_GROUP } else { usize::MAX });
        // Each run of a scan costs two collectives, so its runs are several vectors long.
        let (extent, longest) =
            (axes.last().map_or(1, |axis| axis.1), SCAN_RUN.min(self.most_copies));
        while is_scan
            && vector > 1
            && 2 * vector <= longest.min(run / widest)
            && extent.is_multiple_of(2 * vector)
        {
            vector *= 2;
        }
        let per_step = match (lockstep, is_scan) {
            (true, _) => vector,
            (false, true) => 2 * vector,
            (false, false) => (2 * LOADS_IN_FLIGHT).min(self.most_copies).max(vector),
        };
        // Every item has a first element in the row, to read again in place of missing ones.
        let group = floor_power_of_two((run / per_step).max(NARROWEST_GROUP).min(run / vector));
        let group = group.min(widest);

        let whole_row = run.div_ceil(group * vector) * vector;
        let room = if lockstep { 8 } else { 32 };
        let is_reused = self.draft.expansion.writes_rows && !is_scan;
        let most_held = if is_reused { room.min(self.most_copies) } else { per_step };
        let held = chunk.is_none() && whole_row <= most_held;
        let copies = if held { whole_row } else { per_step };
        (Role::Shared { tile: Tile { copies, vector }, held }, group)
    }

    /// How many consecutive elements along `axes` an item should take as one: as many as every
    /// access that streams along them can move at once, or as share their work.
    fn vector_width(&self, axes: &Axes) -> usize {
        let Some(&(axis, extent)) = axes.last() else { return 1 };
        let streams = |index: &Affine| index.coefficient(axis) == 1;
        let streaming = self.draft.transfers().filter(|transfer| streams(&transfer.address));
        let runs = self.draft.shared_runs().filter(|(index, _)| streams(index));
        let element = |transfer: &Transfer| self.draft.buffers[transfer.buffer].element;

        let widest = streaming.clone().map(|transfer| element(transfer).size()).max();
        let movable = widest.map(|size| VECTOR_BYTES / size.max(1));
        let width = match runs.clone().map(|(_, length)| length).max() {
            Some(shared) => shared.min(movable.unwrap_or(shared)),
            None if self.tuning.lockstep => 1,
            None => movable.unwrap_or(1),
        };
        let width = width.clamp(1, self.most_copies);

        let is_aligned = |Affine { offset, terms }: &Affine| {
            let keeps_alignment = |&(var, coefficient): &(Var, i64)| {
                var == axis
                    || self.vars[var].origin == Origin::Axis && coefficient % width as i64 == 0
            };
            offset % width as i64 == 0 && terms.iter().all(keeps_alignment)
        };
        let is_movable = |transfer: &Transfer| {
            is_aligned(&transfer.address) && matches!(element(transfer).layout(), Type::Scalar(_))
        };
        let suits = width > 1
            && extent.is_multiple_of(width)
            && streaming.clone().all(is_movable)
            && runs.clone().all(|(index, _)| is_aligned(index));
        if suits { width } else { 1 }
    }
}
