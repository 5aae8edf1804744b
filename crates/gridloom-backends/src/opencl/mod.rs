//! The OpenCL back end, for version 1.2 and later. The loader is found at run time.

mod api;
mod backend;
mod compiler;
mod describe;
mod exit;
mod memory;
mod recording;
mod stream;
mod timing;
mod transfer;
mod workarounds;

use std::sync::{Arc, OnceLock};

use cl3::platform::CL_PLATFORM_NAME;

use self::api::{Failure, Outcome, Platform};
use self::backend::OpenClBackend;
use self::describe::Description;
use self::workarounds::Workarounds;
use crate::{Candidate, Error, Survey};

/// Finds the devices of every installed driver.
pub fn survey() -> Survey {
    // Loaders and drivers set themselves up in their first call, and not all do so under a lock.
    static SURVEY: OnceLock<Survey> = OnceLock::new();
    SURVEY.get_or_init(look).clone()
}

fn look() -> Survey {
    let mut survey = Survey::default();
    match platforms() {
        Ok(platforms) => {
            for platform in platforms {
                if let Err(failure) = add_devices(platform, &mut survey) {
                    survey.unavailable.push(format!("an OpenCL platform is broken: {failure}"));
                }
            }
        }
        Err(reason) => survey.unavailable.push(reason),
    }
    survey
}

fn platforms() -> Result<Vec<Platform>, String> {
    let loader = cl3::load_library()
        .as_ref()
        .map_err(|error| format!("the OpenCL loader is not installed ({error})"))?;
    match Platform::all(loader) {
        Ok(none) if none.is_empty() => Err("the OpenCL loader found no driver".into()),
        found => found.map_err(|failure| format!("OpenCL cannot list its drivers: {failure}")),
    }
}

fn add_devices(platform: Platform, survey: &mut Survey) -> Outcome<()> {
    let name = platform.query(CL_PLATFORM_NAME)?.text();
    let devices = platform.with(Workarounds::of(&name, "").precautions).devices()?;
    if devices.is_empty() {
        survey.unavailable.push(format!("the OpenCL platform `{name}` has no devices"));
    }
    for device in devices {
        match Description::of(device) {
            Ok(description) => survey.devices.push(Candidate {
                info: description.info.clone(),
                open: Arc::new(move || Ok(Arc::new(OpenClBackend::open(description.clone())?))),
            }),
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
