//! The array operations that do not fuse, on every device under test.

#[path = "../common/mod.rs"]
mod common;
mod convolution;
mod fourier;
mod matmul;
mod numbers;
