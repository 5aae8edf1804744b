//! What differs between the languages that the emitter writes.

use crate::{AtomicOp, NativeQuery, Scalar};

/// Where a pointer points.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AddressSpace {
    Global,
    Local,
    Private,
    Constant,
}

/// An integer function of `u32` or `u64` that both languages have under different names.
#[derive(Clone, Copy)]
pub(super) enum BitFunction {
    CountOnes,
    LeadingZeros,
    MulHigh,
}

/// The spellings of one language. Types go by their Rust names, which the prelude defines.
pub(super) trait Dialect {
    /// What every translation unit starts with.
    fn prelude(&self, fast_math: bool) -> String;

    /// Definitions of `u32 lane_shuffle(u32 value, u32 lane)` and `u64 lane_ballot(bool vote)`,
    /// for a kernel that may require this many items in a group.
    fn subgroup_functions(&self, required_items: Option<usize>) -> String;

    /// What comes before the kernel's name. The group is in native order.
    fn entry(&self, required_group: Option<[usize; 3]>, uses_subgroups: bool) -> String;

    /// What comes before the type that a pointer points at.
    fn qualifier(&self, space: AddressSpace) -> &'static str;

    /// What comes before the type of a constant table.
    fn table_qualifier(&self) -> &'static str;

    /// The keyword for a pointer that nothing aliases.
    fn restrict(&self) -> &'static str;

    /// The byte array that all local memory is carved from, if the language has no local
    /// arguments. Such an argument is then a `u32` offset into it.
    fn local_arena(&self) -> Option<&'static str>;

    /// `L` or `LL`: the suffix of a 64-bit literal, and in lower case its length in a format.
    fn long_suffix(&self) -> &'static str;

    /// Defines `name` as a vector with the members `s0` to `sf`, aligned to its size.
    fn vector_type(&self, name: &str, scalar: Scalar, lanes: usize) -> String;

    /// A vector of this type, from members separated by commas.
    fn vector(&self, name: &str, members: &str) -> String;

    /// Whether a vector of bytes is loaded as 32-bit words, which shifts then take apart.
    fn loads_bytes_as_words(&self) -> bool {
        false
    }

    /// A float's bits as a `u32` or `u64`, or the reverse.
    fn bitcast(&self, value: &str, to: Scalar) -> String;

    /// The name of a function of C's `math.h` for this type.
    fn math(&self, name: &str, scalar: Scalar) -> String;

    /// Whether `f32` division and square root must go through `f64` to round correctly.
    fn widens_division(&self) -> bool;

    /// Defines the function `head` with the body `ptx` for NVIDIA's compiler, and with the body
    /// `plain` for any other.
    fn ptx_function(&self, head: &str, ptx: &str, plain: &str) -> String;

    /// The name of a function for `u32` or `u64`.
    fn bit_function(&self, function: BitFunction, scalar: Scalar) -> &'static str;

    /// The name of an atomic function. `None` is compare-exchange; `Load` and `Sub` are not asked.
    fn atomic(&self, op: Option<AtomicOp>, scalar: Scalar) -> String;

    /// Whether the compiler is known to be NVIDIA's.
    fn is_nvidia(&self) -> bool;

    /// Defines the function that adds to a float in global memory, for NVIDIA's compiler, unless
    /// the language has it.
    fn float_atomic_add(&self, _: Scalar) -> Option<String> {
        None
    }

    /// An unsigned expression for an id or a size.
    fn native(&self, query: NativeQuery, dimension: u8) -> String;

    /// The call that is a barrier.
    fn barrier(&self) -> &'static str;
}

/// Defines `live_lanes`, the mask of the lanes that an NVIDIA warp has, from a group's size and an
/// item's id. A constant mask spares each shuffle and ballot a test for divergence.
pub(super) fn define_live_lanes(required_items: Option<usize>, size: &str, id: &str) -> String {
    match required_items {
        Some(items) if items.is_multiple_of(32) => "#define live_lanes ~0U".into(),
        _ => format!("#define live_lanes (~0U >> (32U - min({size} - ({id} & ~31U), 32U)))"),
    }
}
