//! Runs commands on the calling thread, with help from workers when that pays.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::allocation::Allocation;
use super::dealer::Dealer;
use super::program::{Compiled, Context};
use super::workers::Workers;
use crate::{Buffer, Command, Dispatch, Result};

/// Work that takes less than this is done sooner than it is shared.
const WORTH_SHARING: Duration = Duration::from_micros(20);

/// Copies and fills are shared in pieces of this many bytes.
const PIECE: usize = 1 << 20;

/// The pieces of work that fall to one thread.
type Batches<'a> = &'a mut dyn Iterator<Item = Range<usize>>;

pub struct Engine {
    checked: bool,
    threads: usize,
    context: Context,
    /// `None` while `Host::on_threads` has borrowed the workers.
    pub workers: Option<Workers<Context>>,
}

/// The address of a byte of a buffer.
pub fn address(buffer: &Buffer, offset: usize) -> *mut u8 {
    buffer.native::<Allocation>().start().wrapping_add(offset)
}

impl Engine {
    pub fn new(threads: usize, checked: bool) -> Self {
        let workers = Some(Workers::new(threads - 1));
        Self { checked, threads, context: Context::default(), workers }
    }

    /// # Safety
    /// As for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn execute(&mut self, command: &Command) -> Result<()> {
        match command {
            // SAFETY: the caller's promise.
            Command::Dispatch(dispatch) => return unsafe { self.dispatch(dispatch) },
            Command::Copy { from, from_offset, to, to_offset, bytes } => {
                self.share_bytes(*bytes, &|part| {
                    let from = address(from, from_offset + part.start);
                    let to = address(to, to_offset + part.start);
                    // SAFETY: the ranges are in bounds and apart, and each part is copied once.
                    unsafe { to.copy_from_nonoverlapping(from, part.len()) }
                });
            }
            Command::Zero { buffer, offset, bytes } => self.share_bytes(*bytes, &|part| {
                // SAFETY: the range is in bounds, and each part is filled once.
                unsafe { address(buffer, offset + part.start).write_bytes(0, part.len()) }
            }),
        }
        Ok(())
    }

    /// Calls `work` on parts that make up `0..bytes`, from any thread.
    pub fn share_bytes(&mut self, bytes: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        self.share_items(bytes, PIECE, work);
    }

    /// Calls `work` on parts that make up `0..count`, from any thread. Each starts at a multiple of
    /// `piece`, which is the fewest items that are worth sharing.
    pub fn share_items(
        &mut self,
        count: usize,
        piece: usize,
        work: &(dyn Fn(Range<usize>) + Sync),
    ) {
        if count < 2 * piece {
            return work(0..count);
        }
        self.share(0..count.div_ceil(piece), &|_, batches| {
            batches.for_each(|batch| work(batch.start * piece..count.min(batch.end * piece)));
        });
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    fn share(&mut self, pieces: Range<usize>, job: &(dyn Fn(&mut Context, Batches<'_>) + Sync)) {
        let dealer = Dealer::new(pieces.clone(), self.threads);
        let job = |thread, context: &mut Context| job(context, &mut dealer.batches(thread));
        match &mut self.workers {
            Some(workers) => workers.run(pieces.len() - 1, &mut self.context, &job),
            None => job(0, &mut self.context),
        }
    }

    /// # Safety
    /// As for [`Backend::submit`](crate::Backend::submit).
    unsafe fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let kernel = dispatch.program.native::<Compiled>();
        // Checked mode keeps one history of memory, and printed lines keep their order.
        let threads = if self.checked || kernel.prints { 1 } else { self.threads };
        let job = kernel.job(dispatch, threads)?;
        let blocks = job.busy_blocks();
        // SAFETY: the caller's promise.
        let mut running = unsafe { job.start(&mut self.context)? };
        if threads == 1 || blocks == 1 {
            running.run(0..job.blocks());
            return running.finish();
        }
        // The blocks that only pad the grid run here. Dealt out with the rest, they would skew the
        // split, and one thread could get all the real work.
        running.run(blocks..job.blocks());

        // Go alone while the pace so far says that the rest will not take long.
        let began = Instant::now();
        let mut done = 0;
        let mut alone = !kernel.has_loops || kernel.was_brief.load(Relaxed);
        while alone && done < blocks {
            let end = blocks.min((8 * done).max(1));
            running.run(done..end);
            done = end;
            let left = (blocks - done) as f64 / done as f64;
            alone = done + 1 >= blocks
                || began.elapsed().as_secs_f64() * left < WORTH_SHARING.as_secs_f64();
        }
        if done < blocks {
            self.share(done..blocks, &|context, batches| {
                // SAFETY: the caller's promise.
                let running = unsafe { job.start(context) };
                // A worker that lacks scratch memory leaves the blocks to the caller, who has it.
                if let Ok(mut running) = running {
                    batches.for_each(|batch| running.run(batch));
                }
            });
        }
        if kernel.has_loops {
            kernel.was_brief.store(began.elapsed() < WORTH_SHARING, Relaxed);
        }
        Ok(())
    }
}
