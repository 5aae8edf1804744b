//! Which matrices our own kernels take, and how a kernel's items share a batch.
//!
//! Such a kernel is generic over a [`Way`], ends in the parameters `local` and `spill`, and starts by
//! calling [`begin`]. The host runs it through [`launch`].
//!
//! These kernels are unchecked. Their indices follow from their shapes, never from the data but for a
//! pivot's row, which is always one of the matrix's. With checks, each item could leave a loop by
//! itself, and the CPU device could not run them as the lanes of vectors.

use gridloom::prelude::*;
use gridloom::{DeviceKind, ErrorKind, Result};

use super::batch::Batch;
use crate::Scalar;
use crate::unblocked::{Scratch, Team};

/// The most rows and columns of a small matrix. Blocked methods split larger ones down to this.
pub const SMALL: usize = 32;

/// Beyond this order, one group is too few for a matrix, however many matrices there are.
const MEDIUM: usize = 128;

/// The most items that share a matrix.
const LARGEST_TEAM: usize = 256;

/// The items that a GPU runs in step.
const WARP: usize = 32;

/// With more scratch than this for each item, a GPU runs too few at once, and groups do better.
const BYTES_FOR_AN_ITEM: usize = 1536;

/// Local memory to leave for the driver.
const RESERVED_BYTES: usize = 128;

/// The local memory that collectives take for each item.
const COLLECTIVE_BYTES: usize = 8;

/// How much work a method is, beside elimination.
#[derive(Clone, Copy)]
pub enum Cost {
    Direct = 1,
    Iterative = 8,
}

/// A handle with lowered limits imitates a GPU.
pub fn is_cpu(device: &Device) -> bool {
    device.info().kind() == DeviceKind::Cpu && !device.is_limited()
}

/// Whether one launch for the whole batch beats taking its matrices one by one.
pub fn suits_kernels(device: &Device, batch: Batch, cost: Cost) -> bool {
    let (order, longest) = (batch.order(), batch.rows.max(batch.columns));
    if order == 0 {
        true
    } else if is_cpu(device) {
        // Each lane of a vector takes a matrix, so a few large ones leave most of it idle.
        longest <= SMALL && (order <= 8 || batch.count >= 8)
    } else {
        let are_many = batch.count.saturating_mul(SMALL) >= longest.saturating_mul(cost as usize);
        longest <= SMALL || (order <= MEDIUM && are_many)
    }
}

/// Who takes a matrix, and where its scratch memory is. A const parameter cannot be an enum.
pub type Way = u8;
pub const BY_ITEMS: Way = 0;
pub const BY_GROUPS: Way = 1;
pub const BY_GROUPS_IN_GLOBAL_MEMORY: Way = 2;

pub struct Plan<T> {
    pub way: Way,
    pub spill: Array<T>,
    count: usize,
    /// The elements of scratch memory for one matrix.
    words: usize,
    group: usize,
}

impl<T: Scalar> Plan<T> {
    /// For a kernel that cuts matrices of these `shapes` from its scratch memory.
    pub fn new(device: &Device, batch: Batch, shapes: &[[usize; 2]]) -> Result<Self> {
        let words = shapes.iter().map(|&[m, n]| Scratch::<T>::words(m, n)).sum::<usize>().max(1);
        let (limits, bytes) = (device.limits(), words * size_of::<T>());
        let largest_group = limits.group_size().min(limits.group_extents()[2]);
        let room = limits.local_bytes().saturating_sub(RESERVED_BYTES);
        let plan = |way, group, spilled| {
            let spill = Array::uninit(device, [spilled])?;
            Ok(Self { way, spill, count: batch.count, words, group })
        };

        let (fitting, longest) = (room / bytes, batch.rows.max(batch.columns));
        let suits_a_gpu = fitting >= WARP && bytes <= BYTES_FOR_AN_ITEM;
        if suits_a_gpu || (fitting >= 2 && longest <= SMALL && is_cpu(device)) {
            // One vector of lanes, or more while their matrices stay in the first cache.
            let wanted = ((16 << 10) / bytes).clamp(if is_cpu(device) { 16 } else { WARP }, 128);
            return plan(BY_ITEMS, 1 << wanted.min(fitting).min(largest_group).ilog2(), 0);
        }
        let team = longest.next_power_of_two().min(LARGEST_TEAM).min(largest_group);
        let team = team.min(room / COLLECTIVE_BYTES).max(1);
        match bytes + team * COLLECTIVE_BYTES <= room {
            true => plan(BY_GROUPS, team, 0),
            false => plan(BY_GROUPS_IN_GLOBAL_MEMORY, team, words.saturating_mul(batch.count)),
        }
    }

    /// The grid, and the elements of local memory for a group.
    pub fn layout(&self) -> (Grid, usize) {
        let Self { count, words, group, .. } = *self;
        match self.way {
            BY_ITEMS => (Grid::new(count).group(group).padded(), words * group),
            BY_GROUPS => (Grid::new(count * group).group(group), words),
            _ => (Grid::new(count * group).group(group), 1),
        }
    }

    /// Halves the group if a launch was over a limit, as a driver may allow a kernel a smaller group
    /// than its device. Says whether to try again.
    pub fn adapt_to(&mut self, launched: &Result<()>) -> bool {
        self.group /= 2;
        self.group > 0 && is_over_a_limit(launched)
    }
}

pub fn is_over_a_limit(launched: &Result<()>) -> bool {
    launched.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit)
}

/// Launches a kernel as a plan says, with its last two arguments added.
macro_rules! launch {
    ($kernel:ident($($argument:expr),* $(,)?), $plan:expr) => {{
        use $crate::dense::plan::{BY_GROUPS, BY_GROUPS_IN_GLOBAL_MEMORY, BY_ITEMS};

        let mut plan = $plan;
        loop {
            let (grid, elements) = plan.layout();
            let (local, spill) = (Local::elements(elements), &mut plan.spill);
            let launched = match plan.way {
                BY_ITEMS => $kernel::<T, BY_ITEMS>($($argument,)* local, spill).launch(grid),
                BY_GROUPS => $kernel::<T, BY_GROUPS>($($argument,)* local, spill).launch(grid),
                _ => $kernel::<T, BY_GROUPS_IN_GLOBAL_MEMORY>($($argument,)* local, spill).launch(grid),
            };
            if !plan.adapt_to(&launched) {
                break launched;
            }
        }
    }};
}

pub(super) use launch;

/// Whether this item only pads the grid.
#[device_fn]
pub fn is_idle(way: Way) -> bool {
    way == BY_ITEMS && !in_range()
}

/// This item's matrix of the batch, its team, and their scratch memory.
#[device_fn]
pub fn begin<'a, T: Scalar>(
    way: Way,
    local: &'a mut [T],
    spill: &'a mut [T],
) -> (usize, Team, Scratch<'a, T>) {
    if way == BY_ITEMS {
        // Interleaved, so that neighbouring items touch neighbouring elements.
        let scratch = Scratch { data: local, first: local_id(0), step: local_size(0) };
        return (global_id(0), Team::alone(), scratch);
    }
    let data = if way == BY_GROUPS {
        local
    } else {
        let words = spill.len() / group_count(0).max(1);
        &mut spill[group_id(0) * words..][..words]
    };
    (group_id(0), Team { is_group: true }, Scratch { data, first: 0, step: 1 })
}
