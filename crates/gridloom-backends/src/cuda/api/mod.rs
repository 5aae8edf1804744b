//! Types that own CUDA's objects, over the calls of [`sys`](super::sys). They know nothing of
//! gridloom.

mod call;
mod cublas;
mod device;
mod graph;
mod memory;
mod module;
mod nvrtc;
mod stream;

pub use cublas::{Cublas, DataType, Gemm, Layout};
pub use device::{Attribute, Context, Device, Version};
pub use graph::{Graph, GraphBuilder, Node};
pub use memory::{DeviceMemory, PinnedMemory};
pub use module::{Function, FunctionAttribute, Module};
pub use nvrtc::{Nvrtc, Output};
pub use stream::{Event, Launch, Operation, Stream};

pub use super::sys::{Failure, Outcome};
