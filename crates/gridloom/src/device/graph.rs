//! Submitting a closure's work as one unit.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::handle::Device;
use super::info::Api;
use super::lock;
use super::recordings::{Recordings, Route, SharedRecordings};
use super::trial::{Trial, Turn};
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
    recordings: SharedRecordings,
    /// Only for OpenCL, whose command buffers may be slower than plain launches.
    trial: Option<Arc<Mutex<Trial>>>,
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
        // The CPU device runs each command as it comes, and has no cost of submission to save.
        let api = device.info().api();
        let recordings = Arc::new(Mutex::new(Recordings::new(api != Api::Cpu)));
        let trial = (api == Api::OpenCl).then(Arc::default);
        Self { recordings, trial, stats: Arc::default(), device: device.clone() }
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
        let turn = self.trial.as_ref().map_or(Turn::NATIVE, |trial| lock(trial).turn());
        let timed_from = turn.timed.then(Instant::now);
        let recordings = turn.native.then_some(&self.recordings);
        let is_outermost = self.device.hardware().queue().begin_run(recordings);
        let mut submitted = Ok(());
        let ending = EndOfRun { graph: self, is_outermost, timed_from, submitted: &mut submitted };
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
    timed_from: Option<Instant>,
    submitted: &'a mut Result<()>,
}

impl Drop for EndOfRun<'_> {
    fn drop(&mut self) {
        let hardware = self.graph.device.hardware();
        let run = self.is_outermost.then(|| hardware.queue().end_run()).flatten();
        let (route, failure) = run.map_or((Route::Plain, None), |run| (run.route, run.failure));
        *self.submitted = failure.map_or(Ok(()), Err);

        if let Some(trial) = self.graph.trial.as_ref().filter(|_| self.is_outermost) {
            if self.timed_from.is_some() && self.submitted.is_ok() {
                *self.submitted = hardware.finish();
            }
            lock(trial).note(route != Route::Plain, self.timed_from.map(|start| start.elapsed()));
        }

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
