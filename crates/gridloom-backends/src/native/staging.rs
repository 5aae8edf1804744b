//! Large transfers to and from a GPU, through pinned host memory.
//!
//! A GPU copies pinned memory about ten times faster than pageable memory. So data goes through two
//! pinned slots in turn: the host fills or empties one while the device works on the other.

use std::sync::Mutex;
use std::{slice, thread};

use super::lock;
use crate::Result;

const SLOT_BYTES: usize = 32 << 20;

/// The pinned memory that a [`Staging`] needs.
pub const STAGING_BYTES: usize = 2 * SLOT_BYTES;

/// A smaller transfer is as fast through the driver's own staging.
pub const WORTH_STAGING: usize = 1 << 20;

/// Pinned host memory.
///
/// # Safety
/// `start` points at [`STAGING_BYTES`] that only the owner uses, for as long as the owner lives.
pub unsafe trait Pinned {
    fn start(&self) -> *mut u8;
}

/// The end of a queued copy.
pub trait Fence {
    fn wait(&self) -> Result<()>;
}

/// Its owner waits for the device before dropping it.
pub struct Staging<M, F> {
    memory: M,
    /// The last copy that the device was given for each slot.
    busy: [Option<F>; 2],
}

impl<M: Pinned, F: Fence> Staging<M, F> {
    pub fn new(memory: M) -> Self {
        Self { memory, busy: [None, None] }
    }

    /// Calls `send(pinned, at, bytes)` to queue the upload of each part of `data`.
    pub fn write(
        &mut self,
        data: &[u8],
        mut send: impl FnMut(*const u8, usize, usize) -> Result<F>,
    ) -> Result<()> {
        for (index, part) in data.chunks(SLOT_BYTES).enumerate() {
            let slot = self.idle_slot(index)?;
            copy_in_parallel(part, &mut slot[..part.len()]);
            self.busy[index % 2] = Some(send(slot.as_ptr(), index * SLOT_BYTES, part.len())?);
        }
        Ok(())
    }

    /// Calls `fetch(pinned, at, bytes)` to queue the download of each part of `into`.
    pub fn read(
        &mut self,
        into: &mut [u8],
        mut fetch: impl FnMut(*mut u8, usize, usize) -> Result<F>,
    ) -> Result<()> {
        let total = into.len();
        let mut request = |staging: &mut Self, index: usize| -> Result<()> {
            let at = index * SLOT_BYTES;
            if at < total {
                let slot = staging.idle_slot(index)?.as_mut_ptr();
                staging.busy[index % 2] = Some(fetch(slot, at, SLOT_BYTES.min(total - at))?);
            }
            Ok(())
        };
        request(self, 0)?;
        for (index, part) in into.chunks_mut(SLOT_BYTES).enumerate() {
            request(self, index + 1)?;
            copy_in_parallel(&self.idle_slot(index)?[..part.len()], part);
        }
        Ok(())
    }

    /// The slot for a part, once the device has done with it.
    fn idle_slot(&mut self, part: usize) -> Result<&mut [u8]> {
        if let Some(fence) = self.busy[part % 2].take() {
            fence.wait()?;
        }
        // SAFETY: the slot is one half of the memory, and no copy is using it.
        Ok(unsafe {
            slice::from_raw_parts_mut(self.memory.start().add(part % 2 * SLOT_BYTES), SLOT_BYTES)
        })
    }
}

/// One core copies more slowly than the bus, above all into pages that were never touched.
///
/// These are threads of its own because the caller holds the queue: a rayon worker that waited here
/// could steal a task that wants the queue too.
fn copy_in_parallel(from: &[u8], to: &mut [u8]) {
    const PIECE_BYTES: usize = 2 << 20;
    const MOST_THREADS: usize = 8;

    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = (from.len() / PIECE_BYTES).min(cores).min(MOST_THREADS);
    let pieces = Mutex::new(from.chunks(PIECE_BYTES).zip(to.chunks_mut(PIECE_BYTES)));
    let next = || lock(&pieces).next();
    let copy = || std::iter::from_fn(next).for_each(|(from, to)| to.copy_from_slice(from));
    thread::scope(|scope| {
        for _ in 1..threads {
            // A thread that cannot start leaves its pieces to the others.
            drop(thread::Builder::new().spawn_scoped(scope, copy));
        }
        copy();
    });
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::ptr;

    use super::*;

    // SAFETY: the test makes it long enough, and cells may be written through a shared reference.
    unsafe impl Pinned for Vec<Cell<u8>> {
        fn start(&self) -> *mut u8 {
            self.as_ptr().cast_mut().cast()
        }
    }

    /// A copy that happens as late as a device may make it.
    struct LateCopy(*const u8, *mut u8, usize);

    impl Fence for LateCopy {
        fn wait(&self) -> Result<()> {
            // SAFETY: one end is a slot and the other is in `device`, which outlives the fence.
            unsafe { ptr::copy_nonoverlapping(self.0, self.1, self.2) };
            Ok(())
        }
    }

    #[test]
    fn no_slot_is_reused_before_its_copy_has_ended() -> Result<()> {
        let data: Vec<u8> = (0..2 * SLOT_BYTES + 5).map(|at| (at % 251) as u8).collect();
        let (mut device, mut back) = (vec![0; data.len()], vec![0; data.len()]);
        let device = device.as_mut_ptr();
        let mut staging = Staging::new(vec![Cell::new(0); STAGING_BYTES]);
        staging.write(&data, |slot, at, n| Ok(LateCopy(slot, device.wrapping_add(at), n)))?;
        staging.read(&mut back, |slot, at, n| Ok(LateCopy(device.wrapping_add(at), slot, n)))?;
        assert!(back == data);
        Ok(())
    }
}
