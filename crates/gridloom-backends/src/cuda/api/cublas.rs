//! cuBLAS, which comes with the CUDA toolkit and may be missing.

use std::ffi::c_void;
use std::sync::Arc;

use super::Outcome;
use super::call::{out, thread_safe};
use super::stream::Stream;
pub use crate::cuda::sys::cublas::cudaDataType as DataType;
use crate::cuda::sys::cublas::{
    self as sys, cublasComputeType_t, cublasGemmAlgo_t, cublasHandle_t, cublasMath_t,
    cublasOperation_t,
};

/// The library's state for one stream.
pub struct Cublas {
    library: sys::Cublas,
    stream: Arc<Stream>,
    raw: cublasHandle_t,
}

thread_safe!(Cublas);

/// How a batch of column-major matrices lies in memory, in elements.
#[derive(Clone, Copy)]
pub struct Layout {
    pub transposed: bool,
    /// From one stored column to the next.
    pub leading: i32,
    /// From one matrix to the next.
    pub stride: i64,
}

/// `batch` products of an `m` by `k` matrix with a `k` by `n` one, with dense results.
#[derive(Clone, Copy)]
pub struct Gemm {
    pub element: DataType,
    pub batch: i32,
    pub m: i32,
    pub n: i32,
    pub k: i32,
    pub a: Layout,
    pub b: Layout,
}

impl Cublas {
    /// Loads the cuBLAS of a major release of CUDA, and starts it.
    pub fn new(release: i32, stream: Arc<Stream>) -> Outcome<Self> {
        let library = sys::Cublas::load(release)?;
        let _entered = stream.context.enter()?;
        // This leaves TF32 off, and keeps the partial sums of half types in `f32`.
        let mode = cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
        // SAFETY: the out-parameter is valid, and the stream outlives the handle.
        unsafe {
            let raw = out(|handle| library.cublasCreate_v2(handle))?;
            let cublas = Self { library, stream, raw };
            cublas.library.cublasSetStream_v2(raw, cublas.stream.raw)?;
            cublas.library.cublasSetMathMode(raw, mode)?;
            Ok(cublas)
        }
    }

    /// Queues `c = a * b`.
    ///
    /// # Safety
    /// The matrices lie in allocations at these addresses, `c` apart from the others.
    pub unsafe fn gemm(&self, gemm: &Gemm, [a, b, c]: [u64; 3]) -> Outcome<()> {
        use cublasComputeType_t::{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F};

        /// A complex number, whose start is also a real one.
        #[repr(C, align(16))]
        struct Factor<T>(T, T);

        let Gemm { element, batch, m, n, k, a: in_a, b: in_b } = *gemm;
        let (one_f32, one_f64, zero) = (Factor(1f32, 0.0), Factor(1f64, 0.0), Factor(0f64, 0.0));
        let (precision, one): (_, *const c_void) = match element {
            DataType::CUDA_R_64F | DataType::CUDA_C_64F => {
                (CUBLAS_COMPUTE_64F, (&raw const one_f64).cast())
            }
            _ => (CUBLAS_COMPUTE_32F, (&raw const one_f32).cast()),
        };
        let _entered = self.stream.context.enter()?;
        #[rustfmt::skip]
        // SAFETY: the caller's promise. The factors are read before the call returns.
        return unsafe {
            self.library.cublasGemmStridedBatchedEx(
                self.raw, in_a.operation(), in_b.operation(), m, n, k,
                one,
                a as *const _, element, in_a.leading, in_a.stride,
                b as *const _, element, in_b.leading, in_b.stride,
                (&raw const zero).cast(),
                c as *mut _, element, m, i64::from(m) * i64::from(n),
                batch, precision, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        };
    }
}

impl Layout {
    fn operation(self) -> cublasOperation_t {
        if self.transposed {
            cublasOperation_t::CUBLAS_OP_T
        } else {
            cublasOperation_t::CUBLAS_OP_N
        }
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: this owns the handle, and the call waits for its work.
        self.stream.context.clean_up(|_| unsafe { self.library.cublasDestroy_v2(self.raw) });
    }
}
