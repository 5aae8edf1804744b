//! Devices and their queues, untyped storage, and what watches over both.
//!
//! A [`Device`] is a handle: a set of limits over a `Hardware`, which owns the one queue, the
//! memory pool and the compiled kernels, and lasts as long as the process. Every command passes
//! through the queue, which is where faults are tracked, graphs hold work back and profiles time it.
//!
//! The queue holds buffers and fault records, never a [`Device`] or a [`Tensor`], so nothing that
//! is dropped under its lock comes back for that lock.

mod catalog;
mod compilers;
mod disk_cache;
mod environment;
mod extensions;
mod faults;
mod foreign;
mod graph;
mod handle;
mod hardware;
mod hold;
mod info;
mod kernels;
mod library;
mod limit_profiles;
mod limits;
mod mover;
mod open;
mod pending;
mod pool;
mod profile;
mod queue;
mod recorder;
mod recordings;
mod run;
mod storage;
mod tensor;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use disk_cache::set_kernel_cache;
pub(crate) use faults::Use;
pub use graph::{Graph, GraphStats};
pub use handle::{Device, MemoryUsage};
pub use info::{Api, Departure, DeviceInfo, DeviceKind, Survey};
pub(crate) use kernels::Compiled;
pub use limits::Limits;
pub(crate) use pending::PendingBytes;
pub use profile::{CommandKind, Profile, ProfiledCommand};
pub use recorder::trace_to;
pub(crate) use run::Launch;
pub use tensor::Tensor;
pub(crate) use tensor::{Shape, copy_of};

/// Locks whatever became of the last holder: one thread's panic must not cost the rest the device.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells the open pieces of hardware apart.
#[derive(Clone, Copy, PartialEq, Eq)]
struct HardwareId(u32);
