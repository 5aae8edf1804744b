//! Writes a lowered kernel as C, in one of two dialects: [`OpenCl`] and [`Cuda`].
//!
//! The C has no undefined behaviour and means what the IR means, given a compiler that rounds
//! division correctly and contracts nothing. Parameter `i` is native argument `i`.
//!
//! Values are named `v7`, variables `x7`, parameters `p7_name` and regions `r7_name`. The user's
//! text appears only after such a prefix or inside an escaped string, so it can neither collide
//! with other code nor become code.

mod arithmetic;
mod cuda;
mod dialect;
mod emitter;
mod memory;
mod opaque_zero;
mod opencl;
mod print;
mod signature;
mod statements;
mod text;

pub use cuda::Cuda;
pub use opencl::{OpenCl, Subgroups};

use crate::{Kernel, Region, Space};

/// The C for one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TranslationUnit {
    /// The name of the kernel's function.
    pub entry: String,
    /// The code.
    pub text: String,
    /// Whether the items of a sub-group exchange values.
    pub uses_subgroups: bool,
}

/// The bytes that a kernel's local regions take, in order, each aligned to its type.
pub fn local_region_bytes(kernel: &Kernel) -> usize {
    local_end(&kernel.regions)
}

fn local_end(regions: &[Region]) -> usize {
    let local = regions.iter().filter(|region| region.space == Space::Local);
    local.fold(0, |end, region| end.next_multiple_of(region.ty.align()) + region.ty.size())
}
