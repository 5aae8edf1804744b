//! Every array operation against NumPy and SciPy, on every device under test.
//!
//! The tests that call Python are ignored unless selected, and then fail if it lacks either:
//! `cargo test -p gridloom --features npy --test numpy -- --include-ignored`.

#[path = "../common/mod.rs"]
mod common;
mod elementwise;
#[cfg(feature = "npy")]
mod files;
#[cfg_attr(not(feature = "npy"), expect(dead_code, reason = "only the files run scripts"))]
mod harness;
mod linear_algebra;
mod reductions;
mod sorting;
mod statistics;
mod structure;

/// The Python that the harness runs before any expression.
const REFERENCES: &str = include_str!("references.py");
