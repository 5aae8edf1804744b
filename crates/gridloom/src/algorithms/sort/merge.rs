//! A merge sort, for short rows and for devices without wide sub-groups.
//!
//! [`sort_pieces`] sorts as much as fits in local memory: several rows, or a piece of one. Pieces
//! are then merged in pairs by [`merge_pieces`]. In both, an item finds where its own few outputs
//! begin by a binary search, and merges only those.

use super::order::Order;
use super::passes::{Job, Rows};
use crate::lang::*;
use crate::{ErrorKind, Grid, Result};

/// The outputs of one item. Being odd, it spreads neighbours over the banks of local memory.
const RUN: usize = 9;
const LARGEST_GROUP: usize = 512;
/// Short rows share a group of this many items.
const SHARED_GROUP: usize = 256;

/// The longest row that is sorted in one pass, where the device has room.
pub(super) const SHORT_ROW: usize = RUN * LARGEST_GROUP;

/// How rows are dealt to groups.
#[derive(Clone, Copy, Element)]
struct Pieces {
    row_len: usize,
    per_row: usize,
    /// The length of all but a row's last.
    len: u32,
    /// More than one only if each is a whole row.
    per_group: u32,
}

pub(super) fn sort<B: Integer>(job: &Job<B>) -> Result<Rows<B>> {
    let wanted = job.row_len().div_ceil(RUN).next_power_of_two().clamp(SHARED_GROUP, LARGEST_GROUP);
    let mut group = wanted.min(job.device().limits().group_size());
    // Only the planner knows what the compiled kernel allows, and a refused launch runs nothing.
    loop {
        match sort_in_groups(job, group) {
            Err(refusal) if refusal.kind() == ErrorKind::Limit && group > 1 => group /= 2,
            outcome => return outcome,
        }
    }
}

fn sort_in_groups<B: Integer>(job: &Job<B>, group: usize) -> Result<Rows<B>> {
    let (order, rows, row_len) = (job.order, job.row_count(), job.row_len());
    let len = row_len.min(group * RUN);
    let (per_row, per_group) = (row_len.div_ceil(len), group / len.div_ceil(RUN));
    let pieces = Pieces { row_len, per_row, len: len as u32, per_group: per_group as u32 };

    job.in_passes(1 + per_row.next_power_of_two().ilog2(), |number, from, to| {
        let (values, positions) = (&mut to.values, &mut to.positions);
        if number == 0 {
            let (keys, origins) = (Local::per_item(RUN), Local::per_item(RUN));
            let grid = Grid::new((rows * per_row).div_ceil(per_group) * group).group(group);
            sort_pieces(order, pieces, &from.values, values, positions, keys, origins).launch(grid)
        } else {
            let (len, width) = (row_len as u32, pieces.len << (number - 1));
            merge_pieces(order, len, width, &from.values, &from.positions, values, positions)
                .launch([rows, row_len.div_ceil(RUN)])
        }
    })
}

#[kernel]
fn sort_pieces<B: Integer>(
    order: Order<B>,
    pieces: Pieces,
    values: &[B],
    sorted: &mut [B],
    positions: &mut [u32],
    keys: &mut Local<[B]>,
    origins: &mut Local<[u16]>,
) {
    let (item, items) = (local_id(0) as u32, local_size(0) as u32);
    let piece = group_id(0) * pieces.per_group as usize;
    let first = (piece % pieces.per_row) as u32 * pieces.len;
    let start = piece / pieces.per_row * pieces.row_len + first as usize;
    let len = pieces.len.min(pieces.row_len as u32 - first).max(1);
    let filled = ((len * pieces.per_group) as usize).min(values.len() - start) as u32;
    #[unroll]
    for k in 0..RUN as u32 {
        let slot = k * items + item;
        if slot < filled {
            keys[slot as usize] = order.key(values[start + slot as usize]);
        }
    }
    barrier();

    // A team of items sorts each piece, and each item starts with a run in its registers.
    let team = len.div_ceil(RUN as u32).max(1);
    let (base, own) = (item / team * len, item % team * RUN as u32);
    let owned = if base < filled { len - own } else { 0 };
    let mut run = [(B::MAX, 0u16); RUN];
    #[unroll]
    for k in 0..RUN {
        let slot = base + own + k as u32;
        if (k as u32) < owned {
            run[k] = (keys[slot as usize], slot as u16);
        }
    }
    sort_run(&mut run);
    store_run(run, base + own, owned, keys, origins);

    let (mut width, mut unmerged) = (RUN as u32, team - 1);
    while unmerged > 0 {
        barrier();
        if owned > 0 {
            let sources = merge_run(Order::<B>::unsigned(), keys, base as usize, len, width, own);
            #[unroll]
            for k in 0..RUN {
                let (key, source) = sources[k];
                run[k] = (key, origins[(base + source) as usize]);
            }
        }
        barrier();
        store_run(run, base + own, owned, keys, origins);
        width *= 2;
        unmerged /= 2;
    }
    barrier();

    #[unroll]
    for k in 0..RUN as u32 {
        let slot = k * items + item;
        if slot < filled {
            let origin = origins[slot as usize] as u32;
            sorted[start + slot as usize] = values[start + origin as usize];
            if !positions.is_empty() {
                positions[start + slot as usize] = first + origin % len;
            }
        }
    }
}

/// Merges each pair of sorted stretches of `width` values, in rows of `len`.
#[kernel]
fn merge_pieces<B: Integer>(
    order: Order<B>,
    len: u32,
    width: u32,
    values: &[B],
    positions: &[u32],
    new_values: &mut [B],
    new_positions: &mut [u32],
) {
    let (row, own) = (global_id(0) * len as usize, global_id(1) * RUN);
    let sources = merge_run(order, values, row, len, width, own as u32);
    #[unroll]
    for k in 0..RUN {
        if own + k < len as usize {
            let source = row + sources[k].1 as usize;
            new_values[row + own + k] = values[source];
            if !positions.is_empty() {
                new_positions[row + own + k] = positions[source];
            }
        }
    }
}

/// Exchanges neighbours only, which keeps equal keys in order.
#[device_fn]
fn sort_run<B: Integer>(run: &mut [(B, u16); RUN]) {
    #[unroll]
    for round in 0..RUN {
        #[unroll]
        for pair in 0..RUN / 2 {
            let k = 2 * pair + round % 2;
            let (a, b) = (run[k], run[k + 1]);
            run[k] = if b.0 < a.0 { b } else { a };
            run[k + 1] = if b.0 < a.0 { a } else { b };
        }
    }
}

#[device_fn]
fn store_run<B: Integer>(
    run: [(B, u16); RUN],
    first: u32,
    count: u32,
    keys: &mut [B],
    origins: &mut [u16],
) {
    #[unroll]
    for k in 0..RUN {
        if (k as u32) < count {
            let slot = (first + k as u32) as usize;
            keys[slot] = run[k].0;
            origins[slot] = run[k].1;
        }
    }
}

/// The keys and the places of what comes at `own..own + RUN`, once each pair of sorted stretches
/// of `width` is merged. Places count from `base`, and stay below `len` even past the end.
#[device_fn]
fn merge_run<B: Integer>(
    order: Order<B>,
    values: &[B],
    base: usize,
    len: u32,
    width: u32,
    own: u32,
) -> [(B, u32); RUN] {
    let start = own - own % (2 * width).max(1);
    let middle = start + width.min(len - start);
    let end = middle + width.min(len - middle);

    // Finds how far into the left stretch the outputs before `own` reach.
    let mirror = own + middle;
    let (mut left, mut limit) = (start.max(mirror.saturating_sub(end)), own.min(middle));
    while left < limit {
        let probe = (left + limit) / 2;
        let opposite = values[base + (mirror - 1 - probe) as usize];
        if order.key(values[base + probe as usize]) <= order.key(opposite) {
            left = probe + 1;
        } else {
            limit = probe;
        }
    }

    let mut right = mirror - left;
    let mut left_key = order.key(values[base + left.min(len - 1) as usize]);
    let mut right_key = order.key(values[base + right.min(len - 1) as usize]);
    let mut run = [(B::ZERO, 0); RUN];
    #[unroll]
    for k in 0..RUN {
        let goes_left = (right >= end) | ((left < middle) & (left_key <= right_key));
        let (key, source) = if goes_left { (left_key, left) } else { (right_key, right) };
        run[k] = (key, source.min(len - 1));
        let next_key = order.key(values[base + (source + 1).min(len - 1) as usize]);
        if goes_left {
            left += 1;
            left_key = next_key;
        } else {
            right += 1;
            right_key = next_key;
        }
    }
    run
}
