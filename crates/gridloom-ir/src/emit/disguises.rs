//! Roundabout ways to write what some OpenCL compilers get wrong when it is written plainly.

/// A `u32` zero that no compiler can foresee.
pub(super) const UNKNOWN_ZERO: &str = "(get_work_dim() >> 2)";

/// An unknown zero that seems to differ from item to item.
pub(super) const ITEMS_ZERO: &str = "(get_local_id(0) & (get_work_dim() >> 2))";

/// The disguises in use. None changes what a kernel means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disguises {
    /// An `i8` is widened by arithmetic on its bits, instead of by a conversion.
    pub byte_extension: bool,
    /// An integer is negated by taking it from an unknown zero.
    pub negation: bool,
    /// In a kernel with a barrier, a float is negated by flipping a bit that no compiler can foresee.
    pub float_negation: bool,
    /// An integer is mixed with an unknown zero before it is cut down to 8 or 16 bits.
    pub narrowing: bool,
    /// A signed integer is mixed with an unknown zero after it is widened to 64 bits.
    pub widening: bool,
    /// In a kernel with a barrier, the global id is computed from the group's and the local one.
    pub global_ids: bool,
    /// Loads that a barrier follows are `volatile`.
    pub loads_before_barriers: bool,
    /// Arrays that belong to one item are `volatile`.
    pub private_arrays: bool,
    /// Whatever is assigned to a variable that only some items set seems to depend on the item.
    pub assignments: bool,
    /// A loop without a barrier seems to be one that only some items enter.
    pub uniform_loops: bool,
}

impl Disguises {
    /// For a compiler that could be any.
    pub const ALL: Self = Self {
        byte_extension: true,
        negation: true,
        float_negation: true,
        narrowing: true,
        widening: true,
        global_ids: true,
        loads_before_barriers: true,
        private_arrays: true,
        assignments: true,
        uniform_loops: true,
    };
}
