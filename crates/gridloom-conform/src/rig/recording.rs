//! Command buffers, of any revision.

use std::cell::Cell;
use std::ptr::null_mut;

use cl3::command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use gridloom_backends::opencl::api::call::Handle;
use gridloom_backends::opencl::api::entries::*;
use gridloom_backends::opencl::api::{Event, Kernel};

use super::{Grid, Query, Rig, eventually, handles};
use crate::finding::{Finding, need, same, skip};

const CAPABILITY_OUT_OF_ORDER: u64 = 8;

#[derive(Clone, Copy)]
pub enum State {
    Recording,
    Executable,
    /// Before 0.9.8.
    Pending,
    /// Since mutable dispatch 0.9.5: some arguments are still unset.
    Finalized,
}

impl State {
    fn code(self) -> u32 {
        match self {
            Self::Recording => 0,
            Self::Executable => 1,
            Self::Pending | Self::Finalized => 2,
        }
    }
}

pub struct Recording {
    pub entries: Entries,
    pub raw: Handle,
    references: Cell<u32>,
}

impl Rig {
    pub const SUPPORTED_QUEUE_PROPERTIES: u32 = 0x129A;

    pub fn entries(&self) -> Finding<Entries> {
        self.need_extension(COMMAND_BUFFER)?;
        Entries::of(self.device)
            .map_or_else(|| skip(format!("the revision of {COMMAND_BUFFER} is unknown")), Ok)
    }

    /// The revision of an extension that the check cannot do without.
    pub fn revision(&self, extension: &str) -> Finding<Revision> {
        self.entries()?;
        self.need_extension(extension)?;
        let revision = self.device.extension_version(extension);
        revision.map_or_else(|| skip(format!("the revision of {extension} is unknown")), Ok)
    }

    /// For a rule that came with this revision.
    pub fn since(&self, extension: &str, first @ [major, minor, patch]: Revision) -> Finding {
        let reason = format!("the device's {extension} predates {major}.{minor}.{patch}");
        need(self.revision(extension)? >= first, reason)
    }

    /// For a rule that this revision did away with.
    pub fn before(&self, extension: &str, last @ [major, minor, patch]: Revision) -> Finding {
        let reason = format!("{extension} dropped the rule in {major}.{minor}.{patch}");
        need(self.revision(extension)? < last, reason)
    }

    /// Whether its command buffers have this capability.
    pub fn can(&self, capability: u64) -> Finding<bool> {
        self.entries()?;
        self.offers(DEVICE_CAPABILITIES, capability)
    }

    pub fn need_simultaneous_use(&self) -> Finding {
        need(self.can(CAPABILITY_SIMULTANEOUS_USE)?, "the device has no simultaneous use")
    }

    /// Whether command buffers work with out-of-order queues.
    pub fn replays_unordered(&self) -> Finding<bool> {
        if self.entries()?.revision < [0, 9, 6] {
            return self.can(CAPABILITY_OUT_OF_ORDER);
        }
        self.offers(Self::SUPPORTED_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    /// A sibling whose queue is out of order, and takes command buffers.
    pub fn unordered_for_replay(&self) -> Finding<&Self> {
        need(self.replays_unordered()?, "command buffers need an in-order queue on this device")?;
        self.unordered()
    }

    /// Starts recording for the rig's queue.
    pub fn recording(&self, flags: u64) -> Finding<&Recording> {
        let properties = [PROPERTY_FLAGS, flags, 0];
        self.recording_with(if flags == 0 { &[] } else { &properties })
    }

    pub fn recording_with(&self, properties: &[u64]) -> Finding<&Recording> {
        self.create_recording(1, &[self.queue.raw()], properties)
    }

    pub fn create_recording(
        &self,
        count: u32,
        queues: &[Handle],
        properties: &[u64],
    ) -> Finding<&Recording> {
        let entries = self.entries()?;
        // SAFETY: each list is NULL, or as long as the driver is told.
        let raw = unsafe { entries.create(count, list(queues), list(properties)) }?;
        Ok(self.keep(Recording { entries, raw, references: 1.into() }))
    }

    /// A null handle in place of a command buffer.
    pub fn no_recording(&self) -> Finding<Recording> {
        Ok(Recording { entries: self.entries()?, raw: null_mut(), references: 0.into() })
    }
}

impl Recording {
    pub fn slot(&self) -> CommandArguments {
        CommandArguments::next_in(self.raw)
    }

    /// Has `record` fill the next slot, behind these sync points, and gives its own.
    pub fn after(
        &self,
        waits: &[u32],
        record: impl FnOnce(CommandArguments) -> Finding,
    ) -> Finding<u32> {
        let (wait_count, waits, mut point) = (waits.len() as u32, list(waits), 0);
        record(CommandArguments { wait_count, waits, point: &raw mut point, ..self.slot() })?;
        Ok(point)
    }

    pub fn launch(&self, kernel: &Kernel, grid: &Grid) -> Finding {
        self.launch_in(self.slot(), kernel, grid)
    }

    pub fn launch_in(&self, slot: CommandArguments, kernel: &Kernel, grid: &Grid) -> Finding {
        let [offset, range, group] = grid.lists();
        // SAFETY: the driver copies the sizes at once.
        Ok(unsafe { self.entries.launch(slot, kernel.raw(), grid.rank, offset, range, group) }?)
    }

    pub fn barrier_in(&self, slot: CommandArguments) -> Finding {
        // SAFETY: there are no operands.
        Ok(unsafe { self.entries.barrier(slot) }?)
    }

    pub fn finalize(&self) -> Finding<&Self> {
        // SAFETY: the handle is alive, or null.
        unsafe { self.entries.finalize(self.raw) }?;
        Ok(self)
    }

    pub fn retain(&self) -> Finding {
        // SAFETY: the handle is alive, or null.
        unsafe { self.entries.retain(self.raw) }?;
        self.references.update(|count| count + 1);
        Ok(())
    }

    pub fn release(&self) -> Finding {
        self.references.update(|count| count.saturating_sub(1));
        // SAFETY: the handle is alive, or null.
        Ok(unsafe { self.entries.release(self.raw) }?)
    }

    pub fn ask(&self, name: u32) -> Query<'_> {
        // SAFETY: a query passes room for as much as it asks for.
        Query::new(move |room, answer, size| unsafe {
            self.entries.query(self.raw, name, room, answer, size)
        })
    }

    pub const STATE: u32 = 0x1297;

    pub fn is_in(&self, state: State) -> Finding {
        same("CL_COMMAND_BUFFER_STATE_KHR", state.code(), self.ask(Self::STATE).one()?)
    }

    /// Submits to the queue that it was recorded for.
    pub fn submit(&self, waits: &[&Event]) -> Finding<Event> {
        self.submit_lists((0, &[]), (waits.len() as u32, &handles(waits)))
    }

    pub fn submit_on(&self, rig: &Rig, waits: &[&Event]) -> Finding<Event> {
        self.submit_lists((1, &[rig.queue.raw()]), (waits.len() as u32, &handles(waits)))
    }

    /// Submits with these queues and events, each list with the count that the driver is told.
    pub fn submit_lists(
        &self,
        queues: (u32, &[Handle]),
        waits: (u32, &[Handle]),
    ) -> Finding<Event> {
        let (entries, mut raw) = (&self.entries, null_mut());
        // SAFETY: each list is NULL, or at least as long as its count; the event is new.
        unsafe {
            entries.enqueue(
                queues.0,
                list(queues.1),
                self.raw,
                waits.0,
                list(waits.1),
                &mut raw,
            )?;
            Ok(Event::adopt(entries.driver, raw))
        }
    }

    /// Waits for a submission, and for the state to follow, so that it may be submitted again.
    pub fn settle(&self, submission: &Event) -> Finding {
        submission.wait()?;
        eventually("the state is Executable once a submission has completed", || {
            Ok(self.ask(Self::STATE).one::<u32>()? == State::Executable.code())
        })
    }

    /// Submits, and waits.
    pub fn replay(&self) -> Finding {
        self.settle(&self.submit(&[])?)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        while self.references.get() > 0 {
            self.release().ok();
        }
    }
}
