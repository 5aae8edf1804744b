//! Array operations that do not fuse, written as kernels in the public kernel language.
//!
//! Each file adds its own methods to [`Expr`](crate::Expr).

mod convolution;
mod fourier;
mod matmul;

pub use convolution::ConvolveMode;
