//! NVRTC, from `nvrtc.h`.

use std::ffi::{c_char, c_int};
use std::ptr::null;

use super::failure::Status;
use super::load::{function_table, handles};
use super::{Failure, Outcome};

/// Newest first. The name with no version finds any other toolkit. It comes last because it may be
/// a stub, which once loaded would also answer to the real library's name.
const FILES: &[&str] = if cfg!(windows) {
    &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"]
};

handles!(nvrtcProgram);

function_table! {
    /// One version of NVRTC.
    pub struct Nvrtc {
        nvrtcGetErrorString: unsafe extern "C" fn(code: c_int) -> *const c_char,
    }

    fn nvrtcVersion(major: *mut c_int, minor: *mut c_int);
    fn nvrtcGetNumSupportedArchs(count: *mut c_int);
    fn nvrtcGetSupportedArchs(architectures: *mut c_int);

    fn nvrtcCreateProgram(
        program: *mut nvrtcProgram,
        source: *const c_char,
        name: *const c_char,
        header_count: c_int,
        headers: *const *const c_char,
        header_names: *const *const c_char,
    );
    fn nvrtcDestroyProgram(program: *mut nvrtcProgram);
    fn nvrtcAddNameExpression(program: nvrtcProgram, name: *const c_char);
    fn nvrtcCompileProgram(program: nvrtcProgram, count: c_int, options: *const *const c_char);

    fn nvrtcGetProgramLogSize(program: nvrtcProgram, bytes: *mut usize);
    fn nvrtcGetProgramLog(program: nvrtcProgram, log: *mut c_char);
    fn nvrtcGetLoweredName(program: nvrtcProgram, name: *const c_char, mangled: *mut *const c_char);
    fn nvrtcGetCUBINSize(program: nvrtcProgram, bytes: *mut usize);
    fn nvrtcGetCUBIN(program: nvrtcProgram, image: *mut c_char);
    fn nvrtcGetPTXSize(program: nvrtcProgram, bytes: *mut usize);
    fn nvrtcGetPTX(program: nvrtcProgram, image: *mut c_char);
}

impl Nvrtc {
    /// Each file that may be NVRTC, in order of preference. A file is loaded when it is reached.
    pub fn candidates() -> impl Iterator<Item = (&'static str, Outcome<Self>)> {
        FILES.iter().map(|&file| (file, Self::open(file)))
    }

    #[cold]
    fn failure(&self, function: &'static str, code: c_int) -> Failure {
        // SAFETY: NVRTC takes any code, and gives a string constant.
        unsafe {
            let name = self.nvrtcGetErrorString.map_or(null(), |get_name| get_name(code));
            Failure::Library(Status::named(function, code, name))
        }
    }
}
