//! How many elements each item takes, and how items lie in their group.

use gridloom_ir::Type;
use smallvec::{SmallVec, smallvec};

use super::tuning::{SHORT_AXIS, SMALL_KERNEL, Tuning, floor_power_of_two};
use crate::fuse::key::{Tile, VECTOR_BYTES};
use crate::fuse::schedule::index::{Affine, Origin, Var, Vars};
use crate::fuse::schedule::kernel::{FusedKernel, MemoryAccess};

/// How many loads an item must have in flight for a GPU's memory to stay busy.
pub(crate) const LOADS_IN_FLIGHT: usize = 4;
/// The narrowest group that keeps a GPU's lanes, or a CPU's loops, worth running.
pub(crate) const NARROWEST_GROUP: usize = 32;
/// The group that takes a strip of the output on a GPU.
const STRIP_GROUP: usize = 128;
/// The side of a square group on a GPU.
const PATCH_SIDE: usize = 16;
pub(crate) const SINGLE: Tile = Tile { copies: 1, vector: 1 };

/// Axes that one counter runs through, in row-major order, with their extents.
pub(crate) type Axes = SmallVec<[(Var, usize); 2]>;

pub(crate) fn extent_of(axes: &[(Var, usize)]) -> usize {
    axes.iter().map(|axis| axis.1).product()
}

/// What one axis of the grid covers.
pub(crate) struct Spread {
    pub(crate) axes: Axes,
    pub(crate) tile: Tile,
    /// The group's extent along it.
    pub(crate) group: usize,
}

pub(crate) struct Tiler<'a, 'd> {
    pub(crate) kernel: &'a FusedKernel<'d>,
    pub(crate) vars: &'a Vars,
    pub(crate) tuning: Tuning,
    /// A power of two.
    pub(crate) most_copies: usize,
}

impl Tiler<'_, '_> {
    /// Takes from `axes`, past the `fixed` ones, those that the items of a group run along.
    pub(crate) fn spread_over_items(&self, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]> {
        let (tuning, is_large) = (self.tuning, extent_of(axes) >= LOADS_IN_FLIGHT * SMALL_KERNEL);
        if is_large && let Some(patch) = self.spread_over_patch(axes, fixed) {
            return patch.into();
        }
        if is_large && let Some(rows) = self.spread_over_short_rows(axes, fixed) {
            return rows.into();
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
        // A GPU starts a group only when a whole one has ended, so narrow ones keep it fuller.
        let most = most.min(if tuning.lockstep { usize::MAX } else { STRIP_GROUP });
        smallvec![Spread { axes: along, tile, group: tuning.group.min(most) }]
    }

    /// For lanes: a block is as many whole rows as fit, with no division to find them.
    fn spread_over_short_rows(&self, axes: &mut Axes, fixed: usize) -> Option<[Spread; 2]> {
        let &[.., down, across] = &axes[fixed..] else { return None };
        if !self.tuning.lockstep || across.1 > self.tuning.group / 2 {
            return None;
        }
        axes.truncate(axes.len() - 2);
        let height = self.tuning.rows_of(across.1);
        Some([(down, height), (across, across.1)].map(|(axis, group)| Spread {
            axes: smallvec![axis],
            tile: SINGLE,
            group,
        }))
    }

    /// Gives each group a rectangle of the output, where a strip would waste the caches: for an
    /// input that is transposed, or whose rows are read again for neighbouring rows of the output.
    fn spread_over_patch(&self, axes: &mut Axes, fixed: usize) -> Option<[Spread; 2]> {
        let (&(across, width), others) = axes.split_last()?;
        let (loads, Tuning { lockstep, group, .. }) = (&self.kernel.loads, self.tuning);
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
        let outruns_strips = !lockstep && width >= LOADS_IN_FLIGHT * group;
        let place =
            transposed.or_else(|| candidates().rfind(is_reread).filter(|_| outruns_strips))?;

        let across: Axes = axes.pop().into_iter().collect();
        let down: Axes = smallvec![axes.remove(place)];
        let vector = match (self.vector_width(&across), self.vector_width(&down)) {
            (a, b) if !lockstep && (a * b) <= self.most_copies => (a, b),
            _ => (1, 1),
        };
        let whole = |vector| Tile { copies: vector, vector };
        let scalars = |copies: usize| Tile { copies: copies.min(self.most_copies), vector: 1 };
        let (rows, tile_down, tile_across) = match (vector, transposed.is_some()) {
            _ if lockstep => (4 * PATCH_SIDE, SINGLE, SINGLE),
            ((1, 1), true) => (PATCH_SIDE / 2, scalars(LOADS_IN_FLIGHT), SINGLE),
            ((1, 1), false) => (PATCH_SIDE / 2, SINGLE, scalars(2 * LOADS_IN_FLIGHT)),
            ((across, down), true) => (PATCH_SIDE, whole(down), whole(across)),
            ((across, down), false) => (PATCH_SIDE / 2, whole(down), whole(across)),
        };
        let rows = floor_power_of_two(rows.min(self.tuning.rows));
        Some([
            Spread { axes: down, tile: tile_down, group: rows },
            Spread { axes: across, tile: tile_across, group: group / rows },
        ])
    }

    /// How many consecutive elements along `axes` an item should take as one: as many as every
    /// access that streams along them can move at once, or as share their work.
    pub(crate) fn vector_width(&self, axes: &Axes) -> usize {
        let Some(&(axis, extent)) = axes.last() else { return 1 };
        let streams = |index: &Affine| index.coefficient(axis) == 1;
        let streaming = self.kernel.accesses().filter(|access| streams(&access.address));
        let runs = self.kernel.shared_runs().filter(|(index, _)| streams(index));
        let element = |access: &MemoryAccess| self.kernel.buffers[access.buffer].element;

        let widest = streaming.clone().map(|access| element(access).size()).max();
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
        let is_movable = |access: &MemoryAccess| {
            is_aligned(&access.address) && matches!(element(access).layout(), Type::Scalar(_))
        };
        let suits = width > 1
            && extent.is_multiple_of(width)
            && streaming.clone().all(is_movable)
            && runs.clone().all(|(index, _)| is_aligned(index));
        if suits { width } else { 1 }
    }
}
