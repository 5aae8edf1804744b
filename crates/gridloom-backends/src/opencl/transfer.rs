//! Copies between the host and a device.

use std::sync::{Arc, Mutex, OnceLock};

use super::api::{Context, Event, Mapped, Memory, Operation, Queue};
use super::health::Health;
use super::stream::Stream;
use crate::native::lock;
use crate::native::staging::{Fence, Pinned, STAGING_BYTES, Staging, WORTH_STAGING};
use crate::{Error, PendingRead, Result};

/// Up to this size, copying the data costs less than waiting for the queue.
const WORTH_COPYING: usize = 256 << 10;

type SharedStaging = Mutex<Staging<Mapped, Queued>>;

pub struct Transfers {
    stream: Arc<Stream>,
    /// What a GPU needs to pin memory.
    pinning: Option<(Arc<Context>, Arc<Queue>)>,
    /// Whether the driver is never given the caller's own memory to upload from.
    always_copies: bool,
    /// Made for the first large transfer; `None` inside if there is no pinned memory to be had.
    stage: OnceLock<Option<SharedStaging>>,
}

impl Transfers {
    pub fn new(
        stream: Arc<Stream>,
        pinning: Option<(Arc<Context>, Arc<Queue>)>,
        always_copies: bool,
    ) -> Self {
        Self { stream, pinning, always_copies, stage: OnceLock::new() }
    }

    /// # Safety
    /// As for [`Queue::enqueue`].
    unsafe fn enqueue(&self, operation: Operation<'_>) -> Result<Queued> {
        let health = self.stream.health().clone();
        health.so_far()?;
        // SAFETY: the caller's promise.
        Ok(Queued { event: unsafe { self.stream.enqueue_watched(operation) }?, health })
    }

    fn stage_for(&self, bytes: usize) -> Option<&SharedStaging> {
        let (context, queue) = self.pinning.as_ref().filter(|_| bytes >= WORTH_STAGING)?;
        let pin = || Mapped::new(context, queue.clone(), STAGING_BYTES).ok();
        self.stage.get_or_init(|| pin().map(Staging::new).map(Mutex::new)).as_ref()
    }

    /// The driver checks the range.
    pub fn write(&self, to: &Memory, offset: usize, data: &[u8]) -> Result<()> {
        let send = |from, at, bytes| {
            let write = Operation::Write { from, to, offset: offset + at, bytes };
            // SAFETY: each use below keeps the source alive and unchanged until the event.
            unsafe { self.enqueue(write) }
        };
        if let Some(stage) = self.stage_for(data.len()) {
            lock(stage).write(data, send)
        } else if data.len() <= WORTH_COPYING || self.always_copies {
            for (index, part) in data.chunks(WORTH_COPYING).enumerate() {
                let copy = part.to_vec();
                self.stream
                    .lend(send(copy.as_ptr(), index * WORTH_COPYING, copy.len())?.event, copy);
            }
            Ok(())
        } else {
            send(data.as_ptr(), 0, data.len())?.wait()
        }
    }

    /// The driver checks the range.
    pub fn read(&self, from: &Memory, offset: usize, into: &mut [u8]) -> Result<()> {
        let fetch = |to, at, bytes| {
            let read = Operation::Read { from, offset: offset + at, to, bytes };
            // SAFETY: each use below keeps the target alive and untouched until the event.
            unsafe { self.enqueue(read) }
        };
        match self.stage_for(into.len()) {
            Some(stage) => lock(stage).read(into, fetch)?,
            None => fetch(into.as_mut_ptr(), 0, into.len())?.wait()?,
        }
        self.stream.end_loans();
        Ok(())
    }

    pub fn read_later(&self, from: &Memory, offset: usize, bytes: usize) -> Result<Download> {
        let mut data = Vec::new();
        data.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory)?;
        let read = Operation::Read { from, offset, to: data.as_mut_ptr(), bytes };
        // SAFETY: a `Download` neither frees nor shows the data before the event has ended.
        let Queued { event, .. } = unsafe { self.enqueue(read) }?;
        Ok(Download { event, data, bytes, stream: self.stream.clone() })
    }
}

impl Drop for Transfers {
    fn drop(&mut self) {
        // An upload may still be reading the pinned memory.
        let _ = self.stream.finish();
    }
}

// SAFETY: `stage_for` maps that many bytes, and shows them to nothing else.
unsafe impl Pinned for Mapped {
    fn start(&self) -> *mut u8 {
        self.as_ptr()
    }
}

/// A copy that has been queued.
struct Queued {
    event: Arc<Event>,
    health: Arc<Health>,
}

impl Fence for Queued {
    fn wait(&self) -> Result<()> {
        self.health.after(self.event.wait())
    }
}

pub struct Download {
    event: Arc<Event>,
    /// Empty, with room for the `bytes` that the device writes.
    data: Vec<u8>,
    bytes: usize,
    stream: Arc<Stream>,
}

impl PendingRead for Download {
    fn is_ready(&self) -> bool {
        self.event.has_ended()
    }

    fn wait(mut self: Box<Self>) -> Result<Vec<u8>> {
        self.stream.health().after(self.event.wait())?;
        // SAFETY: the device has written that many bytes there, and has done with them.
        unsafe { self.data.set_len(self.bytes) };
        Ok(std::mem::take(&mut self.data))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if self.data.capacity() > 0 {
            self.stream.lend(self.event.clone(), std::mem::take(&mut self.data));
        }
    }
}
