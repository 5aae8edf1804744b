//! cuFFT, which comes with the CUDA toolkit and may be missing.

use std::sync::Arc;

use super::Outcome;
use super::call::out;
use super::stream::Stream;
pub use crate::cuda::sys::cufft::Cufft;
use crate::cuda::sys::cufft::{CUFFT_FORWARD, CUFFT_INVERSE, cufftHandle, cufftType};

/// A batch of complex sequences. Distances are in elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lines {
    pub double: bool,
    pub count: usize,
    /// From the start of one to the start of the next.
    pub distance: usize,
    pub len: usize,
    /// From one element to the next.
    pub stride: usize,
}

/// Transforms lines of one layout on one stream. It owns its working memory.
pub struct FftPlan {
    library: Cufft,
    stream: Arc<Stream>,
    raw: cufftHandle,
    double: bool,
}

impl FftPlan {
    pub fn new(library: &Cufft, stream: Arc<Stream>, lines: Lines) -> Outcome<Self> {
        let Lines { double, count, distance, len, stride } = lines;
        let [count, distance, mut len, stride] = [count, distance, len, stride].map(|n| n as i64);
        let (kind, n) =
            (if double { cufftType::CUFFT_Z2Z } else { cufftType::CUFFT_C2C }, &raw mut len);
        stream.context.enter()?;
        // SAFETY: each pointer is to one value, as a rank of 1 needs. The stream outlives the plan.
        unsafe {
            let raw = out(|plan| library.cufftCreate(plan))?;
            let plan = Self { library: library.clone(), stream, raw, double };
            out(|work| {
                library.cufftMakePlanMany64(
                    raw, 1, n, n, stride, distance, n, stride, distance, kind, count, work,
                )
            })?;
            library.cufftSetStream(raw, plan.stream.raw)?;
            Ok(plan)
        }
    }

    /// Queues the unscaled transforms.
    ///
    /// # Safety
    /// The lines lie in allocations at both addresses, apart.
    pub unsafe fn run(&self, from: u64, to: u64, inverse: bool) -> Outcome<()> {
        let (library, sign) = (&self.library, if inverse { CUFFT_INVERSE } else { CUFFT_FORWARD });
        self.stream.context.enter()?;
        // SAFETY: the caller's promise. A complex transform leaves its input alone.
        unsafe {
            match self.double {
                false => library.cufftExecC2C(self.raw, from as *mut _, to as *mut _, sign),
                true => library.cufftExecZ2Z(self.raw, from as *mut _, to as *mut _, sign),
            }
        }
    }
}

impl Drop for FftPlan {
    fn drop(&mut self) {
        let _ = self.stream.synchronize();
        // SAFETY: this owns the plan, and no work is using it.
        self.stream.context.clean_up(|_| unsafe { self.library.cufftDestroy(self.raw) });
    }
}
