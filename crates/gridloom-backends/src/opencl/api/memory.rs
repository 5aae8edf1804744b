//! Buffers.

use std::ptr::null_mut;

use cl3::memory::CL_MEM_READ_WRITE;

use super::call::{Outcome, create, owner};
use super::device::Context;

owner!(
    /// A buffer. A driver may put off finding room for it until its first use.
    Memory,
    clReleaseMemObject
);

impl Memory {
    pub fn new(context: &Context, bytes: usize) -> Outcome<Self> {
        Self::with_flags(context, CL_MEM_READ_WRITE, bytes)
    }

    pub(super) fn with_flags(context: &Context, flags: u64, bytes: usize) -> Outcome<Self> {
        let driver = context.driver;
        // SAFETY: no host memory is passed.
        let raw =
            unsafe { create!(driver, clCreateBuffer(context.raw, flags, bytes, null_mut())) }?;
        Ok(Self { driver, raw })
    }
}
