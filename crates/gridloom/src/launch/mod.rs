//! Grids, the planner that fits them to a device, and the calls that launch kernels on them.

mod argument;
mod grid;
mod local;

pub(crate) use argument::Binding;
pub use argument::{Argument, Target};
pub use grid::{Extents, Grid};
pub use local::LocalSize;
