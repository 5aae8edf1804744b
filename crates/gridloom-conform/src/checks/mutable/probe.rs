//! A recorded launch that reports all that can be updated, and a model of what it should report.

use gridloom_backends::opencl::api::call::Handle;

use crate::checks::prelude::*;
use crate::rig::{Recording, Update};

const ASSERTS_OF_RECORDING: u64 = 0x12B7;
const ASSERTS_OF_COMMAND: u64 = 0x12B8;
const NO_ADDITIONAL_GROUPS: u64 = 1;

/// The buffers' room. Every range is a multiple of 8, which every group divides.
pub const ITEMS: usize = 128;
const RECORDED_RANGE: usize = 64;

pub const REPORT: &str = "kernel void check(global uint4 *out, global const uint *in, uint value) {
    size_t i = get_global_id(0);
    if (in) value += in[i];
    out[i] = (uint4)(value, get_global_offset(0), get_global_size(0), get_local_size(0));
}";

/// What an item writes: its input plus the value, the offset, the range and the group size.
pub type Report = [u32; 4];

#[derive(Clone, Copy)]
pub enum Change {
    Offset(usize),
    Range(usize),
    HalveGroup,
    Value(u32),
    OtherOutput,
    NoInput,
}

impl Change {
    pub const OF_EACH_FIELD: [Self; 4] =
        [Self::Offset(3), Self::Range(16), Self::HalveGroup, Self::Value(5)];

    /// The nth of a series of changes to one field that the device can update.
    pub fn any(rig: &Rig, nth: usize) -> Finding<Self> {
        let fields = rig.mutable_fields()?;
        let changes = [Self::Value(nth as u32), Self::Range(8 * nth), Self::Offset(nth)];
        let change = changes.into_iter().find(|change| fields & change.field() != 0);
        change.map_or_else(|| skip("the device can update no argument, range or offset"), Ok)
    }

    pub fn field(self) -> u64 {
        match self {
            Self::Offset(_) => FIELD_GLOBAL_OFFSET,
            Self::Range(_) => FIELD_GLOBAL_SIZE,
            Self::HalveGroup => FIELD_LOCAL_SIZE,
            Self::Value(_) | Self::OtherOutput | Self::NoInput => FIELD_ARGUMENTS,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub rig: &'a Rig,
    pub recording: &'a Recording,
    pub command: Handle,
    pub kernel: &'a Kernel,
    /// The one that is written, and the other.
    pub outputs: [&'a Memory; 2],
    has_input: bool,
    value: u32,
    pub offset: usize,
    pub range: usize,
    /// `None` where the driver chooses.
    pub group: Option<usize>,
}

impl<'a> Probe<'a> {
    /// The only command of a finalised, mutable recording.
    pub fn ready(rig: &'a Rig) -> Finding<Self> {
        Self::new(rig, rig.recording(FLAG_MUTABLE)?)?.finalized(&[])
    }

    /// One that is yet to be recorded.
    pub fn new(rig: &'a Rig, recording: &'a Recording) -> Finding<Self> {
        let (outputs, input) = ([rig.zeros(4 * ITEMS)?, rig.zeros(4 * ITEMS)?], Self::input());
        let kernel =
            rig.kernel(REPORT, &[Data(outputs[0]), Data(rig.buffer(&input)?), Word(100)])?;
        Ok(Self {
            rig,
            recording,
            command: Handle::default(),
            kernel,
            outputs,
            has_input: true,
            value: 100,
            offset: 0,
            range: RECORDED_RANGE,
            group: Some(rig.dividing_group(kernel, &[8])?[0]),
        })
    }

    /// One that is yet to be recorded with the given properties, and then may gain no groups.
    pub fn promising(
        rig: &'a Rig,
        of_recording: bool,
        of_command: bool,
    ) -> Finding<(Self, &'static [u64])> {
        let promise: &[u64] = &[ASSERTS_OF_RECORDING, NO_ADDITIONAL_GROUPS, 0];
        let properties =
            [&[PROPERTY_FLAGS, FLAG_MUTABLE][..], if of_recording { promise } else { &[0] }];
        let probe = Self::new(rig, rig.recording_with(&properties.concat())?)?;
        Ok((probe, if of_command { &[ASSERTS_OF_COMMAND, NO_ADDITIONAL_GROUPS, 0] } else { &[] }))
    }

    fn input() -> Vec<u32> {
        (1..=ITEMS as u32).map(|item| 1000 * item).collect()
    }

    pub fn grid(&self) -> Grid {
        Grid::of(&[self.range]).in_groups(self.group.as_slice())
    }

    /// Records it, with these command properties.
    pub fn recorded(self, properties: &[u64]) -> Finding<Self> {
        let command = self.recording.launch_mutable(self.kernel, &self.grid(), properties)?;
        Ok(Self { command, ..self })
    }

    /// Records it as the last command.
    pub fn finalized(self, properties: &[u64]) -> Finding<Self> {
        let probe = self.recorded(properties)?;
        self.recording.finalize().map(|_| probe)
    }

    /// A change to each field that the device can update.
    pub fn possible_changes(&self) -> Finding<Vec<Change>> {
        let fixed = if self.group > Some(1) { 0 } else { FIELD_LOCAL_SIZE };
        let fields = self.rig.mutable_fields()? & !fixed;
        Ok(Change::OF_EACH_FIELD.into_iter().filter(|it| fields & it.field() != 0).collect())
    }

    /// The update that makes these changes, and the model as it would be afterwards.
    pub fn plan(mut self, changes: &[Change]) -> Finding<(Update<'a>, Self)> {
        let mut update = Update { command: self.command, ..Update::default() };
        for &change in changes {
            match change {
                Change::Offset(offset) => {
                    (self.offset, update.grid.offset) = (offset, vec![offset])
                }
                Change::Range(range) => (self.range, update.grid.range) = (range, vec![range]),
                Change::HalveGroup => {
                    self.group = self.group.map(|size| size / 2);
                    need(self.group > Some(0), "the device's groups have one item")?;
                    update.grid.group = Vec::from_iter(self.group);
                }
                Change::Value(value) => {
                    self.value = value;
                    update.arguments.push((2, Word(value)));
                }
                Change::OtherOutput => {
                    self.outputs.reverse();
                    update.arguments.push((0, Data(self.outputs[0])));
                }
                Change::NoInput => {
                    self.has_input = false;
                    update.arguments.push((1, Null));
                }
            }
        }
        update.grid.rank = changes.iter().any(|change| change.field() != FIELD_ARGUMENTS).into();
        Ok((update, self))
    }

    /// Makes these changes in one update, if the device can.
    pub fn changed(self, changes: &[Change]) -> Finding<Self> {
        changes.iter().try_for_each(|change| self.rig.need_fields(change.field()))?;
        let (update, changed) = self.plan(changes)?;
        self.recording.update(&[update]).map(|()| changed)
    }

    /// Expects one replay to write what the model says, and nothing else.
    pub fn replays(&self) -> Finding {
        for output in self.outputs {
            self.rig.write(output, 0, &[Report::default(); ITEMS])?.wait()?;
        }
        self.recording.replay()?;
        self.wrote(self.outputs[0])?;
        self.rig.holds(self.outputs[1], &[Report::default(); ITEMS])
    }

    pub fn wrote(&self, output: &Memory) -> Finding {
        let mut expected = [Report::default(); ITEMS];
        for (item, input) in
            Self::input().into_iter().enumerate().skip(self.offset).take(self.range)
        {
            let value = self.value + if self.has_input { input } else { 0 };
            let [offset, range, group] = [self.offset, self.range, self.group.unwrap_or(0)];
            expected[item] = [value, offset as u32, range as u32, group as u32];
        }
        let known = if self.group.is_some() { ..4 } else { ..3 };
        alike_data(&expected, &self.rig.read(output, ITEMS)?, |a, b| a[known] == b[known])
    }
}
