//! Asks a device for its limits and features.

use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION};
use gridloom_ir::emit::{OpenCl, Subgroups};

use super::api::{CommandBuffers, Device, Outcome};
use crate::{
    Api, DeviceKind, DriverBug, DriverBugs, Error, ExecutionModel, Info, Instructions, Limits,
    NativeGraphs, Result, known_bugs,
};

const NVIDIA_QUERIES: &str = "cl_nv_device_attribute_query";
const DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;
const DEVICE_WARP_SIZE_NV: u32 = 0x4003;
const DEVICE_KERNEL_EXEC_TIMEOUT_NV: u32 = 0x4005;
const DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// Drivers keep ids in 32-bit registers, often signed, whatever address width they report.
const LAUNCH_ITEMS: usize = i32::MAX as usize;

/// The stack of a thread on Windows.
const LEAST_STACK_BYTES: usize = 1 << 20;

/// All that is known of a device before it is opened.
#[derive(Clone)]
pub struct Description {
    pub device: Device,
    pub info: Info,
    pub dialect: OpenCl,
    /// Whether its compiler can be told to round `f32` division and square root correctly.
    pub rounds_division: bool,
    pub command_buffers: Option<CommandBuffers>,
    /// The room for all the private arrays of a group, if they lie on a host thread's stack.
    pub group_stack_bytes: Option<usize>,
}

impl Description {
    /// Fails with a sentence if gridloom cannot use the device.
    pub fn of(mut device: Device) -> Result<Self> {
        let name = device.query(CL_DEVICE_NAME)?.text();
        let unusable = |why| Error::Driver(format!("the OpenCL device `{name}` {why}"));
        let mute = |failure| unusable(format!("cannot describe itself: {failure}"));
        if let Some(obstacle) = obstacle(device).map_err(mute)? {
            return Err(unusable(obstacle.to_owned()));
        }
        let platform = device.platform.query(CL_PLATFORM_NAME).map_err(mute)?.text();
        let driver_version = device.query(CL_DRIVER_VERSION).map_err(mute)?.text();
        let bugs = known_bugs::of(&platform, &name, &driver_version)?;
        device.platform = device.platform.with(bugs);
        Self::of_usable(device, name.clone(), platform, &driver_version, bugs).map_err(mute)
    }

    fn of_usable(
        device: Device,
        name: String,
        platform: String,
        driver_version: &str,
        mut bugs: DriverBugs,
    ) -> Outcome<Self> {
        let kind = kind(device.query(CL_DEVICE_TYPE)?.number());
        let is_gpu = kind == DeviceKind::Gpu;
        // Private arrays get half of a thread's stack. The rest is for the driver, and for what
        // items keep across barriers.
        let group_stack_bytes = (kind == DeviceKind::Cpu).then(|| thread_stack_bytes() / 2);
        let private_bytes = group_stack_bytes.unwrap_or(known_bugs::private_bytes(&platform));
        let subgroups = subgroups(device, &platform, bugs);
        let limits = limits(device, subgroups, private_bytes)?;
        let floats = device.query(CL_DEVICE_SINGLE_FP_CONFIG)?.number();
        let rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let widen_division = !rounds_division && limits.f64;
        let lacks = |ability| floats & ability == 0;
        for (bug, has_it) in [
            (DriverBug::FlushesDenormals, lacks(CL_FP_DENORM)),
            (DriverBug::InexactDivision, !rounds_division && !widen_division),
            (DriverBug::RoundsTowardZero, lacks(CL_FP_ROUND_TO_NEAREST)),
            (DriverBug::LacksInfinityAndNan, lacks(CL_FP_INF_NAN)),
            // Intel's CPU runtime leaves this one out, though it uses the processor's instruction.
            (DriverBug::SlowMulAdd, lacks(CL_FP_FMA) && kind != DeviceKind::Cpu),
        ] {
            if has_it {
                bugs = bugs.with(bug);
            }
        }
        // Command buffers record the driver's own fill, so none are used where that is broken.
        let command_buffers =
            CommandBuffers::of(device).filter(|_| !bugs.has(DriverBug::BrokenFills));
        let is_set = |name| device.query(name).is_ok_and(|answer| answer.number() != 0);
        let is_pascal_or_later = subgroups == Some(Subgroups::Ptx)
            && device.query(DEVICE_COMPUTE_CAPABILITY_MAJOR_NV).is_ok_and(|it| it.number() >= 6);
        let platform_version = device.platform.query(CL_PLATFORM_VERSION)?.text();
        let info = Info {
            api: Api::OpenCl,
            kind,
            name,
            platform,
            version: format!("{platform_version}, driver {driver_version}"),
            compute_units: device.query(CL_DEVICE_MAX_COMPUTE_UNITS)?.size(),
            is_integrated: is_gpu && is_set(CL_DEVICE_HOST_UNIFIED_MEMORY),
            // Only NVIDIA's GPUs can say that they have none.
            has_watchdog: is_gpu
                && (!device.has_extension(NVIDIA_QUERIES) || is_set(DEVICE_KERNEL_EXEC_TIMEOUT_NV)),
            preferred_group: limits.group_size.min(256),
            execution: ExecutionModel::Threads,
            native_collectives: false,
            instructions: if is_pascal_or_later {
                Instructions::Ptx
            } else {
                Instructions::Portable
            },
            native_graphs: command_buffers.map(|buffers| NativeGraphs {
                patches_arguments: buffers.patches_arguments(),
                patches_sizes: buffers.patches_range() && buffers.patches_group(),
            }),
            compiles_slowly: true,
            pools_local_memory: false,
            cuda_release: None,
            is_built_in: false,
            checks_accesses: false,
            limits,
            bugs,
        };
        let dialect = OpenCl { subgroups, widen_division, bugs };
        Ok(Self { device, info, dialect, rounds_division, command_buffers, group_stack_bytes })
    }
}

fn obstacle(device: Device) -> Outcome<Option<&'static str>> {
    let lacks = |name| device.query(name).map(|answer| answer.number() == 0);
    let version = device.query(CL_DEVICE_VERSION)?.text();
    let embedded = device.query(CL_DEVICE_PROFILE)?.text() == "EMBEDDED_PROFILE";
    let obstacles = [
        (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"), "predates 1.2"),
        (lacks(CL_DEVICE_AVAILABLE)?, "is not available"),
        (lacks(CL_DEVICE_COMPILER_AVAILABLE)?, "has no compiler"),
        (lacks(CL_DEVICE_ENDIAN_LITTLE)?, "is big-endian"),
        (embedded && !device.has_extension("cles_khr_int64"), "has no 64-bit integers"),
    ];
    Ok(obstacles.into_iter().find_map(|(holds, obstacle)| holds.then_some(obstacle)))
}

/// A simulator claims to be every kind at once.
fn kind(bits: u64) -> DeviceKind {
    match (bits & CL_DEVICE_TYPE_CPU != 0, bits & CL_DEVICE_TYPE_GPU != 0) {
        (true, false) => DeviceKind::Cpu,
        (false, true) => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    }
}

/// The stack of a thread that a driver starts with the system's defaults.
#[cfg(unix)]
fn thread_stack_bytes() -> usize {
    let (mut attributes, mut bytes) = (std::mem::MaybeUninit::uninit(), LEAST_STACK_BYTES);
    // SAFETY: the attributes are read and destroyed only once they are initialised.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    // A driver may choose its own size, whatever larger one the user has set.
    bytes.min(8 << 20)
}

#[cfg(not(unix))]
fn thread_stack_bytes() -> usize {
    LEAST_STACK_BYTES
}

/// Sub-groups whose width is known before a kernel is compiled.
fn subgroups(device: Device, platform: &str, bugs: DriverBugs) -> Option<Subgroups> {
    if known_bugs::takes_ptx(platform) {
        return (device.query(DEVICE_WARP_SIZE_NV).ok()?.size() == 32).then_some(Subgroups::Ptx);
    }
    let extensions = ["cl_intel_subgroups", "cl_intel_required_subgroup_size"];
    if bugs.has(DriverBug::FalseSubgroupSizes)
        || !extensions.iter().all(|&it| device.has_extension(it))
    {
        return None;
    }
    let sizes = device.query(DEVICE_SUB_GROUP_SIZES_INTEL).ok()?.sizes();
    [16, 32, 8].into_iter().find(|width| sizes.contains(width)).map(Subgroups::Intel)
}

fn limits(device: Device, subgroups: Option<Subgroups>, private_bytes: usize) -> Outcome<Limits> {
    let size = |name| device.query(name).map(|answer| answer.size());
    let extents = device.query(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.sizes();
    let parameter_bytes = size(CL_DEVICE_MAX_PARAMETER_SIZE)?;
    Ok(Limits {
        group_size: size(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
        group_extents: std::array::from_fn(|dimension| *extents.get(dimension).unwrap_or(&1)),
        // On NVIDIA's GPUs a launch is a CUDA grid, whichever driver makes it.
        group_counts: if device.has_extension(NVIDIA_QUERIES) {
            [i32::MAX as usize, 65_535, 65_535]
        } else {
            [LAUNCH_ITEMS; 3]
        },
        launch_items: LAUNCH_ITEMS,
        local_bytes: size(CL_DEVICE_LOCAL_MEM_SIZE)?,
        private_bytes,
        parameter_bytes,
        // There is no query. The specification allows 255, or 128 at its minimum of 1024 bytes.
        parameter_count: if parameter_bytes == 1024 { 128 } else { 255 },
        constant_bytes: size(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
        allocation_bytes: size(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
        memory_bytes: size(CL_DEVICE_GLOBAL_MEM_SIZE)?,
        subgroup_width: match subgroups {
            None => 1,
            Some(Subgroups::Ptx) => 32,
            Some(Subgroups::Intel(width)) => width,
        },
        f64: device.has_extension("cl_khr_fp64"),
        atomics_64: device.has_extension("cl_khr_int64_base_atomics")
            && device.has_extension("cl_khr_int64_extended_atomics"),
    })
}
