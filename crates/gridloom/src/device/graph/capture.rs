//! Captures a thread's commands while a graph's closure runs, and submits them as one *batch*.
//!
//! A batch ends with the run. It ends sooner at a transfer, a `sync`, a command from another
//! thread, or [`EPOCH_COMMANDS`] commands. The queue has only one batch at a time, so commands keep
//! their order.
//!
//! # Example
//!
//! A closure launches two kernels that have checks.
//!
//! 1. Each launch is logged as usual, here with fault slots 7 and 8. Its dispatch is kept in the
//!    [`Capture`], and does not go to the driver.
//! 2. The run ends. The next run will have slots 9 and 10, and a recording with 7 and 8 in its
//!    arguments would not match it. So the two dispatches are given the fixed slots
//!    [`GRAPH_SLOTS`] and `GRAPH_SLOTS + 1`.
//! 3. The graph's recordings replay the batch: unchanged, patched, or recorded anew.
//! 4. A [`FaultCopyKernel`] moves the two records to slots 7 and 8, where the log expects them.
//!
//! If step 3 finds no recording and may not make one, the dispatches get slots 7 and 8 back and are
//! submitted as plain launches.

use std::sync::Arc;
use std::thread::ThreadId;

use gridloom_backends::{Backend, Command, Dispatch};

use super::fault_copy::FaultCopyKernel;
use super::recordings::{Route, SharedRecordings};
use crate::device::compile::cache::FaultParams;
use crate::device::lock;
use crate::device::queue::fault_log::{
    AccessMode, EPOCH_COMMANDS, FaultLog, FaultState, GRAPH_SLOTS, TensorAccess,
};
use crate::{Error, Result};

/// One thread's run of a graph.
pub(in crate::device) struct GraphRun {
    thread: ThreadId,
    /// `None` if the run cannot go native, and so captures nothing.
    recordings: Option<SharedRecordings>,
    /// The most expensive route that any batch of the run has taken.
    pub route: Route,
    /// The driver's first refusal of a batch, even if another thread's command caused the
    /// submission.
    pub failure: Option<Error>,
}

/// The graph runs in progress on a queue, at most one for each thread, and the batch of one of
/// them.
#[derive(Default)]
pub(in crate::device) struct Capture {
    runs: Vec<GraphRun>,
    commands: Vec<Command>,
    /// The data that the batch writes, which gets the error if the batch cannot be submitted.
    written: Vec<Arc<FaultState>>,
    /// The thread whose batch it is.
    owner: Option<ThreadId>,
    /// For each dispatch that has checks: its position in `commands`, its fault parameters, and its
    /// slot in the fault log.
    checked: Vec<(usize, FaultParams, u32)>,
    /// Compiled for the first native graph that has checks.
    fault_copy: Option<FaultCopyKernel>,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = std::thread::current().id());
    ID.with(|id| *id)
}

impl Capture {
    fn run_of(&self, thread: ThreadId) -> Option<usize> {
        self.runs.iter().position(|run| run.thread == thread)
    }

    /// Starts a run, or returns false if the calling thread is already in one. With no recordings,
    /// the run captures nothing.
    pub fn begin(&mut self, recordings: Option<&SharedRecordings>) -> bool {
        let thread = this_thread();
        let is_outermost = self.run_of(thread).is_none();
        if is_outermost {
            let recordings = recordings.filter(|it| lock(it).begin_run()).cloned();
            self.runs.push(GraphRun { thread, recordings, route: Route::Plain, failure: None });
        }
        is_outermost
    }

    /// Submits the calling thread's batch, and returns its run.
    pub fn end(&mut self, backend: &dyn Backend, fault_log: &mut FaultLog) -> Option<GraphRun> {
        let thread = this_thread();
        if self.owner == Some(thread) {
            // A failure is kept in the run.
            self.flush(backend, fault_log).ok();
        }
        Some(self.runs.swap_remove(self.run_of(thread)?))
    }

    /// Whether the calling thread is in a run that captures its commands.
    pub fn is_capturing(&self) -> bool {
        self.runs.iter().any(|run| run.recordings.is_some() && run.thread == this_thread())
    }

    /// Whether a command of the calling thread can join the batch.
    pub fn has_room(&self) -> bool {
        self.owner == Some(this_thread()) && self.commands.len() < EPOCH_COMMANDS
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    #[inline(always)]
    pub fn push(&mut self, command: Command) {
        self.owner = Some(this_thread());
        self.commands.push(command);
    }

    /// Adds the passes of a launch to the batch, moving their arguments out of `passes`.
    pub fn push_launch(&mut self, passes: &mut [Command], params: Option<FaultParams>, slot: u32) {
        for pass in passes {
            let Command::Dispatch(Dispatch { program, arguments, groups, group, offset }) = pass
            else {
                continue;
            };
            let (program, arguments) = (program.clone(), std::mem::take(arguments));
            self.checked.extend(params.map(|params| (self.commands.len(), params, slot)));
            self.push(Command::Dispatch(Dispatch {
                program,
                arguments,
                groups: *groups,
                group: *group,
                offset: *offset,
            }));
        }
    }

    /// Notes the data that a captured command writes.
    pub fn note_writes(&mut self, accesses: &[TensorAccess<'_>]) {
        let writes = accesses.iter().filter(|(_, mode)| *mode != AccessMode::Read);
        self.written.extend(writes.map(|&(fault_state, _)| fault_state.clone()));
    }

    /// Submits the batch. A failure is kept in the batch's run, and returned only to the run's own
    /// thread.
    #[inline]
    pub fn flush(&mut self, backend: &dyn Backend, fault_log: &mut FaultLog) -> Result<()> {
        let Some(owner) = self.owner.take() else { return Ok(()) };
        let is_own = owner == this_thread();
        let run = self.run_of(owner).expect("commands are captured only during a run");
        // A batch that another thread ends has a length that will not recur, so it is not recorded.
        let recordings = self.runs[run].recordings.clone().filter(|_| is_own);
        let outcome = self.submit(backend, fault_log, recordings);
        self.commands.clear();
        self.checked.clear();
        if let Err(error) = &outcome {
            self.written.iter().for_each(|state| fault_log.poison(state, error.clone()));
        }
        self.written.clear();

        let run = &mut self.runs[run];
        match outcome {
            Ok(route) => run.route = run.route.max(route),
            Err(error) => {
                run.failure.get_or_insert(error.clone());
                if is_own {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    fn submit(
        &mut self,
        backend: &dyn Backend,
        fault_log: &FaultLog,
        recordings: Option<SharedRecordings>,
    ) -> Result<Route> {
        if let Some(recordings) = recordings {
            let first_slot = self.checked.first().map(|(.., slot)| *slot);
            if first_slot.is_some() && self.fault_copy.is_none() {
                self.fault_copy = Some(FaultCopyKernel::compile(backend)?);
            }
            self.set_slots(|slot| GRAPH_SLOTS + slot - first_slot.unwrap_or(0));
            // SAFETY: each command was valid when it was captured, and owns its buffers. The
            // capture is behind the queue's lock, and a graph belongs to one device.
            let route = unsafe { lock(&recordings).submit(backend, &self.commands) }?;
            if route != Route::Plain {
                if let Some((first_slot, fault_copy)) = first_slot.zip(self.fault_copy.as_ref()) {
                    // SAFETY: the command stays inside the log's buffer, and the queue is locked.
                    unsafe {
                        backend.submit(&[fault_log.collect_from_graph(fault_copy, first_slot)])
                    }?;
                }
                return Ok(route);
            }
            self.set_slots(|slot| slot);
        }
        // SAFETY: each command was valid when it was captured, and the queue is locked.
        unsafe { backend.submit(&self.commands) }?;
        Ok(Route::Plain)
    }

    fn set_slots(&mut self, renumber: impl Fn(u32) -> u32) {
        for &(position, params, slot) in &self.checked {
            params.set_slot(&mut self.commands[position], renumber(slot));
        }
    }
}
