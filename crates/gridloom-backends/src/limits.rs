//! What a device allows a launch to ask for.

/// The limits and optional features of a device.
///
/// Per-dimension limits are in native order: entry 0 bounds the **last** axis of a grid.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The most items in a group.
    pub group_size: usize,
    /// The most items in a group along each dimension.
    pub group_extents: [usize; 3],
    /// The most groups in one native launch along each dimension.
    pub group_counts: [usize; 3],
    /// The most items in one native launch, and along each of its dimensions.
    pub launch_items: usize,
    /// Bytes of local memory for a group.
    pub local_bytes: usize,
    /// Bytes of an item's private arrays.
    pub private_bytes: usize,
    /// Bytes of all a kernel's parameters together.
    pub parameter_bytes: usize,
    /// The most parameters of a kernel.
    pub parameter_count: usize,
    /// Bytes of a kernel's constant tables together.
    pub constant_bytes: usize,
    /// Bytes of the largest buffer.
    pub allocation_bytes: usize,
    /// Bytes of global memory.
    pub memory_bytes: usize,
    /// Items in a full sub-group: a power of two up to 64, and 1 where they are not native.
    pub subgroup_width: usize,
    /// Whether kernels may use `f64`.
    pub f64: bool,
    /// Whether kernels may use 64-bit atomics.
    pub atomics_64: bool,
}
