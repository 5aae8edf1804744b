//! Programs in OpenCL C and SPIR-V that gridloom did not write.

pub mod images;
mod opencl_c;
mod sampler_order;
mod spirv;

use std::sync::Arc;

use cl3::device::{CL_DEVICE_ADDRESS_BITS, CL_DEVICE_IL_VERSION, CL_DEVICE_VERSION};
use cl3::kernel::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
};

use self::opencl_c::OpenClText;
use self::spirv::SpirV;
use super::api::{Context, Device, Kernel, KernelArgument, Outcome, Program};
use super::compiler::{bind, build_program};
use super::describe::Description;
use crate::foreign::{self, Code, Module, Parameter, Passing, Source, c_string};
use crate::{Error, Result};

/// What DPC++ puts before the name of a free-function kernel.
const SYCL_PREFIX: &str = "__sycl_kernel_";

struct Built {
    device: Device,
    program: Program,
    signatures: Signatures,
}

/// Where the parameters of a program's kernels are learnt from.
enum Signatures {
    OpenClC(OpenClText),
    /// Read from the module, since drivers report little or nothing about a module's parameters.
    SpirV(SpirV),
}

pub fn build(
    context: &Arc<Context>,
    description: &Description,
    source: &Source,
) -> Result<Box<dyn Module>> {
    let device = description.device;
    let (program, signatures) = match &source.code {
        Code::OpenClC(code) => {
            let text = OpenClText::new(context, description, code, source)?;
            (text.build("")?, Signatures::OpenClC(text))
        }
        Code::SpirV(bytes) => {
            let (module, options) = (SpirV::read(bytes)?, source.options.join(" "));
            check_support(device, &module)?;
            (build_spirv(context, device, &module, &options)?, Signatures::SpirV(module))
        }
        Code::CudaC(_) => return Err(Error::Unsupported("it takes OpenCL C or SPIR-V".into())),
    };
    Ok(Box::new(Built { device, program, signatures }))
}

/// Oclgrind hangs if it is merely offered a module.
fn check_support(device: Device, module: &SpirV) -> Result<()> {
    let version = device.query(CL_DEVICE_VERSION)?.text();
    let predates_spirv = version.starts_with("OpenCL 1.") || version.starts_with("OpenCL 2.0");
    let known = match predates_spirv {
        true => String::new(),
        false => device.query(CL_DEVICE_IL_VERSION)?.text(),
    };
    let versions = known.split_whitespace().filter_map(|name| {
        let (major, minor) = name.strip_prefix("SPIR-V_")?.split_once('.')?;
        Some([major.parse::<u8>().ok()?, minor.parse().ok()?])
    });
    let ([major, minor], bits) = (module.version, device.query(CL_DEVICE_ADDRESS_BITS)?.size());
    Err(Error::Unsupported(match versions.max() {
        None => "its driver takes no SPIR-V".into(),
        Some(newest) if newest < module.version => {
            format!("the module is SPIR-V {major}.{minor}, but its driver takes only {known}")
        }
        _ if bits != module.address_bits => {
            format!("the module has {}-bit pointers, but the device {bits}", module.address_bits)
        }
        _ => return Ok(()),
    }))
}

fn build_spirv(
    context: &Context,
    device: Device,
    module: &SpirV,
    options: &str,
) -> Result<Program> {
    // SAFETY: the device takes this version, and whoever made the source has vouched for the rest.
    let mut program = unsafe { Program::from_spirv(context, &module.words) }
        .map_err(|failure| Error::Compile(failure.to_string()))?;
    build_program(&mut program, device, &c_string(options, "an option")?).map(|()| program)
}

impl Module for Built {
    fn kernel(&self, name: &str) -> Result<foreign::Kernel> {
        let names = match &self.signatures {
            Signatures::OpenClC(_) => self.program.kernel_names()?,
            Signatures::SpirV(module) => module.kernels.keys().cloned().collect(),
        };
        let native = [name.to_owned(), format!("{SYCL_PREFIX}{name}")];
        let Some(native) = native.iter().find(|native| names.contains(native)) else {
            let names: Vec<_> = names.iter().map(|it| it.trim_start_matches(SYCL_PREFIX)).collect();
            return Err(Error::InvalidInput(format!("its kernels are {names:?}")));
        };
        let mut kernel = Kernel::new(&self.program, &c_string(native, "the name")?)?;
        let count = kernel.parameter_count()?;
        let mut parameters = match &self.signatures {
            Signatures::OpenClC(text) => text.parameters(&kernel, count),
            Signatures::SpirV(module) => module.kernels[native].clone(),
        };
        parameters.resize(count, Parameter::default());

        let query = |name| kernel.query(self.device, name);
        let required = query(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.sizes().try_into().ok();
        let required_group = required.filter(|group: &[usize; 3]| !group.contains(&0));
        let max_group = query(CL_KERNEL_WORK_GROUP_SIZE)?.size();
        let local_bytes = query(CL_KERNEL_LOCAL_MEM_SIZE)?.size();
        let padding = self.argument_padding(&mut kernel, &parameters, local_bytes)?;
        let program = bind(kernel, count, max_group, padding);
        Ok(foreign::Kernel { program, parameters, required_group, local_bytes })
    }
}

impl Built {
    /// What the driver adds to the smallest local arguments, which it pads the most.
    fn argument_padding(
        &self,
        kernel: &mut Kernel,
        parameters: &[Parameter],
        mut expected: usize,
    ) -> Outcome<usize> {
        for (index, Parameter { passing, ty, .. }) in parameters.iter().enumerate() {
            if *passing == Passing::Local {
                let bytes = ty.scalars.first().map_or(1, |scalar| scalar.size());
                // SAFETY: the parameter is local memory.
                unsafe { kernel.set(index, KernelArgument::Local(bytes)) }?;
                expected += bytes;
            }
        }
        Ok(kernel.query(self.device, CL_KERNEL_LOCAL_MEM_SIZE)?.size().saturating_sub(expected))
    }
}
