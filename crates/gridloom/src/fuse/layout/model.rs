//! The choices in a layout that depend on how a device runs the items of a group.

use gridloom_backends::ExecutionModel;
use smallvec::SmallVec;

use super::lockstep::LockStep;
use super::reduction::{LoopShape, Sharing};
use super::threads::Threads;
use super::tiler::{Axes, Spread, Tiler};
use super::tuning::Tuning;
use crate::fuse::key::AxisMapping;
use crate::fuse::lower::LoweredNode;
use crate::node::shape::AxisSet;

pub(super) fn model_of(execution: ExecutionModel) -> &'static dyn Model {
    match execution {
        ExecutionModel::Threads => &Threads,
        ExecutionModel::LockStep => &LockStep,
    }
}

/// In each method, `run` is the number of elements that go into one result, and the first `fixed`
/// of the axes must be the same for a whole group.
pub(super) trait Model {
    /// How many groups it takes to keep one compute unit busy to the end.
    fn groups_per_unit(&self) -> usize;

    /// The most items that gain from sharing a long reduction.
    fn most_cooperators(&self) -> usize;

    /// Whether one item gains by moving several consecutive elements at once.
    fn moves_vectors(&self) -> bool;

    /// Whether a seam inside a row also slows the items near it, so borders get their own kernel.
    fn splits_at_seams(&self) -> bool;

    /// The shortest rows of a stencil that an item should take several of.
    fn shortest_tiled_row(&self) -> usize;

    /// The fewest neighbouring results for which blocks of sums pay.
    fn narrowest_block_row(&self) -> usize;

    /// How many items should share each result of reducing `axes`, if they gain from that although
    /// the results lie side by side in memory.
    fn column_cooperators(
        &self,
        tuning: Tuning,
        input: &LoweredNode,
        axes: AxisSet,
        run: usize,
    ) -> Option<usize>;

    /// Takes the trailing output axes that each item should go through by itself.
    fn take_serial_axes(&self, axes: &mut Axes, fixed: usize) -> Axes;

    /// Takes the output axes that the items of a group run along.
    fn spread(&self, tiler: &Tiler<'_>, axes: &mut Axes, fixed: usize) -> SmallVec<[Spread; 2]>;

    /// The mapping of a long reduction over `axes` that an item takes alone.
    fn solitary_loop(&self, tiler: &Tiler<'_>, axes: &Axes) -> AxisMapping;

    /// Shares short or narrow reductions over `axes` in a way of the model's own, if one beats a
    /// usual group for each.
    fn share_specially(
        &self,
        tiler: &Tiler<'_>,
        axes: &Axes,
        outer: &mut Axes,
        fixed: usize,
    ) -> Option<Sharing>;

    /// Shares rows that are short enough for one item to reduce and write, if that is faster.
    fn share_short_rows(&self, tiler: &Tiler<'_>, axes: &Axes, outer: &Axes) -> Option<Sharing>;

    /// How a whole group goes along a reduction, in vectors of this length.
    fn reduction_shape(&self, tiler: &Tiler<'_>, run: usize, vector: usize) -> LoopShape;

    fn scan_shape(&self) -> ScanShape;
}

/// How a group goes along a scan.
pub(super) struct ScanShape {
    pub(super) widest_group: usize,
    /// The runs that an item takes at each turn of a loop.
    pub(super) runs: usize,
    /// The elements that an item takes of a chunk that is held whole.
    pub(super) held: usize,
}
