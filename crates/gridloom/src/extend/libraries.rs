//! Handing work to a library, in place of kernels.
//!
//! A handle with lowered limits is offered none, since it imitates a device that only runs kernels.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use std::{fmt, slice};

use gridloom_backends::Host;

use crate::lang::Element;
use crate::user_line::{Line, user_line};
use crate::{Array, Device, Error, ErrorKind, Result};

/// The major release of CUDA, such as 13, whose libraries suit a device's GPU and driver.
///
/// It is `None` unless this is a CUDA device with its own limits. Call such a library through a
/// [`NativeCall`](crate::foreign::NativeCall).
pub fn cuda_release(device: &Device) -> Option<u32> {
    device.backend_info().cuda_release.filter(|_| !device.is_limited())
}

/// Has `free` called before an allocation on `device` fails, so that a library can drop its caches.
///
/// It says whether it freed anything, and the allocation is then tried again. It must not allocate
/// on the device, or wait for a lock that is held around an allocation. Giving it again does nothing.
pub fn on_shortage(device: &Device, free: fn(&Device) -> bool) {
    device.on_shortage(free);
}

/// Runs `work`, which the host does in a device's place, and shows it in the device's profiles.
#[track_caller]
pub fn host_work<R>(device: &Device, name: &str, work: impl FnOnce() -> R) -> R {
    let (start, line) = (Instant::now(), user_line());
    let result = work();
    device.note_work_since(start, name, line);
    result
}

/// Work that ordinary Rust does in place on arrays of the CPU device, with that device's threads.
///
/// Profiles show it as one command, which lasts until it is dropped.
///
/// ```
/// use gridloom::extend::HostCall;
/// use gridloom::prelude::*;
///
/// let device = Device::cpu();
/// let mut rows = Array::from_shape(&device, [2, 3], &[3, 1, 2, 9, 8, 7])?;
/// let call = HostCall::new(&device, "sort rows").expect("this is the CPU device");
/// call.for_each(call.writes(&mut rows)?.chunks_mut(3), |row| row.sort());
/// assert_eq!(rows.to_vec()?, [1, 2, 3, 7, 8, 9]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub struct HostCall<'a> {
    device: &'a Device,
    host: &'a dyn Host,
    name: &'a str,
    line: Line,
    start: Instant,
}

impl<'a> HostCall<'a> {
    /// Starts work that profiles show under `name`. It is `None` unless this is the CPU device with
    /// its own limits.
    #[track_caller]
    pub fn new(device: &'a Device, name: &'a str) -> Option<Self> {
        let host = device.host()?;
        Some(Self { device, host, name, line: user_line(), start: Instant::now() })
    }

    /// An array's elements, in row-major order.
    ///
    /// # Errors
    /// The array's fault, if it has one; `Device` for another device's array; `Unsupported` if `T`
    /// has a `bool`, an enum or padding, or needs an alignment beyond 64 bytes.
    pub fn reads<'b, T: Element>(&self, array: &'b Array<T>) -> Result<&'b [T]> {
        let start = self.start_of(array)?;
        // SAFETY: see `start_of`. Any other holder of the storage copies it before a write.
        Ok(unsafe { slice::from_raw_parts(start, array.len()) })
    }

    /// The same, to change them. If the array's storage is shared, or it is a window, it is copied
    /// first.
    ///
    /// # Errors
    /// As [`reads`](Self::reads); `OutOfMemory` if there is no room for the copy.
    #[track_caller]
    pub fn writes<'b, T: Element>(&self, array: &'b mut Array<T>) -> Result<&'b mut [T]> {
        // A window can be moved out of its guard, whose drop would then uncover the same storage.
        if array.parents() > 0 {
            *array = Array::new(array.tensor().duplicate()?);
        }
        array.unshare()?;
        let start = self.start_of(array)?;
        // SAFETY: see `start_of`. Nothing else can reach the storage while the array is borrowed.
        Ok(unsafe { slice::from_raw_parts_mut(start, array.len()) })
    }

    /// The most threads that [`for_each`](Self::for_each) uses.
    pub fn threads(&self) -> usize {
        self.device.info().compute_units()
    }

    /// Calls `work` on each item, from this thread and the device's others, and waits for them all.
    ///
    /// An item should be worth some microseconds. `work` may use the device, which meanwhile runs
    /// each command on the thread that gives it.
    ///
    /// # Panics
    /// If `work` does.
    pub fn for_each<I>(&self, items: I, work: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<IntoIter: Send>,
    {
        let items = items.into_iter();
        let helpers = items.size_hint().1.unwrap_or(usize::MAX).saturating_sub(1);
        let items = Mutex::new(items.fuse());
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.host.on_threads(helpers, &|| std::iter::from_fn(next).for_each(&work));
    }

    /// The address of `array.len()` valid, aligned elements, which no queued command will touch.
    fn start_of<T: Element>(&self, array: &Array<T>) -> Result<*mut T> {
        let (tensor, name) = (array.tensor(), self.name);
        self.device.expect_same(tensor.device())?;
        let start = self.host.address(tensor.buffer()).cast::<T>().wrapping_add(tensor.offset());
        if !T::PLAIN || !(start.is_aligned() || array.is_empty()) {
            let message = format!(
                "`{name}` cannot use elements of {} in place: they have a bool, an enum, \
                 padding, or an alignment beyond 64 bytes",
                T::layout()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        tensor.settle()?;
        Ok(if array.is_empty() { std::ptr::dangling_mut() } else { start })
    }
}

impl Drop for HostCall<'_> {
    fn drop(&mut self) {
        self.device.note_work_since(self.start, self.name, self.line);
    }
}

impl fmt::Debug for HostCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostCall").field("name", &self.name).finish_non_exhaustive()
    }
}
