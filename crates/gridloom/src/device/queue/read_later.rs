//! Reads that do not block.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

use gridloom_backends::PendingRead;

use super::Download;
use crate::device::{Device, lock};
use crate::{Error, ErrorKind, Result};

/// Bytes on their way to the host. Dropping it early is harmless.
pub(crate) struct PendingBytes(ReadState);

enum ReadState {
    Queued(Device, Download),
    /// A task polled before the bytes arrived. Drivers offer only a blocking wait, so a thread
    /// waits and then wakes the task.
    Watched(JoinHandle<Result<Vec<u8>>>, Arc<Mutex<Watch>>),
    Taken,
}

enum Watch {
    Waiting(Waker),
    Done,
}

impl PendingBytes {
    pub(in crate::device) fn new(device: Device, download: Download) -> Self {
        Self(ReadState::Queued(device, download))
    }

    /// Whether the bytes have arrived.
    pub(crate) fn is_ready(&self) -> bool {
        match &self.0 {
            ReadState::Queued(_, download) => {
                download.bytes.as_ref().is_none_or(|read| read.is_ready())
            }
            ReadState::Watched(_, watch) => matches!(*lock(watch), Watch::Done),
            ReadState::Taken => true,
        }
    }

    /// Waits for the bytes, or the fault that they had when the read was queued.
    pub(crate) fn wait(self) -> Result<Vec<u8>> {
        match self.0 {
            ReadState::Queued(device, Download { bytes, fault_state }) => {
                let bytes = bytes.map_or(Ok(Vec::new()), PendingRead::wait)?;
                let fault = device.hardware().queue().fault_of(&fault_state);
                fault.map_or(Ok(bytes), Err)
            }
            ReadState::Watched(thread, _) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            ReadState::Taken => {
                Err(Error::new(ErrorKind::InvalidInput, "this read has already given its result"))
            }
        }
    }

    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<Vec<u8>>> {
        if let ReadState::Watched(_, watch) = &self.0
            && let Watch::Waiting(waker) = &mut *lock(watch)
        {
            waker.clone_from(cx.waker());
            return Poll::Pending;
        }
        let pending = Self(std::mem::replace(&mut self.0, ReadState::Taken));
        if pending.is_ready() {
            return Poll::Ready(pending.wait());
        }

        let watch = Arc::new(Mutex::new(Watch::Waiting(cx.waker().clone())));
        let shared = watch.clone();
        let thread = thread::Builder::new().name("gridloom-read".into()).spawn(move || {
            let bytes = pending.wait();
            let watch = std::mem::replace(&mut *lock(&shared), Watch::Done);
            if let Watch::Waiting(waker) = watch {
                waker.wake();
            }
            bytes
        })?;
        self.0 = ReadState::Watched(thread, watch);
        Poll::Pending
    }
}
