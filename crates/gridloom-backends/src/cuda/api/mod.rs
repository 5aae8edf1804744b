//! CUDA and its libraries with nothing of gridloom in them: raw calls, `Result` calls, owning types.
//!
//! The raw calls are cudarc's. They panic when a library or a symbol is missing, so every call goes
//! through a macro that looks first.

mod call;
mod cublas;
mod cufft;
mod device;
mod graph;
mod memory;
mod module;
mod nvrtc;
mod stream;

pub use call::{Failure, Outcome};
pub use cublas::{Cublas, DataType, Gemm, Layout};
pub use cufft::{FftPlan, Lines};
pub use device::{Attribute, Context, Device};
pub use graph::{Graph, GraphBuilder, Node};
pub use memory::{DeviceMemory, PinnedMemory};
pub use module::{Function, FunctionAttribute, Module};
pub use nvrtc::{Nvrtc, Output};
pub use stream::{Event, Launch, Operation, Stream};
