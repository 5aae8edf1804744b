//! How a grid's axes map onto the three dimensions of a native launch.
//!
//! Axes are row-major, so the last is dimension 0 and the one before it is dimension 1. All the
//! others share dimension 2: a grid of `[2, 3, 4, 5]` is launched as `[5, 4, 6]`.

/// The most axes that a grid has.
pub const MAX_RANK: usize = 8;

/// The dimensions of a native launch.
pub const NATIVE_RANK: usize = 3;

/// The dimension that runs an axis of a grid of `rank` axes.
pub fn native_dimension(axis: usize, rank: usize) -> usize {
    (rank - 1 - axis).min(NATIVE_RANK - 1)
}

/// The extent of each dimension, given that of each axis.
#[inline]
pub fn native_extents(axes: &[usize]) -> [usize; NATIVE_RANK] {
    let mut extents = [1usize; NATIVE_RANK];
    for (axis, &extent) in axes.iter().enumerate() {
        let product = &mut extents[native_dimension(axis, axes.len())];
        *product = product.saturating_mul(extent);
    }
    extents
}
