//! cuFFT, from `cufft.h`.

use std::ffi::{c_int, c_void};

use super::driver::CUstream;
use super::failure::Status;
use super::load::function_table;
use super::{Failure, Outcome};

pub const CUFFT_FORWARD: c_int = -1;
pub const CUFFT_INVERSE: c_int = 1;

pub type cufftHandle = c_int;

#[repr(C)]
pub enum cufftType {
    CUFFT_C2C = 0x29,
    CUFFT_Z2Z = 0x69,
}

function_table! {
    /// One version of cuFFT.
    pub struct Cufft {}

    fn cufftCreate(plan: *mut cufftHandle);
    fn cufftDestroy(plan: cufftHandle);
    fn cufftMakePlanMany64(
        plan: cufftHandle,
        rank: c_int, extents: *mut i64,
        input_extents: *mut i64, input_stride: i64, input_distance: i64,
        output_extents: *mut i64, output_stride: i64, output_distance: i64,
        kind: cufftType,
        batch: i64,
        work_bytes: *mut usize,
    );
    fn cufftSetStream(plan: cufftHandle, stream: CUstream);
    fn cufftExecC2C(plan: cufftHandle, from: *mut c_void, to: *mut c_void, direction: c_int);
    fn cufftExecZ2Z(plan: cufftHandle, from: *mut c_void, to: *mut c_void, direction: c_int);
}

impl Cufft {
    /// Loads the cuFFT of a major release of CUDA.
    pub fn load(release: i32) -> Outcome<Self> {
        // CUDA 12 has cuFFT 11, and CUDA 13 has cuFFT 12.
        let version = release - 1;
        Self::open(&match cfg!(windows) {
            true => format!("cufft64_{version}.dll"),
            false => format!("libcufft.so.{version}"),
        })
    }

    /// cuFFT has no function that names a code.
    #[cold]
    fn failure(&self, function: &'static str, code: c_int) -> Failure {
        let name = match code {
            1 => Some(c"CUFFT_INVALID_PLAN"),
            2 => Some(c"CUFFT_ALLOC_FAILED"),
            4 => Some(c"CUFFT_INVALID_VALUE"),
            5 => Some(c"CUFFT_INTERNAL_ERROR"),
            6 => Some(c"CUFFT_EXEC_FAILED"),
            7 => Some(c"CUFFT_SETUP_FAILED"),
            8 => Some(c"CUFFT_INVALID_SIZE"),
            16 => Some(c"CUFFT_NOT_SUPPORTED"),
            17 => Some(c"CUFFT_MISSING_DEPENDENCY"),
            _ => None,
        };
        Failure::Library(Status { function, code, name })
    }
}
