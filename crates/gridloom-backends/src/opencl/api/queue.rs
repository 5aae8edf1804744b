//! In-order queues, what goes in them, and events.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use cl3::types::CL_FALSE;

use super::call::{Outcome, call, check, create, number, owner};
use super::device::{Context, Device};
use super::memory::Memory;
use super::program::Kernel;

owner!(
    /// An in-order queue.
    Queue,
    clReleaseCommandQueue
);

owner!(
    /// Tells how far a queued command has come.
    Event,
    clReleaseEvent
);

static FIRST_PIXEL: [usize; 3] = [0; 3];

/// A command. Offsets in buffers are in bytes, and nothing blocks.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Launch { kernel: &'a Kernel, offset: [usize; 3], range: [usize; 3], group: [usize; 3] },
    Copy { from: &'a Memory, from_offset: usize, to: &'a Memory, to_offset: usize, bytes: usize },
    ToImage { from: &'a Memory, offset: usize, image: &'a Memory, size: [usize; 3] },
    FromImage { image: &'a Memory, size: [usize; 3], to: &'a Memory, offset: usize },
    Zero { memory: &'a Memory, offset: usize, bytes: usize },
    Write { from: *const u8, to: &'a Memory, offset: usize, bytes: usize },
    Read { from: &'a Memory, offset: usize, to: *mut u8, bytes: usize },
}

/// The widest pattern that fills a range with zeros. Drivers store one pattern at a time.
pub(super) fn zero_pattern(offset: usize, bytes: usize) -> (*const c_void, usize) {
    static ZEROS: u128 = 0;
    ((&raw const ZEROS).cast(), 1 << (offset | bytes | size_of::<u128>()).trailing_zeros())
}

/// A launch's global offset, or null if it has none.
pub(super) fn global_offset(offset: &[usize; 3]) -> *const usize {
    if *offset == [0; 3] { null() } else { offset.as_ptr() }
}

impl Queue {
    pub fn new(context: &Context, device: Device) -> Outcome<Self> {
        Self::with_properties(context, device, 0)
    }

    /// A queue whose events have timestamps.
    pub fn profiled(context: &Context, device: Device) -> Outcome<Self> {
        Self::with_properties(context, device, CL_QUEUE_PROFILING_ENABLE)
    }

    pub fn with_properties(context: &Context, device: Device, properties: u64) -> Outcome<Self> {
        let driver = context.driver;
        // SAFETY: both handles are alive.
        let raw =
            unsafe { create!(driver, clCreateCommandQueue(context.raw, device.raw, properties)) }?;
        Ok(Self { driver, raw })
    }

    /// Queues a command without the cost of an event.
    ///
    /// # Safety
    /// A kernel has its arguments and is sound to run with them. Host memory stays valid, and
    /// untouched by the host, until the command has ended.
    pub unsafe fn enqueue(&self, operation: Operation<'_>) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.enqueue_raw(operation, null_mut()) }
    }

    /// Queues a command and gives its event.
    ///
    /// # Safety
    /// As for [`enqueue`](Self::enqueue).
    pub unsafe fn enqueue_watched(&self, operation: Operation<'_>) -> Outcome<Event> {
        let mut raw = null_mut();
        // SAFETY: the caller's promise.
        unsafe { self.enqueue_raw(operation, &raw mut raw) }?;
        Ok(Event { driver: self.driver, raw })
    }

    unsafe fn enqueue_raw(&self, operation: Operation<'_>, event: *mut *mut c_void) -> Outcome<()> {
        macro_rules! enqueue {
            ($function:ident($($operand:expr),*)) => {
                // SAFETY: the caller's promise; the driver copies sizes and patterns at once.
                unsafe { call!(self.driver, $function(self.raw, $($operand,)* 0, null(), event)) }
            };
        }
        match operation {
            Operation::Launch { kernel, offset, range, group } => {
                let (range, group) = (range.as_ptr(), group.as_ptr());
                enqueue!(clEnqueueNDRangeKernel(
                    kernel.raw,
                    3,
                    global_offset(&offset),
                    range,
                    group
                ))
            }
            Operation::Copy { from, from_offset, to, to_offset, bytes } => {
                enqueue!(clEnqueueCopyBuffer(from.raw, to.raw, from_offset, to_offset, bytes))
            }
            Operation::ToImage { from, offset, image, size } => {
                let (origin, size) = (FIRST_PIXEL.as_ptr(), size.as_ptr());
                enqueue!(clEnqueueCopyBufferToImage(from.raw, image.raw, offset, origin, size))
            }
            Operation::FromImage { image, size, to, offset } => {
                let (origin, size) = (FIRST_PIXEL.as_ptr(), size.as_ptr());
                enqueue!(clEnqueueCopyImageToBuffer(image.raw, to.raw, origin, size, offset))
            }
            Operation::Zero { memory, offset, bytes } => {
                let (pattern, width) = zero_pattern(offset, bytes);
                enqueue!(clEnqueueFillBuffer(memory.raw, pattern, width, offset, bytes))
            }
            Operation::Write { from, to, offset, bytes } => {
                enqueue!(clEnqueueWriteBuffer(to.raw, CL_FALSE, offset, bytes, from.cast()))
            }
            Operation::Read { from, offset, to, bytes } => {
                enqueue!(clEnqueueReadBuffer(from.raw, CL_FALSE, offset, bytes, to.cast()))
            }
        }
    }

    /// Has the device start on what is queued.
    pub fn flush(&self) -> Outcome<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(self.driver, clFlush(self.raw)) }
    }

    /// Waits for what is queued.
    pub fn finish(&self) -> Outcome<()> {
        if self.driver.bugs.has(crate::DriverBug::FinishReturnsEarly) {
            // SAFETY: the handle is alive, and there are no events.
            unsafe {
                call!(self.driver, clEnqueueMarkerWithWaitList(self.raw, 0, null(), null_mut()))
            }?;
        }
        // SAFETY: the handle is alive.
        unsafe { call!(self.driver, clFinish(self.raw)) }
    }
}

impl Event {
    pub fn wait(&self) -> Outcome<()> {
        // SAFETY: the list is one live event.
        unsafe { call!(self.driver, clWaitForEvents(1, &self.raw)) }
    }

    /// Whether the command has ended, well or badly.
    pub fn has_ended(&self) -> bool {
        self.outcome().is_some()
    }

    /// How the command ended, if it has.
    pub fn outcome(&self) -> Option<Outcome<()>> {
        let name = CL_EVENT_COMMAND_EXECUTION_STATUS;
        // SAFETY: `number` passes room for as much as it asks for.
        let status = number::<i32>(|room, status| unsafe {
            call!(self.driver, clGetEventInfo(self.raw, name, room, status, null_mut()))
        });
        match status {
            Ok(status) if status > CL_COMPLETE => None,
            ended => Some(ended.and_then(|status| check("a queued command", status))),
        }
    }

    /// A timestamp in nanoseconds, of a command that has ended on a profiled queue.
    pub fn timestamp(&self, name: u32) -> Outcome<u64> {
        // SAFETY: `number` passes room for as much as it asks for.
        number(|room, time| unsafe {
            call!(self.driver, clGetEventProfilingInfo(self.raw, name, room, time, null_mut()))
        })
    }
}
