//! The driver's own handles, for libraries such as CLBlast and cuDNN.

use std::ffi::c_void;
use std::fmt;
use std::panic::AssertUnwindSafe;

use gridloom_backends::foreign;

use crate::array::plumbing::{read, write};
use crate::device::AccessMode;
use crate::lang::Element;
use crate::launch::Argument;
use crate::user_line::user_line;
use crate::{Array, Device, Error, Result};

/// Work that a library puts on a device's native queue, with the arrays that it uses.
#[must_use = "nothing happens until it is run"]
pub struct NativeCall<'a> {
    device: &'a Device,
    name: &'a str,
    arrays: Vec<Argument<'a>>,
}

impl<'a> NativeCall<'a> {
    /// A call that uses no array yet. Profiles and errors show it under `name`.
    pub fn new(device: &'a Device, name: &'a str) -> Self {
        Self { device, name, arrays: Vec::new() }
    }

    /// Adds an array that the work only reads.
    pub fn reads<T: Element>(mut self, array: &'a Array<T>) -> Self {
        self.arrays.push(read(array));
        self
    }

    /// Adds an array that the work may read and write. Shared storage is copied first.
    pub fn writes<T: Element>(mut self, array: &'a mut Array<T>) -> Self {
        self.arrays.push(write(array));
        self
    }

    /// Calls `work` with the handles, and gives what it returns.
    ///
    /// What it puts on [`Handles::queue`] runs after the device's earlier commands and before its
    /// later ones, so it need not wait. On CUDA, the context is current on the calling thread.
    ///
    /// # Errors
    /// `Unsupported` on the CPU device, which has no handles; `Device` for another device's array;
    /// `OutOfMemory` if an array must be copied and there is no room.
    ///
    /// # Safety
    /// The work touches only the elements of its arrays, and writes only those added with
    /// [`writes`](Self::writes), leaving each `bool` 0 or 1. It does so only through that queue,
    /// which other threads may be using too. It releases no handle, and queues nothing on a buffer
    /// after it returns. It runs even on an array that a fault has reached.
    #[track_caller]
    pub unsafe fn run<R>(mut self, work: impl FnOnce(&Handles) -> R) -> Result<R> {
        let mut tensors = Vec::new();
        for array in &mut self.arrays {
            tensors.push(match array {
                Argument::Write(target) => {
                    target.unshare()?;
                    (target.tensor(), AccessMode::Write)
                }
                Argument::Read(tensor) => (*tensor, AccessMode::Read),
                _ => continue,
            });
        }
        let (device, name, at) = (self.device, self.name, user_line());
        let offsets = tensors.iter().map(|(tensor, _)| tensor.offset()).collect();
        (tensors.iter().try_for_each(|(tensor, _)| device.expect_same(tensor.device())))
            .and_then(|()| {
                device.lend(name, &tensors, at, |shared, buffers| {
                    work(&Handles {
                        device: AssertUnwindSafe(device.clone()),
                        shared,
                        buffers,
                        offsets,
                    })
                })
            })
            .map_err(|cause| {
                Error::new(cause.kind(), format!("{device} cannot run `{name}`")).with_note(cause)
            })
    }
}

impl fmt::Debug for NativeCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeCall").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The handles of a [`NativeCall`]. Its arrays are numbered from 0, in the order they were added.
#[derive(Debug)]
pub struct Handles {
    /// It is only waited for, which a panic cannot leave half done.
    device: AssertUnwindSafe<Device>,
    shared: foreign::Handles,
    buffers: Vec<*mut c_void>,
    offsets: Vec<usize>,
}

impl Handles {
    /// The `cl_context` or `CUcontext`, which is the same for every call on the device.
    pub fn context(&self) -> *mut c_void {
        self.shared.context
    }

    /// The in-order `cl_command_queue` or `CUstream`.
    pub fn queue(&self) -> *mut c_void {
        self.shared.queue
    }

    /// Waits for everything on the queue, as before freeing what that work uses. Unlike
    /// [`Device::sync`], it leaves faults to be reported there.
    ///
    /// # Errors
    /// `Device` if the driver has failed.
    pub fn wait(&self) -> Result<()> {
        self.device.wait_for_native_queue()
    }

    /// The `cl_mem` or the device address of the buffer that holds an array. The array starts
    /// [`offset`](Self::offset) elements in, and the buffer may go on beyond it.
    ///
    /// # Panics
    /// If there is no such array.
    #[track_caller]
    pub fn buffer(&self, array: usize) -> *mut c_void {
        self.buffers[array]
    }

    /// The elements before an array in its buffer, which a window may have.
    ///
    /// # Panics
    /// If there is no such array.
    #[track_caller]
    pub fn offset(&self, array: usize) -> usize {
        self.offsets[array]
    }
}
