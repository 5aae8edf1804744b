//! Internal to gridloom: the back ends that run lowered kernels, and the limits that they report.
//!
//! A back end trusts its caller. Launches are planned and validated above it, as are pools and
//! caches, so each one is a thin layer over its driver.

mod backend;
mod command;
pub mod cpu;
pub mod cuda;
mod error;
pub mod foreign;
pub mod images;
mod info;
mod known_bugs;
mod library;
mod limits;
mod native;
pub mod opencl;

pub use backend::{Backend, BinaryCache, Host, PendingRead, Recording, Replay, Timer, Timing};
pub use command::{Argument, Buffer, Command, Dispatch, Program, ValueBytes};
pub use error::{Error, Result};
pub use gridloom_ir::lower::{ExecutionModel, Instructions};
pub use gridloom_ir::{DriverBug, DriverBugs};
pub use info::{Api, Candidate, DeviceKind, Info, NativeGraphs, Survey};
pub use library::{Matmul, MatrixStrides, Numeric, Place, Sort, Task};
pub use limits::Limits;
