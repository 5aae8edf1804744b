//! What a device says about itself.

use std::fmt;

use gridloom_backends::{self as backend, DriverBug, NativeGraphs};

use super::limits::Limits;

/// The interface through which a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// The built-in CPU device, which needs no driver.
    Cpu,
    /// OpenCL 1.2 or later.
    OpenCl,
    /// CUDA, with NVRTC.
    Cuda,
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's processor.
    Cpu,
    /// A graphics processor.
    Gpu,
    /// An accelerator or a simulator.
    Other,
}

/// A way in which kernels on a device do not mean what Rust means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Departure {
    /// `f32` denormals become zero.
    FlushesDenormals,
    /// `f32` division and square root are not correctly rounded.
    InexactDivision,
    /// The driver ends long loops early, which is reported as a fault.
    CapsLoops,
    /// `f32` arithmetic rounds toward zero, as OpenCL's embedded profile allows.
    RoundsTowardZero,
    /// `f32` arithmetic need not give or take infinities and NaN, as that profile also allows.
    LacksInfinityAndNan,
}

/// A device's description.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    id: String,
    limits: Limits,
    pub(super) reported: backend::Info,
}

/// The devices of this machine, and why any others are missing.
#[derive(Clone, Debug)]
pub struct Survey {
    pub(super) devices: Vec<DeviceInfo>,
    pub(super) unavailable: Vec<(Api, String)>,
}

impl DeviceInfo {
    pub(super) fn new(id: String, reported: backend::Info) -> Self {
        Self { id, limits: Limits::new(reported.limits.clone()), reported }
    }

    /// The same device, held to limits that are no higher than its own.
    pub(super) fn held_to(&self, limits: &Limits) -> Self {
        let mut reported = self.reported.clone();
        reported.limits = limits.values().clone();
        if reported.preferred_group > limits.group_size() {
            reported.preferred_group = 1 << limits.group_size().ilog2();
        }
        Self::new(self.id.clone(), reported)
    }

    /// The name that [`Device::open`](crate::Device::open) takes, such as `opencl:1`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The name that the device reports.
    pub fn name(&self) -> &str {
        &self.reported.name
    }

    /// How it is driven.
    pub fn api(&self) -> Api {
        match self.reported.api {
            backend::Api::Cpu => Api::Cpu,
            backend::Api::OpenCl => Api::OpenCl,
            backend::Api::Cuda => Api::Cuda,
        }
    }

    /// What sort of hardware it is.
    pub fn kind(&self) -> DeviceKind {
        match self.reported.kind {
            backend::DeviceKind::Cpu => DeviceKind::Cpu,
            backend::DeviceKind::Gpu => DeviceKind::Gpu,
            backend::DeviceKind::Other => DeviceKind::Other,
        }
    }

    /// Whether it is a GPU that shares the host's memory.
    pub fn is_integrated(&self) -> bool {
        self.reported.is_integrated
    }

    /// The name of its platform.
    pub fn platform(&self) -> &str {
        &self.reported.platform
    }

    /// The versions of its platform and driver, as they report them.
    pub fn version(&self) -> &str {
        &self.reported.version
    }

    /// Its cores or multiprocessors.
    pub fn compute_units(&self) -> usize {
        self.reported.compute_units
    }

    /// What a launch may ask for.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Whether a [`Graph`](crate::Graph) submits its runs as CUDA graphs or OpenCL command buffers.
    /// It uses plain launches where a device has neither, or where they are known to be slower.
    pub fn has_native_graphs(&self) -> bool {
        self.native_graphs().is_some()
    }

    /// Whether a native graph takes new kernel arguments without being recorded again.
    pub fn graphs_patch_arguments(&self) -> bool {
        self.native_graphs().is_some_and(|graphs| graphs.patches_arguments)
    }

    /// Whether a native graph takes new grid and group sizes without being recorded again.
    pub fn graphs_patch_sizes(&self) -> bool {
        self.native_graphs().is_some_and(|graphs| graphs.patches_sizes)
    }

    fn native_graphs(&self) -> Option<NativeGraphs> {
        self.reported.native_graphs.filter(|_| !self.reported.bugs.has(DriverBug::CostlyReplays))
    }

    /// Where it departs from Rust's semantics. For most devices the list is empty.
    pub fn departures(&self) -> Vec<Departure> {
        [
            (DriverBug::FlushesDenormals, Departure::FlushesDenormals),
            (DriverBug::InexactDivision, Departure::InexactDivision),
            (DriverBug::CapsLoops, Departure::CapsLoops),
            (DriverBug::RoundsTowardZero, Departure::RoundsTowardZero),
            (DriverBug::LacksInfinityAndNan, Departure::LacksInfinityAndNan),
        ]
        .into_iter()
        .filter_map(|(bug, departure)| self.reported.bugs.has(bug).then_some(departure))
        .collect()
    }
}

impl Survey {
    /// The usable devices.
    pub fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    /// Why an interface, or one of its devices, cannot be used: a sentence for each.
    pub fn unavailable(&self) -> impl Iterator<Item = (Api, &str)> {
        self.unavailable.iter().map(|(api, reason)| (*api, reason.as_str()))
    }
}

/// The first part of a device's id.
impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "cpu",
            Self::OpenCl => "opencl",
            Self::Cuda => "cuda",
        })
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Other => "other",
        })
    }
}

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FlushesDenormals => "f32 denormals become zero",
            Self::InexactDivision => "f32 division and square root are not correctly rounded",
            Self::CapsLoops => "long loops end in a fault",
            Self::RoundsTowardZero => "f32 arithmetic rounds toward zero",
            Self::LacksInfinityAndNan => "f32 arithmetic may have no infinity or NaN",
        })
    }
}
