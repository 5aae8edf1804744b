//! The CUDA back end.
//!
//! `sys` loads the driver, NVRTC and cuBLAS at run time, and `api` wraps their objects in
//! types that own them. The other modules implement [`Backend`](crate::Backend) with those types.

mod api;
mod backend;
mod compiler;
mod describe;
mod foreign;
mod launch;
mod library;
mod recording;
mod sys;
mod timing;
mod transfer;

use std::sync::{Arc, OnceLock};

pub use self::api::Version;
use self::api::{Device, Failure};
use self::backend::CudaBackend;
pub use self::compiler::Compiler;
use self::describe::Description;
use self::sys::driver::{
    CUDA_ERROR_NO_DEVICE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_STUB_LIBRARY, STICKY_ERRORS,
};
use crate::{Candidate, Error, Survey};

/// Finds the GPUs that an installed NVRTC can compile for.
pub fn survey() -> Survey {
    static SURVEY: OnceLock<Survey> = OnceLock::new();
    SURVEY.get_or_init(look).clone()
}

fn look() -> Survey {
    let mut survey = Survey::default();
    let devices = Device::all().unwrap_or_else(|failure| {
        survey.unavailable.push(match failure {
            Failure::NotLoaded(reason) => format!("NVIDIA's driver is not installed ({reason})"),
            _ if failure.is(CUDA_ERROR_STUB_LIBRARY) => {
                "the library path has a CUDA toolkit's stub in place of NVIDIA's driver".into()
            }
            _ if failure.is(CUDA_ERROR_NO_DEVICE) => "CUDA found no GPU".into(),
            _ => format!("CUDA cannot start: {failure}"),
        });
        Vec::new()
    });
    for device in devices {
        match Description::of(device) {
            Ok(description) => survey.devices.push(Candidate {
                info: description.info.clone(),
                open: Arc::new(move || Ok(Arc::new(CudaBackend::open(description.clone())?))),
            }),
            Err(error) => survey.unavailable.push(error.to_string()),
        }
    }
    survey.unavailable.dedup();
    survey
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Compilation(log) => Self::Compile(log),
            _ if failure.is(CUDA_ERROR_OUT_OF_MEMORY) => Self::OutOfMemory,
            _ if STICKY_ERRORS.iter().any(|&code| failure.is(code)) => Self::lost(failure),
            _ => Self::Driver(failure.to_string()),
        }
    }
}
