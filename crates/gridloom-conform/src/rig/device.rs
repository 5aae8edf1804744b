//! What the device says of itself, and the skips that follow from it.

use cl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use cl3::device::*;
use gridloom_backends::opencl::api::call::call;

use super::Rig;
use crate::finding::{Finding, mismatch, need};

impl Rig {
    /// A number that the device reports.
    pub fn limit(&self, name: u32) -> Finding<usize> {
        Ok(self.device.query(name)?.size())
    }

    /// A bit field that the device reports.
    pub fn bits(&self, name: u32) -> Finding<u64> {
        Ok(self.device.query(name)?.number())
    }

    pub fn offers(&self, name: u32, bits: u64) -> Finding<bool> {
        Ok(self.bits(name)? & bits == bits)
    }

    pub fn axis_limits(&self) -> Finding<[usize; 3]> {
        let limits = self.device.query(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.sizes();
        match limits.first_chunk() {
            Some(&limits) => Ok(limits),
            None => mismatch("a group limit for each of three axes", format!("{limits:?}")),
        }
    }

    /// The major and minor numbers in a text that must have the form `{prefix}major.minor ...`.
    pub fn version_in(&self, name: u32, prefix: &str) -> Finding<[u32; 2]> {
        let text = self.device.query(name)?.text();
        let numbers = text.strip_prefix(prefix).and_then(|rest| {
            let (major, minor) = rest.split(' ').next()?.split_once('.')?;
            Some([major.parse().ok()?, minor.parse().ok()?])
        });
        numbers.map_or_else(|| mismatch(format!("`{prefix}major.minor`"), text), Ok)
    }

    pub fn version(&self) -> Finding<[u32; 2]> {
        self.version_in(CL_DEVICE_VERSION, "OpenCL ")
    }

    pub fn is_embedded(&self) -> Finding<bool> {
        Ok(self.device.query(CL_DEVICE_PROFILE)?.text() == "EMBEDDED_PROFILE")
    }

    pub fn need_extension(&self, name: &str) -> Finding {
        need(self.device.has_extension(name), format!("the device has no {name}"))
    }

    pub fn need_images(&self) -> Finding {
        need(self.limit(CL_DEVICE_IMAGE_SUPPORT)? != 0, "the device has no images")
    }

    /// A sibling whose events have timestamps.
    pub fn profiled(&self) -> Finding<&Self> {
        self.sibling(self.properties | CL_QUEUE_PROFILING_ENABLE)
    }

    /// A sibling whose queue is out of order.
    pub fn unordered(&self) -> Finding<&Self> {
        let offered = self
            .offers(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
        need(offered, "the device has no out-of-order queues")?;
        self.sibling(self.properties | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    /// The time on the device's clock, in nanoseconds.
    pub fn clock(&self) -> Finding<u64> {
        let (mut device, mut host) = (0, 0);
        // SAFETY: there is room for both readings.
        unsafe {
            call!(self.driver(), clGetDeviceAndHostTimer(self.device.raw(), &mut device, &mut host))
        }?;
        Ok(device)
    }
}
