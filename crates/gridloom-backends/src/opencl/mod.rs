//! The OpenCL back end, for version 1.2 and later. The loader is found at run time.

#[doc(hidden)]
pub mod api;
mod backend;
mod compiler;
mod describe;
mod exit;
mod foreign;
mod health;
mod memory;
mod recording;
mod stream;
mod timing;
mod transfer;
mod zeros;

use std::sync::{Arc, OnceLock};

use cl3::platform::CL_PLATFORM_NAME;

use self::api::{Failure, Outcome, Platform};
use self::backend::OpenClBackend;
use self::describe::Description;
use crate::{Candidate, DriverBugs, Error, Survey, known_bugs};

/// Finds the devices of every installed driver.
pub fn survey() -> Survey {
    found().survey.clone()
}

/// The device with this index in [`survey`], as its driver has it: with no workaround.
pub fn bare_device(index: usize) -> Option<api::Device> {
    let mut device = *found().devices.get(index)?;
    device.platform = device.platform.with(DriverBugs::NONE);
    Some(device)
}

#[derive(Default)]
struct Found {
    survey: Survey,
    devices: Vec<api::Device>,
}

fn found() -> &'static Found {
    // Loaders and drivers set themselves up in their first call, and not all do so under a lock.
    static FOUND: OnceLock<Found> = OnceLock::new();
    FOUND.get_or_init(look)
}

fn look() -> Found {
    let mut found = Found::default();
    match platforms() {
        Ok(platforms) => {
            for platform in platforms {
                if let Err(failure) = add_devices(platform, &mut found) {
                    let reason = format!("an OpenCL platform is broken: {failure}");
                    found.survey.unavailable.push(reason);
                }
            }
        }
        Err(reason) => found.survey.unavailable.push(reason),
    }
    found
}

fn platforms() -> Result<Vec<Platform>, String> {
    // Android's loader has no version in its name.
    static UNVERSIONED: OnceLock<Option<cl3::OpenClRuntime>> = OnceLock::new();
    // SAFETY: a library of this name is an OpenCL loader, whose initialisers are sound to run.
    let unversioned = || unsafe { cl3::OpenClRuntime::load("libOpenCL.so") }.ok();
    let loader = cl3::load_library().as_ref().or_else(|error| {
        let loader = UNVERSIONED.get_or_init(unversioned).as_ref();
        loader.ok_or_else(|| format!("the OpenCL loader is not installed ({error})"))
    })?;
    match Platform::all(loader) {
        Ok(none) if none.is_empty() => Err("the OpenCL loader found no driver".into()),
        found => found.map_err(|failure| format!("OpenCL cannot list its drivers: {failure}")),
    }
}

fn add_devices(platform: Platform, found: &mut Found) -> Outcome<()> {
    let survey = &mut found.survey;
    let name = platform.query(CL_PLATFORM_NAME)?.text();
    // Only a device tells the driver's version, so until then every workaround applies.
    let devices = platform.with(known_bugs::in_table(&name, "", "")).devices()?;
    if devices.is_empty() {
        survey.unavailable.push(format!("the OpenCL platform `{name}` has no devices"));
    }
    for device in devices {
        match Description::of(device) {
            Ok(description) => {
                found.devices.push(device);
                survey.devices.push(Candidate {
                    info: description.info.clone(),
                    open: Arc::new(move || Ok(Arc::new(OpenClBackend::open(description.clone())?))),
                });
            }
            Err(error) => survey.unavailable.push(error.to_string()),
        }
    }
    Ok(())
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.code {
            cl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE => Self::OutOfMemory,
            _ => Self::Driver(failure.to_string()),
        }
    }
}
