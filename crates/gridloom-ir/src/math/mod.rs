//! Float functions written as IR, for a back end whose own are missing or miss their bounds.
//!
//! Each takes an `f32` or an `f64`, and appends straight-line code. It relies only on arithmetic
//! and on the more common functions, such as `exp`, `ln`, `powf` and `sin`. It needs neither a fused
//! multiply-add nor correctly rounded division.

mod cbrt;
mod erfc;
mod float;
mod gamma;

pub use cbrt::cbrt;
pub use erfc::erfc;
pub use gamma::{gamma, ln_gamma};
