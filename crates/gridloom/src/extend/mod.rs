//! Adding array operations from another crate.
//!
//! | To | Use |
//! |---|---|
//! | combine existing operations, with mistakes that name the user's line | [`build`], [`for_caller`] |
//! | find a device or a broadcast shape | [`device_of`], [`broadcast_shapes`] |
//! | make a lazy operation out of your own kernels or a library | [`Operation`] |
//! | read a transposed or sliced operand without a copy | [`StridedArray`] |
//! | run ordinary Rust in place on the CPU device | [`HostCall`] |
//! | call a vendor's library on a GPU | [`NativeCall`](crate::foreign::NativeCall), [`cuda_release`] |
//! | show in a profile that the host did the work | [`host_work`] |
//!
//! The manual's page on extending gridloom has a whole example.

mod libraries;
mod operands;
mod operation;
#[cfg(feature = "replacement")]
mod replacement;
mod strided_array;

pub use self::libraries::{HostCall, cuda_release, host_work, on_shortage};
pub use self::operands::{Inputs, Outputs};
pub use self::operation::Operation;
#[cfg(feature = "replacement")]
pub use self::replacement::{Replacement, cannot};
pub use self::strided_array::StridedArray;
pub use crate::array::expr::{build, for_caller};
pub use crate::array::host::device_of;
pub use crate::array::ops::reductions::Accumulator;
pub use crate::lang::number::Working;

/// The shape that both stretch to, by NumPy's rule.
///
/// # Errors
/// `Shape` if there is none.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> crate::Result<Vec<usize>> {
    crate::node::shape::broadcast_together(a, b).map(|shape| shape.to_vec())
}
