//! Sets of lanes.

use std::ops::Range;
use std::{array, iter};

use gridloom_jit::SUBGROUP_WIDTH;

use crate::cpu::MAX_GROUP;

/// A bit for each lane of a tile.
#[derive(Clone, Copy)]
pub struct Lanes([u64; MAX_GROUP / 64]);

impl Lanes {
    pub const NONE: Self = Self([0; _]);

    /// The lanes `0..count`.
    pub fn first(count: usize) -> Self {
        let above = |word: usize| u64::MAX.unbounded_shl(count.saturating_sub(64 * word) as u32);
        Self(array::from_fn(|word| !above(word)))
    }

    pub fn is_empty(&self) -> bool {
        self.0 == Self::NONE.0
    }

    pub fn with(&self, others: &Self) -> Self {
        Self(array::from_fn(|word| self.0[word] | others.0[word]))
    }

    pub fn without(&self, others: &Self) -> Self {
        Self(array::from_fn(|word| self.0[word] & !others.0[word]))
    }

    pub fn filter(&self, holds: impl Fn(usize) -> bool) -> Self {
        Self(array::from_fn(|word| {
            let lanes = runs(self.0[word], 64 * word).flatten();
            lanes.fold(0, |kept, lane| kept | u64::from(holds(lane)) << (lane % 64))
        }))
    }

    /// A bit for each lane of a sub-group.
    pub fn in_subgroup(&self, number: usize) -> u32 {
        let first = number * SUBGROUP_WIDTH;
        (self.0[first / 64] >> (first % 64)) as u32
    }

    /// In increasing order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(word, &bits)| runs(bits, 64 * word)).flatten()
    }

    /// Visits each stretch of consecutive lanes, which a tight loop can go through.
    #[inline]
    pub fn each_run(&self, mut visit: impl FnMut(Range<usize>)) {
        for (word, &bits) in self.0.iter().enumerate() {
            runs(bits, 64 * word).for_each(&mut visit);
        }
    }
}

/// The stretches of set bits in a word whose lowest bit stands for lane `first`.
#[inline]
fn runs(mut bits: u64, first: usize) -> impl Iterator<Item = Range<usize>> {
    iter::from_fn(move || {
        let start = (bits != 0).then(|| bits.trailing_zeros())?;
        let end = start + (bits >> start).trailing_ones();
        bits &= u64::MAX.unbounded_shl(end);
        Some(first + start as usize..first + end as usize)
    })
}
