//! Devices, their queues and their untyped memory.
//!
//! A [`Device`] is a handle: a set of limits over a `Hardware`. The hardware owns the one queue,
//! the memory pool and the compiled kernels, and lasts as long as the process. Every command passes
//! through the queue, which tracks its faults, captures it for a graph, and times it for a profile.
//!
//! | Module | Job |
//! |---|---|
//! | `device`, `shared` | The handle, and the hardware that handles share |
//! | `open`, `info`, `limits` | Finding a device, and what it reports |
//! | `memory` | Tensors, their storage, and the pool |
//! | `queue` | Submitting commands, the fault log, and reads that do not block |
//! | `compile` | Compiled kernels, cached in memory and on disk |
//! | `graph` | Capturing a closure's commands, and replaying them as a native graph |
//! | `profile` | Profiles and traces |
//! | `foreign`, `library` | Work that is not a gridloom kernel |
//! | `images` | The images and samplers of foreign kernels, and their limits |
//!
//! Dropping a [`Device`] or a [`Tensor`] may take the queue's lock. So the queue never owns either,
//! only buffers and fault states, and cannot deadlock by dropping something.

mod compile;
#[expect(clippy::module_inception, reason = "`Device` is where a reader looks for it")]
mod device;
mod extensions;
mod foreign;
mod graph;
mod hardware;
mod images;
mod info;
mod library;
mod limits;
mod memory;
mod open;
mod profile;
mod queue;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use compile::cache::{CompiledKernel, cache_capacity};
pub use compile::disk::set_kernel_cache;
pub(crate) use device::HandleId;
pub use device::{Device, MemoryUsage};
pub use graph::{Graph, GraphStats};
pub(crate) use images::{DeviceImage, ImageArguments};
pub use info::{Api, Departure, DeviceInfo, DeviceKind, Survey};
pub use limits::Limits;
pub use memory::tensor::Tensor;
pub(crate) use memory::tensor::{Shape, copy_shape};
pub use profile::collect::trace_to;
pub use profile::{CommandKind, Profile, ProfiledCommand};
pub(crate) use queue::Launch;
pub(crate) use queue::fault_log::{AccessMode, FaultStatus};
pub(crate) use queue::read_later::PendingBytes;

/// Locks a mutex even if it is poisoned, so that one thread's panic leaves the device usable.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Identifies a `Hardware`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct HardwareId(u32);
