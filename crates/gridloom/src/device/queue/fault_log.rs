//! Which data a fault has reached.
//!
//! The host learns of a fault long after it queued the launch, and has queued more work by then. So
//! a launch with checks gets a *slot* in a buffer of fault records on the device, and the
//! [`FaultLog`] logs it, along with every later command that touches what it wrote.
//!
//! The log is divided into *epochs*. An epoch is *sealed* by queueing a copy of its records to the
//! host. It is *settled* when they arrive, by going through its commands and passing each fault
//! from inputs to outputs. The host waits for that only at a `sync`, at a read of data that may be
//! faulted, or when the log has grown too long.
//!
//! # Example
//!
//! | Command | Logged as | On settling |
//! |---|---|---|
//! | 1. A kernel writes `a`, and faults | Slot 0; writes `a` | `a` gets the fault in slot 0 |
//! | 2. `a` is copied to `b` | Reads `a`; overwrites `b` | `b` inherits the fault |
//! | 3. New data is uploaded to `a` | Overwrites `a` | `a` loses its fault |
//! | 4. `c` is filled with zeros | Not logged: no fault can reach it | |
//!
//! Reading `c` leaves the log alone. Reading `b` seals the epoch, settles it, and returns the fault
//! of command 1. Reading `a` succeeds. The thread's next `sync` also returns the fault.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use gridloom_backends::{self as backend, Backend, Buffer, Command, PendingRead};
use gridloom_ir::FaultRecord;

use crate::device::compile::cache::FaultSites;
use crate::device::graph::fault_copy::FaultCopyKernel;
use crate::device::{HardwareId, lock};
use crate::{Error, ErrorKind, Result};

/// An epoch is sealed at this many commands, and a graph captures no more than this many at once.
pub(in crate::device) const EPOCH_COMMANDS: usize = 2048;

/// The slots of one epoch. It cannot be sealed during a capture, so a nearly full epoch may still
/// get a whole batch of captured commands.
const SLOTS: usize = 2 * EPOCH_COMMANDS;

/// The first of [`EPOCH_COMMANDS`] more slots, for native graphs. See `graph/capture.rs`.
pub(in crate::device) const GRAPH_SLOTS: u32 = SLOTS as u32;

/// What a command does to a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessMode {
    Read,
    /// May read and write any part.
    Write,
    /// Writes every element and reads none, so an old fault is forgotten.
    Overwrite,
}

pub(in crate::device) type TensorAccess<'a> = (&'a Arc<FaultState>, AccessMode);

/// What the host knows, without waiting, of whether some data has a fault. The worst is greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FaultStatus {
    Clean,
    Unknown,
    Faulted,
}

/// Whether some data has a fault. It changes only under the queue's lock.
#[derive(Default)]
pub(in crate::device) struct FaultState {
    /// As of the end of the last settled epoch.
    fault: Mutex<Option<Error>>,
    /// Whether `fault` is `Some`, so that data without a fault needs no lock.
    faulted: AtomicBool,
    /// The last epoch that logs a write to the data.
    written_in: AtomicU64,
    /// Whether that epoch is still to be settled, for those who do not hold the lock.
    unsettled: AtomicBool,
    /// Where the open epoch lists this state. It is left over from an earlier epoch unless
    /// [`Epoch::states`] has this very state there.
    index: AtomicUsize,
}

impl FaultState {
    pub fn fault(&self) -> Option<Error> {
        self.faulted.load(Relaxed).then(|| lock(&self.fault).clone()).flatten()
    }

    pub fn status(&self) -> FaultStatus {
        match (self.unsettled.load(Acquire), self.faulted.load(Relaxed)) {
            (true, _) => FaultStatus::Unknown,
            (false, true) => FaultStatus::Faulted,
            (false, false) => FaultStatus::Clean,
        }
    }

    pub fn replace(&self, fault: Option<&Error>) -> Option<Error> {
        if fault.is_none() && !self.faulted.load(Relaxed) {
            return None;
        }
        self.faulted.store(fault.is_some(), Relaxed);
        std::mem::replace(&mut lock(&self.fault), fault.cloned())
    }

    /// The epoch that must be settled before [`fault`](Self::fault) is up to date.
    pub fn written_in(&self) -> u64 {
        self.written_in.load(Relaxed)
    }

    /// Sets the fault, unless there is an earlier one.
    fn add(&self, fault: &Error) {
        if !self.faulted.load(Relaxed) {
            self.replace(Some(fault));
        }
    }
}

thread_local! {
    /// For each device, this thread's earliest fault since its last `sync`.
    static UNREPORTED: RefCell<Vec<(HardwareId, Arc<FaultState>)>> =
        const { RefCell::new(Vec::new()) };
}

fn with_unreported<T>(hardware: HardwareId, mut take: impl FnMut(&Arc<FaultState>) -> T) -> T {
    let found = UNREPORTED.try_with(|all| {
        let mut all = all.borrow_mut();
        match all.iter().find(|(id, _)| *id == hardware) {
            Some((_, state)) => take(state),
            None => take(&all.push_mut((hardware, Arc::default())).1),
        }
    });
    // A thread that is ending has no later `sync` to report to.
    found.unwrap_or_else(|_| take(&Arc::default()))
}

pub(in crate::device) fn take_unreported(hardware: HardwareId) -> Option<Error> {
    with_unreported(hardware, |state| state.replace(None))
}

/// A launch that may fault.
pub(in crate::device) struct FallibleLaunch {
    pub sites: Arc<FaultSites>,
    pub rank: usize,
    pub at: &'static Location<'static>,
}

/// A command in the log.
struct LoggedCommand {
    /// If present, the command has the epoch's next slot.
    launch: Option<FallibleLaunch>,
    /// A failure that the host knew of at once.
    failure: Option<Error>,
    /// The index in [`Epoch::states`] of the state that its thread's next `sync` reports.
    thread: Option<usize>,
    /// How many of [`Epoch::accesses`] are this command's.
    accesses: usize,
}

#[derive(Default)]
struct Epoch {
    entries: Vec<LoggedCommand>,
    /// Each state that the entries name, once.
    states: Vec<Arc<FaultState>>,
    /// The accesses of all the entries in order, each with an index in `states`.
    accesses: Vec<(usize, AccessMode)>,
    slots: usize,
    /// The copy of its records, once it is sealed, unless it has no slots.
    records: Option<Box<dyn PendingRead>>,
}

/// The commands that may fault or pass a fault on, until the host knows. Epochs count from 1.
pub(in crate::device) struct FaultLog {
    hardware: HardwareId,
    records: Buffer,
    /// How many slots may still hold records of sealed epochs.
    stale_slots: usize,
    open: Epoch,
    sealed: VecDeque<Epoch>,
    sealed_entries: usize,
    /// The number of the last settled epoch.
    settled: u64,
    /// A settled epoch, kept for its capacity.
    spare: Epoch,
}

impl FaultLog {
    pub fn new(hardware: HardwareId, backend: &dyn Backend) -> Result<Self> {
        Ok(Self {
            hardware,
            records: backend.allocate((SLOTS + EPOCH_COMMANDS) * FaultRecord::BYTES)?,
            stale_slots: SLOTS + EPOCH_COMMANDS,
            open: Epoch::default(),
            sealed: VecDeque::new(),
            sealed_entries: 0,
            settled: 0,
            spare: Epoch::default(),
        })
    }

    pub fn records(&self) -> &Buffer {
        &self.records
    }

    pub fn open_epoch(&self) -> u64 {
        self.settled + self.sealed.len() as u64 + 1
    }

    pub fn is_full(&self) -> bool {
        self.open.entries.len() >= EPOCH_COMMANDS
    }

    /// The slot of the next [`FallibleLaunch`] to be logged.
    pub fn next_slot(&self) -> u32 {
        self.open.slots as u32
    }

    /// Makes sure that the open epoch's slots start empty.
    pub fn clear_stale_slots(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.stale_slots > 0 {
            let (buffer, bytes) = (self.records.clone(), self.stale_slots * FaultRecord::BYTES);
            // SAFETY: the slots are inside the buffer, and the log is behind the queue's lock.
            unsafe { backend.submit(&[Command::Zero { buffer, offset: 0, bytes }]) }?;
            self.stale_slots = 0;
        }
        Ok(())
    }

    /// The command that moves a native graph's records to the slots from `first` on.
    pub fn collect_from_graph(&self, fault_copy: &FaultCopyKernel, first: u32) -> Command {
        let slots = [SLOTS, first as usize, self.open.slots - first as usize];
        let [from, to, bytes] = slots.map(|slots| slots * FaultRecord::BYTES);
        fault_copy.command(&self.records, from, to, bytes)
    }

    /// Whether the data has a fault, or may turn out to have one.
    pub fn may_be_faulted(&self, state: &FaultState) -> bool {
        state.written_in() > self.settled || state.faulted.load(Relaxed)
    }

    /// Logs a command of the calling thread, unless it can neither fault nor touch faulted data.
    pub fn log(
        &mut self,
        launch: Option<FallibleLaunch>,
        failure: Option<Error>,
        all: &[TensorAccess<'_>],
    ) {
        let may_fault = launch.is_some() || failure.is_some();
        if may_fault || all.iter().any(|(state, _)| self.may_be_faulted(state)) {
            let thread =
                may_fault.then(|| with_unreported(self.hardware, |it| self.open.index_of(it)));
            self.push(LoggedCommand { launch, failure, thread, accesses: 0 }, all);
        }
    }

    /// Gives data a fault that no `sync` reports.
    pub fn poison(&mut self, state: &Arc<FaultState>, error: Error) {
        let entry = LoggedCommand { launch: None, failure: Some(error), thread: None, accesses: 0 };
        self.push(entry, &[(state, AccessMode::Write)]);
    }

    #[inline]
    fn push(&mut self, mut entry: LoggedCommand, accesses: &[TensorAccess<'_>]) {
        let epoch = self.open_epoch();
        for &(state, mode) in accesses {
            if mode != AccessMode::Read {
                state.written_in.store(epoch, Relaxed);
                state.unsettled.store(true, Relaxed);
            } else if !self.may_be_faulted(state) {
                continue;
            }
            let index = self.open.index_of(state);
            self.open.accesses.push((index, mode));
            entry.accesses += 1;
        }
        self.open.slots += usize::from(entry.launch.is_some());
        self.open.entries.push(entry);
    }

    /// Ends the open epoch, all of whose commands must have been submitted.
    pub fn seal(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.open.entries.is_empty() {
            return Ok(());
        }
        if self.open.slots > 0 {
            let bytes = self.open.slots * FaultRecord::BYTES;
            // SAFETY: the slots are inside the buffer, and the log is behind the queue's lock.
            self.open.records = Some(unsafe { backend.read_later(&self.records, 0, bytes) }?);
            self.stale_slots = self.open.slots;
        }
        self.sealed_entries += self.open.entries.len();
        self.sealed.push_back(std::mem::replace(&mut self.open, std::mem::take(&mut self.spare)));

        // Settles the epochs whose records have arrived. If the log is too long, waits for the
        // oldest, while the later ones keep the device busy.
        while let Some(oldest) = self.sealed.front()
            && (self.sealed_entries > 2 * SLOTS
                || oldest.records.as_ref().is_none_or(|records| records.is_ready()))
        {
            self.settle_through(self.settled + 1);
        }
        Ok(())
    }

    /// Waits for the records of the sealed epochs up to `last`, and passes their faults on.
    pub fn settle_through(&mut self, last: u64) {
        while self.settled < last
            && let Some(mut epoch) = self.sealed.pop_front()
        {
            let records = epoch.records.take().map_or(Ok(Vec::new()), PendingRead::wait);
            let faultless =
                records.as_ref().is_ok_and(|bytes| bytes.iter().fold(0, |a, b| a | b) == 0);
            // Slots that came back empty, with no later epoch sealed, need no clearing.
            if faultless && self.sealed.is_empty() && epoch.slots >= self.stale_slots {
                self.stale_slots = 0;
            }
            self.settled += 1;
            self.sealed_entries -= epoch.entries.len();
            epoch.propagate_faults((!faultless).then_some(&records));
            for state in epoch.states.drain(..).filter(|state| state.written_in() <= self.settled) {
                state.unsettled.store(false, Release);
            }
            self.spare = epoch;
        }
    }
}

impl Epoch {
    #[inline]
    fn index_of(&mut self, state: &Arc<FaultState>) -> usize {
        let index = state.index.load(Relaxed);
        if self.states.get(index).is_some_and(|listed| Arc::ptr_eq(listed, state)) {
            return index;
        }
        state.index.store(self.states.len(), Relaxed);
        self.states.push(state.clone());
        self.states.len() - 1
    }

    /// Passes faults from each command's inputs to its outputs, and empties the epoch's commands.
    /// `records` is `None` if no launch faulted.
    fn propagate_faults(&mut self, records: Option<&backend::Result<Vec<u8>>>) {
        let nothing_faulted = records.is_none()
            && self.entries.iter().all(|entry| entry.failure.is_none())
            && self.states.iter().all(|state| !state.faulted.load(Relaxed));
        if nothing_faulted {
            self.entries.clear();
        }
        let (mut slot, mut accesses, states) = (0, self.accesses.as_slice(), &self.states);
        for entry in self.entries.drain(..) {
            let own_accesses;
            (own_accesses, accesses) = accesses.split_at(entry.accesses);
            let mut inputs = own_accesses.iter().filter(|(_, mode)| *mode != AccessMode::Overwrite);
            let inherited = inputs.find_map(|&(index, _)| states[index].fault());

            let recorded = entry.launch.and_then(|launch| {
                slot += 1;
                launch.outcome(records?, slot - 1)
            });
            let own = recorded.or(entry.failure);
            if let Some((fault, thread)) = own.as_ref().zip(entry.thread) {
                states[thread].add(fault);
            }
            // The inherited fault came first, and is the likely cause of any other.
            let fault = inherited.or(own);
            for &(index, mode) in own_accesses {
                let state = &states[index];
                match (mode, &fault) {
                    (AccessMode::Overwrite, _) => drop(state.replace(fault.as_ref())),
                    (AccessMode::Write, Some(fault)) => state.add(fault),
                    _ => {}
                }
            }
        }
        self.accesses.clear();
        self.slots = 0;
    }
}

impl FallibleLaunch {
    fn outcome(&self, records: &backend::Result<Vec<u8>>, slot: usize) -> Option<Error> {
        let error = match records {
            Ok(bytes) => {
                let record = &bytes[slot * FaultRecord::BYTES..][..FaultRecord::BYTES];
                let message = self.sites.describe(&FaultRecord::decode(record)?, self.rank);
                Error::new(ErrorKind::Fault, message)
            }
            // The record could not be read, so the launch may have faulted.
            Err(error) => error.clone().into(),
        };
        Some(error.launched_at(self.at))
    }
}
