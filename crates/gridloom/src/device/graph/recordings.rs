//! A graph's native recordings, and the choice between them.

use std::sync::{Arc, Mutex};

use gridloom_backends::{Backend, Command, Recording, Replay};

use crate::Result;

/// How many recordings a graph keeps: enough for a loop that rotates a few buffers, on a device
/// that cannot patch arguments.
const KEPT: usize = 8;

/// Recording takes as long as several plain runs. After its first [`KEPT`] recordings, a graph may
/// make only one in this many runs, so a closure whose commands never repeat is barely slowed.
const RUNS_PER_RECORDING: usize = 128;

const MAX_CREDIT: usize = KEPT * RUNS_PER_RECORDING;

/// How a batch of commands reached the device. Of the native routes, the cheapest is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::device) enum Route {
    Plain,
    Replayed,
    Patched,
    Recorded,
}

/// Locked only under the queue's lock.
pub(in crate::device) type SharedRecordings = Arc<Mutex<Recordings>>;

pub(in crate::device) struct Recordings {
    /// The most recently used first.
    kept: Vec<Box<dyn Recording>>,
    /// Limits how often the graph records. Each run adds one, and a recording takes
    /// [`RUNS_PER_RECORDING`].
    credit: usize,
}

impl Default for Recordings {
    fn default() -> Self {
        Self { kept: Vec::new(), credit: MAX_CREDIT }
    }
}

impl Recordings {
    /// Says whether the run could go native, and so should capture its commands.
    pub fn begin_run(&mut self) -> bool {
        self.credit = MAX_CREDIT.min(self.credit + 1);
        !self.kept.is_empty() || self.credit >= RUNS_PER_RECORDING
    }

    /// Submits natively, or returns [`Route::Plain`] having submitted nothing.
    ///
    /// # Safety
    /// As for [`Backend::submit`], and always with the same back end.
    pub unsafe fn submit(&mut self, backend: &dyn Backend, commands: &[Command]) -> Result<Route> {
        if let Some(exact) = self.kept.iter().position(|recording| recording.matches(commands)) {
            self.kept[..=exact].rotate_right(1);
        }
        for position in 0..self.kept.len() {
            // SAFETY: the caller's promise.
            match unsafe { self.replay(position, commands) }? {
                Replay::Unchanged => return Ok(Route::Replayed),
                Replay::Patched => return Ok(Route::Patched),
                Replay::Refused => {}
            }
        }

        let Some(credit) = self.credit.checked_sub(RUNS_PER_RECORDING) else {
            return Ok(Route::Plain);
        };
        // SAFETY: the caller's promise.
        let recording = unsafe { backend.record(commands) }
            .inspect_err(|error| tracing::debug!(%error, "cannot record a graph"));
        let Ok(Some(recording)) = recording else {
            self.credit = 0;
            return Ok(Route::Plain);
        };
        self.credit = credit;
        self.kept.truncate(KEPT - 1);
        self.kept.insert(0, recording);
        // SAFETY: the caller's promise.
        Ok(match unsafe { self.replay(0, commands) }? {
            Replay::Refused => Route::Plain,
            Replay::Unchanged | Replay::Patched => Route::Recorded,
        })
    }

    /// # Safety
    /// As for [`submit`](Self::submit).
    unsafe fn replay(&mut self, position: usize, commands: &[Command]) -> Result<Replay> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.kept[position].replay(commands) };
        match outcome {
            Ok(Replay::Refused) => {}
            Ok(_) => self.kept[..=position].rotate_right(1),
            // A recording that failed may be half patched.
            Err(_) => drop(self.kept.remove(position)),
        }
        Ok(outcome?)
    }
}
