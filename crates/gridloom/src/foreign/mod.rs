//! Other people's code on gridloom's arrays: kernels in OpenCL C, CUDA C or SPIR-V, and libraries
//! that take native handles.
//!
//! ```no_run
//! use gridloom::foreign::Source;
//! use gridloom::prelude::*;
//!
//! let device = Device::open("opencl:0")?;
//! let source = Source::opencl_c(
//!     "kernel void scale(float by, global float *x) { x[get_global_id(0)] *= by; }",
//! );
//! let scale = source.build(&device)?.kernel("scale")?;
//!
//! let mut x = Array::from_slice(&device, &[1.0f32, 2.0, 3.0])?;
//! // SAFETY: each item touches one element, and there are as many items as elements.
//! unsafe { scale.call().arg(2.0f32).arg(&mut x).launch(3) }?;
//! assert_eq!(x.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), gridloom::Error>(())
//! ```

mod argument;
mod image;
mod kernel;
mod native;
mod program;
mod sampler;

pub use argument::Argument;
pub use image::{Channel, Image};
pub use kernel::{Call, Kernel};
pub use native::{Handles, NativeCall};
pub use program::{Program, Source};
pub use sampler::{Addressing, Filter, Sampler};
