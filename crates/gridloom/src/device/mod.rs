//! Devices and their queues, untyped storage, and what watches over both.
//!
//! A [`Device`] is a handle: a set of limits over a `Hardware`, which owns the one queue, the
//! memory pool and the compiled kernels, and lasts as long as the process. Every command passes
//! through the queue, which is where faults are tracked, graphs hold work back and profiles time it.
//!
//! The queue holds buffers and fault records, never a [`Device`] or a [`Tensor`], so nothing that
//! is dropped under its lock comes back for that lock.

mod compile;
#[expect(clippy::module_inception, reason = "`Device` is where a reader looks for it")]
mod device;
mod extensions;
mod foreign;
mod graph;
mod info;
mod library;
mod limits;
mod memory;
mod open;
mod profile;
mod queue;
mod shared;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use compile::cache::CompiledKernel;
pub use compile::disk::set_kernel_cache;
pub(crate) use device::HandleId;
pub use device::{Device, MemoryUsage};
pub use graph::{Graph, GraphStats};
pub use info::{Api, Departure, DeviceInfo, DeviceKind, Survey};
pub use limits::Limits;
pub use memory::tensor::Tensor;
pub(crate) use memory::tensor::{Shape, copy_of};
pub use profile::collect::trace_to;
pub use profile::{CommandKind, Profile, ProfiledCommand};
pub(crate) use queue::Launch;
pub(crate) use queue::fault_log::{AccessMode, AccessMode as Use};
pub(crate) use queue::read_later::PendingBytes;

/// Locks whatever became of the last holder: one thread's panic must not cost the rest the device.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells the open pieces of hardware apart.
#[derive(Clone, Copy, PartialEq, Eq)]
struct HardwareId(u32);
