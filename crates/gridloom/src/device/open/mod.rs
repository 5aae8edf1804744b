//! Finding and opening devices.

mod catalog;
mod environment;

use self::catalog::FoundDevice;
use super::Device;
use super::info::Survey;
use super::limits::Limits;
use crate::Result;

/// What the environment asks of a device that is being opened.
struct Settings {
    checked: bool,
    limits: Option<Limits>,
}

impl Settings {
    fn read() -> Result<Self> {
        environment::apply()?;
        Ok(Self { checked: environment::checked()?, limits: environment::limits()? })
    }

    fn open(&self, entry: &FoundDevice) -> Result<Device> {
        let device = Device::unlimited(entry.open()?);
        Ok(match &self.limits {
            Some(limits) => device.limited_to(limits),
            None => device,
        })
    }

    fn open_named(&self, name: &str) -> Result<Device> {
        self.open(catalog::find(name, self.checked)?)
    }

    /// Logs a failure and gives `None`, for callers that can go on to another device.
    fn try_open(&self, entry: &FoundDevice) -> Option<Device> {
        self.open(entry).inspect_err(|error| tracing::warn!("{error}")).ok()
    }
}

impl Device {
    /// Opens the device that `GRIDLOOM_DEVICE` names, else a CUDA GPU, else an OpenCL GPU, else the
    /// CPU device. It prefers a discrete GPU to an integrated one. `GRIDLOOM_LIMITS` applies.
    ///
    /// # Errors
    /// As [`open`](Self::open). A GPU that fails to open is passed over, unless it was named.
    pub fn best() -> Result<Self> {
        let settings = Settings::read()?;
        let named = environment::device(|name| settings.open_named(name))?;
        match named.or_else(|| catalog::gpus().find_map(|gpu| settings.try_open(gpu))) {
            Some(device) => Ok(device),
            None => settings.open(catalog::cpu(settings.checked)),
        }
    }

    /// Opens a device by name. `GRIDLOOM_LIMITS` applies.
    ///
    /// A name is `cpu`, `cpu:checked`, or `cuda` or `opencl` followed by an index (`cuda:0`), by a
    /// word from the device's platform, version or name (`opencl:pocl`), or by nothing, for the
    /// first. Only the driver that the name asks for is loaded.
    ///
    /// # Errors
    /// `InvalidInput` if the name or a `GRIDLOOM_` variable makes no sense, `Device` if there is no
    /// such device or its driver fails, and `Io` if `GRIDLOOM_TRACE` cannot be written.
    pub fn open(name: &str) -> Result<Self> {
        Settings::read()?.open_named(name)
    }

    /// The built-in CPU device, with its own limits. It needs no driver and loads none.
    pub fn cpu() -> Self {
        let warn = |error: &crate::Error| tracing::warn!("{error}");
        environment::apply().inspect_err(warn).ok();
        Self::built_in(environment::checked().inspect_err(warn).unwrap_or(false))
    }

    /// The CPU device in checked mode, which is slower and reports as faults data races, reads of
    /// unwritten local memory, and accesses of `unchecked` kernels beyond an array's storage.
    /// `GRIDLOOM_CHECK=1` makes every CPU device this one.
    pub fn checked_cpu() -> Self {
        environment::apply().inspect_err(|error| tracing::warn!("{error}")).ok();
        Self::built_in(true)
    }

    fn built_in(checked: bool) -> Self {
        Self::unlimited(catalog::cpu(checked).open().expect("the CPU device always opens"))
    }

    /// Every device that opens, starting with the CPU device. `GRIDLOOM_LIMITS` applies.
    ///
    /// # Errors
    /// `InvalidInput` if a `GRIDLOOM_` variable makes no sense, and `Io` if `GRIDLOOM_TRACE` cannot
    /// be written.
    pub fn all() -> Result<Vec<Self>> {
        let settings = Settings::read()?;
        let mut devices = vec![settings.open(catalog::cpu(settings.checked))?];
        devices.extend(catalog::behind_drivers().filter_map(|entry| settings.try_open(entry)));
        Ok(devices)
    }

    /// Describes every device without opening any, and says why others are missing.
    pub fn survey() -> Survey {
        catalog::survey()
    }
}
