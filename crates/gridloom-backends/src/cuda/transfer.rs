//! Copies between the host and a GPU.

use std::slice;
use std::sync::{Arc, Mutex, OnceLock};

use super::api::{Context, Event, PinnedMemory, Stream};
use crate::native::lock;
use crate::native::staging::{Fence, Pinned, STAGING_BYTES, Staging, WORTH_STAGING};
use crate::{PendingRead, Result};

/// Pinning is slow and unpinning waits for the device, so this much is kept for later reads.
const SPARE_BYTES: usize = 64 << 20;

type Stage = Mutex<Staging<PinnedMemory, Event>>;
type Spares = Arc<Mutex<Vec<PinnedMemory>>>;

pub struct Transfers {
    context: Arc<Context>,
    stream: Arc<Stream>,
    /// Made for the first large transfer; `None` inside if there is no pinned memory to be had.
    stage: OnceLock<Option<Stage>>,
    /// A queued download may still write to one, but only before any that is queued later.
    spares: Spares,
}

impl Transfers {
    pub fn new(context: Arc<Context>, stream: Arc<Stream>) -> Self {
        Self { context, stream, stage: OnceLock::new(), spares: Spares::default() }
    }

    fn stage_for(&self, bytes: usize) -> Option<&Stage> {
        let pin = || PinnedMemory::new(&self.context, STAGING_BYTES).ok();
        let stage = || self.stage.get_or_init(|| pin().map(Staging::new).map(Mutex::new));
        (bytes >= WORTH_STAGING).then(stage)?.as_ref()
    }

    /// # Safety
    /// The device's range lies in an allocation.
    pub unsafe fn write(&self, to: u64, data: &[u8]) -> Result<()> {
        let Some(stage) = self.stage_for(data.len()) else {
            // Another library may have pinned `data`, and the driver would then read it later.
            let pageable = data.to_vec();
            // SAFETY: the caller's promise, and pageable memory is free again on return.
            return Ok(unsafe { self.stream.upload(pageable.as_ptr(), to, data.len()) }?);
        };
        lock(stage).write(data, |from, at, bytes| {
            // SAFETY: the caller's promise, and the stage leaves the slot alone until the fence.
            unsafe { self.stream.upload(from, to + at as u64, bytes) }?;
            Ok(self.stream.fence()?)
        })
    }

    /// # Safety
    /// The device's range lies in an allocation.
    pub unsafe fn read(&self, from: u64, into: &mut [u8]) -> Result<()> {
        let Some(stage) = self.stage_for(into.len()) else {
            // SAFETY: the caller's promise, and `into` stays borrowed until the stream is idle.
            unsafe { self.stream.download(from, into.as_mut_ptr(), into.len()) }?;
            return Ok(self.stream.synchronize()?);
        };
        lock(stage).read(into, |to, at, bytes| {
            // SAFETY: the caller's promise, and the stage leaves the slot alone until the fence.
            unsafe { self.stream.download(from + at as u64, to, bytes) }?;
            Ok(self.stream.fence()?)
        })
    }

    /// # Safety
    /// The device's range lies in an allocation.
    pub unsafe fn read_later(&self, from: u64, bytes: usize) -> Result<Download> {
        // A download to pageable memory would block.
        let landing = self.pinned(bytes)?;
        // SAFETY: the caller's promise, and a `Download` reads the memory only after the fence.
        unsafe { self.stream.download(from, landing.as_ptr(), bytes) }?;
        let (fence, spares) = (self.stream.fence()?, self.spares.clone());
        Ok(Download { fence, landing: Some(landing), bytes, spares })
    }

    fn pinned(&self, bytes: usize) -> Result<PinnedMemory> {
        let bytes = if bytes < SPARE_BYTES { bytes.next_power_of_two().max(4096) } else { bytes };
        let spare = lock(&self.spares).extract_if(.., |spare| spare.bytes() == bytes).next();
        Ok(spare.map_or_else(|| PinnedMemory::new(&self.context, bytes), Ok)?)
    }
}

// SAFETY: `stage_for` pins that many bytes, and shows them to nothing else.
unsafe impl Pinned for PinnedMemory {
    fn start(&self) -> *mut u8 {
        self.as_ptr()
    }
}

impl Fence for Event {
    fn wait(&self) -> Result<()> {
        Ok(Event::wait(self)?)
    }
}

pub struct Download {
    fence: Event,
    /// Present until this is dropped.
    landing: Option<PinnedMemory>,
    bytes: usize,
    spares: Spares,
}

impl PendingRead for Download {
    fn is_ready(&self) -> bool {
        self.fence.has_ended()
    }

    fn wait(self: Box<Self>) -> Result<Vec<u8>> {
        self.fence.wait()?;
        let start = self.landing.as_ref().expect("it is present until dropped").as_ptr();
        // SAFETY: the device has written that many bytes there, and has done with them.
        Ok(unsafe { slice::from_raw_parts(start, self.bytes) }.to_vec())
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let mut spares = lock(&self.spares);
        let kept: usize = spares.iter().map(PinnedMemory::bytes).sum();
        spares.extend(self.landing.take_if(|landing| kept + landing.bytes() <= SPARE_BYTES));
    }
}
