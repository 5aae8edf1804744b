//! A device's one queue. Every command passes through here, to be captured, timed and logged.
//!
//! # Safety
//!
//! The back end trusts its caller in two ways, and each `unsafe` call below relies on both:
//!
//! - Calls that use its queue are made one at a time. A `Queue` is only reached through its lock.
//! - Commands are valid. Each [`ByteRange`] comes from a tensor of this device, and each
//!   [`Launch`] from the planner.

pub(super) mod fault_log;
pub(super) mod read_later;

use std::panic::Location;
use std::sync::Arc;
use std::time::Instant;

use gridloom_backends::{
    self as backend, Backend, Buffer, Command, PendingRead, Place, Task, Timing,
};
use smallvec::SmallVec;

use self::fault_log::{AccessMode, FallibleLaunch, FaultLog, FaultState, TensorAccess};
use super::compile::cache::CompiledKernel;
use super::graph::capture::{Capture, GraphRun};
use super::graph::recordings::SharedRecordings;
use super::profile::CommandKind;
use super::profile::collect::{self, Clock, CommandLabel};
use super::{Device, HardwareId, Tensor};
use crate::{Error, Result};

/// A launch that the planner has accepted for a device.
pub(crate) struct Launch<'a> {
    pub kernel: &'a CompiledKernel,
    /// One dispatch for each pass. The queue overwrites the arguments of the hidden fault
    /// parameters.
    pub passes: &'a mut [Command],
    /// The number of axes in the grid.
    pub rank: usize,
    pub tensors: &'a [(&'a Tensor, AccessMode)],
    pub at: &'static Location<'static>,
}

impl Device {
    /// Queues or captures a launch as one command, and tracks its faults.
    pub(crate) fn run(&self, launch: Launch<'_>) -> Result<()> {
        let mut accesses = SmallVec::<[TensorAccess<'_>; 8]>::new();
        for (tensor, mode) in launch.tensors {
            self.expect_same(tensor.device())?;
            accesses.push(tensor.access(*mode));
        }
        let mut queue = self.hardware().queue();
        if launch.passes.is_empty() {
            return queue.track(&accesses);
        }
        queue.launch(launch.kernel, launch.passes, launch.rank, launch.at, &accesses)
    }
}

/// A range of a buffer, never empty.
#[derive(Clone, Copy)]
pub(super) struct ByteRange<'a> {
    pub buffer: &'a Buffer,
    pub offset: usize,
    pub bytes: usize,
}

/// A copy to the host that is under way.
pub(super) struct Download {
    /// `None` for an empty tensor.
    pub bytes: Option<Box<dyn PendingRead>>,
    /// A state of the copy's own, so that later writes to the source do not change its fault.
    pub fault_state: Arc<FaultState>,
}

pub(super) struct Queue {
    hardware: HardwareId,
    device_id: Arc<str>,
    backend: Arc<dyn Backend>,
    fault_log: FaultLog,
    capture: Capture,
    /// Whether the back end has been seen to time commands itself.
    has_clock: bool,
}

impl Queue {
    pub(super) fn new(hardware: HardwareId, id: &str, backend: Arc<dyn Backend>) -> Result<Self> {
        let fault_log = FaultLog::new(hardware, &*backend)?;
        let capture = Capture::default();
        Ok(Self { hardware, device_id: id.into(), backend, fault_log, capture, has_clock: false })
    }

    pub(super) fn launch(
        &mut self,
        kernel: &CompiledKernel,
        passes: &mut [Command],
        rank: usize,
        at: &'static Location<'static>,
        accesses: &[TensorAccess<'_>],
    ) -> Result<()> {
        let captured = self.make_room()?;
        let (params, slot) = (kernel.fault_sites().map(|it| it.params), self.fault_log.next_slot());
        if let Some(params) = params {
            self.fault_log.clear_stale_slots(&*self.backend)?;
            for pass in passes.iter_mut() {
                params.set_records(pass, self.fault_log.records());
                params.set_slot(pass, slot);
            }
        }
        let fallible =
            kernel.fault_sites().map(|sites| FallibleLaunch { sites: sites.clone(), rank, at });
        if captured {
            self.capture.push_launch(passes, params, slot);
            self.capture.note_writes(accesses);
            self.fault_log.log(fallible, None, accesses);
            return Ok(());
        }

        let (mut started, mut finding) = (false, None);
        let label =
            CommandLabel { name: kernel.name(), kind: CommandKind::Kernel, at, bytes: None };
        let outcome = self.timed(label, |backend| {
            for pass in passes.chunks(1) {
                // SAFETY: the queue is locked, and the planner has accepted the launch.
                match unsafe { backend.submit(pass) } {
                    Err(found @ backend::Error::Checked(_)) => drop(finding.get_or_insert(found)),
                    submitted => submitted?,
                }
                started = true;
            }
            Ok(())
        });
        if started {
            // If a later pass was refused, the outputs are half written, so they get the error.
            let failure = finding.map(Error::from).or(outcome.clone().err());
            self.fault_log.log(fallible, failure.map(|error| error.launched_at(at)), accesses);
        }
        outcome
    }

    /// Queues or captures a copy or a fill.
    pub(super) fn enqueue(
        &mut self,
        label: CommandLabel<'_>,
        command: Command,
        accesses: &[TensorAccess<'_>],
    ) -> Result<()> {
        if self.make_room()? {
            self.capture.push(command);
            self.capture.note_writes(accesses);
        } else {
            // SAFETY: the queue is locked, and the range is of a tensor on this device.
            self.timed(label, |backend| unsafe { backend.submit(std::slice::from_ref(&command)) })?;
        }
        self.fault_log.log(None, None, accesses);
        Ok(())
    }

    /// Queues a call of a back end's library.
    pub(super) fn call_library(
        &mut self,
        label: CommandLabel<'_>,
        task: &Task,
        places: &[Place<'_>],
        accesses: &[TensorAccess<'_>],
    ) -> Result<()> {
        // SAFETY: `Device::call_library` has checked the task against its tensors.
        self.unrecorded(label, accesses, |backend| unsafe { backend.call_library(task, places) })
    }

    /// Has `work` queue a command that a graph cannot record. The captured commands are submitted
    /// first, as they are before an upload.
    pub(super) fn unrecorded(
        &mut self,
        label: CommandLabel<'_>,
        accesses: &[TensorAccess<'_>],
        work: impl FnMut(&dyn Backend) -> backend::Result<()>,
    ) -> Result<()> {
        self.flush()?;
        self.make_room()?;
        self.timed(label, work)?;
        self.fault_log.log(None, None, accesses);
        Ok(())
    }

    /// Logs a command that has nothing to run, so that faults still pass from its inputs to its
    /// outputs.
    pub(super) fn track(&mut self, accesses: &[TensorAccess<'_>]) -> Result<()> {
        self.make_room()?;
        self.fault_log.log(None, None, accesses);
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        label: CommandLabel<'_>,
        range: Option<ByteRange<'_>>,
        access: TensorAccess<'_>,
        data: &[u8],
    ) -> Result<()> {
        self.flush()?;
        self.make_room()?;
        if let Some(ByteRange { buffer, offset, bytes }) = range {
            // SAFETY: the queue is locked, and the range is of a tensor on this device.
            self.timed(label, |backend| unsafe { backend.write(buffer, offset, &data[..bytes]) })?;
        }
        self.fault_log.log(None, None, &[access]);
        Ok(())
    }

    pub(super) fn read(
        &mut self,
        label: CommandLabel<'_>,
        range: Option<ByteRange<'_>>,
        fault_state: &FaultState,
        into: &mut [u8],
    ) -> Result<()> {
        // The records go first, so that one wait covers them and the data.
        self.request_records(fault_state)?;
        if let Some(ByteRange { buffer, offset, bytes }) = range {
            let into = &mut into[..bytes];
            // SAFETY: the queue is locked, and the range is of a tensor on this device.
            self.timed(label, |backend| unsafe { backend.read(buffer, offset, into) })?;
            collect::write_trace_so_far(self.hardware);
        }
        self.fault_of(fault_state).map_or(Ok(()), Err)
    }

    pub(super) fn settle(&mut self, fault_state: &FaultState) -> Result<()> {
        self.request_records(fault_state)?;
        self.fault_of(fault_state).map_or(Ok(()), Err)
    }

    pub(super) fn read_later(
        &mut self,
        label: CommandLabel<'_>,
        range: Option<ByteRange<'_>>,
        source: &Arc<FaultState>,
    ) -> Result<Download> {
        let mut download = Download { bytes: None, fault_state: Arc::default() };
        self.track(&[(source, AccessMode::Read), (&download.fault_state, AccessMode::Overwrite)])?;
        self.request_records(&download.fault_state)?;
        if let Some(ByteRange { buffer, offset, bytes }) = range {
            self.timed(label, |backend| {
                // SAFETY: the queue is locked, and the range is of a tensor on this device.
                download.bytes = Some(unsafe { backend.read_later(buffer, offset, bytes) }?);
                Ok(())
            })?;
        }
        Ok(download)
    }

    /// Submits the captured commands, and starts fetching the fault records that `fault_state`
    /// depends on.
    fn request_records(&mut self, fault_state: &FaultState) -> Result<()> {
        self.flush()?;
        if fault_state.written_in() == self.fault_log.open_epoch() {
            self.fault_log.seal(&*self.backend)?;
        }
        Ok(())
    }

    /// Waits to learn the fault of some data. `request_records` must have been called for it.
    pub(super) fn fault_of(&mut self, fault_state: &FaultState) -> Option<Error> {
        self.fault_log.settle_through(fault_state.written_in());
        fault_state.fault()
    }

    pub(super) fn take_fault(&mut self, fault_state: &FaultState) -> Option<Error> {
        if !self.fault_log.may_be_faulted(fault_state) {
            return None;
        }
        // Logged commands that read the data must inherit its fault before that is cleared.
        match self.seal() {
            Ok(epoch) => self.fault_log.settle_through(epoch),
            Err(error) => return Some(error),
        }
        fault_state.replace(None)
    }

    pub(super) fn poison(&mut self, fault_state: &Arc<FaultState>, error: Error) {
        self.fault_log.poison(fault_state, error);
    }

    /// Submits the captured commands, and starts fetching all fault records. Returns the last
    /// sealed epoch.
    pub(super) fn seal(&mut self) -> Result<u64> {
        self.flush()?;
        self.fault_log.seal(&*self.backend)?;
        Ok(self.fault_log.open_epoch() - 1)
    }

    pub(super) fn settle_through(&mut self, epoch: u64) {
        self.fault_log.settle_through(epoch);
    }

    /// Starts capturing the calling thread's commands. Returns false if the thread is already in a
    /// run.
    pub(super) fn begin_run(&mut self, recordings: Option<&SharedRecordings>) -> bool {
        self.capture.begin(recordings)
    }

    pub(super) fn end_run(&mut self) -> Option<GraphRun> {
        self.capture.end(&*self.backend, &mut self.fault_log)
    }

    /// Readies the queue for a command of the calling thread, and says whether to capture it.
    /// Commands that the new one cannot join are submitted first, and a full epoch is sealed.
    #[inline]
    fn make_room(&mut self) -> Result<bool> {
        let captured = self.capture.is_capturing() && !collect::is_watching(self.hardware);
        if !(captured && self.capture.has_room()) {
            self.flush()?;
        }
        if self.fault_log.is_full() && self.capture.is_empty() {
            self.fault_log.seal(&*self.backend)?;
        }
        Ok(captured)
    }

    /// Submits the captured commands.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.capture.flush(&*self.backend, &mut self.fault_log)
    }

    /// Runs `work`, as one timed command if a profile or a trace is watching.
    #[inline]
    fn timed(
        &mut self,
        label: CommandLabel<'_>,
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
        label: CommandLabel<'_>,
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
