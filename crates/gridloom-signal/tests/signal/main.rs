//! gridloom-signal, on every device under test.
//!
//! The comparisons are ignored unless selected, and need `python3` with NumPy and SciPy.

#[path = "../../../gridloom/tests/common/mod.rs"]
mod common;
#[path = "../../../gridloom/tests/numpy/harness/mod.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod harness;
#[path = "../../../gridloom/tests/common/heap.rs"]
mod heap;
mod interpolation;
mod layers;
mod mistakes;
mod operations;
#[path = "../../../gridloom/tests/common/process.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod process;
mod recursive;
mod spectra;
#[path = "../../../gridloom/tests/common/stress.rs"]
mod stress;

/// The Python that the harness runs before any expression.
const REFERENCES: &str = include_str!("references.py");

/// Every pair of one from each.
fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}
