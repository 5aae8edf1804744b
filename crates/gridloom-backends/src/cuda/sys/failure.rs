//! Why a call to CUDA did not succeed.

use std::ffi::{CStr, c_char, c_int};
use std::fmt;

#[derive(Clone, Debug)]
pub enum Failure {
    /// A library did not load. This is the system's reason, which starts with a file's name.
    NotLoaded(String),
    /// The installed library lacks this function.
    Missing(&'static str),
    Driver(Status),
    /// An error of NVRTC or cuBLAS, each of which numbers its errors differently.
    Library(Status),
    /// NVRTC refused a program, with this log.
    Compilation(String),
}

pub type Outcome<T> = Result<T, Failure>;

/// The error code that a function returned.
#[derive(Clone, Debug)]
pub struct Status {
    pub function: &'static str,
    pub code: c_int,
    /// The library's name for the code.
    pub name: Option<&'static CStr>,
}

impl Failure {
    /// Whether the driver returned `code`.
    pub fn is(&self, code: c_int) -> bool {
        matches!(self, Self::Driver(status) if status.code == code)
    }
}

impl Status {
    /// # Safety
    /// `name` is null, or a string constant of a library that stays loaded.
    pub unsafe fn named(function: &'static str, code: c_int, name: *const c_char) -> Self {
        // SAFETY: the caller's promise.
        Self { function, code, name: (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotLoaded(text) | Self::Compilation(text) => f.write_str(text),
            Self::Missing(function) => write!(f, "the installed CUDA has no {function}"),
            Self::Driver(status) | Self::Library(status) => {
                let Status { function, code, name } = status;
                let name = name.unwrap_or(c"an unknown error").to_string_lossy();
                write!(f, "{function} failed with {name} (code {code})")
            }
        }
    }
}
