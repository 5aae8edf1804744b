//! Commands held back while a graph's closure runs.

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
    /// Nothing where holding commands could not pay.
    recordings: Option<SharedRecordings>,
    /// The costliest route that a batch of the run has taken natively.
    pub route: Route,
    /// Why some of its commands were not submitted, whichever thread tried.
    pub failure: Option<Error>,
}

/// The runs in progress on a queue, and the commands held for one of them.
#[derive(Default)]
pub(in crate::device) struct Capture {
    runs: Vec<GraphRun>,
    commands: Vec<Command>,
    /// What they write, which is lost if they cannot be submitted.
    written: Vec<Arc<FaultState>>,
    /// The thread whose commands they are.
    owner: Option<ThreadId>,
    /// The held dispatches that have checks: where each is, and its slot in the fault_log.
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

    /// Returns false if the calling thread is in a run already. With no recordings, the run
    /// holds nothing back.
    pub fn begin(&mut self, recordings: Option<&SharedRecordings>) -> bool {
        let thread = this_thread();
        let is_outermost = self.run_of(thread).is_none();
        if is_outermost {
            let recordings = recordings.filter(|it| lock(it).begin_run()).cloned();
            self.runs.push(GraphRun { thread, recordings, route: Route::Plain, failure: None });
        }
        is_outermost
    }

    /// Submits what the calling thread's run still holds, and returns the run.
    pub fn end(&mut self, backend: &dyn Backend, fault_log: &mut FaultLog) -> Option<GraphRun> {
        let thread = this_thread();
        if self.owner == Some(thread) {
            // A failure is kept in the run.
            self.flush(backend, fault_log).ok();
        }
        Some(self.runs.swap_remove(self.run_of(thread)?))
    }

    /// Whether the calling thread is in a run that holds its commands.
    pub fn is_capturing(&self) -> bool {
        self.runs.iter().any(|run| run.recordings.is_some() && run.thread == this_thread())
    }

    /// Whether a command of the calling thread can join those that are held.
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

    /// Takes the arguments out of `passes`.
    pub fn push_launch(&mut self, passes: &mut [Command], params: Option<FaultParams>, slot: u32) {
        for pass in passes {
            let Command::Dispatch(Dispatch { program, arguments, groups, group }) = pass else {
                continue;
            };
            let (program, arguments) = (program.clone(), std::mem::take(arguments));
            self.checked.extend(params.map(|params| (self.commands.len(), params, slot)));
            self.push(Command::Dispatch(Dispatch {
                program,
                arguments,
                groups: *groups,
                group: *group,
            }));
        }
    }

    /// Notes what a held command does to its data.
    pub fn note_writes(&mut self, accesses: &[TensorAccess<'_>]) {
        let writes = accesses.iter().filter(|(_, mode)| *mode != AccessMode::Read);
        self.written.extend(writes.map(|&(fault_state, _)| fault_state.clone()));
    }

    /// Submits what is held. Only its owner hears of a failure.
    #[inline]
    pub fn flush(&mut self, backend: &dyn Backend, fault_log: &mut FaultLog) -> Result<()> {
        let Some(owner) = self.owner.take() else { return Ok(()) };
        let is_own = owner == this_thread();
        let run = self.run_of(owner).expect("commands are held only during a run");
        // Where another thread cuts in is chance, so such a batch is not worth recording.
        let recordings = self.runs[run].recordings.clone().filter(|_| is_own);
        let outcome = self.submit(backend, fault_log, recordings);
        self.commands.clear();
        self.checked.clear();
        if let Err(error) = &outcome {
            self.written
                .iter()
                .for_each(|fault_state| fault_log.poison(fault_state, error.clone()));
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
            // SAFETY: each command was fit to submit when it was held, and owns its buffers. The
            // holds are behind the queue's lock, and a graph belongs to one device.
            let route = unsafe { lock(&recordings).submit(backend, &self.commands) }?;
            if route != Route::Plain {
                if let Some((first_slot, fault_copy)) = first_slot.zip(self.fault_copy.as_ref()) {
                    // SAFETY: the fault_log's command stays inside its buffer; the lock is as above.
                    unsafe {
                        backend.submit(&[fault_log.collect_from_graph(fault_copy, first_slot)])
                    }?;
                }
                return Ok(route);
            }
            self.set_slots(|slot| slot);
        }
        // SAFETY: as for the recordings.
        unsafe { backend.submit(&self.commands) }?;
        Ok(Route::Plain)
    }

    fn set_slots(&mut self, place: impl Fn(u32) -> u32) {
        for &(position, params, slot) in &self.checked {
            params.set_slot(&mut self.commands[position], place(slot));
        }
    }
}
