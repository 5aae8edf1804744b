//! What the back ends that compile and launch through a driver have in common.

pub mod binaries;
pub mod dump;
pub mod recorded;
pub mod staging;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use crate::{Error, Result};

/// Locks state that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a driver's compiler on a thread of its own. Compilers recurse as deeply as a kernel's
/// longest chain of operations, and NVRTC overflows the 2 MiB of a Rust thread on a long one.
pub fn on_deep_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("gridloom-compiler".into());
        (thread.stack_size(STACK_BYTES).spawn_scoped(scope, compile))
            .map_err(|error| {
                Error::Driver(format!("cannot start a thread to compile on: {error}"))
            })?
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// The bytes to pass for a value. C has no empty struct, so the emitter expects one byte for it.
pub fn passed_bytes(value: &[u8]) -> &[u8] {
    if value.is_empty() { &[0] } else { value }
}
