//! Loads that are in flight together.

use crate::lang::*;

/// How many loads an item needs in flight to hide their latency.
pub(super) const BATCH: usize = 8;

/// `N` values that lie `stride` apart from `first` on, with `missing` for those from `end` on.
///
/// A GPU waits for a load where it is first used, so it pays to make several before using any.
#[device_fn]
pub(super) fn load_batch<T: Element, const N: usize>(
    values: &[T],
    first: usize,
    stride: usize,
    end: usize,
    missing: T,
) -> [T; N] {
    let (mut loaded, end) = ([missing; N], end.min(values.len()));
    #[unroll]
    for k in 0..N {
        let i = first + k * stride;
        if i < end {
            loaded[k] = values[i];
        }
    }
    loaded
}
