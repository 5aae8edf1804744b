//! Array operations that do not fuse, written as kernels in the public kernel language.
//!
//! Each file adds its own methods to [`Expr`](crate::Expr).

mod complex_product;
mod convolution;
mod counting;
mod fourier;
mod matmul;
mod numbering;
mod order;
mod quantiles;
mod reduce_with;
mod runs;
mod scatter;
mod search;
mod selection;
mod sort;

pub use convolution::ConvolveMode;
