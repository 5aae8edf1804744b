//! Device memory and pinned host memory. Freeing either waits for the device.

use std::sync::Arc;

use super::Outcome;
use super::call::{out, thread_safe};
use super::device::Context;
use crate::cuda::sys::driver::CUdeviceptr;

pub struct DeviceMemory {
    context: Arc<Context>,
    address: CUdeviceptr,
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Outcome<Self> {
        // SAFETY: the out-parameter is valid.
        let address = out(|address| unsafe { context.enter()?.cuMemAlloc_v2(address, bytes) })?;
        Ok(Self { context: context.clone(), address })
    }

    /// A reference, since a launch takes pointers to its arguments.
    pub fn address(&self) -> &u64 {
        &self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let _ = self.context.synchronize();
        // SAFETY: this owns the memory, and no work is using it.
        self.context.clean_up(|driver| unsafe { driver.cuMemFree_v2(self.address) });
    }
}

pub struct PinnedMemory {
    context: Arc<Context>,
    start: *mut u8,
    bytes: usize,
}

thread_safe!(PinnedMemory);

impl PinnedMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Outcome<Self> {
        // SAFETY: the out-parameter is valid.
        let start = out(|start| unsafe { context.enter()?.cuMemHostAlloc(start, bytes, 0) })?;
        Ok(Self { context: context.clone(), start: start.cast(), bytes })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let _ = self.context.synchronize();
        // SAFETY: this owns the memory, and no work is using it.
        self.context.clean_up(|driver| unsafe { driver.cuMemFreeHost(self.start.cast()) });
    }
}
