//! Arrays, and the lazy expressions over them that fuse into kernels.
//!
//! An [`Expr`] is a typed handle on an untyped [`Node`](crate::node::Node). [`ops`] only builds
//! nodes. [`host`] and [`write`](mod@write) hand them to the fuser, which turns them into launches.

#[expect(clippy::module_inception, reason = "a reader looks for `Array` in array.rs")]
mod array;
mod display;
pub(crate) mod expr;
pub(crate) mod host;
mod operand;
pub(crate) mod ops;
mod slicing;
mod viewable;
mod write;

pub use array::Array;
pub use expr::Expr;
pub use host::{Outputs, PendingRead, eval};
pub use operand::Operand;
pub use ops::Padding;
pub use slicing::Slice;
pub use viewable::{SliceMut, Viewable, ViewableMut};
pub use write::{Targets, WindowMut, eval_into};

/// What the macros' output calls.
pub(crate) mod plumbing {
    pub use super::array::{read, write};
    pub use super::operand::{map, operand};
    pub use super::viewable::{view, view_mut};
}
