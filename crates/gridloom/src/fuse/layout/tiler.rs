//! The parts of a layout that every execution model builds from: strips, patches and vectors.

use gridloom_ir::{Type, VECTOR_BYTES};
use smallvec::{SmallVec, smallvec};

use super::tuning::{SHORT_AXIS, SMALL_KERNEL, Tuning, floor_power_of_two};
use crate::fuse::key::Tile;
use crate::fuse::schedule::index::{Affine, Var, Vars};
use crate::fuse::schedule::kernel::{FusedKernel, MemoryAccess};

/// The narrowest group that keeps a GPU's lanes, or a CPU's loops, worth running.
pub(super) const NARROWEST_GROUP: usize = 32;
/// The side of a square group on a GPU.
pub(super) const PATCH_SIDE: usize = 16;

/// The side of the block of sums that an item keeps in registers.
pub(super) const BLOCK_SIDE: usize = 4;

/// Axes that one counter runs through, in row-major order, with their extents.
pub(crate) type Axes = SmallVec<[(Var, usize); 2]>;

pub(crate) fn extent_of(axes: &[(Var, usize)]) -> usize {
    axes.iter().map(|axis| axis.1).product()
}

/// What one axis of the grid covers.
pub(super) struct Spread {
    pub(super) axes: Axes,
    pub(super) tile: Tile,
    /// The group's extent along it.
    pub(super) group: usize,
}

/// A kernel that is being laid out.
pub(super) struct Tiler<'a> {
    pub(super) kernel: &'a FusedKernel<'a>,
    pub(super) vars: &'a Vars,
    pub(super) tuning: Tuning,
    /// How many more times its code may be unrolled: a power of two.
    pub(super) most_copies: usize,
}

impl Tiler<'_> {
    /// Whether there are enough elements for their layout to matter.
    pub(super) fn is_large(axes: &Axes) -> bool {
        extent_of(axes) >= 4 * SMALL_KERNEL
    }

    /// A tile that gives an item up to `elements` in all, which are moved one at a time.
    pub(super) fn scalars(&self, elements: usize) -> Tile {
        let copies = floor_power_of_two(elements / self.kernel.places);
        Tile { copies: copies.min(self.most_copies), vector: 1 }
    }

    /// Takes the last axis if its extent is at least `long`, and otherwise all past the `fixed` ones.
    pub(super) fn take_strip(axes: &mut Axes, fixed: usize, long: usize) -> Axes {
        let is_long = axes.last().is_some_and(|axis| axis.1 >= long);
        axes.drain(if is_long { fixed.max(axes.len() - 1) } else { fixed }..).collect()
    }

    /// In a loop like a matrix product's, the place of the axis that makes blocks with the last one.
    /// Each load is the same along one of the two, so a block of results shares it.
    pub(super) fn block_axis(&self, axes: &Axes, fixed: usize) -> Option<usize> {
        let &(across, width) = axes.last()?;
        let looped: SmallVec<[_; 4]> = self.kernel.looped_loads(self.vars).map(|it| it.1).collect();
        let is_shared = |&place: &usize| {
            let (down, height) = axes[place];
            height >= BLOCK_SIDE
                && [across, down].iter().all(|axis| looped.iter().any(|moves| moves.contains(axis)))
                && !looped.iter().any(|moves| moves.contains(&across) && moves.contains(&down))
        };
        let has_room = self.most_copies >= BLOCK_SIDE && !self.kernel.expansion.writes_rows;
        let is_wide = width >= self.tuning.narrowest_block_row();
        (fixed..axes.len() - 1).rfind(is_shared).filter(|_| has_room && is_wide)
    }

    /// The place of an axis along which a transposed input is contiguous. A strip of the output
    /// would use one element of each of that input's cache lines, where a patch uses them all.
    pub(super) fn transposed_axis(&self, axes: &Axes, fixed: usize) -> Option<usize> {
        let across = axes.last()?.0;
        self.axes_down_a_patch(axes, fixed).find(|&place| {
            self.kernel.loads.iter().any(|load| {
                load.address.coefficient(axes[place].0).abs() == 1
                    && load.address.coefficient(across).unsigned_abs() >= SHORT_AXIS as u64
            })
        })
    }

    /// The place of an axis along which neighbouring rows of the output read the same input.
    pub(super) fn reread_axis(&self, axes: &Axes, fixed: usize) -> Option<usize> {
        self.axes_down_a_patch(axes, fixed).rfind(|&place| {
            self.kernel.loads.array_windows().any(|[a, b]| {
                let row = self.vars.slope(&a.address, axes[place].0).unsigned_abs()
                    / self.kernel.places as u64;
                a.buffer == b.buffer
                    && row > 1
                    && a.address.offset.abs_diff(b.address.offset) >= row / 2
            })
        })
    }

    /// The places of the axes that can make a patch with the last one.
    fn axes_down_a_patch(
        &self,
        axes: &Axes,
        fixed: usize,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let is_wide = |place: usize| axes[place].1 >= NARROWEST_GROUP;
        let (last, has_room) = (axes.len().saturating_sub(1), self.tuning.group >= 4 * PATCH_SIDE);
        (fixed..last).filter(move |&place| has_room && is_wide(place) && is_wide(last))
    }

    /// Takes the last axis, and the one at the place `down`.
    pub(super) fn take_patch(axes: &mut Axes, down: usize) -> (Axes, Axes) {
        (axes.pop().into_iter().collect(), smallvec![axes.remove(down)])
    }

    /// Gives each group a rectangle of the output, which is up to `rows` items high.
    pub(super) fn patch(
        &self,
        [down, across]: [Axes; 2],
        tiles: [Tile; 2],
        rows: usize,
    ) -> [Spread; 2] {
        let rows = floor_power_of_two(rows.min(self.tuning.rows));
        [
            Spread { axes: down, tile: tiles[0], group: rows },
            Spread { axes: across, tile: tiles[1], group: self.tuning.group / rows },
        ]
    }

    /// How many consecutive elements along `axes` an item should take as one: as many as every
    /// access that streams along them can move at once, or as share their work.
    pub(super) fn vector_width(&self, axes: &Axes) -> usize {
        let Some(&(axis, extent)) = axes.last() else { return 1 };
        let streams = |index: &Affine| index.coefficient(axis) == 1;
        let streaming = self.kernel.accesses().filter(|access| streams(&access.address));
        let runs = self.kernel.shared_runs().filter(|(index, _)| streams(index));
        let element = |access: &MemoryAccess| self.kernel.buffers[access.buffer].element;

        let widest = streaming.clone().map(|access| element(access).size()).max();
        let movable = widest.map(|size| VECTOR_BYTES / size.max(1));
        let width = match runs.clone().map(|(_, length)| length).max() {
            Some(shared) => shared.min(movable.unwrap_or(shared)),
            None => movable.filter(|_| self.tuning.model.moves_vectors()).unwrap_or(1),
        };
        let width = width.clamp(1, self.most_copies);

        let is_aligned = |index: &Affine| self.vars.is_aligned(index, &[axis], width);
        let is_movable = |access: &MemoryAccess| {
            is_aligned(&access.address) && matches!(element(access).layout(), Type::Scalar(_))
        };
        // Beside vectors, what streams through a fold would be read in strides.
        let is_folded = |access: &MemoryAccess| {
            !streams(&access.address) && self.vars.slope(&access.address, axis) == 1
        };
        let suits = width > 1
            && !self.kernel.accesses().any(is_folded)
            && extent.is_multiple_of(width)
            && streaming.clone().all(is_movable)
            && runs.clone().all(|(index, _)| is_aligned(index));
        if suits { width } else { 1 }
    }
}
