//! Arrays, and the lazy expressions over them that fuse into kernels.
//!
//! [`Expr`] is a typed handle on an untyped [`node::Node`]. The files that add methods to it only
//! build nodes; [`fuse`] turns nodes into launches.

mod arithmetic;
mod assign;
mod checks;
mod comparisons;
mod complex;
pub(crate) mod construct;
mod deferred;
mod dense;
mod display;
pub(crate) mod element_type;
mod evaluate;
pub(crate) mod expr;
mod fuse;
mod gather;
mod interop;
mod join;
mod maths;
mod moves;
pub(crate) mod node;
mod operand;
mod operation;
mod pad;
mod pending;
mod random;
mod rearrange;
pub(crate) mod reductions;
mod scans;
pub(crate) mod shape;
mod slicing;
pub(crate) mod staging;
mod statistics;
pub(crate) mod strided;
pub(crate) mod take;
mod targets;
mod views;
mod window;

pub use dense::Array;
pub use evaluate::{Outputs, eval};
pub use expr::Expr;
pub use operand::Operand;
pub use pad::Padding;
pub use pending::PendingRead;
pub use slicing::Slice;
pub use targets::{Targets, eval_into};
pub use window::WindowMut;

/// What the macros' output calls.
pub(crate) mod plumbing {
    pub(crate) use super::dense::read_whole;
    pub use super::dense::{read, write};
    pub use super::operand::{map, operand};
}
