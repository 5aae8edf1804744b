//! Pinned host memory.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use cl3::types::CL_TRUE;

use super::call::{Outcome, call, create};
use super::device::Context;
use super::memory::Memory;
use super::queue::Queue;

/// Host memory that the driver allocated, which on a GPU is pinned.
pub struct Mapped {
    start: *mut u8,
    memory: Memory,
    queue: Arc<Queue>,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Mapped {}

impl Mapped {
    pub fn new(context: &Context, queue: Arc<Queue>, bytes: usize) -> Outcome<Self> {
        let memory = Memory::with_flags(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (q, m, access) = (queue.raw, memory.raw, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole buffer, and the call blocks.
        let start = unsafe {
            create!(
                queue.driver,
                clEnqueueMapBuffer(q, m, CL_TRUE, access, 0, bytes, 0, null(), null_mut())
            )
        }?;
        Ok(Self { start: start.cast(), memory, queue })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        let (queue, memory, start) = (self.queue.raw, self.memory.raw, self.start.cast());
        // SAFETY: this is the pointer that mapping gave.
        let unmapped = unsafe {
            call!(
                self.queue.driver,
                clEnqueueUnmapMemObject(queue, memory, start, 0, null(), null_mut())
            )
        };
        let _ = unmapped.and_then(|()| self.queue.finish());
    }
}
