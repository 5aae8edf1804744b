//! cuBLAS, from `cublas_api.h` and `library_types.h`.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use super::driver::CUstream;
use super::failure::Status;
use super::load::{function_table, handles};
use super::{Failure, Outcome};

handles!(cublasHandle_t);

#[derive(Clone, Copy)]
#[repr(C)]
pub enum cudaDataType {
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_R_16F = 2,
    CUDA_C_32F = 4,
    CUDA_C_64F = 5,
    CUDA_R_16BF = 14,
}

#[repr(C)]
pub enum cublasOperation_t {
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1,
}

#[repr(C)]
pub enum cublasComputeType_t {
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_64F = 70,
}

#[repr(C)]
pub enum cublasGemmAlgo_t {
    CUBLAS_GEMM_DEFAULT = -1,
}

#[repr(C)]
pub enum cublasMath_t {
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
}

function_table! {
    /// One version of cuBLAS.
    pub struct Cublas {
        cublasGetStatusName: unsafe extern "C" fn(code: c_int) -> *const c_char,
    }

    fn cublasCreate_v2(handle: *mut cublasHandle_t);
    fn cublasDestroy_v2(handle: cublasHandle_t);
    fn cublasSetStream_v2(handle: cublasHandle_t, stream: CUstream);
    fn cublasSetMathMode(handle: cublasHandle_t, mode: cublasMath_t);
    fn cublasGemmStridedBatchedEx(
        handle: cublasHandle_t,
        a_operation: cublasOperation_t, b_operation: cublasOperation_t,
        m: c_int, n: c_int, k: c_int,
        alpha: *const c_void,
        a: *const c_void, a_type: cudaDataType, a_leading: c_int, a_stride: i64,
        b: *const c_void, b_type: cudaDataType, b_leading: c_int, b_stride: i64,
        beta: *const c_void,
        c: *mut c_void, c_type: cudaDataType, c_leading: c_int, c_stride: i64,
        batch: c_int,
        precision: cublasComputeType_t,
        algorithm: cublasGemmAlgo_t,
    );
}

impl Cublas {
    /// Loads the cuBLAS of a major release of CUDA.
    pub fn load(release: i32) -> Outcome<Self> {
        Self::open(&match cfg!(windows) {
            true => format!("cublas64_{release}.dll"),
            false => format!("libcublas.so.{release}"),
        })
    }

    #[cold]
    fn failure(&self, function: &'static str, code: c_int) -> Failure {
        // SAFETY: cuBLAS takes any code, and gives a string constant.
        unsafe {
            let name = self.cublasGetStatusName.map_or(null(), |get_name| get_name(code));
            Failure::Library(Status::named(function, code, name))
        }
    }
}
