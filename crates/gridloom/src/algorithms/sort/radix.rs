//! A radix sort for long rows, a byte of the key at a time, least significant first.
//!
//! A pass cuts each row into tiles, and has three steps, so that no group waits for another:
//! [`count_digits`], a running sum of the counts, and [`scatter_by_digit`]. A row's last tile is
//! padded with the greatest key, which stays last and is never written.

use super::order::Order;
use super::passes::{Job, Rows};
use crate::algorithms::batch::load_batch;
use crate::lang::*;
use crate::{Array, ErrorKind, Grid, Result};

const DIGIT_BITS: u32 = 8;
/// The values of a digit, and so the items of a group, which look after one each.
const DIGITS: usize = 1 << DIGIT_BITS;
/// With narrower sub-groups, their counters would take more local memory than the tile.
const NARROWEST_SUBGROUP: usize = 32;
const SUBGROUPS: usize = DIGITS / NARROWEST_SUBGROUP;
/// The tiles that one group counts. Only each span's totals go through the running sum.
const SPAN: usize = 8;

#[derive(Clone, Copy, Element)]
struct Pass<B> {
    order: Order<B>,
    /// The place of the digit in the key.
    shift: u32,
    row_len: usize,
    /// The spans of a row.
    spans: usize,
}

#[device_fn]
impl<B: Integer> Pass<B> {
    fn digit(self, bits: B) -> u32 {
        u32::of(self.order.key(bits) >> self.shift) % DIGITS as u32
    }

    /// `KEYS` values of this group's row, `stride` apart.
    fn load<const KEYS: usize>(self, values: &[B], first: usize, stride: usize) -> [B; KEYS] {
        let row = group_id(0) * self.row_len;
        load_batch::<B, KEYS>(values, row + first, stride, row + self.row_len, self.order.last())
    }

    /// Where the totals, which are `[row, digit, span]`, have this item's digit.
    fn total_of(self, span: usize) -> usize {
        (group_id(0) * DIGITS + local_id(1)) * self.spans + span
    }

    /// Where the counts, which are `[row, tile, digit]`, have this item's digit.
    fn count_of(self, tile: usize) -> usize {
        (group_id(0) * self.spans * SPAN + tile) * DIGITS + local_id(1)
    }
}

/// Sorts, or gives `None` if the device lacks the sub-groups or the local memory.
pub(super) fn sort<B: Integer, const POSITIONS: bool>(job: &Job<B>) -> Result<Option<Rows<B>>> {
    if job.device().limits().subgroup_width() < NARROWEST_SUBGROUP {
        return Ok(None);
    }
    let outcome = if const { POSITIONS && size_of::<B>() == 8 } {
        sort_in_tiles::<B, 10, POSITIONS>(job)
    } else {
        sort_in_tiles::<B, 16, POSITIONS>(job)
    };
    match outcome {
        Err(refusal) if refusal.kind() == ErrorKind::Limit => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Each item takes `KEYS` values of a tile.
fn sort_in_tiles<B: Integer, const KEYS: usize, const POSITIONS: bool>(
    job: &Job<B>,
) -> Result<Rows<B>> {
    let (device, rows, row_len) = (job.device(), job.row_count(), job.row_len());
    let tiles = row_len.div_ceil(KEYS * DIGITS);
    let spans = tiles.div_ceil(SPAN);
    let grid = |groups: usize| Grid::new([rows, groups * DIGITS]);
    let staged_positions = Local::elements(if POSITIONS { KEYS * DIGITS } else { 0 });

    job.in_passes(B::BITS / DIGIT_BITS, |number, from, to| {
        let pass = Pass { order: job.order, shift: number * DIGIT_BITS, row_len, spans };
        let mut earlier = Array::uninit(device, [rows, spans * SPAN, DIGITS])?;
        let mut totals = Array::uninit(device, [rows * DIGITS * spans])?;
        count_digits::<B, KEYS>(pass, &from.values, &mut earlier, &mut totals)
            .launch(grid(spans))?;
        let starts = totals.cumsum_exclusive(0).eval()?;
        scatter_by_digit::<B, KEYS, POSITIONS>(
            pass,
            &starts,
            &earlier,
            &from.values,
            &from.positions,
            &mut to.values,
            &mut to.positions,
            staged_positions,
        )
        .launch(grid(tiles))
    })
}

/// Counts each digit in a span of tiles: in all, and in the tiles `earlier` than each.
#[kernel(group = [1, DIGITS])]
fn count_digits<B: Integer, const KEYS: usize>(
    pass: Pass<B>,
    values: &[B],
    earlier: &mut [u32],
    totals: &mut [u32],
) {
    let counters = local::<[Atomic<u32>; DIGITS]>();
    let (span, item) = (group_id(1), local_id(1));
    let mut so_far = 0;
    counters[item].store(0);
    for step in 0..SPAN {
        let tile = span * SPAN + step;
        let first = tile * KEYS * DIGITS;
        let loaded = pass.load::<KEYS>(values, first + item, DIGITS);
        barrier();
        if first < pass.row_len {
            earlier[pass.count_of(tile)] = so_far;
            #[unroll]
            for k in 0..KEYS {
                counters[pass.digit(loaded[k]) as usize].fetch_add(1);
            }
        }
        barrier();
        so_far = counters[item].load();
    }
    totals[pass.total_of(span)] = so_far;
}

/// Orders a tile by digit in local memory, so that each digit's values leave as one run.
#[kernel(group = [1, DIGITS])]
fn scatter_by_digit<B: Integer, const KEYS: usize, const POSITIONS: bool>(
    pass: Pass<B>,
    starts: &[u64],
    earlier: &[u32],
    values: &[B],
    positions: &[u32],
    new_values: &mut [B],
    new_positions: &mut [u32],
    staged_positions: &mut Local<[u32]>,
) {
    let counters = local::<[[Atomic<u32>; DIGITS]; SUBGROUPS]>();
    let first_slots = local::<[[u16; DIGITS]; SUBGROUPS]>();
    let staged = local::<[[B; DIGITS]; KEYS]>();
    let shifts = local::<[u32; DIGITS]>();
    let (tile, item) = (group_id(1), local_id(1));
    let (row, first) = (group_id(0) * pass.row_len, tile * KEYS * DIGITS);
    let (subgroup, width) = (subgroup_id() % SUBGROUPS, subgroup_size());

    // Each sub-group takes one stretch of the tile, so that its counters follow the tile's order.
    let own = first + subgroup * width * KEYS + lane_id();
    let loaded = pass.load::<KEYS>(values, own, width);
    let rows_before = group_id(0) * group_count(1) * KEYS * DIGITS;
    let span_start = starts[pass.total_of(tile / SPAN)] - rows_before as u64;
    let destination = span_start as u32 + earlier[pass.count_of(tile)];
    #[unroll]
    for other in 0..SUBGROUPS {
        counters[other][item].store(0);
    }
    barrier();

    // A digit and a rank share a register.
    let mut ranked = [0; KEYS];
    #[unroll]
    for k in 0..KEYS {
        let digit = pass.digit(loaded[k]);
        ranked[k] = take_rank(&counters[subgroup], digit) << DIGIT_BITS | digit;
    }
    // The first pass has no positions to read.
    let known = if POSITIONS && pass.shift > 0 { row + pass.row_len } else { 0 };
    let moved = load_batch::<u32, KEYS>(positions, row + own, width, known, 0);
    barrier();

    // The counts become the slots at which each sub-group's share of each digit starts.
    let mut before = [0; SUBGROUPS];
    let mut count = 0;
    #[unroll]
    for other in 0..SUBGROUPS {
        before[other] = count;
        count += counters[other][item].load();
    }
    let first_slot = group_exclusive_sum(count);
    #[unroll]
    for other in 0..SUBGROUPS {
        first_slots[other][item] = (first_slot + before[other]) as u16;
    }
    shifts[item] = destination - first_slot;
    barrier();

    #[unroll]
    for k in 0..KEYS {
        let start = first_slots[subgroup][ranked[k] as usize % DIGITS] as u32;
        let slot = (start + (ranked[k] >> DIGIT_BITS)).min((KEYS * DIGITS - 1) as u32) as usize;
        staged[slot / DIGITS][slot % DIGITS] = loaded[k];
        if POSITIONS {
            staged_positions[slot] =
                if pass.shift > 0 { moved[k] } else { (own + k * width) as u32 };
        }
    }
    barrier();

    // The padding's destinations lie past the end of the row.
    let end = (row + pass.row_len).min(new_values.len());
    #[unroll]
    for k in 0..KEYS {
        let (slot, value) = (k * DIGITS + item, staged[k][item]);
        let i = row + (shifts[pass.digit(value) as usize] + slot as u32) as usize;
        if i < end {
            new_values[i] = value;
            if POSITIONS {
                new_positions[i] = staged_positions[slot];
            }
        }
    }
}

/// How often the sub-group has met `digit`, in earlier calls and in the lanes before this one.
#[device_fn]
fn take_rank(counters: &[Atomic<u32>; DIGITS], digit: u32) -> u32 {
    // Of the many ways to write this, NVIDIA's compiler makes the fewest instructions of this one.
    let mut others = 0;
    #[unroll]
    for bit in 0..DIGIT_BITS {
        let is_clear = digit & (1 << bit) == 0;
        let clear = ballot(is_clear);
        others |= if is_clear { !clear } else { clear };
    }
    let peers = !others & (u64::MAX >> (64 - subgroup_size()));
    let (below, last) = match subgroup_size() {
        // A GPU counts narrow masks twice as fast.
        ..=32 => {
            let peers = peers as u32;
            ((peers & !(u32::MAX << lane_id())).count_ones(), 31 - peers.leading_zeros())
        }
        _ => ((peers & !(u64::MAX << lane_id())).count_ones(), 63 - peers.leading_zeros()),
    };
    let mut met = 0;
    if lane_id() as u32 == last {
        met = counters[digit as usize % DIGITS].fetch_add(below + 1);
    }
    // Every lane waits here for the counter, so the next call's update comes after this one.
    shuffle(met, last as usize % subgroup_size()) + below
}
