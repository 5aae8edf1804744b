//! What a device says about itself, before and after it is opened.

use std::sync::Arc;

use gridloom_ir::DriverBugs;
use gridloom_ir::lower::{ExecutionModel, Instructions, Target};

use crate::{Backend, Limits, Result};

/// The interface through which a device is driven. It is for naming devices to the user: what a
/// device can do is in the other fields of its [`Info`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Api {
    Cpu,
    OpenCl,
    Cuda,
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DeviceKind {
    Cpu,
    Gpu,
    Other,
}

/// A device's description.
#[derive(Clone, Debug)]
pub struct Info {
    /// How it is driven.
    pub api: Api,
    /// What it is.
    pub kind: DeviceKind,
    /// The name that it reports.
    pub name: String,
    /// The name of its platform.
    pub platform: String,
    /// The versions of its platform and driver.
    pub version: String,
    /// Cores or multiprocessors.
    pub compute_units: usize,
    /// Whether it is a GPU that shares the host's memory.
    pub is_integrated: bool,
    /// Whether the system may end a kernel that runs for some seconds, to keep a display alive.
    pub has_watchdog: bool,
    /// A group size that runs well, for launches that name none.
    pub preferred_group: usize,
    /// How it runs the items of a group.
    pub execution: ExecutionModel,
    /// Whether it runs group collectives itself, so that lowering leaves them in place.
    pub native_collectives: bool,
    /// What else it runs itself.
    pub instructions: Instructions,
    /// What its native graphs can do, if [`Backend::record`] makes any.
    pub native_graphs: Option<NativeGraphs>,
    /// Whether compiling a kernel takes long enough to be worth a thread of its own.
    pub compiles_slowly: bool,
    /// Whether a foreign kernel has no local parameters, and takes all its local memory as one
    /// block whose size is the dispatch's last argument.
    pub pools_local_memory: bool,
    /// The major release of CUDA whose libraries suit it, which is that of its NVRTC.
    pub cuda_release: Option<u32>,
    /// Whether it is part of gridloom, so that its id describes it without its name.
    pub is_built_in: bool,
    /// Whether it reports an access beyond a buffer, so that buffers should have no spare room.
    pub checks_accesses: bool,
    /// What a launch may ask for.
    pub limits: Limits,
    /// What its driver gets wrong.
    pub bugs: DriverBugs,
}

impl Info {
    /// How kernels are lowered for the device.
    pub fn target(&self) -> Target {
        Target {
            execution: self.execution,
            subgroup_width: self.limits.subgroup_width,
            native_collectives: self.native_collectives,
            instructions: self.instructions,
            bugs: self.bugs,
        }
    }
}

/// What a [`Recording`](crate::Recording) can change in its dispatches when it is replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeGraphs {
    /// Their arguments.
    pub patches_arguments: bool,
    /// The number and the size of their groups.
    pub patches_sizes: bool,
}

/// A device that was found and can be opened.
#[derive(Clone)]
pub struct Candidate {
    /// Its description.
    pub info: Info,
    /// Creates a context and an in-order queue on it.
    pub open: Arc<dyn Fn() -> Result<Arc<dyn Backend>> + Send + Sync>,
}

/// What looking for the devices of one [`Api`] found.
#[derive(Clone, Default)]
pub struct Survey {
    /// The usable devices, in the driver's order.
    pub devices: Vec<Candidate>,
    /// Why the API, or a device of it, cannot be used: a sentence for each.
    pub unavailable: Vec<String>,
}
