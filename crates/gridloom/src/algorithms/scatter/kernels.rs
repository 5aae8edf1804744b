//! The kernels that combine scattered values with an array.

use super::targets::{Extents, NOWHERE};
use crate::algorithms::runs::{Fold, Greatest, Least, Sum};
use crate::lang::*;

/// The later of two values.
pub(super) struct Later;

#[device_fn]
impl<T: Element> Fold<T> for Later {
    fn fold(_earlier: T, later: T) -> T {
        later
    }
}

/// Kahan's summation, into a sum and what rounding has taken from it.
pub(super) struct Compensated;

#[device_fn]
impl<T: Number> Fold<T, [T; 2]> for Compensated {
    #[expect(clippy::eq_op, reason = "it tells a finite number, real or complex")]
    fn fold([sum, lost]: [T; 2], term: T) -> [T; 2] {
        let term = term + lost;
        let after = sum + term;
        let lost = term - (after - sum);
        [after, if lost - lost == T::ZERO { lost } else { T::ZERO }]
    }
}

#[device_fn]
pub(super) fn running_sum<T: Number>(sum: [T; 2]) -> T {
    sum[0]
}

/// How the work of [`fold_in_turn`] is divided.
#[derive(Clone, Copy, Element)]
pub(super) struct Shares {
    /// The indices that go to one copy of the array.
    pub indices: usize,
    /// The places of a copy that one item owns.
    pub places: usize,
}

#[device_fn]
impl Shares {
    /// The first place that this item owns and their number, in a grid of `[copies * before, owners, after]`.
    fn owned(self, extents: Extents) -> (usize, usize) {
        let first = global_id(1) * self.places;
        (first, self.places.min(extents.extent.saturating_sub(first)))
    }

    fn fold<T: Element, S: Element, I: Integer, F: Fold<T, S>>(
        self,
        extents: Extents,
        indices: &[I],
        values: &[T],
        copies: &mut [S],
    ) {
        let Extents { before, extent, after, count } = extents;
        let (copy, block) = (global_id(0) / before.max(1), global_id(0) % before.max(1));
        let (start, (first_owned, owned)) = (copy * self.indices, self.owned(extents));
        let from = block * count * after + global_id(2);
        let end = indices.len().min(start + self.indices);
        // A fault would end the loop, and lose the values after it, so it waits until then.
        let mut first_stray = end;
        if after == 1 && owned == extent {
            // The usual case, in half the instructions.
            let own = &mut copies[own_position(extents, 0)..][..extent];
            let values = &values[from..][..end];
            for which in start..end {
                let place = usize::of(indices[which]);
                if place < own.len() {
                    own[place] = F::fold(own[place], values[which]);
                } else {
                    first_stray = first_stray.min(which);
                }
            }
        } else {
            for which in start..end {
                let place = usize::of(indices[which]);
                if place.wrapping_sub(first_owned) < owned {
                    let to = own_position(extents, place);
                    copies[to] = F::fold(copies[to], values[from + which * after]);
                } else if place >= extent {
                    first_stray = first_stray.min(which);
                }
            }
        }
        if first_stray < end {
            scatter_index(indices[first_stray], extent);
        }
    }
}

#[device_fn]
fn own_position(extents: Extents, place: usize) -> usize {
    global_id(0) * extents.extent * extents.after + global_id(2) + place * extents.after
}

#[kernel]
pub(super) fn fold_in_turn<T: Element, I: Integer, F: Fold<T>>(
    extents: Extents,
    shares: Shares,
    indices: &[I],
    values: &[T],
    array: &mut [T],
) {
    shares.fold::<T, T, I, F>(extents, indices, values, array);
}

/// Each item starts its own places as `nothing`, which also brings them into its core's cache.
#[kernel]
pub(super) fn fold_in_copies<T: Element, S: Element, I: Integer, F: Fold<T, S>>(
    extents: Extents,
    shares: Shares,
    nothing: S,
    indices: &[I],
    values: &[T],
    copies: &mut [S],
) {
    let (first, owned) = shares.owned(extents);
    for place in first..first + owned {
        copies[own_position(extents, place)] = nothing;
    }
    shares.fold::<T, S, I, F>(extents, indices, values, copies);
}

/// The first value for each place adds up all of that place's, so that the element is rounded once.
#[kernel]
pub(super) fn add_few<T: Number, W: Number, I: Integer>(
    extents: Extents,
    indices: &[I],
    values: &[W],
    array: &mut [T],
) {
    let (own, position) = extents.locate(indices, global_id(0));
    let (mut is_first, mut sum) = (position != NOWHERE, values[global_id(0)]);
    for other in 0..indices.len() {
        if indices[other] == indices[own] {
            is_first &= other >= own;
            if other > own {
                sum += values[global_id(0) + (other - own) * extents.after];
            }
        }
    }
    if is_first {
        array[position] = (array[position].converted::<W>() + sum).converted::<T>();
    }
}

/// An operator that gives the same result in any order, but for the rounding of a sum.
#[device_fn]
pub(super) trait AtomicFold: 'static {
    fn fold_atomic<A: AtomicValue>(total: &Atomic<A>, value: A);
}

#[device_fn]
impl AtomicFold for Sum {
    fn fold_atomic<A: AtomicValue>(total: &Atomic<A>, value: A) {
        total.fetch_add(value);
    }
}

#[device_fn]
impl AtomicFold for Least {
    fn fold_atomic<A: AtomicValue>(total: &Atomic<A>, value: A) {
        keep_nan(total, total.fetch_min(value), value);
    }
}

#[device_fn]
impl AtomicFold for Greatest {
    fn fold_atomic<A: AtomicValue>(total: &Atomic<A>, value: A) {
        keep_nan(total, total.fetch_max(value), value);
    }
}

/// An atomic extreme ignores NaN, so an item that brings one, or has replaced one, writes it back.
#[device_fn]
fn keep_nan<A: AtomicValue>(total: &Atomic<A>, replaced: A, value: A) {
    if replaced.is_nan() || value.is_nan() {
        total.store(A::of(f32::NAN));
    }
}

#[kernel]
pub(super) fn fold_atomically<A: AtomicValue, I: Integer, F: AtomicFold>(
    extents: Extents,
    indices: &[I],
    values: &[A],
    array: &[Atomic<A>],
) {
    let (value, (_, position)) = (values[global_id(0)], extents.locate(indices, global_id(0)));
    if position < array.len() {
        F::fold_atomic(&array[position], value);
    }
}

#[kernel]
pub(super) fn list_positions<I: Integer>(extents: Extents, indices: &[I], positions: &mut [u64]) {
    positions[global_id(0)] = extents.locate(indices, global_id(0)).1 as u64;
}

#[kernel]
pub(super) fn clear_claims<I: Integer>(indices: &[I], claims: &[Atomic<u32>]) {
    let place = usize::of(indices[global_id(0)]);
    if place < claims.len() {
        claims[place].store(0);
    }
}

/// Each place learns which index is the last to name it.
#[kernel]
pub(super) fn claim<I: Integer>(indices: &[I], claims: &[Atomic<u32>]) {
    let place = usize::of(indices[global_id(0)]);
    if place < claims.len() {
        claims[place].fetch_max(global_id(0) as u32);
    }
}

#[kernel]
pub(super) fn put_claimed<T: Element, I: Integer>(
    extents: Extents,
    indices: &[I],
    claims: &[u32],
    values: &[T],
    array: &mut [T],
) {
    let (which, position) = extents.locate(indices, global_id(0));
    if position != NOWHERE && claims[usize::of(indices[which])] == which as u32 {
        array[position] = values[global_id(0)];
    }
}
