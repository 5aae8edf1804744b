//! cuFFT, which comes with the CUDA toolkit and may be missing.

use std::sync::Arc;

use cudarc::cufft::sys::{cufftHandle, cufftType};

use super::call::{Outcome, fft, out};
use super::stream::Stream;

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
    stream: Arc<Stream>,
    raw: cufftHandle,
    double: bool,
}

impl FftPlan {
    pub fn new(stream: Arc<Stream>, lines: Lines) -> Outcome<Self> {
        let Lines { double, count, distance, len, stride } = lines;
        let [count, distance, mut len, stride] = [count, distance, len, stride].map(|n| n as i64);
        let (kind, n) =
            (if double { cufftType::CUFFT_Z2Z } else { cufftType::CUFFT_C2C }, &raw mut len);
        // SAFETY: each pointer is to one value, as a rank of 1 needs. The stream outlives the plan.
        unsafe {
            let raw = out(|plan| fft!(stream.context, cufftCreate(plan)))?;
            let plan = Self { stream, raw, double };
            let Stream { context, raw: stream } = &*plan.stream;
            out(|work| {
                fft!(
                    context,
                    cufftMakePlanMany64(
                        raw, 1, n, n, stride, distance, n, stride, distance, kind, count, work
                    )
                )
            })?;
            fft!(context, cufftSetStream(raw, stream.cast()))?;
            Ok(plan)
        }
    }

    /// Queues the unscaled transforms.
    ///
    /// # Safety
    /// The lines lie in allocations at both addresses, apart.
    pub unsafe fn run(&self, from: u64, to: u64, inverse: bool) -> Outcome<()> {
        let (context, sign) = (&self.stream.context, if inverse { 1 } else { -1 });
        // SAFETY: the caller's promise. A complex transform leaves its input alone.
        unsafe {
            match self.double {
                false => fft!(context, cufftExecC2C(self.raw, from as *mut _, to as *mut _, sign)),
                true => fft!(context, cufftExecZ2Z(self.raw, from as *mut _, to as *mut _, sign)),
            }
        }
    }
}

impl Drop for FftPlan {
    fn drop(&mut self) {
        let _ = self.stream.synchronize();
        // SAFETY: this owns the plan, and no work is using it.
        let _ = unsafe { fft!(self.stream.context, cufftDestroy(self.raw)) };
    }
}
