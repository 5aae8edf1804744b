//! Which data a fault has reached.
//!
//! The host learns of a fault long after it queued the launch, and more work by then. So a launch
//! with checks gets a slot in a buffer of fault records, and the [`Ledger`] logs it, along with
//! every later command that touches what it wrote. A *period* of the log is *sealed* by queueing a
//! copy of its records to the host, and *settled* when they arrive, by going through the log and
//! passing each fault from inputs to outputs. Nothing waits for that but a read of data in doubt, a
//! `sync`, or a log that has grown too long.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gridloom_backends::{self as backend, Backend, Buffer, Command, PendingRead};
use gridloom_ir::FaultRecord;

use crate::device::compile::cache::Checks;
use crate::device::graph::fault_copy::Mover;
use crate::device::{HardwareId, lock};
use crate::{Error, ErrorKind, Result};

/// A period is sealed at this many commands, and a graph holds back no more than this many.
pub(in crate::device) const PERIOD: usize = 2048;

/// A period that is nearly full may still take a whole run of a graph.
const SLOTS: usize = 2 * PERIOD;

/// The first of [`PERIOD`] more slots. A native graph writes to these, the same on every run, and
/// its records are then moved to the slots that the log knows.
pub(in crate::device) const GRAPH_SLOTS: u32 = SLOTS as u32;

/// What a command does to a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    /// May read and write any part.
    Write,
    /// Writes every element and reads none, so an old fault is forgotten.
    Overwrite,
}

pub(in crate::device) type Touch<'a> = (&'a Arc<Health>, Use);

/// Whether some data has a fault. It changes only under the queue's lock.
#[derive(Default)]
pub(in crate::device) struct Health {
    /// As of the end of the last settled period.
    fault: Mutex<Option<Error>>,
    /// Mirrors `fault`, to spare sound data the lock.
    faulted: AtomicBool,
    /// The last period that logs a write to the data.
    written_in: AtomicU64,
    /// Its place among the open period's healths, if what is in that place is indeed this.
    place: AtomicUsize,
}

impl Health {
    pub fn fault(&self) -> Option<Error> {
        self.faulted.load(Relaxed).then(|| lock(&self.fault).clone()).flatten()
    }

    pub fn replace(&self, fault: Option<&Error>) -> Option<Error> {
        if fault.is_none() && !self.faulted.load(Relaxed) {
            return None;
        }
        self.faulted.store(fault.is_some(), Relaxed);
        std::mem::replace(&mut lock(&self.fault), fault.cloned())
    }

    /// The period that must be settled before [`fault`](Self::fault) is up to date.
    pub fn written_in(&self) -> u64 {
        self.written_in.load(Relaxed)
    }

    /// Keeps the earlier of two faults.
    fn add(&self, fault: &Error) {
        if !self.faulted.load(Relaxed) {
            self.replace(Some(fault));
        }
    }
}

thread_local! {
    /// For each device, this thread's earliest fault since its last `sync`.
    static UNREPORTED: RefCell<Vec<(HardwareId, Arc<Health>)>> = const { RefCell::new(Vec::new()) };
}

fn with_unreported<T>(hardware: HardwareId, mut take: impl FnMut(&Arc<Health>) -> T) -> T {
    let found = UNREPORTED.try_with(|all| {
        let mut all = all.borrow_mut();
        match all.iter().find(|(id, _)| *id == hardware) {
            Some((_, health)) => take(health),
            None => take(&all.push_mut((hardware, Arc::default())).1),
        }
    });
    // A thread that is ending has no later `sync` to report to.
    found.unwrap_or_else(|_| take(&Arc::default()))
}

pub(in crate::device) fn take_unreported(hardware: HardwareId) -> Option<Error> {
    with_unreported(hardware, |health| health.replace(None))
}

/// A launch that may fault.
pub(in crate::device) struct Check {
    pub checks: &'static Checks,
    pub rank: usize,
    pub at: &'static Location<'static>,
}

/// A command in the log.
struct Entry {
    /// Owns the period's next slot.
    check: Option<Check>,
    /// A failure that the host knew of at once.
    failure: Option<Error>,
    /// The place of the health in which the thread that queued it looks for its faults.
    thread: Option<usize>,
    /// How many of the period's touches are its own.
    touches: usize,
}

#[derive(Default)]
struct Period {
    entries: Vec<Entry>,
    /// Each health that the entries name, once.
    healths: Vec<Arc<Health>>,
    touches: Vec<(usize, Use)>,
    slots: usize,
    /// The copy of its records, once it is sealed, unless it has no slots.
    records: Option<Box<dyn PendingRead>>,
}

/// The log of commands whose outcome is in doubt. Periods are numbered from 1.
pub(in crate::device) struct Ledger {
    hardware: HardwareId,
    records: Buffer,
    /// How many slots may still hold records of sealed periods.
    stale_slots: usize,
    open: Period,
    sealed: VecDeque<Period>,
    sealed_entries: usize,
    settled: u64,
    /// A settled period, kept for its capacity.
    spare: Period,
}

impl Ledger {
    pub fn new(hardware: HardwareId, backend: &dyn Backend) -> Result<Self> {
        Ok(Self {
            hardware,
            records: backend.allocate((SLOTS + PERIOD) * FaultRecord::BYTES)?,
            stale_slots: SLOTS + PERIOD,
            open: Period::default(),
            sealed: VecDeque::new(),
            sealed_entries: 0,
            settled: 0,
            spare: Period::default(),
        })
    }

    pub fn records(&self) -> &Buffer {
        &self.records
    }

    pub fn open_period(&self) -> u64 {
        self.settled + self.sealed.len() as u64 + 1
    }

    pub fn is_full(&self) -> bool {
        self.open.entries.len() >= PERIOD
    }

    /// The slot of the next [`Check`] to be logged.
    pub fn next_slot(&self) -> u32 {
        self.open.slots as u32
    }

    /// Makes sure that the open period's slots start empty.
    pub fn clear_stale_slots(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.stale_slots > 0 {
            let (buffer, bytes) = (self.records.clone(), self.stale_slots * FaultRecord::BYTES);
            // SAFETY: the slots are inside the buffer, and the ledger is behind the queue's lock.
            unsafe { backend.submit(&[Command::Zero { buffer, offset: 0, bytes }]) }?;
            self.stale_slots = 0;
        }
        Ok(())
    }

    /// The command that moves a native graph's records to the slots from `first` on.
    pub fn collect_from_graph(&self, mover: &Mover, first: u32) -> Command {
        let slots = [SLOTS, first as usize, self.open.slots - first as usize];
        let [from, to, bytes] = slots.map(|slots| slots * FaultRecord::BYTES);
        mover.command(&self.records, from, to, bytes)
    }

    /// Whether the data has a fault, or may turn out to have one.
    pub fn doubts(&self, health: &Health) -> bool {
        health.written_in() > self.settled || health.faulted.load(Relaxed)
    }

    /// Logs a command of the calling thread, unless nothing about it is in doubt.
    pub fn log(&mut self, check: Option<Check>, failure: Option<Error>, all: &[Touch<'_>]) {
        let may_fault = check.is_some() || failure.is_some();
        if may_fault || all.iter().any(|(health, _)| self.doubts(health)) {
            let thread =
                may_fault.then(|| with_unreported(self.hardware, |it| self.open.place_of(it)));
            self.push(Entry { check, failure, thread, touches: 0 }, all);
        }
    }

    /// Gives data a fault that no `sync` reports.
    pub fn poison(&mut self, health: &Arc<Health>, error: Error) {
        let entry = Entry { check: None, failure: Some(error), thread: None, touches: 0 };
        self.push(entry, &[(health, Use::Write)]);
    }

    #[inline]
    fn push(&mut self, mut entry: Entry, touches: &[Touch<'_>]) {
        let period = self.open_period();
        for &(health, how) in touches {
            if how != Use::Read {
                health.written_in.store(period, Relaxed);
            } else if !self.doubts(health) {
                continue;
            }
            let place = self.open.place_of(health);
            self.open.touches.push((place, how));
            entry.touches += 1;
        }
        self.open.slots += usize::from(entry.check.is_some());
        self.open.entries.push(entry);
    }

    /// Ends the open period, all of whose commands must have been submitted.
    pub fn seal(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.open.entries.is_empty() {
            return Ok(());
        }
        if self.open.slots > 0 {
            let bytes = self.open.slots * FaultRecord::BYTES;
            // SAFETY: the slots are inside the buffer, and the ledger is behind the queue's lock.
            self.open.records = Some(unsafe { backend.read_later(&self.records, 0, bytes) }?);
            self.stale_slots = self.open.slots;
        }
        self.sealed_entries += self.open.entries.len();
        self.sealed.push_back(std::mem::replace(&mut self.open, std::mem::take(&mut self.spare)));

        // Waiting for all but the last periods bounds the log, and still leaves the device work.
        while let Some(oldest) = self.sealed.front()
            && (self.sealed_entries > 2 * SLOTS
                || oldest.records.as_ref().is_none_or(|records| records.is_ready()))
        {
            self.settle_through(self.settled + 1);
        }
        Ok(())
    }

    /// Waits for the records of the sealed periods up to `last`, and passes their faults on.
    pub fn settle_through(&mut self, last: u64) {
        while self.settled < last
            && let Some(mut period) = self.sealed.pop_front()
        {
            let records = period.records.take().map_or(Ok(Vec::new()), PendingRead::wait);
            let faultless =
                records.as_ref().is_ok_and(|bytes| bytes.iter().fold(0, |a, b| a | b) == 0);
            if faultless && self.sealed.is_empty() && period.slots >= self.stale_slots {
                self.stale_slots = 0;
            }
            self.settled += 1;
            self.sealed_entries -= period.entries.len();
            period.pass_faults_on((!faultless).then_some(&records));
            self.spare = period;
        }
    }
}

impl Period {
    #[inline]
    fn place_of(&mut self, health: &Arc<Health>) -> usize {
        let place = health.place.load(Relaxed);
        if self.healths.get(place).is_some_and(|listed| Arc::ptr_eq(listed, health)) {
            return place;
        }
        health.place.store(self.healths.len(), Relaxed);
        self.healths.push(health.clone());
        self.healths.len() - 1
    }

    /// Goes through the log, and empties it. There are no `records` if all were empty.
    fn pass_faults_on(&mut self, records: Option<&backend::Result<Vec<u8>>>) {
        let is_sound = records.is_none()
            && self.entries.iter().all(|entry| entry.failure.is_none())
            && self.healths.iter().all(|health| !health.faulted.load(Relaxed));
        if is_sound {
            self.entries.clear();
        }
        let (mut slot, mut touches, healths) = (0, self.touches.as_slice(), &self.healths);
        for entry in self.entries.drain(..) {
            let own_touches;
            (own_touches, touches) = touches.split_at(entry.touches);
            let mut inputs = own_touches.iter().filter(|(_, how)| *how != Use::Overwrite);
            let inherited = inputs.find_map(|&(place, _)| healths[place].fault());

            let recorded = entry.check.and_then(|check| {
                slot += 1;
                check.outcome(records?, slot - 1)
            });
            let own = recorded.or(entry.failure);
            if let Some((fault, thread)) = own.as_ref().zip(entry.thread) {
                healths[thread].add(fault);
            }
            // The inherited fault came first, and is the likely cause of any other.
            let fault = inherited.or(own);
            for &(place, how) in own_touches {
                let health = &healths[place];
                match (how, &fault) {
                    (Use::Overwrite, _) => drop(health.replace(fault.as_ref())),
                    (Use::Write, Some(fault)) => health.add(fault),
                    _ => {}
                }
            }
        }
        self.touches.clear();
        self.healths.clear();
        self.slots = 0;
    }
}

impl Check {
    fn outcome(&self, records: &backend::Result<Vec<u8>>, slot: usize) -> Option<Error> {
        let error = match records {
            Ok(bytes) => {
                let record = &bytes[slot * FaultRecord::BYTES..][..FaultRecord::BYTES];
                let message = self.checks.describe(&FaultRecord::decode(record)?, self.rank);
                Error::new(ErrorKind::Fault, message)
            }
            // Without its record, a launch cannot be called sound.
            Err(error) => error.clone().into(),
        };
        Some(error.launched_at(self.at))
    }
}
