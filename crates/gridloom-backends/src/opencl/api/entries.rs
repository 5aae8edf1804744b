//! The functions of `cl_khr_command_buffer`, and of its mutable dispatch from 0.9.2 on.
//!
//! They keep their names when their signatures change, and the published bindings follow one
//! revision only, so the declarations here are written from the specification.

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr::{null, null_mut};

use super::call::{Driver, Handle, Outcome, check, found};
use super::device::Device;

pub const COMMAND_BUFFER: &str = "cl_khr_command_buffer";
pub const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";

pub const DEVICE_CAPABILITIES: u32 = 0x12A9;
pub const DEVICE_REQUIRED_QUEUE_PROPERTIES: u32 = 0x12AA;
pub const DEVICE_MUTABLE_CAPABILITIES: u32 = 0x12B0;
pub const CAPABILITY_SIMULTANEOUS_USE: u64 = 4;
pub const PROPERTY_FLAGS: u64 = 0x1293;
pub const FLAG_SIMULTANEOUS_USE: u64 = 1;
pub const FLAG_MUTABLE: u64 = 2;
pub const FIELD_GLOBAL_OFFSET: u64 = 1;
pub const FIELD_GLOBAL_SIZE: u64 = 2;
pub const FIELD_LOCAL_SIZE: u64 = 4;
pub const FIELD_ARGUMENTS: u64 = 8;
pub const FIELD_EXEC_INFO: u64 = 16;
pub const UPDATE_DISPATCH: u32 = 0;

/// Major, minor and patch.
pub type Revision = [u32; 3];

type FunctionPointer = unsafe extern "system" fn();
type Sizes = *const usize;
type Bytes = *const c_void;

/// What every recording function takes beside its operands.
#[derive(Clone, Copy)]
pub struct CommandArguments {
    pub buffer: Handle,
    pub queue: Handle,
    /// Dropped where the function has no such parameter.
    pub properties: *const u64,
    pub wait_count: u32,
    pub waits: *const u32,
    /// Receives the command's sync point.
    pub point: *mut u32,
    /// Receives the command's mutable handle.
    pub command: *mut Handle,
}

impl CommandArguments {
    /// The next place in `buffer`, with nothing optional.
    pub fn next_in(buffer: Handle) -> Self {
        Self {
            buffer,
            queue: null_mut(),
            properties: null(),
            wait_count: 0,
            waits: null(),
            point: null_mut(),
            command: null_mut(),
        }
    }
}

/// `cl_mutable_dispatch_arg_khr`, and `cl_mutable_dispatch_exec_info_khr`, which is laid out alike.
#[repr(C)]
pub struct Setting {
    pub index: u32,
    pub size: usize,
    pub value: Bytes,
}

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
pub struct Config {
    pub command: Handle,
    pub argument_count: u32,
    pub svm_argument_count: u32,
    pub exec_info_count: u32,
    pub rank: u32,
    pub arguments: *const Setting,
    pub svm_arguments: *const Setting,
    pub exec_infos: *const Setting,
    pub offset: Sizes,
    pub range: Sizes,
    pub group: Sizes,
}

/// The start of a list, or null for an empty one, as OpenCL wants.
pub fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

/// Calls a function of [`Entries`], whose signature follows from the types of the arguments.
macro_rules! invoke {
    ($entries:ident.$field:ident = $name:tt($($argument:expr),*) -> $result:ty) => {{
        let address = found(const { name($name) }, $entries.$field)?;
        let _turn = $entries.driver.turn();
        // SAFETY: the arguments have the specification's types, and the caller vouches for them.
        unsafe {
            transmute::<FunctionPointer, unsafe extern "system" fn($(invoke!(@infer $argument)),*) -> $result>(
                address,
            )($($argument),*)
        }
    }};
    (@infer $argument:expr) => { _ };
}

const fn name(name: &'static CStr) -> &'static str {
    match name.to_str() {
        Ok(name) => name,
        Err(_) => panic!("function names are ASCII"),
    }
}

macro_rules! entries {
    (
        $($plain:ident = $plain_name:literal($($parameter:ident: $type:ty),*);)*
        ---
        $($recorder:ident = $recorder_name:literal($($operand:ident: $kind:ty),*) $since:expr;)*
    ) => {
        /// One platform's functions. Each asks of its caller what the specification does.
        #[derive(Clone, Copy)]
        pub struct Entries {
            pub driver: Driver,
            /// Of `cl_khr_command_buffer`.
            pub revision: Revision,
            pub(super) create: Option<FunctionPointer>,
            $(pub(super) $plain: Option<FunctionPointer>,)*
            $(pub(super) $recorder: Option<FunctionPointer>,)*
        }

        #[allow(clippy::too_many_arguments)]
        impl Entries {
            /// `None` unless the device has the extension, in a revision whose signatures are known.
            pub fn of(device: Device) -> Option<Self> {
                let revision = device.extension_version(COMMAND_BUFFER)?;
                // SAFETY: an address is cast to its function's type before it is called.
                let address = |name| unsafe { device.platform.function(name) };
                (revision < [2, 0, 0]).then(|| Self {
                    driver: device.platform.driver,
                    revision,
                    create: address(CREATE),
                    $($plain: address($plain_name),)*
                    $($recorder: address($recorder_name),)*
                })
            }

            $(pub unsafe fn $plain(&self, $($parameter: $type),*) -> Outcome<()> {
                let code = invoke!(self.$plain = $plain_name($($parameter),*) -> i32);
                check(const { name($plain_name) }, code)
            })*

            $(pub unsafe fn $recorder(&self, slot: CommandArguments, $($operand: $kind),*) -> Outcome<()> {
                let CommandArguments { buffer, queue, properties, wait_count, waits, point, command } = slot;
                let code = if self.revision >= $since {
                    invoke!(self.$recorder = $recorder_name(
                        buffer, queue, properties, $($operand,)* wait_count, waits, point, command
                    ) -> i32)
                } else {
                    invoke!(self.$recorder = $recorder_name(
                        buffer, queue, $($operand,)* wait_count, waits, point, command
                    ) -> i32)
                };
                check(const { name($recorder_name) }, code)
            })*
        }
    };
}

entries! {
    finalize = c"clFinalizeCommandBufferKHR"(buffer: Handle);
    retain = c"clRetainCommandBufferKHR"(buffer: Handle);
    release = c"clReleaseCommandBufferKHR"(buffer: Handle);
    enqueue = c"clEnqueueCommandBufferKHR"(
        queue_count: u32, queues: *const Handle, buffer: Handle,
        wait_count: u32, waits: *const Handle, event: *mut Handle
    );
    query = c"clGetCommandBufferInfoKHR"(
        buffer: Handle, name: u32, room: usize, answer: *mut c_void, size: *mut usize
    );
    query_command = c"clGetMutableCommandInfoKHR"(
        command: Handle, name: u32, room: usize, answer: *mut c_void, size: *mut usize
    );
    update = c"clUpdateMutableCommandsKHR"(
        buffer: Handle, count: u32, tags: *const u32, configs: *const *const Config
    );

    ---
    // Those that record a command, each with the revision from which it takes properties.
    launch = c"clCommandNDRangeKernelKHR"(
        kernel: Handle, rank: u32, offset: Sizes, range: Sizes, group: Sizes
    ) [0, 9, 0];
    barrier = c"clCommandBarrierWithWaitListKHR"() [0, 9, 5];
    copy = c"clCommandCopyBufferKHR"(
        from: Handle, to: Handle, from_offset: usize, to_offset: usize, bytes: usize
    ) [0, 9, 5];
    copy_rect = c"clCommandCopyBufferRectKHR"(
        from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    ) [0, 9, 5];
    copy_to_image = c"clCommandCopyBufferToImageKHR"(
        from: Handle, to: Handle, offset: usize, origin: Sizes, region: Sizes
    ) [0, 9, 5];
    copy_image = c"clCommandCopyImageKHR"(
        from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes
    ) [0, 9, 5];
    copy_from_image = c"clCommandCopyImageToBufferKHR"(
        from: Handle, to: Handle, origin: Sizes, region: Sizes, offset: usize
    ) [0, 9, 5];
    copy_svm = c"clCommandSVMMemcpyKHR"(to: *mut c_void, from: Bytes, bytes: usize) [0, 9, 5];
    fill = c"clCommandFillBufferKHR"(
        to: Handle, pattern: Bytes, width: usize, offset: usize, bytes: usize
    ) [0, 9, 5];
    fill_image = c"clCommandFillImageKHR"(
        to: Handle, colour: Bytes, origin: Sizes, region: Sizes
    ) [0, 9, 5];
    fill_svm = c"clCommandSVMMemFillKHR"(
        to: *mut c_void, pattern: Bytes, width: usize, bytes: usize
    ) [0, 9, 5];
}

const CREATE: &CStr = c"clCreateCommandBufferKHR";

impl Entries {
    pub unsafe fn create(
        &self,
        queue_count: u32,
        queues: *const Handle,
        properties: *const u64,
    ) -> Outcome<Handle> {
        let mut code = 0i32;
        let buffer = invoke!(self.create = CREATE(
            queue_count, queues, properties, &raw mut code
        ) -> Handle);
        check(const { name(CREATE) }, code).map(|()| buffer)
    }
}
