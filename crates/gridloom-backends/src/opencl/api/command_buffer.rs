//! Command buffers from revision 0.9.5 on, and their mutable dispatch from 0.9.2 on.

use std::ptr::{null, null_mut};

use cl3::error_codes::CL_INVALID_OPERATION;

use super::call::{Failure, Handle, Outcome};
use super::device::Device;
use super::entries::*;
use super::program::KernelArgument;
use super::queue::{Event, Operation, Queue, global_offset, zero_pattern};

/// What one device can do with command buffers.
#[derive(Clone, Copy)]
pub struct CommandBuffers {
    entries: Entries,
    simultaneous_use: bool,
    mutable_fields: u64,
}

impl CommandBuffers {
    /// `None` unless the device has a known revision that works on a plain queue.
    pub fn of(device: Device) -> Option<Self> {
        let entries = Entries::of(device).filter(|entries| entries.revision >= [0, 9, 5])?;
        let Entries { create, finalize, release, enqueue, launch, copy, fill, update, .. } =
            entries;
        let complete =
            [create, finalize, release, enqueue, launch, copy, fill].iter().all(Option::is_some);
        let mutable = update.is_some()
            && (device.extension_version(MUTABLE_DISPATCH))
                .is_some_and(|found| ([0, 9, 2]..[2, 0, 0]).contains(&found));
        let bits = |name| device.query(name).map_or(0, |bits| bits.number());
        (complete && bits(DEVICE_REQUIRED_QUEUE_PROPERTIES) == 0).then(|| Self {
            entries,
            simultaneous_use: bits(DEVICE_CAPABILITIES) & CAPABILITY_SIMULTANEOUS_USE != 0,
            mutable_fields: if mutable { bits(DEVICE_MUTABLE_CAPABILITIES) } else { 0 },
        })
    }

    /// Whether a command buffer may be submitted again before its last submission has ended.
    pub fn resubmits_while_pending(&self) -> bool {
        self.simultaneous_use
    }

    pub fn patches_arguments(&self) -> bool {
        self.mutable_fields & FIELD_ARGUMENTS != 0
    }

    pub fn patches_range(&self) -> bool {
        self.mutable_fields & FIELD_GLOBAL_SIZE != 0
    }

    pub fn patches_group(&self) -> bool {
        self.mutable_fields & FIELD_LOCAL_SIZE != 0
    }

    fn is_mutable(&self) -> bool {
        self.mutable_fields != 0
    }
}

/// Commands recorded for an in-order queue, which run in the order of recording.
pub struct CommandBuffer {
    functions: CommandBuffers,
    raw: Handle,
}

// SAFETY: a command buffer belongs to no thread.
unsafe impl Send for CommandBuffer {}

/// Names a recorded launch for as long as its command buffer lives.
#[derive(Clone, Copy)]
pub struct MutableCommand(Handle);

// SAFETY: as for its command buffer.
unsafe impl Send for MutableCommand {}

/// What to change in one launch. Whatever is absent stays.
pub struct Patch<'a> {
    pub command: MutableCommand,
    pub arguments: &'a [(usize, KernelArgument<'a>)],
    pub range: Option<[usize; 3]>,
    pub group: Option<[usize; 3]>,
}

impl CommandBuffer {
    /// Starts recording.
    pub fn new(functions: CommandBuffers, queue: &Queue) -> Outcome<Self> {
        let flag = |wanted, flag| if wanted { flag } else { 0 };
        let flags = flag(functions.simultaneous_use, FLAG_SIMULTANEOUS_USE)
            | flag(functions.is_mutable(), FLAG_MUTABLE);
        let properties = [PROPERTY_FLAGS, flags, 0];
        // SAFETY: there is one queue, and the properties end with zero.
        let raw = unsafe { functions.entries.create(1, &queue.raw, properties.as_ptr()) }?;
        Ok(Self { functions, raw })
    }

    /// Records a launch with its kernel's present arguments, a copy or a fill.
    pub fn record(&mut self, operation: Operation<'_>) -> Outcome<MutableCommand> {
        let (entries, mut slot) = (&self.functions.entries, CommandArguments::next_in(self.raw));
        let mut command = null_mut();
        // SAFETY: the driver copies sizes and patterns at once, and nothing runs yet.
        unsafe {
            match operation {
                Operation::Launch { kernel, offset, range, group } => {
                    if self.functions.is_mutable() {
                        slot.command = &raw mut command;
                    }
                    let offset = global_offset(&offset);
                    entries.launch(slot, kernel.raw, 3, offset, range.as_ptr(), group.as_ptr())
                }
                Operation::Copy { from, from_offset, to, to_offset, bytes } => {
                    entries.copy(slot, from.raw, to.raw, from_offset, to_offset, bytes)
                }
                Operation::Zero { memory, offset, bytes } => {
                    let (pattern, width) = zero_pattern(offset, bytes);
                    entries.fill(slot, memory.raw, pattern, width, offset, bytes)
                }
                Operation::Write { .. }
                | Operation::Read { .. }
                | Operation::ToImage { .. }
                | Operation::FromImage { .. } => {
                    Err(Failure { function: "recording a transfer", code: CL_INVALID_OPERATION })
                }
            }
        }?;
        Ok(MutableCommand(command))
    }

    /// Ends recording.
    pub fn finalize(&mut self) -> Outcome<()> {
        // SAFETY: the handle is alive.
        unsafe { self.functions.entries.finalize(self.raw) }
    }

    /// Changes one launch for all later submissions.
    ///
    /// # Safety
    /// The device can patch, the command is this buffer's, the arguments suit its kernel, and no
    /// submission is pending.
    pub unsafe fn patch(&mut self, patch: &Patch<'_>) -> Outcome<()> {
        let arguments = patch.arguments.iter().map(|&(index, argument)| {
            let (size, value) = argument.raw();
            Setting { index: index as u32, size, value }
        });
        let arguments: smallvec::SmallVec<[_; 8]> = arguments.collect();
        let sizes = |sizes: &Option<[usize; 3]>| sizes.as_ref().map_or(null(), |s| s.as_ptr());
        let config = Config {
            command: patch.command.0,
            argument_count: arguments.len() as u32,
            svm_argument_count: 0,
            exec_info_count: 0,
            rank: if patch.range.or(patch.group).is_some() { 3 } else { 0 },
            arguments: list(&arguments),
            svm_arguments: null(),
            exec_infos: null(),
            offset: null(),
            range: sizes(&patch.range),
            group: sizes(&patch.group),
        };
        // SAFETY: there is one configuration, and all that it points at outlives the call.
        unsafe { self.functions.entries.update(self.raw, 1, &UPDATE_DISPATCH, &&raw const config) }
    }

    /// Submits to the queue that it was recorded for.
    ///
    /// # Safety
    /// Its launches are sound to run. The buffers among their arguments, which it does not retain,
    /// stay alive until the event has ended, and so does the command buffer.
    pub unsafe fn submit(&self) -> Outcome<Event> {
        let (entries, mut raw) = (&self.functions.entries, null_mut());
        // SAFETY: the caller's promise.
        unsafe { entries.enqueue(0, null(), self.raw, 0, null(), &mut raw) }?;
        Ok(Event { driver: entries.driver, raw })
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // SAFETY: this owns a reference.
        let _ = unsafe { self.functions.entries.release(self.raw) };
    }
}
