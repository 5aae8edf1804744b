//! Allocation that fails at once.
//!
//! Drivers find room for a buffer at its first use, and those that run on the host take whatever
//! the system overcommits. So this counts what is allocated, and touches each buffer on a GPU.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};

use super::api::{Context, Failure, Memory, Operation, Outcome, Queue};
use crate::{Buffer, Error, Result};

pub struct Allocator {
    free_bytes: Arc<AtomicUsize>,
    /// Not the device's main queue, where a touch would wait for kernels.
    touch_on: Option<Arc<Queue>>,
}

/// Bytes that are counted as in use until this is dropped.
struct Claim {
    bytes: usize,
    free_bytes: Arc<AtomicUsize>,
}

struct Allocation {
    memory: Memory,
    _claim: Claim,
}

pub fn memory(buffer: &Buffer) -> &Memory {
    &buffer.native::<Allocation>().memory
}

impl Allocator {
    pub fn new(memory_bytes: usize, touch_on: Option<Arc<Queue>>) -> Self {
        Self { free_bytes: Arc::new(AtomicUsize::new(memory_bytes)), touch_on }
    }

    pub fn allocate(&self, context: &Context, bytes: usize) -> Result<Buffer> {
        let bytes = bytes.max(1);
        self.count(bytes, || Memory::new(context, bytes).and_then(|memory| self.touch(memory)))
    }

    /// Counts what `create` makes as this many bytes in use, if they are free.
    pub fn count(&self, bytes: usize, create: impl FnOnce() -> Outcome<Memory>) -> Result<Buffer> {
        self.free_bytes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(bytes))
            .map_err(|_| Error::OutOfMemory)?;
        let claim = Claim { bytes, free_bytes: self.free_bytes.clone() };
        Ok(Buffer::new(Allocation { memory: create().map_err(refusal)?, _claim: claim }))
    }

    fn touch(&self, memory: Memory) -> Outcome<Memory> {
        if let Some(queue) = &self.touch_on {
            // Not a constant, since Apple's driver refuses read-only pages.
            let mut byte = 0;
            let write = Operation::Write { from: &raw mut byte, to: &memory, offset: 0, bytes: 1 };
            // SAFETY: the byte fits, and outlives the wait.
            unsafe { queue.enqueue_watched(write) }?.wait()?;
        }
        Ok(memory)
    }
}

fn refusal(failure: Failure) -> Error {
    match failure.code {
        CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => Error::OutOfMemory,
        _ => failure.into(),
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.free_bytes.fetch_add(self.bytes, Ordering::Relaxed);
    }
}
