//! What a device says about itself, before and after it is opened.

use std::sync::Arc;

use gridloom_ir::lower::Platform;

use crate::{Backend, Limits, Result};

/// The interface through which a device is driven.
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
    /// A group size that runs well, for launches that name none.
    pub preferred_group: usize,
    /// Whether it runs group collectives itself, so that lowering leaves them in place.
    pub native_collectives: bool,
    /// Whether it runs atomics on floats itself, so that lowering leaves them in place.
    pub native_float_atomics: bool,
    /// What a launch may ask for.
    pub limits: Limits,
    /// Where it departs from Rust's semantics or from its specification.
    pub quirks: Quirks,
}

impl Info {
    /// How kernels are lowered for the device.
    pub fn lowering(&self) -> Platform {
        Platform {
            subgroup_width: self.limits.subgroup_width,
            native_collectives: self.native_collectives,
            native_float_atomics: self.native_float_atomics,
            caps_loops: self.quirks.caps_loops,
            fragile_barriers: self.quirks.fragile_barriers,
            flat_barriers: self.quirks.flat_barriers,
        }
    }
}

/// Departures that the layers above a back end must work around or report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// `f32` denormals become zero.
    pub flushes_denormals: bool,
    /// `f32` division and square root are not correctly rounded.
    pub inexact_division: bool,
    /// The compiler folds float expressions as if there were no NaN or infinity.
    pub unsafe_folding: bool,
    /// `mul_add` rounds twice.
    pub unfused_mul_add: bool,
    /// Loops silently end after some number of steps.
    pub caps_loops: bool,
    /// Its compiler may crash, or lose values, around barriers that are under conditions.
    pub fragile_barriers: bool,
    /// A barrier can go wrong unless the group has all its items along dimension 0.
    pub flat_barriers: bool,
    /// Each command of a native graph costs host memory, for good, each time that it is run.
    pub leaks_replays: bool,
    /// Kernels cannot print.
    pub cannot_print: bool,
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
