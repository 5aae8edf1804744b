//! A buffer on loan from a device's pool, or the memory of an image.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use gridloom_backends::{self as backend, Buffer};

use crate::device::Device;
use crate::device::profile::collect;
use crate::device::queue::fault_log::FaultState;
use crate::{Error, ErrorKind, Result};

/// The memory behind one or more tensors.
pub struct Storage {
    pub(in crate::device) device: Device,
    pub(in crate::device) bytes: usize,
    pub(in crate::device) fault_state: Arc<FaultState>,
    /// `None` only if the allocation failed, or during the drop.
    buffer: Option<Buffer>,
    is_pooled: bool,
}

impl Storage {
    /// The caller has checked `bytes` against the device's allocation limit.
    pub(in crate::device) fn new(device: &Device, bytes: usize) -> Result<Self> {
        let (hardware, mut storage) = (device.hardware(), Self::reserve(device, bytes, true)?);
        let class = hardware.pool.class_of(bytes);
        let allocate = || storage.allocate(|| hardware.backend.allocate(class));
        storage.buffer = Some(hardware.pool.take(class, allocate)?);
        collect::note_allocation(hardware.id, bytes);
        Ok(storage)
    }

    /// Like [`new`](Self::new), for memory that no array could reuse.
    pub(in crate::device) fn unpooled(
        device: &Device,
        bytes: usize,
        allocate: impl Fn() -> backend::Result<Buffer>,
    ) -> Result<Self> {
        let mut storage = Self::reserve(device, bytes, false)?;
        storage.buffer = Some(storage.allocate(allocate)?);
        collect::note_allocation(device.hardware().id, bytes);
        Ok(storage)
    }

    /// Counts the bytes as in use. Dropping the result subtracts them again, as a failure to
    /// allocate must.
    #[inline]
    fn reserve(device: &Device, bytes: usize, is_pooled: bool) -> Result<Self> {
        let limit = device.limits().memory_bytes();
        let add = |in_use: usize| in_use.checked_add(bytes).filter(|total| *total <= limit);
        (device.bytes_in_use().fetch_update(Ordering::Relaxed, Ordering::Relaxed, add))
            .map_err(|in_use| out_of_memory(device, bytes, in_use))?;
        Ok(Self {
            device: device.clone(),
            bytes,
            fault_state: Arc::default(),
            buffer: None,
            is_pooled,
        })
    }

    #[cold]
    fn allocate(&self, allocate: impl Fn() -> backend::Result<Buffer>) -> Result<Buffer> {
        let hardware = self.device.hardware();
        let mut outcome = allocate();
        if let Err(backend::Error::OutOfMemory) = outcome {
            hardware.pool.trim();
            // A driver frees a buffer only when the work that uses it has ended.
            hardware.finish()?;
            outcome = allocate();
        }
        outcome.map_err(|error| match error {
            backend::Error::OutOfMemory => {
                let others = self.device.memory().in_use() - self.bytes;
                out_of_memory(&self.device, self.bytes, others)
                    .with_note("the driver refused, even after all pooled memory was freed")
            }
            error => error.into(),
        })
    }

    pub(in crate::device) fn buffer(&self) -> &Buffer {
        self.buffer.as_ref().expect("storage has its buffer until it is dropped")
    }
}

#[cold]
fn out_of_memory(device: &Device, bytes: usize, in_use: usize) -> Error {
    let total = device.limits().memory_bytes();
    let message = format!(
        "{device} has no room for an array of {bytes} bytes: \
         arrays already take {in_use} of its {total} bytes"
    );
    Error::new(ErrorKind::OutOfMemory, message)
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.device.bytes_in_use().fetch_sub(self.bytes, Ordering::Relaxed);
        if let Some(buffer) = self.buffer.take().filter(|_| self.is_pooled) {
            let pool = &self.device.hardware().pool;
            pool.give_back(pool.class_of(self.bytes), buffer);
        }
    }
}
