//! The planner: a pure function from a kernel's needs, a grid and a device's limits to a layout.
//!
//! Every launch passes through it, since some drivers crash on a launch that they should refuse. It
//! does not look at the kernel's code, so it serves foreign kernels too.
//!
//! # Example
//!
//! The range is `[1000, 70]`, with no group given. The device prefers groups of 256 items, and runs
//! at most 300 groups along an axis at once.
//!
//! 1. The last axis is the fastest, and chooses first. It takes 128 items, the least power of two
//!    that covers 70. That leaves 2 for the first axis, so the group is `[2, 128]`.
//! 2. The group and its local memory are checked against the limits.
//! 3. The range takes `[500, 1]` groups. That is too many for one native launch, so it runs as two
//!    *passes*, of 300 groups and 200.
//!
//! If the kernel's items cooperate, the group must divide the range. Each axis then takes the
//! largest power of two that divides it, and the group is `[8, 2]`.

#[cfg(test)]
mod tests;

use std::fmt::{Display, Write};

use gridloom_backends::Limits;
use gridloom_ir::analysis::{MAX_EXTENT, MAX_GROUP};
use gridloom_ir::{MAX_RANK, NATIVE_RANK, native_dimension};

use super::grid::{Axes, Grid};
use super::layout::GridLayout;
use super::local::{LocalArray, Placed, place};
use crate::{Error, ErrorKind, Result};

/// Each pass is a command that the host keeps in memory, so their number is bounded.
const MAX_PASSES: usize = 1 << 16;

/// The multiply-adds that a slow GPU's compute unit does in under a second. A display's watchdog
/// allows a launch two seconds or more.
const WORK_OF_A_COMPUTE_UNIT: usize = 1 << 30;

/// What an item is taken to do, unless its grid says that it does more.
const USUAL_ITEM_WORK: usize = 256;

/// What a kernel, with its arguments, asks of a launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs<'a> {
    pub name: &'a str,
    /// The fewest axes that its grid may have.
    pub axes: usize,
    pub required_group: Option<&'a [usize]>,
    /// Every item of a group must run, so the group must divide the range unless the grid is
    /// padded.
    pub whole_groups: bool,
    /// The driver is given each group as one row of items, whatever its shape in the grid.
    pub flat: bool,
    pub local: &'a [LocalArray<'a>],
    /// The driver's limit on a group of this kernel.
    pub max_group: usize,
    /// Local memory that the driver takes for this kernel.
    pub reserved_local_bytes: usize,
}

/// What the planner knows of a device.
#[derive(Clone, Copy)]
pub(super) struct TargetDevice<'a> {
    pub name: &'a dyn Display,
    pub limits: &'a Limits,
    pub preferred_group: usize,
    /// The number of compute units, if a display's watchdog means that passes must be short.
    pub watchdog_units: Option<usize>,
}

impl Needs<'_> {
    /// All the local memory of a group of `items`.
    pub(super) fn local_bytes(&self, items: usize, subgroup_width: usize) -> u128 {
        let own = place(self.local, items, subgroup_width).last().map_or(0, |last| last.end);
        own.saturating_add(self.reserved_local_bytes as u128)
    }

    /// The parts of [`local_bytes`](Self::local_bytes) that belong to no array.
    pub(super) fn local_overhead(
        &self,
        items: usize,
        subgroup_width: usize,
    ) -> impl Iterator<Item = (&'static str, u128)> {
        let reserved = self.reserved_local_bytes as u128;
        let padding = place(self.local, items, subgroup_width)
            .fold(self.local_bytes(items, subgroup_width) - reserved, |left, array| {
                left.saturating_sub(array.bytes)
            });
        let parts = [("(padding)", padding), ("(reserved by the driver)", reserved)];
        parts.into_iter().filter(|&(_, bytes)| bytes > 0)
    }
}

/// Divides a grid into groups and passes within every limit, or says why it cannot be done.
pub(super) fn plan(needs: &Needs<'_>, grid: &Grid, target: TargetDevice<'_>) -> Result<GridLayout> {
    let planner = Planner { needs, grid, target, limits: target.limits };
    planner.check_grid()?;
    let group = match grid.group.or(needs.required_group.map(Axes::new)) {
        Some(group) => group,
        None => planner.choose_group(),
    };
    planner.check_group(group)?;
    planner.check_local_memory(group.iter().product())?;
    planner.divide(group)
}

struct Planner<'a> {
    needs: &'a Needs<'a>,
    grid: &'a Grid,
    target: TargetDevice<'a>,
    limits: &'a Limits,
}

impl Planner<'_> {
    #[cold]
    fn refuse<T>(&self, kind: ErrorKind, reason: impl Display) -> Result<T> {
        Err(Error::new(kind, format!("kernel `{}` {reason}", self.needs.name)))
    }

    #[cold]
    fn exceeds<T>(&self, request: impl Display, limit: impl Display) -> Result<T> {
        self.refuse(ErrorKind::Limit, format!("needs {request}, but {} {limit}", self.target.name))
    }

    fn check_grid(&self) -> Result<()> {
        let Grid { range, group, offset, .. } = self.grid;
        let (rank, axes) = (range.rank(), self.needs.axes);
        let refuse = |reason| self.refuse(ErrorKind::Launch, reason);
        if !(1..=MAX_RANK).contains(&rank) {
            return refuse(format!(
                "cannot run on a grid of {rank} axes: a grid has 1 to {MAX_RANK}"
            ));
        }
        if axes > rank {
            return refuse(format!("uses axis {}, but its grid has rank {rank}", axes - 1));
        }
        let required = self.needs.required_group.map(Axes::new);
        for (what, given) in [("group", group), ("offset", offset), ("required group", &required)] {
            if let Some(given) = given.filter(|given| given.rank() != rank) {
                let other = given.rank();
                return refuse(format!(
                    "has a range of rank {rank}, but its {what} has rank {other}"
                ));
            }
        }
        match (*group, required) {
            (Some(group), Some(required)) if group != required => {
                refuse(format!("requires a group of {required:?}, but was given {group:?}"))
            }
            _ => Ok(()),
        }
    }

    /// The most items in a group of any kernel, along all axes together.
    fn device_group_limit(&self) -> usize {
        let flat = if self.needs.flat { self.limits.group_extents[0] } else { MAX_GROUP };
        self.limits.group_size.min(self.limits.launch_items).min(flat).min(MAX_GROUP)
    }

    fn dimension(&self, axis: usize) -> usize {
        native_dimension(axis, self.grid.range.rank())
    }

    fn fits_local_memory(&self, items: usize) -> bool {
        self.needs.local_bytes(items, self.limits.subgroup_width) <= self.limits.local_bytes as u128
    }

    /// Chooses a power of two for each axis, the fastest first, until the group is as near the
    /// device's preferred size as the limits allow.
    fn choose_group(&self) -> Axes {
        let most = self.target.preferred_group.min(self.device_group_limit());
        let mut budget = floor_power_of_two(most.min(self.needs.max_group));
        while budget > 1 && !self.fits_local_memory(budget) {
            budget /= 2;
        }
        let (mut group, mut room) = (self.grid.range, self.limits.group_extents);
        for (axis, &range) in self.grid.range.iter().enumerate().rev() {
            let useful = if self.needs.whole_groups && !self.grid.padded {
                1 << (range | budget).trailing_zeros()
            } else if axis == 0 && !self.grid.padded {
                // Some drivers compile again for each size of group, so the group does not shrink
                // for a short range.
                budget
            } else {
                range.min(budget).next_power_of_two()
            };
            let room = &mut room[self.dimension(axis)];
            group[axis] = useful.min(budget).min(floor_power_of_two(*room));
            *room >>= group[axis].ilog2();
            budget >>= group[axis].ilog2();
        }
        group
    }

    fn check_group(&self, group: Axes) -> Result<()> {
        let Grid { range, padded, .. } = *self.grid;
        if group.contains(&0) {
            return self.refuse(ErrorKind::Launch, format!("cannot run in a group of {group:?}"));
        }
        let ragged = || range.iter().zip(group.iter()).any(|(range, size)| range % size != 0);
        if self.needs.whole_groups && !padded && ragged() {
            let reason = format!(
                "runs in whole groups, as its items cooperate, but a group of {group:?} does not \
                 divide the range {range:?}\n  use `.padded()` on the grid to round the range up, \
                 and `in_range()` in the kernel"
            );
            return self.refuse(ErrorKind::Launch, reason);
        }
        let items = group.product().unwrap_or(usize::MAX);
        let limits = [(self.device_group_limit(), ""), (self.needs.max_group, " for this kernel")];
        if let Some((limit, whose)) = limits.into_iter().find(|&(limit, _)| items > limit) {
            let shape = if group.rank() > 1 { format!(" ({group:?})") } else { String::new() };
            let request = format!("a group of {items} items{shape}");
            return self.exceeds(request, format!("allows {limit}{whose}"));
        }
        for axis in 0..group.rank() {
            let dimension = self.dimension(axis);
            let (size, limit) = (group.native()[dimension], self.limits.group_extents[dimension]);
            if size > limit {
                let axes = match group.rank() {
                    rank if rank > NATIVE_RANK && axis == 0 => format!("axes 0 to {}", rank - 3),
                    _ => format!("axis {axis}"),
                };
                let request = format!("a group of {size} items along {axes}");
                return self.exceeds(request, format!("allows {limit}"));
            }
        }
        Ok(())
    }

    fn check_local_memory(&self, items: usize) -> Result<()> {
        if self.fits_local_memory(items) {
            return Ok(());
        }
        let Limits { subgroup_width, local_bytes, .. } = *self.limits;
        let mut limit = format!("has {local_bytes}");
        for Placed { array, elements, bytes, .. } in place(self.needs.local, items, subgroup_width)
        {
            _ = write!(limit, "\n  {}: {elements} x {} = {bytes} bytes", array.name, array.element);
        }
        for (name, bytes) in self.needs.local_overhead(items, subgroup_width) {
            _ = write!(limit, "\n  {name}: {bytes} bytes");
        }
        let total = self.needs.local_bytes(items, subgroup_width);
        self.exceeds(format!("{total} bytes of local memory"), limit)
    }

    /// The most groups in a pass that a watchdog will not end. It is never so few as to leave
    /// compute units idle, or to make too many passes.
    fn groups_in_a_short_pass(&self, items: usize, groups: usize) -> usize {
        let Some(units) = self.target.watchdog_units else { return usize::MAX };
        let item_work = USUAL_ITEM_WORK.max(self.grid.item_work.unwrap_or(0) as usize);
        let for_each_unit = (WORK_OF_A_COMPUTE_UNIT / item_work / items).max(1);
        // Each axis may round the number of passes up, by a factor of under two.
        let rank = self.grid.range.rank().max(NATIVE_RANK);
        (units * for_each_unit).max(groups.div_ceil(MAX_PASSES >> (rank + 1)))
    }

    fn divide(&self, group: Axes) -> Result<GridLayout> {
        let Grid { range, offset, padded, .. } = *self.grid;
        let rank = range.rank();
        let offset = offset.unwrap_or(Axes::from_fn(rank, |_| 0));
        let groups = Axes::from_fn(rank, |axis| range[axis].div_ceil(group[axis]));
        let covered = Axes::from_fn(rank, |axis| groups[axis].saturating_mul(group[axis]));
        let ends = (0..rank).map(|axis| covered[axis].saturating_add(offset[axis]));
        if ends.chain([covered.product().unwrap_or(usize::MAX)]).any(|end| end > MAX_EXTENT) {
            let reason = format!(
                "cannot run a range of {range:?} at offset {offset:?}: \
                 ids and the number of items end at {MAX_EXTENT}"
            );
            return self.refuse(ErrorKind::Limit, reason);
        }

        let items = group.iter().product::<usize>();
        let short = self.groups_in_a_short_pass(items, groups.product().unwrap_or(usize::MAX));
        let mut budget = (self.limits.launch_items / items).min(short);
        let (mut pass, mut room) = (groups, self.limits.group_counts);
        if rank > NATIVE_RANK {
            // A kernel splits the shared dimension into its axes with 32-bit divisions.
            room[NATIVE_RANK - 1] = room[NATIVE_RANK - 1].min(u32::MAX as usize);
        }
        for (axis, count) in pass.iter_mut().enumerate().rev() {
            let room = &mut room[self.dimension(axis)];
            *count = (*count).min(*room).min(budget).max(1);
            *room /= *count;
            budget /= *count;
        }
        let layout = GridLayout { range, offset, padded, group, groups, pass };
        match layout.pass_count() {
            ..=MAX_PASSES => Ok(layout),
            passes => self.exceeds(
                format!("{passes} passes for a range of {range:?}"),
                format!("runs at most {MAX_PASSES} in one launch"),
            ),
        }
    }
}

fn floor_power_of_two(number: usize) -> usize {
    1 << number.max(1).ilog2()
}
