//! Every array operation against NumPy and SciPy, on every device under test.
//!
//! The tests that call Python are ignored unless selected, and then fail if it lacks either:
//! `cargo test -p gridloom --features npy --test numpy -- --include-ignored`.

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
