//! Streams, what goes in them, and events.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use super::Outcome;
use super::call::{out, thread_safe};
use super::device::Context;
use super::module::Function;
use crate::cuda::sys::driver::{
    CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING, CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_READY,
    CUevent, CUstream,
};

/// A kernel with its sizes and arguments.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub function: &'a Function,
    pub groups: [u32; 3],
    pub group: [u32; 3],
    pub shared_bytes: u32,
    /// A pointer to the value of each.
    pub arguments: &'a [*const c_void],
}

/// A command that a stream or a graph can hold. Numbers are device addresses.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Launch(Launch<'a>),
    Copy { from: u64, to: u64, bytes: usize },
    Zero { at: u64, bytes: usize },
}

/// An in-order queue that does not wait for the process's default one.
pub struct Stream {
    pub(super) context: Arc<Context>,
    pub(super) raw: CUstream,
}

/// A point in a stream.
pub struct Event {
    context: Arc<Context>,
    raw: CUevent,
}

thread_safe!(Stream, Event);

impl Stream {
    pub fn new(context: &Arc<Context>) -> Outcome<Self> {
        let driver = context.enter()?;
        // SAFETY: the out-parameter is valid.
        let raw = out(|stream| unsafe { driver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING) })?;
        Ok(Self { context: context.clone(), raw })
    }

    /// # Safety
    /// Ranges lie in allocations. A kernel's arguments match it, and it is sound to run with them.
    pub unsafe fn enqueue(&self, operation: Operation<'_>) -> Outcome<()> {
        let (driver, stream) = (self.context.enter()?, self.raw);
        // SAFETY: the caller's promise. The driver copies arguments at once and never writes them.
        unsafe {
            match operation {
                Operation::Launch(launch) => {
                    let Launch { groups: [gx, gy, gz], group: [x, y, z], .. } = launch;
                    let (f, shared) = (launch.function.raw, launch.shared_bytes);
                    let (args, extra) = (launch.arguments.as_ptr().cast_mut().cast(), null_mut());
                    driver.cuLaunchKernel(f, gx, gy, gz, x, y, z, shared, stream, args, extra)
                }
                Operation::Copy { from, to, bytes } => {
                    driver.cuMemcpyDtoDAsync_v2(to, from, bytes, stream)
                }
                Operation::Zero { at, bytes } => driver.cuMemsetD8Async(at, 0, bytes, stream),
            }
        }
    }

    /// # Safety
    /// Both ranges are valid. Pinned host memory stays so, and unchanged, until the copy has ended;
    /// pageable memory is free again on return.
    pub unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.context.enter()?.cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.raw) }
    }

    /// # Safety
    /// Both ranges are valid, and the host leaves its own alone until the copy has ended.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.context.enter()?.cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.raw) }
    }

    /// Marks the end of what is queued so far.
    pub fn fence(&self) -> Outcome<Event> {
        self.event(CU_EVENT_DISABLE_TIMING)
    }

    /// A [`fence`](Self::fence) that notes the time at which it is reached.
    pub fn timestamp(&self) -> Outcome<Event> {
        self.event(CU_EVENT_DEFAULT)
    }

    fn event(&self, flags: u32) -> Outcome<Event> {
        let driver = self.context.enter()?;
        // SAFETY: the out-parameter is valid, and both handles are of this context.
        unsafe {
            let raw = out(|event| driver.cuEventCreate(event, flags))?;
            let event = Event { context: self.context.clone(), raw };
            driver.cuEventRecord(raw, self.raw).map(|()| event)
        }
    }

    /// The `CUcontext` and the `CUstream`.
    pub fn handles(&self) -> (*mut c_void, *mut c_void) {
        (self.context.raw.0, self.raw.0)
    }

    pub fn synchronize(&self) -> Outcome<()> {
        // SAFETY: the stream is alive.
        unsafe { self.context.enter()?.cuStreamSynchronize(self.raw) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this owns the stream, which the driver keeps until its work has ended.
        self.context.clean_up(|driver| unsafe { driver.cuStreamDestroy_v2(self.raw) });
    }
}

impl Event {
    pub fn wait(&self) -> Outcome<()> {
        // SAFETY: the event is alive.
        unsafe { self.context.enter()?.cuEventSynchronize(self.raw) }
    }

    /// Whether the work before it has ended, well or badly.
    pub fn has_ended(&self) -> bool {
        // SAFETY: the event is alive.
        let state =
            self.context.enter().and_then(|driver| unsafe { driver.cuEventQuery(self.raw) });
        !state.is_err_and(|failure| failure.is(CUDA_ERROR_NOT_READY))
    }

    /// The time between two timestamps that have been reached.
    pub fn since(&self, earlier: &Self) -> Outcome<Duration> {
        // SAFETY: both events are alive, and the out-parameter is valid.
        let milliseconds = out(|time| unsafe {
            self.context.enter()?.cuEventElapsedTime(time, earlier.raw, self.raw)
        })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this owns the event, which the driver keeps until it is reached.
        self.context.clean_up(|driver| unsafe { driver.cuEventDestroy_v2(self.raw) });
    }
}
