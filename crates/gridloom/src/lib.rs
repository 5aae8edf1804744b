//! Data-parallel computing in safe Rust: kernels and fused array expressions that run on CUDA, on
//! any OpenCL device, or on the built-in CPU device.
//!
//! ```
//! use gridloom::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_id(0);
//!     y[i] += a * x[i];
//! }
//!
//! let device = Device::best()?;
//! let x = Array::from_slice(&device, &[1.0f32, 2.0, 2.0])?;
//! let mut y = x.clone();
//! saxpy(2.0, &x, &mut y).launch(3)?;
//! assert_eq!((&y - &x).square().sum().sqrt().item()?, 6.0);
//! # Ok::<(), gridloom::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | open a device, and read or lower its limits | [`Device`], [`Limits`] |
//! | keep data on it | [`Array`] |
//! | compute with whole arrays | [`Expr`], whose methods an `Array` has too |
//! | write a kernel | [`kernel`](lang::kernel), and the rest of [`lang`] |
//! | launch one | [`Call`], [`Grid`] |
//! | repeat work cheaply, or time it | [`Graph`], [`Device::profile`] |
//! | add an array operation | [`extend`] |
//! | run other people's kernels, or give them yours | [`foreign`], [`export`] |
//!
//! # What always holds
//!
//! - Code means what it means in release Rust, on every device, fused or not. A device that cannot
//!   keep to that lists its [`Departure`]s.
//! - Every launch is checked against its device's limits before it runs. An [`Error`] from a launch
//!   or an evaluation has changed nothing.
//! - Every index is checked. A kernel's fault stays with whatever it could write, and comes out of
//!   the next read of that or of anything computed from it.
//! - A mistake in building an expression travels with it, and comes out where it is evaluated.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `ndarray` | Conversion to and from ndarray's arrays |
//! | `npy` | NumPy's `.npy` and `.npz` files |
//! | `replacement` | `extend::Replacement`, for crates that save files |

#![warn(clippy::missing_errors_doc)]

// The macros name this crate by its path, here as in users' code.
extern crate self as gridloom;

mod algorithms;
mod array;
mod device;
mod error;
pub mod export;
pub mod extend;
pub mod foreign;
mod fuse;
pub mod lang;
mod launch;
#[cfg(doctest)]
mod manual;
mod node;
#[cfg(feature = "npy")]
pub mod npy;
mod user_line;

pub use algorithms::ConvolveMode;
pub use array::{
    Array, Expr, Operand, Outputs, Padding, PendingRead, Slice, SliceMut, Targets, Viewable,
    ViewableMut, WindowMut, eval, eval_into,
};
pub use device::{
    Api, CommandKind, Departure, Device, DeviceInfo, DeviceKind, Graph, GraphStats, Limits,
    MemoryUsage, Profile, ProfiledCommand, Survey, set_kernel_cache, trace_to,
};
pub use error::{Error, ErrorKind, Result};
pub use launch::{Call, Extents, Grid, LocalPart, Plan};
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use {half, num_complex};

/// What most programs need: `use gridloom::prelude::*`.
pub mod prelude {
    pub use crate::lang::*;
    pub use crate::{Array, Device, Expr, Graph, Grid, Padding, eval, eval_into, s};
}

#[doc(hidden)]
pub mod __private {
    pub use crate::array::plumbing::{map, operand, read, view, view_mut, write};
    pub use crate::lang::generated::twin;
}
