//! gridloom-image, on every device under test.
//!
//! The comparisons are ignored unless selected, and need `python3` with SciPy, scikit-image and
//! OpenCV. scikit-image also supplies the real pictures.

mod colour;
#[path = "../../../gridloom/tests/common/mod.rs"]
mod common;
mod examples;
mod features;
mod files;
mod filters;
mod geometry;
#[path = "../../../gridloom/tests/numpy/harness/mod.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod harness;
#[path = "../../../gridloom/tests/common/heap.rs"]
mod heap;
mod mistakes;
mod operations;
#[path = "../../../gridloom/tests/common/process.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod process;
mod regions;
mod restoration;
#[path = "../../../gridloom/tests/common/stress.rs"]
mod stress;
mod subjects;
mod tour;

/// The Python that the harness runs before any expression.
const REFERENCES: &str = include_str!("references.py");
