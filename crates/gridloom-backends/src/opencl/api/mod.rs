//! OpenCL with nothing of gridloom in it: raw calls, then `Result` calls, then owning types.
//!
//! The raw calls are cl3's function table. Its own `Result` calls are not used, since they make an
//! event for every launch and cannot serialise a driver that is not thread-safe.

pub mod call;
mod command_buffer;
mod device;
pub mod entries;
pub(super) mod gate;
mod image;
mod mapped;
mod memory;
mod program;
mod queue;
mod reflection;
mod thread_locals;

pub use call::{Failure, Outcome};
pub use command_buffer::{CommandBuffer, CommandBuffers, MutableCommand, Patch};
pub use device::{Context, Device, Platform};
pub use image::{ImageFormat, Sampler};
pub use mapped::Mapped;
pub use memory::Memory;
pub use program::{Kernel, KernelArgument, Program};
pub use queue::{Event, Operation, Queue};
