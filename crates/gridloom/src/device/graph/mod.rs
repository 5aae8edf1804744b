//! Submitting a closure's work as one unit.

pub(super) mod capture;
pub(super) mod fault_copy;
pub(super) mod recordings;

use std::fmt;
use std::sync::{Arc, Mutex};

use self::recordings::{Route, SharedRecordings};
use super::{Device, lock};
use crate::Result;

/// Makes repeated work cheaper to submit, and never changes what it computes.
///
/// [`run`](Self::run) calls its closure every time, holds the commands back, and submits them at
/// once: as a CUDA graph or an OpenCL command buffer, patched where arguments or sizes have
/// changed, or as plain launches where neither exists or helps. Clones share their recordings.
///
/// ```
/// use gridloom::prelude::*;
///
/// let device = Device::best()?;
/// let (graph, mut x) = (Graph::new(&device), Array::<u32>::zeros(&device, [4])?);
/// for step in 1..=3 {
///     graph.run(|| {
///         x.assign(&x * 10)?;
///         x.assign(&x + step)
///     })?;
/// }
/// assert_eq!(x.to_vec()?, [123; 4]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    /// `None` on a device where every run is plain.
    recordings: Option<SharedRecordings>,
    stats: Arc<Mutex<GraphStats>>,
    device: Device,
}

/// How the runs of a [`Graph`] reached the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphStats {
    /// All runs: `native + plain`.
    pub runs: u64,
    /// Runs that were submitted as a native graph.
    pub native: u64,
    /// Native runs that changed the arguments or sizes in a recording.
    pub patched: u64,
    /// Native runs that made a new recording.
    pub recorded: u64,
    /// Runs that were submitted as plain launches, or as part of an outer run.
    pub plain: u64,
}

impl Graph {
    /// A graph with no recordings yet. Commands for other devices are not held.
    pub fn new(device: &Device) -> Self {
        let recordings = device.info().has_native_graphs().then(Arc::default);
        Self { recordings, stats: Arc::default(), device: device.clone() }
    }

    /// Calls `work`, and submits the commands that it gives the device from this thread.
    ///
    /// A transfer, a `sync` or another thread's command submits what is held so far. After an error
    /// or a panic, the commands before it are submitted, as they would be without a graph. A run
    /// inside another joins it. If the driver refuses what was held, reading any array that it
    /// would have written gives that error.
    ///
    /// # Errors
    /// Whatever `work` returns, or else the failure of the driver to take the commands.
    pub fn run<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let is_outermost = self.device.hardware().queue().begin_run(self.recordings.as_ref());
        let mut submitted = Ok(());
        let ending = EndOfRun { graph: self, is_outermost, submitted: &mut submitted };
        let result = work();
        drop(ending);
        result.and_then(|value| submitted.map(|()| value))
    }

    /// How the runs so far were submitted.
    pub fn stats(&self) -> GraphStats {
        *lock(&self.stats)
    }
}

/// Ends a run when it is dropped, so that a panic ends it too.
struct EndOfRun<'a> {
    graph: &'a Graph,
    is_outermost: bool,
    submitted: &'a mut Result<()>,
}

impl Drop for EndOfRun<'_> {
    fn drop(&mut self) {
        let hardware = self.graph.device.hardware();
        let run = self.is_outermost.then(|| hardware.queue().end_run()).flatten();
        let (route, failure) = run.map_or((Route::Plain, None), |run| (run.route, run.failure));
        *self.submitted = failure.map_or(Ok(()), Err);

        let mut stats = lock(&self.graph.stats);
        stats.runs += 1;
        stats.native += u64::from(route != Route::Plain);
        stats.patched += u64::from(route == Route::Patched);
        stats.recorded += u64::from(route == Route::Recorded);
        stats.plain += u64::from(route == Route::Plain);
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("device", &self.device).field("stats", &self.stats()).finish()
    }
}
