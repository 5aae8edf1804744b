//! Devices and contexts.

pub use cudarc::driver::sys::CUdevice_attribute as Attribute;
use cudarc::driver::sys::{CUcontext, CUdevice};

use super::call::{Outcome, driver, out, text, thread_safe};

/// A GPU.
#[derive(Clone, Copy)]
pub struct Device(CUdevice);

impl Device {
    /// Starts the driver, and lists its devices.
    pub fn all() -> Outcome<Vec<Self>> {
        // SAFETY: each out-parameter is valid.
        unsafe {
            driver!(cuInit(0))?;
            (0..out(|count| driver!(cuDeviceGetCount(count)))?)
                .map(|index| out(|device| driver!(cuDeviceGet(device, index))).map(Self))
                .collect()
        }
    }

    /// The newest CUDA that the driver supports: the major and minor numbers.
    pub fn driver_version() -> Outcome<[i32; 2]> {
        // SAFETY: the out-parameter is valid.
        let version = out(|version| unsafe { driver!(cuDriverGetVersion(version)) })?;
        Ok([version / 1000, version % 1000 / 10])
    }

    pub fn name(self) -> Outcome<String> {
        // SAFETY: the driver writes no more than the room that it is told of.
        text(256, |name| unsafe { driver!(cuDeviceGetName(name, 256, self.0)) })
    }

    pub fn memory_bytes(self) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        out(|bytes| unsafe { driver!(cuDeviceTotalMem_v2(bytes, self.0)) })
    }

    pub fn attribute(self, name: Attribute) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        let value = out(|value| unsafe { driver!(cuDeviceGetAttribute(value, name, self.0)) })?;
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
        let raw = out(|context| unsafe { driver!(cuDevicePrimaryCtxRetain(context, device.0)) })?;
        Ok(Self { device, raw })
    }

    /// Makes it the calling thread's context.
    pub(super) fn enter(&self) -> Outcome<()> {
        // SAFETY: the context is alive.
        unsafe { driver!(cuCtxSetCurrent(self.raw)) }
    }

    /// Waits for all its streams, as must be done before freeing what they may use.
    pub(super) fn synchronize(&self) -> Outcome<()> {
        // SAFETY: the call has no arguments.
        unsafe { driver!(self, cuCtxSynchronize()) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this owns a reference, and every object of the context holds this.
        let _ = unsafe { driver!(cuDevicePrimaryCtxRelease_v2(self.device.0)) };
    }
}
