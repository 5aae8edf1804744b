//! Array operations that are built from others, or written as kernels in the public kernel language.
//!
//! Each file adds its own methods to [`Expr`](crate::Expr).

mod batch;
mod complex_product;
mod convolution;
mod counting;
mod covariance;
mod fourier;
mod matmul;
mod numbering;
mod reduce_with;
mod runs;
mod scan_by_key;
mod scatter;
mod segments;
mod selection;
mod sort;
mod store;

pub use convolution::ConvolveMode;
