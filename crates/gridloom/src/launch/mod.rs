//! Grids, the planner that fits them to a device, and the calls that launch kernels on them.
//!
//! The first launch of a [`Call`] takes these steps:
//!
//! 1. The kernel is traced and simplified, once for each device handle (`traced_kernel`).
//! 2. The `planner` divides the grid into groups and passes within the device's limits.
//! 3. The kernel is lowered and compiled for that kind of grid, its *variant* (`device_kernel`).
//! 4. A `LaunchPlan` fills in the native arguments and queues the passes (`dispatch`).
//!
//! A launch that repeats a [`recent`] one reuses its plan, and allocates nothing.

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
mod printing;
mod recent;
mod signature;
mod traced_kernel;

pub use argument::{Argument, Target};
pub(crate) use argument::{Binding, StridedView};
pub use call::Call;
pub(crate) use dispatch::LaunchPlan;
pub(crate) use foreign::{ForeignArguments, ForeignKernel};
pub use grid::{Extents, Grid};
pub use local::LocalSize;
pub(crate) use parameters::{HIDDEN_RESERVE, POINTER_BYTES};
pub use plan::{LocalPart, Plan};
pub(crate) use traced_kernel::TracedKernel;
