//! A workload whose result tells which launches ran, and in what order.

use crate::checks::prelude::*;
use crate::rig::Recording;

const ITEMS: usize = 64;

#[derive(Clone, Copy)]
pub struct Tally<'a> {
    rig: &'a Rig,
    pub data: &'a Memory,
}

impl<'a> Tally<'a> {
    /// Each launch appends a decimal digit to every word.
    pub const SOURCE: &'static str = "kernel void check(global uint *data, uint digit) {
        data[get_global_id(0)] = data[get_global_id(0)] * 10 + digit;
    }";
    pub const BYTES: usize = 4 * ITEMS;

    pub fn new(rig: &'a Rig) -> Finding<Self> {
        Ok(Self { rig, data: rig.zeros(ITEMS)? })
    }

    /// The same words, to be recorded for and read by another queue.
    pub fn on(self, rig: &'a Rig) -> Self {
        Self { rig, ..self }
    }

    pub fn grid() -> Grid {
        Grid::of(&[ITEMS]).in_groups(&[1])
    }

    /// A kernel object of its own, so that only the checks of argument capture depend on that.
    pub fn kernel(self, digit: u32) -> Finding<&'a Kernel> {
        self.rig.kernel(Self::SOURCE, &[Data(self.data), Word(digit)])
    }

    /// Launches in the ordinary way, on this rig's queue.
    pub fn launch(self, rig: &Rig, digit: u32, waits: &[&Event]) -> Finding<Event> {
        rig.launch_after(waits, self.kernel(digit)?, &Self::grid())
    }

    /// Records a launch behind these sync points, and gives its own.
    pub fn record(self, recording: &Recording, digit: u32, waits: &[u32]) -> Finding<u32> {
        let kernel = self.kernel(digit)?;
        recording.after(waits, |slot| recording.launch_in(slot, kernel, &Self::grid()))
    }

    /// A finalised recording of one launch.
    pub fn recorded(self, digit: u32) -> Finding<&'a Recording> {
        self.recorded_with(0, digit)
    }

    pub fn recorded_with(self, flags: u64, digit: u32) -> Finding<&'a Recording> {
        let recording = self.rig.recording(flags)?;
        self.record(recording, digit, &[])?;
        recording.finalize()
    }

    /// Expects the launches so far to have appended these digits.
    pub fn shows(self, digits: u32) -> Finding {
        self.rig.holds(self.data, &[digits; ITEMS])
    }

    /// The same, once this event has completed.
    pub fn shows_after(self, last: Event, digits: u32) -> Finding {
        last.wait()?;
        self.shows(digits)
    }
}
