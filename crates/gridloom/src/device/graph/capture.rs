//! Commands held back while a graph's closure runs.

use std::sync::Arc;
use std::thread::ThreadId;

use gridloom_backends::{Backend, Command, Dispatch};

use super::fault_copy::Mover;
use super::recordings::{Route, SharedRecordings};
use crate::device::compile::cache::FaultParams;
use crate::device::lock;
use crate::device::queue::fault_log::{GRAPH_SLOTS, Health, Ledger, PERIOD, Touch, Use};
use crate::{Error, Result};

/// One thread's run of a graph.
pub(in crate::device) struct Run {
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
pub(in crate::device) struct Holds {
    runs: Vec<Run>,
    commands: Vec<Command>,
    /// What they write, which is lost if they cannot be submitted.
    written: Vec<Arc<Health>>,
    /// The thread whose commands they are.
    owner: Option<ThreadId>,
    /// The held dispatches that have checks: where each is, and its slot in the ledger.
    checked: Vec<(usize, FaultParams, u32)>,
    /// Compiled for the first native graph that has checks.
    mover: Option<Mover>,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = std::thread::current().id());
    ID.with(|id| *id)
}

impl Holds {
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
            self.runs.push(Run { thread, recordings, route: Route::Plain, failure: None });
        }
        is_outermost
    }

    /// Submits what the calling thread's run still holds, and returns the run.
    pub fn end(&mut self, backend: &dyn Backend, ledger: &mut Ledger) -> Option<Run> {
        let thread = this_thread();
        if self.owner == Some(thread) {
            // A failure is kept in the run.
            self.flush(backend, ledger).ok();
        }
        Some(self.runs.swap_remove(self.run_of(thread)?))
    }

    /// Whether the calling thread is in a run that holds its commands.
    pub fn wants_next(&self) -> bool {
        self.runs.iter().any(|run| run.recordings.is_some() && run.thread == this_thread())
    }

    /// Whether a command of the calling thread can join those that are held.
    pub fn has_room(&self) -> bool {
        self.owner == Some(this_thread()) && self.commands.len() < PERIOD
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    #[inline(always)]
    pub fn hold(&mut self, command: Command) {
        self.owner = Some(this_thread());
        self.commands.push(command);
    }

    /// Takes the arguments out of `passes`.
    pub fn hold_launch(&mut self, passes: &mut [Command], params: Option<FaultParams>, slot: u32) {
        for pass in passes {
            let Command::Dispatch(Dispatch { program, arguments, groups, group }) = pass else {
                continue;
            };
            let (program, arguments) = (program.clone(), std::mem::take(arguments));
            self.checked.extend(params.map(|params| (self.commands.len(), params, slot)));
            self.hold(Command::Dispatch(Dispatch {
                program,
                arguments,
                groups: *groups,
                group: *group,
            }));
        }
    }

    /// Notes what a held command does to its data.
    pub fn note(&mut self, touches: &[Touch<'_>]) {
        let writes = touches.iter().filter(|(_, how)| *how != Use::Read);
        self.written.extend(writes.map(|&(health, _)| health.clone()));
    }

    /// Submits what is held. Only its owner hears of a failure.
    #[inline]
    pub fn flush(&mut self, backend: &dyn Backend, ledger: &mut Ledger) -> Result<()> {
        let Some(owner) = self.owner.take() else { return Ok(()) };
        let is_own = owner == this_thread();
        let run = self.run_of(owner).expect("commands are held only during a run");
        // Where another thread cuts in is chance, so such a batch is not worth recording.
        let recordings = self.runs[run].recordings.clone().filter(|_| is_own);
        let outcome = self.submit(backend, ledger, recordings);
        self.commands.clear();
        self.checked.clear();
        if let Err(error) = &outcome {
            self.written.iter().for_each(|health| ledger.poison(health, error.clone()));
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
        ledger: &Ledger,
        recordings: Option<SharedRecordings>,
    ) -> Result<Route> {
        if let Some(recordings) = recordings {
            let first_slot = self.checked.first().map(|(.., slot)| *slot);
            if first_slot.is_some() && self.mover.is_none() {
                self.mover = Some(Mover::compile(backend)?);
            }
            self.set_slots(|slot| GRAPH_SLOTS + slot - first_slot.unwrap_or(0));
            // SAFETY: each command was fit to submit when it was held, and owns its buffers. The
            // holds are behind the queue's lock, and a graph belongs to one device.
            let route = unsafe { lock(&recordings).submit(backend, &self.commands) }?;
            if route != Route::Plain {
                if let Some((first_slot, mover)) = first_slot.zip(self.mover.as_ref()) {
                    // SAFETY: the ledger's command stays inside its buffer; the lock is as above.
                    unsafe { backend.submit(&[ledger.collect_from_graph(mover, first_slot)]) }?;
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
