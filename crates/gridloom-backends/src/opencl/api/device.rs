//! Platforms, devices and contexts.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use cl3::context::CL_CONTEXT_PLATFORM;
use cl3::device::{CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_TYPE_ALL};
use cl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR};

use super::call::{Answer, Driver, Outcome, call, create, owner, raw, text};
use crate::DriverBugs;

/// One installed driver.
#[derive(Clone, Copy)]
pub struct Platform {
    pub driver: Driver,
    raw: *mut c_void,
}

// SAFETY: a platform lives as long as the process, and its calls are thread-safe.
unsafe impl Send for Platform {}
// SAFETY: as for `Send`.
unsafe impl Sync for Platform {}

/// A device of a platform.
#[derive(Clone, Copy)]
pub struct Device {
    pub platform: Platform,
    pub(super) raw: *mut c_void,
}

// SAFETY: a root device lives as long as its platform, and its calls are thread-safe.
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}

owner!(
    /// A context of one device.
    Context,
    clReleaseContext
);

/// Runs a `clGet...IDs` function, given its last three arguments. The code `none` means no ids.
fn ids(
    none: i32,
    list: impl Fn(u32, *mut *mut c_void, *mut u32) -> Outcome<()>,
) -> Outcome<Vec<*mut c_void>> {
    let mut count = 0;
    match list(0, null_mut(), &raw mut count) {
        Err(failure) if failure.code != none => Err(failure),
        _ if count == 0 => Ok(Vec::new()),
        _ => {
            let mut ids = vec![null_mut(); count as usize];
            list(count, ids.as_mut_ptr(), null_mut()).map(|()| ids)
        }
    }
}

impl Platform {
    /// The platforms that a loader knows.
    pub fn all(loader: &'static cl3::OpenClRuntime) -> Outcome<Vec<Self>> {
        let driver = Driver { loader, bugs: DriverBugs::NONE };
        // SAFETY: `ids` passes room for as many as it asks for.
        let ids = ids(CL_PLATFORM_NOT_FOUND_KHR, |room, ids, count| unsafe {
            call!(driver, clGetPlatformIDs(room, ids, count))
        })?;
        Ok(ids.into_iter().map(|raw| Self { driver, raw }).collect())
    }

    /// The same platform, whose objects all work around these bugs.
    pub fn with(self, bugs: DriverBugs) -> Self {
        Self { driver: Driver { bugs, ..self.driver }, ..self }
    }

    pub fn query(self, name: u32) -> Outcome<Answer> {
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        Answer::of(|room, answer, size| unsafe {
            call!(self.driver, clGetPlatformInfo(self.raw, name, room, answer, size))
        })
    }

    pub fn devices(self) -> Outcome<Vec<Device>> {
        // SAFETY: `ids` passes room for as many as it asks for.
        let ids = ids(CL_DEVICE_NOT_FOUND, |room, ids, count| unsafe {
            call!(self.driver, clGetDeviceIDs(self.raw, CL_DEVICE_TYPE_ALL, room, ids, count))
        })?;
        Ok(ids.into_iter().map(|raw| Device { platform: self, raw }).collect())
    }

    /// Looks up an extension's function. The loader itself exports none.
    ///
    /// # Safety
    /// `F` is the type of a pointer to that function, in the version that the platform has.
    pub(super) unsafe fn function<F: Copy>(self, name: &CStr) -> Option<F> {
        // SAFETY: the name is a C string, and the caller vouches for the type.
        unsafe {
            let name = name.as_ptr();
            let address =
                raw!(self.driver, clGetExtensionFunctionAddressForPlatform(self.raw, name)).ok()?;
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }
}

impl Device {
    pub fn raw(self) -> *mut c_void {
        self.raw
    }

    pub fn query(self, name: u32) -> Outcome<Answer> {
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        Answer::of(|room, answer, size| unsafe {
            call!(self.platform.driver, clGetDeviceInfo(self.raw, name, room, answer, size))
        })
    }

    pub fn has_extension(self, name: &str) -> bool {
        let extensions = self.query(CL_DEVICE_EXTENSIONS);
        extensions.is_ok_and(|list| list.text().split_whitespace().any(|listed| listed == name))
    }

    /// The major, minor and patch numbers of an extension, if the device has it and can tell.
    pub fn extension_version(self, name: &str) -> Option<[u32; 3]> {
        // Before OpenCL 3.0 the query itself is an error, which some drivers print.
        if !self.has_extension(name) {
            return None;
        }
        let list = self.query(CL_DEVICE_EXTENSIONS_WITH_VERSION).ok()?;
        let entries = list.bytes().as_chunks::<{ size_of::<cl3::types::cl_name_version>() }>().0;
        let entry = entries.iter().find(|entry| text(&entry[4..]) == name)?;
        let version = u32::from_ne_bytes(*entry.first_chunk()?);
        Some([version >> 22, version >> 12 & 0x3ff, version & 0xfff])
    }
}

type Callback = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

impl Context {
    pub fn new(device: Device) -> Outcome<Self> {
        Self::create(device, None, null_mut())
    }

    /// A context whose driver gives `hear` its messages, on any thread and at any time.
    pub fn with_listener<F: Fn(&str) + Sync>(device: Device, hear: &'static F) -> Outcome<Self> {
        unsafe extern "C" fn relay<F: Fn(&str)>(
            message: *const c_char,
            _: *const c_void,
            _: usize,
            hear: *mut c_void,
        ) {
            // Oclgrind passes no data with a build's log.
            if !message.is_null() && !hear.is_null() {
                // SAFETY: the message is a C string, and `hear` is the static that was passed.
                unsafe { (*hear.cast::<F>())(&CStr::from_ptr(message).to_string_lossy()) };
            }
        }
        Self::create(device, Some(relay::<F>), std::ptr::from_ref(hear).cast_mut().cast())
    }

    fn create(device: Device, callback: Option<Callback>, data: *mut c_void) -> Outcome<Self> {
        let driver = device.platform.driver;
        let properties = [CL_CONTEXT_PLATFORM, device.platform.raw as isize, 0];
        let (properties, devices) = (properties.as_ptr(), &raw const device.raw);
        // SAFETY: the properties end with zero, and there is one device.
        let raw =
            unsafe { create!(driver, clCreateContext(properties, 1, devices, callback, data)) }?;
        Ok(Self { driver, raw })
    }
}
