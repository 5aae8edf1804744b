//! The hardware: what all handles to one device share.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use gridloom_backends::Backend;

use super::compile::cache::KernelCache;
use super::info::DeviceInfo;
use super::memory::pool::Pool;
use super::profile::collect;
use super::queue::Queue;
use super::{HardwareId, lock};
use crate::Result;

/// An open device. There is one for each, and it is never freed.
pub(super) struct Hardware {
    pub id: HardwareId,
    pub info: DeviceInfo,
    pub backend: Arc<dyn Backend>,
    pub kernels: KernelCache,
    pub pool: Pool,
    queue: Mutex<Queue>,
}

impl Hardware {
    pub(super) fn new(name: &str, backend: Arc<dyn Backend>) -> Result<Self> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let id = HardwareId(OPENED.fetch_add(1, Ordering::Relaxed));
        Ok(Self {
            id,
            info: DeviceInfo::new(name.into(), backend.info().clone()),
            kernels: KernelCache::default(),
            pool: Pool::new(&backend.info().limits, !backend.info().checks_accesses),
            queue: Mutex::new(Queue::new(id, name, backend.clone())?),
            backend,
        })
    }

    pub(super) fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }

    /// Waits for every command queued or captured so far, and settles their faults.
    pub(super) fn finish(&self) -> Result<()> {
        let epoch = self.queue().seal()?;
        // Other threads may go on queueing meanwhile.
        let waited = self.backend.sync();
        self.queue().settle_through(epoch);
        collect::write_trace_so_far(self.id);
        Ok(waited?)
    }
}
