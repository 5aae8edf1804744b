//! The sizes that suit a device, and how a reduction is divided to keep it busy.

use super::model::{Model, model_of};
use crate::device::Device;
use crate::fuse::lower::LoweredNode;
use crate::node::shape::AxisSet;

/// An axis up to this long is not worth spreading over items.
pub(crate) const SHORT_AXIS: usize = 16;

/// A kernel over fewer elements than this costs little more than its launch.
pub(crate) const SMALL_KERNEL: usize = 1 << 14;

/// The most elements that one item takes in one stage, which bounds the rounding error of a scan.
const LONGEST_RUN: usize = 512;

/// The chunk of a scan that one item holds whole.
const HELD_ALONE: usize = 32;

/// No device gains from a wider group than this.
const WIDEST_GROUP: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    pub(super) model: &'static dyn Model,
    /// The items in a group: a power of two.
    pub(crate) group: usize,
    /// The most items in a group, for a row that is too long for the usual one: a power of two.
    pub(crate) widest_group: usize,
    /// The most rows that a group may have.
    pub(crate) rows: usize,
    /// The most layers of rows that a group may have.
    pub(super) layers: usize,
    /// The items in a sub-group.
    pub(crate) subgroup: usize,
    /// The most items in a group that scans, which takes twice the local memory of a reduction.
    most_scanning: usize,
    /// How many groups it takes to keep the device busy to the end.
    groups_wanted: usize,
    /// Whether the code must suit all sizes, and so unrolls nothing.
    pub(crate) is_general: bool,
}

impl Tuning {
    pub(crate) fn of(device: &Device) -> Self {
        let info = device.backend_info();
        let model = model_of(info.execution);
        let limits = &info.limits;
        // A collective needs up to 8 bytes of local memory an item; the driver may want some too.
        let scratch_for = limits.local_bytes / 16;
        let most = limits.group_size.min(limits.group_extents[0]).min(limits.launch_items);
        let groups_wanted = info.compute_units.max(1) * model.groups_per_unit();
        let (rows, subgroup) = (limits.group_extents[1], limits.subgroup_width);
        let group = info.preferred_group;
        let most_scanning = model.scan_shape().widest_group.min(scratch_for / 2);
        Self {
            model,
            group,
            widest_group: WIDEST_GROUP,
            rows,
            layers: limits.group_extents[2],
            subgroup,
            most_scanning,
            groups_wanted,
            is_general: false,
        }
        .at_most(most.min(scratch_for))
    }

    pub(crate) fn at_most(self, group: usize) -> Self {
        let widest_group = floor_power_of_two(self.widest_group.min(group));
        Self { group: floor_power_of_two(self.group.min(widest_group)), widest_group, ..self }
    }

    /// The group that shares a long reduction: a power of two.
    pub(super) fn reducing_group(self) -> usize {
        self.group.min(self.model.most_cooperators())
    }

    /// The widest group for a scan: a power of two.
    pub(super) fn scan_group(self) -> usize {
        floor_power_of_two(self.group.min(self.most_scanning))
    }

    /// The length of a scan's chunk that a group, or else one item, can hold whole.
    pub(crate) fn held_chunk(self, cooperative: bool) -> usize {
        if cooperative { self.scan_group() * self.model.scan_shape().held } else { HELD_ALONE }
    }

    /// Whether the columns where an index folds should have a kernel of their own.
    pub(crate) fn splits_at_seams(self) -> bool {
        self.model.splits_at_seams()
    }

    /// How many rows an item takes of a stencil over `len` elements, each of this many statements.
    pub(crate) fn stencil_rows(self, len: usize, code: usize) -> usize {
        const MOST_ROWS: usize = 4;
        const MOST_CODE: usize = 1024;
        let keeps_busy = len / (self.groups_wanted * self.group);
        floor_power_of_two(MOST_ROWS.min(keeps_busy).min(MOST_CODE / code.max(1)))
    }

    /// The shortest rows of a stencil that an item should take several of.
    pub(crate) fn shortest_tiled_row(self) -> usize {
        self.model.shortest_tiled_row()
    }

    /// The fewest neighbouring results for which blocks of sums pay.
    pub(crate) fn narrowest_block_row(self) -> usize {
        self.model.narrowest_block_row()
    }

    /// How many rows of this width a group takes: a power of two.
    pub(crate) fn rows_of(self, width: usize) -> usize {
        floor_power_of_two((self.group / width).min(self.rows))
    }

    /// How many items should share each result: a group, or one.
    pub(crate) fn cooperators(self, input: &LoweredNode, axes: AxisSet, run: usize) -> usize {
        let few_results = input.len / run < self.groups_wanted * self.group / 16;
        let cooperates = run > SHORT_AXIS
            && match input.streaming_axis {
                Some(axis) if axes.contains(axis) => true,
                Some(axis) => input.shape[axis] < SHORT_AXIS && few_results,
                None => few_results,
            };
        if cooperates { self.reducing_group() } else { 1 }
    }

    /// How many items should share each result, where they gain from it although the results lie
    /// side by side in memory.
    pub(crate) fn column_cooperators(
        self,
        input: &LoweredNode,
        axes: AxisSet,
        run: usize,
    ) -> Option<usize> {
        let last_kept = (0..input.shape.len()).rfind(|&axis| !axes.contains(axis))?;
        let is_side_by_side = input.streaming_axis == Some(last_kept);
        is_side_by_side.then(|| self.model.column_cooperators(self, input, axes, run))?
    }

    /// The chunk length for a reduction of `run` elements that `lanes` items share, in an input of
    /// `len` elements. `None` if one stage should take the whole run.
    pub(crate) fn chunk(self, lanes: usize, run: usize, len: usize) -> Option<usize> {
        let workers = self.groups_wanted * self.group / lanes;
        let (shortest, longest) = (32 * lanes, LONGEST_RUN * lanes);
        let chunk = floor_power_of_two(len / workers).clamp(shortest, longest);
        (run > (4 * chunk).min(longest)).then_some(chunk)
    }
}

pub(crate) fn floor_power_of_two(n: usize) -> usize {
    1 << n.max(1).ilog2()
}
