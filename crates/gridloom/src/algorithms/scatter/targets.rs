//! Where each scattered value goes.

use crate::Array;
use crate::lang::*;

/// What stands for the position of a value whose index is out of range.
pub(super) const NOWHERE: usize = usize::MAX;

/// The array is `[before, extent, after]`, and the values are `[before, count, after]`.
#[derive(Clone, Copy, Element)]
pub(super) struct Extents {
    pub before: usize,
    pub extent: usize,
    pub after: usize,
    pub count: usize,
}

pub(super) struct Targets<I> {
    pub indices: Array<I>,
    pub extents: Extents,
}

#[device_fn]
impl Extents {
    /// Which of the indices the value at position `i` has, and its position in the array.
    pub(super) fn locate<I: Integer>(self, indices: &[I], i: usize) -> (usize, usize) {
        let row = if self.after > 1 { i / self.after } else { i };
        let block = if self.before > 1 { row / self.count.max(1) } else { 0 };
        let which = row - block * self.count;
        let place = scatter_index(indices[which], self.extent);
        let position = (block * self.extent + place) * self.after + (i - row * self.after);
        (which, if place < self.extent { position } else { NOWHERE })
    }
}
