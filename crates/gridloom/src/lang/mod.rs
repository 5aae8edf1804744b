//! The kernel language: the types and functions that kernels use.

pub(crate) mod bytes;
mod element;
mod function;
mod number;

pub use element::Element;
pub(crate) use function::Function;
pub use number::{Float, Integer, Number, Real};
