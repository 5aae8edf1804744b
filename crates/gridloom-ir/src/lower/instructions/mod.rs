//! Passes that fit a kernel to the instructions that its device has.

pub(super) mod atomic_loads;
pub(super) mod float_atomics;
pub(super) mod halves;
pub(super) mod vector_accesses;

/// The operations that a device has beyond those of OpenCL C 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// None.
    Portable,
    /// Those of NVIDIA's GPUs since Pascal: atomic addition of floats, which flushes subnormal `f32`s;
    /// conversions to and from `f16`, which lose the payload of a NaN; and vector accesses.
    Ptx,
    /// Every atomic on floats, and exact conversions to and from `f16`.
    All,
}
