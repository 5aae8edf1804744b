//! The element that a sort would put at one place of each row, by radix selection.
//!
//! Its key is found a byte at a time, most significant first. Each pass counts the next byte of the
//! elements that match so far, and then picks the byte at which those counts pass the wanted rank.

use std::marker::PhantomData;

use super::order::{Order, with_bits};
use crate::algorithms::batch::{BATCH, load_batch};
use crate::algorithms::numbering::check_numbered;
use crate::extend::Operation;
use crate::lang::*;
use crate::{Array, Device, Grid, Result};

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
/// The most elements that an item counts in a pass.
const PER_ITEM: usize = 64;

/// Whether selecting from rows of `len` is possible, and faster than sorting them.
pub(super) fn suits(device: &Device, len: usize) -> bool {
    len >= 4 * DIGITS && device.limits().local_bytes() >= 2 * DIGITS * size_of::<u32>()
}

/// Gives the float of this rank along the last axis, and removes that axis.
pub(super) struct Select<T>(pub(super) usize, pub(super) PhantomData<T>);

impl<T: Float> Operation for Select<T> {
    const NAME: &str = "quantile";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (rows, len) = inputs[0].split_at(inputs[0].len() - 1);
        check_numbered(len[0], "elements along the axis to select from")?;
        Ok(vec![rows.to_vec()])
    }

    fn run(&self, input: Array<T>) -> Result<Array<T>> {
        with_bits!(T, B => Ok(select(Order::<B>::of::<T>(), &input.retyped(), self.0)?.retyped()))
    }
}

fn select<B: Integer>(order: Order<B>, values: &Array<B>, rank: usize) -> Result<Array<B>> {
    let (device, len) = (values.device(), values.shape()[values.shape().len() - 1]);
    let rows = values.len() / len;
    let (mut found, mut below) = (Array::zeros(device, [rows])?, Array::zeros(device, [rows])?);
    let mut counts = Array::zeros(device, [rows, DIGITS])?;
    // A group stays within one row, and is as wide as the compiled kernel allows.
    let plan = count_matches(order, 0, len, values, &found, &mut counts).plan([1, DIGITS])?;
    let group = plan.group()[1];
    let grid = Grid::new([rows, len.div_ceil(PER_ITEM * group) * group]).group([1, group]);
    for shift in (0..B::BITS).step_by(DIGIT_BITS as usize).rev() {
        count_matches(order, shift, len, values, &found, &mut counts).launch(grid)?;
        pick_digit(order, shift, rank as u32, &mut counts, &mut found, &mut below).launch(rows)?;
    }
    Ok(found)
}

/// `found` has the digits of each row's key that lie above the one at `shift`.
#[kernel]
fn count_matches<B: Integer>(
    order: Order<B>,
    shift: u32,
    len: usize,
    values: &[B],
    found: &[B],
    counts: &View<Atomic<u32>, 2>,
) {
    let own = local::<[Atomic<u32>; DIGITS]>();
    let (row, item, items) = (group_id(0), local_id(1), local_size(1));
    for digit in (item..DIGITS).step_by(items) {
        own[digit].store(0);
    }
    barrier();
    let (known, start) = (found[row], group_id(1) * PER_ITEM * items);
    let count = len.saturating_sub(start).min(PER_ITEM * items) as u32;
    for step in (item as u32..count).step_by(BATCH * items) {
        let first = row * len + start + step as usize;
        let loaded = load_batch::<B, BATCH>(values, first, items, values.len(), B::ZERO);
        #[unroll]
        for k in 0..BATCH {
            let digit = (order.key(loaded[k]) ^ known) >> shift;
            if digit <= B::of(DIGITS - 1) && step + ((k * items) as u32) < count {
                own[usize::of(digit) % DIGITS].fetch_add(1);
            }
        }
    }
    barrier();
    for digit in (item..DIGITS).step_by(items) {
        let count = own[digit].load();
        if count > 0 {
            counts[[row, digit]].fetch_add(count);
        }
    }
}

/// `below` counts the keys that are less than any with the digits found. The last pass turns the
/// key into its float.
#[kernel]
fn pick_digit<B: Integer>(
    order: Order<B>,
    shift: u32,
    rank: u32,
    counts: &mut View<u32, 2>,
    found: &mut [B],
    below: &mut [u32],
) {
    let row = global_id(0);
    let (mut total, mut passed, mut picked) = (below[row], below[row], 0u32);
    for digit in 0..DIGITS {
        total += counts[[row, digit]];
        counts[[row, digit]] = 0;
        if total <= rank {
            passed = total;
            picked += 1;
        }
    }
    let key = found[row] | B::of(picked) << shift;
    below[row] = passed;
    found[row] = if shift == 0 { order.float_of(key) } else { key };
}
