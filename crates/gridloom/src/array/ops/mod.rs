//! The operations that fuse. Each file adds methods to [`Expr`](super::Expr) that build nodes.

mod arithmetic;
mod comparisons;
mod complex;
pub(crate) mod construct;
mod index_maps;
mod join;
mod maths;
mod pad;
mod random;
pub(super) mod rearrange;
pub(crate) mod reductions;
mod scans;
mod statistics;
pub(crate) mod take;
mod views;

pub use pad::Padding;
