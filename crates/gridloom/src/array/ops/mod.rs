//! The operations that fuse. Each file adds methods to [`Expr`](super::Expr) that build nodes.

mod arithmetic;
mod comparisons;
mod complex;
pub(crate) mod construct;
pub(crate) mod index_maps;
mod join;
pub(crate) mod linspace;
mod maths;
mod pad;
mod random;
mod rearrange;
pub(crate) mod reductions;
pub(crate) mod scaling;
pub(crate) mod take;
mod views;

pub use pad::Padding;

pub(crate) fn is_float<T: crate::lang::Real>() -> bool {
    T::of(f32::NAN).is_nan()
}
