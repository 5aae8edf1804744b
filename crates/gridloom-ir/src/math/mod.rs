//! Float functions written as IR. Each appends straight-line code, and there are three kinds.
//!
//! - [`inline`] is for a back end that has no maths library. Its formulas, in `fused/`, use only
//!   exact operations, so they give the same bits everywhere. They need a fused multiply-add.
//! - [`cbrt`], [`erfc`], [`gamma`] and [`ln_gamma`] are for a driver whose own miss their bounds.
//!   They call the driver's more common functions, such as `exp`, `ln`, `powf` and `sin`, and need
//!   neither a fused multiply-add nor correctly rounded division.
//! - `half.rs` converts to and from `f16`, for a back end that has no instructions for that.

mod bits;
mod cbrt;
mod erfc;
mod float;
mod fused;
mod gamma;
pub(crate) mod half;
mod inline;

pub use cbrt::cbrt;
pub use erfc::erfc;
pub use gamma::{gamma, ln_gamma};
pub use inline::inline;
