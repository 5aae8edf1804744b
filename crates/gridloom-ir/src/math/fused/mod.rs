//! Formulas of exact operations only, without branches or table look-ups, so that they vectorise.
//!
//! Each handles ordinary arguments, and gives NaN for any that it leaves out. They rely on
//! `mul_add` rounding once. No simplifier runs after them, so they work out their constants in Rust.

mod arithmetic;
pub(super) mod erf;
pub(super) mod exponential;
pub(super) mod hyperbolic;
pub(super) mod inverse_trigonometric;
pub(super) mod logarithm;
pub(super) mod power;
pub(super) mod remainder;
pub(super) mod roots;
pub(super) mod trigonometric;
