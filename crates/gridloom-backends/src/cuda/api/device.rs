//! Devices and contexts.

use std::fmt;
use std::ops::Deref;

use super::Outcome;
use super::call::{out, text, thread_safe};
pub use crate::cuda::sys::driver::CUdevice_attribute as Attribute;
use crate::cuda::sys::driver::{CUcontext, CUdevice, Driver};

/// A major and a minor number, of a CUDA release or of a compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32, pub i32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// A GPU.
#[derive(Clone, Copy)]
pub struct Device {
    driver: &'static Driver,
    raw: CUdevice,
}

impl Device {
    /// Loads and starts the driver, and lists its devices.
    pub fn all() -> Outcome<Vec<Self>> {
        let driver = Driver::load()?;
        // SAFETY: each out-parameter is valid.
        unsafe {
            driver.cuInit(0)?;
            (0..out(|count| driver.cuDeviceGetCount(count))?)
                .map(|index| {
                    out(|device| driver.cuDeviceGet(device, index)).map(|raw| Self { driver, raw })
                })
                .collect()
        }
    }

    /// The newest CUDA that the driver supports.
    pub fn driver_version(self) -> Outcome<Version> {
        // SAFETY: the out-parameter is valid.
        let version = out(|version| unsafe { self.driver.cuDriverGetVersion(version) })?;
        Ok(Version(version / 1000, version % 1000 / 10))
    }

    pub fn name(self) -> Outcome<String> {
        // SAFETY: the driver writes no more than the room that it is told of.
        text(256, |name| unsafe { self.driver.cuDeviceGetName(name, 256, self.raw) })
    }

    pub fn memory_bytes(self) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        out(|bytes| unsafe { self.driver.cuDeviceTotalMem_v2(bytes, self.raw) })
    }

    pub fn attribute(self, name: Attribute) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        let value =
            out(|value| unsafe { self.driver.cuDeviceGetAttribute(value, name, self.raw) })?;
        Ok(value.max(0) as usize)
    }
}

/// A device's primary context, which the other libraries of the process share.
pub struct Context {
    device: Device,
    pub(super) raw: CUcontext,
}

thread_safe!(Context);

impl Context {
    pub fn new(device: Device) -> Outcome<Self> {
        // SAFETY: the out-parameter is valid.
        let raw =
            out(|context| unsafe { device.driver.cuDevicePrimaryCtxRetain(context, device.raw) })?;
        Ok(Self { device, raw })
    }

    /// Makes this the calling thread's context for a while, and gives the driver to call in it.
    pub fn enter(&self) -> Outcome<Entered> {
        let driver = self.device.driver;
        // SAFETY: the out-parameter is valid.
        let current = out(|context| unsafe { driver.cuCtxGetCurrent(context) })?;
        if current.0 == self.raw.0 {
            return Ok(Entered { driver, previous: None });
        }
        // SAFETY: the context is alive.
        unsafe { driver.cuCtxSetCurrent(self.raw) }?;
        Ok(Entered { driver, previous: Some(current) })
    }

    /// Makes a call in this context from a destructor, which cannot report a failure.
    pub(super) fn clean_up(&self, call: impl FnOnce(&Driver) -> Outcome<()>) {
        let _ = self.enter().and_then(|driver| call(&driver));
    }

    /// Waits for all its streams, as must be done before freeing what they may use.
    pub(super) fn synchronize(&self) -> Outcome<()> {
        // SAFETY: the call has no arguments.
        unsafe { self.enter()?.cuCtxSynchronize() }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this owns a reference, and every object of the context holds this.
        let _ = unsafe { self.device.driver.cuDevicePrimaryCtxRelease_v2(self.device.raw) };
    }
}

/// Gives the thread its own context back when dropped, since other libraries rely on theirs.
#[must_use = "the context is current only until this is dropped"]
pub struct Entered {
    driver: &'static Driver,
    previous: Option<CUcontext>,
}

impl Deref for Entered {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.driver
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: the thread had this context, or none, a moment ago.
            let _ = unsafe { self.driver.cuCtxSetCurrent(previous) };
        }
    }
}
