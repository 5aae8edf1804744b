//! A device's one queue. Every command passes through here, to be held, timed and logged.
//!
//! Whoever has the `Queue` has its lock, so calls that touch the back end's queue are made one at a
//! time. Regions come from tensors of this device, and launches from its planner.

pub(super) mod fault_log;
pub(super) mod read_later;

use std::panic::Location;
use std::sync::Arc;
use std::time::Instant;

use gridloom_backends::{
    self as backend, Backend, Buffer, Command, PendingRead, Place, Task, Timing,
};
use smallvec::SmallVec;

use self::fault_log::{Check, Health, Ledger, Touch, Use};
use super::compile::cache::Compiled;
use super::graph::capture::{Holds, Run};
use super::graph::recordings::SharedRecordings;
use super::profile::CommandKind;
use super::profile::collect::{self, Clock, Label};
use super::{Device, HardwareId, Tensor};
use crate::{Error, Result};

/// A launch that the planner has accepted for a device.
pub(crate) struct Launch<'a> {
    pub kernel: &'a Compiled,
    /// Dispatches. Any argument will do for the hidden fault parameters: the queue fills them in.
    pub passes: &'a mut [Command],
    /// The number of axes in the grid.
    pub rank: usize,
    pub tensors: &'a [(&'a Tensor, Use)],
    pub at: &'static Location<'static>,
}

impl Device {
    /// Queues or holds a launch as one command, and tracks its faults.
    pub(crate) fn run(&self, launch: Launch<'_>) -> Result<()> {
        let mut touches = SmallVec::<[Touch<'_>; 8]>::new();
        for (tensor, how) in launch.tensors {
            self.expect_same(tensor.device())?;
            touches.push(tensor.touch(*how));
        }
        let mut queue = self.hardware().queue();
        if launch.passes.is_empty() {
            return queue.track(&touches);
        }
        queue.launch(launch.kernel, launch.passes, launch.rank, launch.at, &touches)
    }
}

/// Bytes of a buffer; at least one.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    pub buffer: &'a Buffer,
    pub offset: usize,
    pub bytes: usize,
}

/// A copy to the host that is under way.
pub(super) struct Download {
    /// Nothing for an empty tensor.
    pub bytes: Option<Box<dyn PendingRead>>,
    /// The copy's own, so that later writes to the source do not change it.
    pub health: Arc<Health>,
}

pub(super) struct Queue {
    hardware: HardwareId,
    device_id: Arc<str>,
    backend: Arc<dyn Backend>,
    ledger: Ledger,
    holds: Holds,
    /// Whether the back end has been seen to time commands itself.
    has_clock: bool,
}

impl Queue {
    pub(super) fn new(hardware: HardwareId, id: &str, backend: Arc<dyn Backend>) -> Result<Self> {
        let ledger = Ledger::new(hardware, &*backend)?;
        let holds = Holds::default();
        Ok(Self { hardware, device_id: id.into(), backend, ledger, holds, has_clock: false })
    }

    pub(super) fn launch(
        &mut self,
        kernel: &Compiled,
        passes: &mut [Command],
        rank: usize,
        at: &'static Location<'static>,
        touches: &[Touch<'_>],
    ) -> Result<()> {
        let held = self.admit()?;
        let (params, slot) = (kernel.checks().map(|it| it.params), self.ledger.next_slot());
        if let Some(params) = params {
            self.ledger.clear_stale_slots(&*self.backend)?;
            for pass in passes.iter_mut() {
                params.set_records(pass, self.ledger.records());
                params.set_slot(pass, slot);
            }
        }
        let check = kernel.checks().map(|checks| Check { checks, rank, at });
        if held {
            self.holds.hold_launch(passes, params, slot);
            self.holds.note(touches);
            self.ledger.log(check, None, touches);
            return Ok(());
        }

        let (mut started, mut finding) = (false, None);
        let label = Label { name: kernel.name(), kind: CommandKind::Kernel, at, bytes: None };
        let outcome = self.timed(label, |backend| {
            for pass in passes.chunks(1) {
                // SAFETY: the planner has checked the launch against this device; see the module.
                match unsafe { backend.submit(pass) } {
                    Err(found @ backend::Error::Checked(_)) => drop(finding.get_or_insert(found)),
                    submitted => submitted?,
                }
                started = true;
            }
            Ok(())
        });
        if started {
            // A launch that the driver gave up on halfway leaves no data worth reading.
            let failure = finding.map(Error::from).or(outcome.clone().err());
            self.ledger.log(check, failure.map(|error| error.launched_at(at)), touches);
        }
        outcome
    }

    /// Queues or holds a copy or a fill.
    pub(super) fn enqueue(
        &mut self,
        label: Label<'_>,
        command: Command,
        touches: &[Touch<'_>],
    ) -> Result<()> {
        if self.admit()? {
            self.holds.hold(command);
            self.holds.note(touches);
        } else {
            // SAFETY: see the module.
            self.timed(label, |backend| unsafe { backend.submit(std::slice::from_ref(&command)) })?;
        }
        self.ledger.log(None, None, touches);
        Ok(())
    }

    /// Queues a task that the back end has a library for. A graph cannot record what a library
    /// does, so this is never held: it ends the batch, as an upload does.
    pub(super) fn call_library(
        &mut self,
        label: Label<'_>,
        task: &Task,
        places: &[Place<'_>],
        touches: &[Touch<'_>],
    ) -> Result<()> {
        self.flush()?;
        self.admit()?;
        // SAFETY: `Device::call_library` has checked the task against its tensors.
        self.timed(label, |backend| unsafe { backend.call_library(task, places) })?;
        self.ledger.log(None, None, touches);
        Ok(())
    }

    /// Passes faults on for a command that has nothing to run.
    pub(super) fn track(&mut self, touches: &[Touch<'_>]) -> Result<()> {
        self.admit()?;
        self.ledger.log(None, None, touches);
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        label: Label<'_>,
        region: Option<Region<'_>>,
        touch: Touch<'_>,
        data: &[u8],
    ) -> Result<()> {
        self.flush()?;
        self.admit()?;
        if let Some(Region { buffer, offset, bytes }) = region {
            // SAFETY: see the module.
            self.timed(label, |backend| unsafe { backend.write(buffer, offset, &data[..bytes]) })?;
        }
        self.ledger.log(None, None, &[touch]);
        Ok(())
    }

    pub(super) fn read(
        &mut self,
        label: Label<'_>,
        region: Option<Region<'_>>,
        health: &Health,
        into: &mut [u8],
    ) -> Result<()> {
        // The records go first, so that one wait covers them and the data.
        self.request_records(health)?;
        if let Some(Region { buffer, offset, bytes }) = region {
            let into = &mut into[..bytes];
            // SAFETY: see the module.
            self.timed(label, |backend| unsafe { backend.read(buffer, offset, into) })?;
            collect::write_trace_so_far(self.hardware);
        }
        self.fault_of(health).map_or(Ok(()), Err)
    }

    pub(super) fn read_later(
        &mut self,
        label: Label<'_>,
        region: Option<Region<'_>>,
        source: &Arc<Health>,
    ) -> Result<Download> {
        let mut download = Download { bytes: None, health: Arc::default() };
        self.track(&[(source, Use::Read), (&download.health, Use::Overwrite)])?;
        self.request_records(&download.health)?;
        if let Some(Region { buffer, offset, bytes }) = region {
            self.timed(label, |backend| {
                // SAFETY: see the module.
                download.bytes = Some(unsafe { backend.read_later(buffer, offset, bytes) }?);
                Ok(())
            })?;
        }
        Ok(download)
    }

    /// Submits what is held, and asks for the fault records that `health` depends on.
    fn request_records(&mut self, health: &Health) -> Result<()> {
        self.flush()?;
        if health.written_in() == self.ledger.open_period() {
            self.ledger.seal(&*self.backend)?;
        }
        Ok(())
    }

    /// The fault of data whose records have been asked for.
    pub(super) fn fault_of(&mut self, health: &Health) -> Option<Error> {
        self.ledger.settle_through(health.written_in());
        health.fault()
    }

    pub(super) fn take_fault(&mut self, health: &Health) -> Option<Error> {
        if !self.ledger.doubts(health) {
            return None;
        }
        // Commands that read the data before now must still find its fault.
        match self.seal() {
            Ok(period) => self.ledger.settle_through(period),
            Err(error) => return Some(error),
        }
        health.replace(None)
    }

    pub(super) fn poison(&mut self, health: &Arc<Health>, error: Error) {
        self.ledger.poison(health, error);
    }

    /// Submits what is held, and asks for all fault records. Returns the last period to settle.
    pub(super) fn seal(&mut self) -> Result<u64> {
        self.flush()?;
        self.ledger.seal(&*self.backend)?;
        Ok(self.ledger.open_period() - 1)
    }

    pub(super) fn settle_through(&mut self, period: u64) {
        self.ledger.settle_through(period);
    }

    /// Starts holding the calling thread's commands, unless an outer run already does.
    pub(super) fn begin_run(&mut self, recordings: Option<&SharedRecordings>) -> bool {
        self.holds.begin(recordings)
    }

    pub(super) fn end_run(&mut self) -> Option<Run> {
        self.holds.end(&*self.backend, &mut self.ledger)
    }

    /// Makes way for a command of the calling thread, and says whether to hold it.
    #[inline]
    fn admit(&mut self) -> Result<bool> {
        let held = self.holds.wants_next() && !collect::is_watching(self.hardware);
        if !(held && self.holds.has_room()) {
            self.flush()?;
        }
        if self.ledger.is_full() && self.holds.is_empty() {
            self.ledger.seal(&*self.backend)?;
        }
        Ok(held)
    }

    /// Submits what is held.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.holds.flush(&*self.backend, &mut self.ledger)
    }

    /// Runs `work`, as one timed command if a profile or a trace is watching.
    #[inline]
    fn timed(
        &mut self,
        label: Label<'_>,
        mut work: impl FnMut(&dyn Backend) -> backend::Result<()>,
    ) -> Result<()> {
        match collect::is_watching(self.hardware) {
            true => self.time(label, &mut work),
            false => Ok(work(&*self.backend)?),
        }
    }

    #[cold]
    fn time(
        &mut self,
        label: Label<'_>,
        work: &mut dyn FnMut(&dyn Backend) -> backend::Result<()>,
    ) -> Result<()> {
        let backend = &*self.backend;
        let queued = Instant::now();
        if !self.has_clock {
            backend.sync()?;
        }
        let start = Instant::now();
        let clock = match backend.timed(&mut || work(backend))? {
            Some(timer) => Clock::Device(timer),
            None => {
                backend.sync()?;
                Clock::Host(Timing { queued, start, end: Instant::now() })
            }
        };
        self.has_clock = matches!(clock, Clock::Device(_));
        collect::note_command(self.hardware, &self.device_id, label, clock);
        Ok(())
    }
}
