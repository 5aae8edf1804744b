//! What the back ends that compile and launch through a driver have in common.

pub mod binaries;
pub mod dump;
pub mod recorded;
pub mod staging;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks state that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bytes to pass for a value. C has no empty struct, so the emitter expects one byte for it.
pub fn passed_bytes(value: &[u8]) -> &[u8] {
    if value.is_empty() { &[0] } else { value }
}
