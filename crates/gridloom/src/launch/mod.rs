//! Grids, the planner that fits them to a device, and the calls that launch kernels on them.
//!
//! A [`Call`] finds its kernel's [`TracedKernel`](traced_kernel::TracedKernel), which asks the planner for a layout, lowers and
//! compiles the variant that the layout calls for, and hands its passes to the device. A launch that
//! repeats a [`recent`] one reuses its plan, and allocates nothing.

mod argument;
mod call;
mod device_kernel;
mod dispatch;
mod foreign;
mod grid;
mod layout;
mod local;
mod parameters;
mod plan;
mod planner;
mod recent;
mod signature;
mod traced_kernel;

pub(crate) use argument::Binding;
pub use argument::{Argument, Target};
pub use call::Call;
pub(crate) use dispatch::LaunchPlan as Ready;
pub(crate) use foreign::{ForeignArguments, ForeignKernel as ForeignRoutine};
pub use grid::{Extents, Grid};
pub use local::LocalSize;
pub(crate) use parameters::HIDDEN_RESERVE;
pub use plan::{LocalPart, Plan};
pub(crate) use traced_kernel::TracedKernel as Routine;
