//! Data-parallel computing in safe Rust: kernels and fused array expressions that run on CUDA, on
//! any OpenCL device, or on the built-in CPU device.

// The macros name this crate by its path, here as in users' code.
extern crate self as gridloom;

mod algorithms;
mod array;
mod device;
mod error;
pub mod export;
pub mod foreign;
pub mod lang;
mod launch;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "npy")]
pub mod npy;

pub use algorithms::ConvolveMode;
pub use array::{
    Array, Expr, Operand, Outputs, Padding, PendingRead, Slice, Targets, WindowMut, eval, eval_into,
};
pub use device::{
    Api, CommandKind, Departure, Device, DeviceInfo, DeviceKind, Graph, GraphStats, Limits,
    MemoryUsage, Profile, ProfiledCommand, Survey, set_kernel_cache, trace_to,
};
pub use error::{Error, ErrorKind, Result};
pub use launch::{Call, Extents, Grid, LocalPart, LocalSize, Plan};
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
    pub use crate::array::plumbing::{map, operand, read, write};
    pub use crate::lang::generated::twin;

    /// What `gridloom-mpi` calls. It is pinned to this exact version.
    pub mod mpi {
        pub use crate::array::staging::{download, prepare_upload, upload};

        pub fn error(kind: crate::ErrorKind, message: String) -> crate::Error {
            crate::Error::new(kind, message)
        }
    }
}
