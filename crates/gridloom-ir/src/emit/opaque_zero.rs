//! OpenCL C expressions that are always zero, but that no compiler can fold. Workarounds mix them
//! into values, to keep an optimiser from seeing a pattern that it gets wrong.

/// A `u32`. A grid has at most three dimensions.
pub(super) const OPAQUE_ZERO: &str = "(get_work_dim() >> 2)";

/// Another, which no compiler can tell to be the same.
pub(super) const OTHER_OPAQUE_ZERO: &str = "(get_work_dim() >> 3)";

/// An opaque zero that seems to differ from item to item.
pub(super) const DIVERGENT_ZERO: &str = "(get_local_id(0) & (get_work_dim() >> 2))";
