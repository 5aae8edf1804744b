//! The tasks that a CUDA device gives to cuBLAS, where that is installed.

use std::sync::{Arc, OnceLock};

use super::api::{Cublas, DataType, Failure, Gemm, Layout, Outcome, Stream};
use super::launch::address;
use crate::{Error, Matmul, MatrixStrides, Numeric, Place, Result, Task};

/// cuBLAS is loaded when a task first wants it.
pub struct Libraries {
    stream: Arc<Stream>,
    /// The major release of the device's NVRTC, which is known to suit the GPU and its driver.
    release: i32,
    /// Older GPUs have no arithmetic in `bf16`.
    has_bf16: bool,
    cublas: OnceLock<Outcome<Cublas>>,
}

impl Libraries {
    pub fn new(stream: Arc<Stream>, release: i32, compute_major: usize) -> Self {
        Self { stream, release, has_bf16: compute_major >= 8, cublas: OnceLock::new() }
    }

    pub fn name_for(&self, task: &Task) -> Option<&'static str> {
        let ready = match task {
            Task::Matmul(element, task) => {
                gemm(*element, task).filter(|_| self.has_bf16 || *element != Numeric::Bf16)?;
                self.cublas().map(|_| "cuBLAS")
            }
            Task::Sort(_) => return None,
        };
        ready.inspect_err(|failure| tracing::debug!(%failure, "using portable kernels")).ok()
    }

    /// # Safety
    /// As for [`Backend::call_library`](crate::Backend::call_library).
    pub unsafe fn call(&self, task: &Task, places: &[Place]) -> Result<()> {
        let at = |index: usize| address(places[index].buffer, places[index].offset);
        match task {
            Task::Matmul(element, task) => {
                let gemm =
                    gemm(*element, task).ok_or(Failure::Missing("product of this layout"))?;
                // SAFETY: the caller's promise.
                match unsafe { self.cublas()?.gemm(&gemm, [at(1), at(0), at(2)]) } {
                    // It may lack code for this architecture or type, or room for its workspace.
                    Err(refusal @ Failure::Library(_)) => {
                        return Err(Error::Unsupported(refusal.to_string()));
                    }
                    queued => queued?,
                }
            }
            Task::Sort(_) => return Err(Failure::Missing("library that sorts").into()),
        }
        Ok(())
    }

    fn cublas(&self) -> Outcome<&Cublas> {
        let cublas = self.cublas.get_or_init(|| Cublas::new(self.release, self.stream.clone()));
        cublas.as_ref().map_err(Clone::clone)
    }
}

/// The task with its operands swapped, since row-major `a * b` is column-major `b * a`. Nothing if
/// cuBLAS cannot describe it.
fn gemm(
    element: Numeric,
    &Matmul { batch, rows, depth, columns, left, right }: &Matmul,
) -> Option<Gemm> {
    let element = match element {
        Numeric::F16 => DataType::CUDA_R_16F,
        Numeric::Bf16 => DataType::CUDA_R_16BF,
        Numeric::F32 => DataType::CUDA_R_32F,
        Numeric::F64 => DataType::CUDA_R_64F,
        Numeric::ComplexF32 => DataType::CUDA_C_32F,
        Numeric::ComplexF64 => DataType::CUDA_C_64F,
    };
    let (a, b) = (layout(right, depth, columns)?, layout(left, rows, depth)?);
    let [batch, m, n, k] = [batch, columns, rows, depth].map(|extent| extent.try_into().ok());
    Some(Gemm { element, batch: batch?, m: m?, n: n?, k: k?, a, b })
}

/// One axis must be contiguous, and the steps of the other must clear it.
fn layout(strides: MatrixStrides, rows: usize, columns: usize) -> Option<Layout> {
    let (transposed, leading) = match strides {
        MatrixStrides { row, column: 1, .. } if row >= columns => (false, row),
        MatrixStrides { row: 1, column, .. } if column >= rows => (true, column),
        _ => return None,
    };
    Some(Layout { transposed, leading: leading.try_into().ok()?, stride: strides.batch as i64 })
}
