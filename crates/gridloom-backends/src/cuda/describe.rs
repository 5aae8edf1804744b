//! Asks a GPU for its limits.

use super::api::{Attribute, Device, Outcome, Version};
use super::compiler::Compiler;
use crate::{
    Api, DeviceKind, ExecutionModel, Info, Instructions, Limits, NativeGraphs, Result, known_bugs,
};

/// All that is known of a device before it is opened.
#[derive(Clone)]
pub struct Description {
    pub device: Device,
    pub info: Info,
    pub compiler: Compiler,
}

impl Description {
    /// Fails with a sentence if gridloom cannot use the device.
    pub fn of(device: Device) -> Result<Self> {
        let capability = 10
            * device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let driver = device.driver_version()?;
        let compiler = Compiler::new(capability as i32, Some(driver))?;
        let nvrtc = compiler.version();
        // There is no query. CUDA 12.1 raised the limit, from Volta on.
        let long_parameters = capability >= 70 && driver.min(nvrtc) >= Version(12, 1);
        let name = device.name()?;
        // NVRTC makes cubins, so the assembler whose bugs matter is its own.
        let bugs = known_bugs::of("CUDA", &name, &nvrtc.to_string())?;
        let info = Info {
            api: Api::Cuda,
            kind: DeviceKind::Gpu,
            name,
            platform: "CUDA".into(),
            version: format!("CUDA {driver}, NVRTC {nvrtc}"),
            compute_units: device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            is_integrated: device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            has_watchdog: device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)?
                != 0,
            preferred_group: 256,
            execution: ExecutionModel::Threads,
            native_collectives: false,
            instructions: if capability >= 60 { Instructions::Ptx } else { Instructions::Portable },
            native_graphs: Some(NativeGraphs { patches_arguments: true, patches_sizes: true }),
            compiles_slowly: true,
            pools_local_memory: true,
            cuda_release: Some(nvrtc.0 as u32),
            is_built_in: false,
            checks_accesses: false,
            limits: limits(device, if long_parameters { 32_764 } else { 4096 })?,
            bugs,
        };
        Ok(Self { device, info, compiler })
    }
}

fn limits(device: Device, parameter_bytes: usize) -> Outcome<Limits> {
    use Attribute::*;
    let ask = |name| device.attribute(name);
    let memory_bytes = device.memory_bytes()?;
    Ok(Limits {
        group_size: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        group_extents: [
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        group_counts: [
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        launch_items: isize::MAX as usize,
        local_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
        private_bytes: 512 << 10,
        parameter_bytes,
        parameter_count: parameter_bytes / 8,
        constant_bytes: ask(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)?,
        allocation_bytes: memory_bytes,
        memory_bytes,
        subgroup_width: ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        f64: true,
        atomics_64: true,
    })
}
