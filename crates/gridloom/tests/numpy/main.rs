//! Every array operation against NumPy and SciPy, on every device under test.

#[path = "../common/mod.rs"]
mod common;
mod elementwise;
#[cfg(feature = "npy")]
mod files;
mod harness;
mod linear_algebra;
mod reductions;
mod sorting;
mod structure;
