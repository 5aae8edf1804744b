//! `cl_khr_command_buffer` from 0.9.5 on, and its mutable dispatch from 0.9.2 on.
//!
//! Earlier revisions have functions of the same names with other signatures, and the published
//! bindings follow one revision only, so the declarations here are written from the specification.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::error_codes::CL_INVALID_OPERATION;

use super::call::{Driver, Failure, Outcome, check};
use super::device::Device;
use super::program::KernelArgument;
use super::queue::{Event, Operation, Queue, zero_pattern};

const DEVICE_CAPABILITIES: u32 = 0x12A9;
const DEVICE_REQUIRED_QUEUE_PROPERTIES: u32 = 0x12AA;
const DEVICE_MUTABLE_CAPABILITIES: u32 = 0x12B0;
const CAPABILITY_SIMULTANEOUS_USE: u64 = 4;
const PROPERTY_FLAGS: u64 = 0x1293;
const FLAG_SIMULTANEOUS_USE: u64 = 1;
const FLAG_MUTABLE: u64 = 2;
const FIELD_GLOBAL_SIZE: u64 = 2;
const FIELD_LOCAL_SIZE: u64 = 4;
const FIELD_ARGUMENTS: u64 = 8;
const UPDATE_DISPATCH: u32 = 0;

type Handle = *mut c_void;
type Sizes = *const usize;

/// The type of a function that records a command with these operands.
macro_rules! recorder {
    ($($operand:ty),*) => {
        unsafe extern "system" fn(
            Handle, Handle, *const u64, $($operand,)* u32, *const u32, *mut u32, *mut Handle,
        ) -> i32
    };
}

/// What one device can do with command buffers.
#[derive(Clone, Copy)]
pub struct CommandBuffers {
    driver: Driver,
    simultaneous_use: bool,
    mutable_fields: u64,
    create: unsafe extern "system" fn(u32, *const Handle, *const u64, *mut i32) -> Handle,
    finalize: unsafe extern "system" fn(Handle) -> i32,
    release: unsafe extern "system" fn(Handle) -> i32,
    enqueue:
        unsafe extern "system" fn(u32, *mut Handle, Handle, u32, *const Handle, *mut Handle) -> i32,
    launch: recorder!(Handle, u32, Sizes, Sizes, Sizes),
    copy: recorder!(Handle, Handle, usize, usize, usize),
    fill: recorder!(Handle, *const c_void, usize, usize, usize),
    update: Option<unsafe extern "system" fn(Handle, u32, *const u32, *const *const Config) -> i32>,
}

impl CommandBuffers {
    /// `None` unless the device has a known revision that works on a plain queue.
    pub fn of(device: Device) -> Option<Self> {
        let known_since = |name, first| {
            device.extension_version(name).is_some_and(|found| (first..[2, 0, 0]).contains(&found))
        };
        let bits = |name| device.query(name).map_or(0, |bits| bits.number());
        if !known_since("cl_khr_command_buffer", [0, 9, 5])
            || bits(DEVICE_REQUIRED_QUEUE_PROPERTIES) != 0
        {
            return None;
        }
        let mutable = known_since("cl_khr_command_buffer_mutable_dispatch", [0, 9, 2]);
        let platform = device.platform;
        // SAFETY: the fields' types are the signatures in the revisions checked above.
        unsafe {
            let update = platform.function(c"clUpdateMutableCommandsKHR").filter(|_| mutable);
            Some(Self {
                driver: platform.driver,
                simultaneous_use: bits(DEVICE_CAPABILITIES) & CAPABILITY_SIMULTANEOUS_USE != 0,
                mutable_fields: update.map_or(0, |_| bits(DEVICE_MUTABLE_CAPABILITIES)),
                create: platform.function(c"clCreateCommandBufferKHR")?,
                finalize: platform.function(c"clFinalizeCommandBufferKHR")?,
                release: platform.function(c"clReleaseCommandBufferKHR")?,
                enqueue: platform.function(c"clEnqueueCommandBufferKHR")?,
                launch: platform.function(c"clCommandNDRangeKernelKHR")?,
                copy: platform.function(c"clCommandCopyBufferKHR")?,
                fill: platform.function(c"clCommandFillBufferKHR")?,
                update,
            })
        }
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

/// `cl_mutable_dispatch_arg_khr`.
#[repr(C)]
struct ConfigArgument {
    index: u32,
    size: usize,
    value: *const c_void,
}

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
struct Config {
    command: Handle,
    argument_count: u32,
    svm_argument_count: u32,
    exec_info_count: u32,
    rank: u32,
    arguments: *const ConfigArgument,
    svm_arguments: *const c_void,
    exec_infos: *const c_void,
    offset: Sizes,
    range: Sizes,
    group: Sizes,
}

impl CommandBuffer {
    /// Starts recording.
    pub fn new(functions: CommandBuffers, queue: &Queue) -> Outcome<Self> {
        let flag = |wanted, flag| if wanted { flag } else { 0 };
        let flags = flag(functions.simultaneous_use, FLAG_SIMULTANEOUS_USE)
            | flag(functions.is_mutable(), FLAG_MUTABLE);
        let (properties, mut code) = ([PROPERTY_FLAGS, flags, 0], 0);
        let _turn = functions.driver.turn();
        // SAFETY: there is one queue, and the properties end with zero.
        let raw = unsafe { (functions.create)(1, &queue.raw, properties.as_ptr(), &mut code) };
        check("clCreateCommandBufferKHR", code).map(|()| Self { functions, raw })
    }

    /// Records a launch with its kernel's present arguments, a copy or a fill.
    pub fn record(&mut self, operation: Operation<'_>) -> Outcome<MutableCommand> {
        let mut command = null_mut();
        let _turn = self.functions.driver.turn();
        macro_rules! record {
            ($name:literal, $function:ident($($operand:expr),*), $command:expr) => {
                // SAFETY: the driver copies sizes and patterns at once, and nothing runs yet.
                check($name, unsafe {
                    (self.functions.$function)(
                        self.raw, null_mut(), null(), $($operand,)* 0, null(), null_mut(), $command,
                    )
                })
            };
        }
        match operation {
            Operation::Launch { kernel, range, group } => record!(
                "clCommandNDRangeKernelKHR",
                launch(kernel.raw, 3, null(), range.as_ptr(), group.as_ptr()),
                if self.functions.is_mutable() { &raw mut command } else { null_mut() }
            ),
            Operation::Copy { from, from_offset, to, to_offset, bytes } => record!(
                "clCommandCopyBufferKHR",
                copy(from.raw, to.raw, from_offset, to_offset, bytes),
                null_mut()
            ),
            Operation::Zero { memory, offset, bytes } => {
                let (pattern, width) = zero_pattern(offset, bytes);
                record!(
                    "clCommandFillBufferKHR",
                    fill(memory.raw, pattern, width, offset, bytes),
                    null_mut()
                )
            }
            Operation::Write { .. } | Operation::Read { .. } => {
                Err(Failure { function: "recording a transfer", code: CL_INVALID_OPERATION })
            }
        }?;
        Ok(MutableCommand(command))
    }

    /// Ends recording.
    pub fn finalize(&mut self) -> Outcome<()> {
        let _turn = self.functions.driver.turn();
        // SAFETY: the handle is alive.
        check("clFinalizeCommandBufferKHR", unsafe { (self.functions.finalize)(self.raw) })
    }

    /// Changes one launch for all later submissions.
    ///
    /// # Safety
    /// The command is this buffer's, the arguments suit its kernel, and no submission is pending.
    pub unsafe fn patch(&mut self, patch: &Patch<'_>) -> Outcome<()> {
        const NAME: &str = "clUpdateMutableCommandsKHR";
        let update = super::call::found(NAME, self.functions.update)?;
        let arguments = patch.arguments.iter().map(|&(index, argument)| {
            let (size, value) = argument.raw();
            ConfigArgument { index: index as u32, size, value }
        });
        let arguments: smallvec::SmallVec<[_; 8]> = arguments.collect();
        let sizes = |sizes: &Option<[usize; 3]>| sizes.as_ref().map_or(null(), |s| s.as_ptr());
        let config = Config {
            command: patch.command.0,
            argument_count: arguments.len() as u32,
            svm_argument_count: 0,
            exec_info_count: 0,
            rank: if patch.range.or(patch.group).is_some() { 3 } else { 0 },
            arguments: if arguments.is_empty() { null() } else { arguments.as_ptr() },
            svm_arguments: null(),
            exec_infos: null(),
            offset: null(),
            range: sizes(&patch.range),
            group: sizes(&patch.group),
        };
        let _turn = self.functions.driver.turn();
        // SAFETY: there is one configuration, and all that it points at outlives the call.
        check(NAME, unsafe { update(self.raw, 1, &UPDATE_DISPATCH, &&raw const config) })
    }

    /// Submits to the queue that it was recorded for.
    ///
    /// # Safety
    /// Its launches are sound to run. The buffers among their arguments, which it does not retain,
    /// stay alive until the event has ended, and so does the command buffer.
    pub unsafe fn submit(&self) -> Outcome<Event> {
        let (driver, mut raw) = (self.functions.driver, null_mut());
        let _turn = driver.turn();
        // SAFETY: the caller's promise.
        let code =
            unsafe { (self.functions.enqueue)(0, null_mut(), self.raw, 0, null(), &mut raw) };
        check("clEnqueueCommandBufferKHR", code).map(|()| Event { driver, raw })
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let _turn = self.functions.driver.turn();
        // SAFETY: this owns a reference.
        unsafe { (self.functions.release)(self.raw) };
    }
}
