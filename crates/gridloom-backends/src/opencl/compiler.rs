//! Builds kernels, and sets their arguments.

use std::ffi::{CStr, CString};
use std::sync::Mutex;

use cl3::kernel::{CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};
use gridloom_ir::emit::{TranslationUnit, local_region_bytes};
use gridloom_ir::{self as ir, ParamKind};

use super::api::{self, Context, Device, Kernel, KernelArgument, Operation, Outcome};
use super::describe::Description;
use super::exit;
use super::memory::memory;
use crate::native::binaries::Entry;
use crate::native::dump::dump;
use crate::native::recorded::{Passed, range};
use crate::native::{lock, on_deep_stack, passed_bytes};
use crate::{Argument, BinaryCache, Command, DriverBug, Error, Program, Result};

/// A kernel, and the arguments that it holds.
struct BoundKernel {
    kernel: Kernel,
    arguments: Vec<Option<Passed>>,
}

pub fn compile(
    context: &Context,
    description: &Description,
    lowered: &ir::Kernel,
    cache: Option<&dyn BinaryCache>,
) -> Result<Program> {
    dump(lowered, &description.dialect);
    let Description { device, info, .. } = description;
    let source = description.dialect.emit(lowered);
    let options = options(description, lowered);
    let unoptimised = format!("{options} -cl-opt-disable");
    let options =
        if info.bugs.has(DriverBug::WrongWhenOptimising) { &unoptimised } else { options };
    let compiler = format!("{}\n{}\n{}", info.platform, info.name, info.version);
    let cache = cache.filter(|_| !info.bugs.has(DriverBug::IncompleteBinaries));
    let entry = cache.map(|cache| Entry::new(cache, &compiler, options, &source.text));

    let cached = entry.as_ref().and_then(|entry| {
        entry.load(|binary| {
            // SAFETY: the key names this device and driver, and the cache checks what it keeps.
            let mut program = unsafe { api::Program::from_binary(context, *device, binary) }?;
            build(&mut program, description, &source, options)
        })
    });
    let from_source = |options: &str| {
        let mut program = api::Program::from_source(context, &source.text)?;
        build(&mut program, description, &source, options).map(|kernel| (program, kernel))
    };
    let mut kernel = match cached {
        Some(kernel) => kernel,
        None => {
            let (program, kernel) = match from_source(options) {
                Err(_) if description.info.bugs.has(DriverBug::FailsWhenOptimising) => {
                    from_source(&unoptimised)
                }
                built => built,
            }?;
            if let Some(entry) = entry
                && let Ok(binary) = program.binary()
                && !binary.is_empty()
            {
                entry.store(&binary);
            }
            kernel
        }
    };

    let mut max_group = kernel.query(*device, CL_KERNEL_WORK_GROUP_SIZE)?.size();
    if let Some(stack) = description.group_stack_bytes {
        max_group = max_group.min(stack.checked_div(lowered.private_bytes()).unwrap_or(usize::MAX));
    }
    let reserved = reserved_local_bytes(&mut kernel, description, lowered)?;
    Ok(bind(kernel, lowered.params.len(), max_group, reserved))
}

/// A kernel of this many parameters, as a dispatch takes it.
pub fn bind(kernel: Kernel, parameters: usize, max_group: usize, reserved: usize) -> Program {
    let bound = BoundKernel { kernel, arguments: vec![None; parameters] };
    Program::new(Mutex::new(bound), max_group, reserved)
}

/// Warnings are off because some drivers print them.
fn options(description: &Description, kernel: &ir::Kernel) -> &'static str {
    if kernel.fast_math {
        // Not `-cl-fast-relaxed-math`, under which a NaN is undefined behaviour.
        "-cl-std=CL1.2 -w -cl-unsafe-math-optimizations"
    } else if description.rounds_division {
        "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
    } else {
        "-cl-std=CL1.2 -w"
    }
}

fn build(
    program: &mut api::Program,
    description: &Description,
    source: &TranslationUnit,
    options: &str,
) -> Result<Kernel> {
    let c_string = |text: &str| CString::new(text).expect("options and identifiers have no NUL");
    build_then(program, description.device, &c_string(options), |program| {
        if source.uses_subgroups
            && description.info.bugs.has(DriverBug::LosesSubgroups)
            && let log = program.build_log(description.device)?
            && log.contains("was not vectorized")
        {
            return Err(Error::Compile(format!("the driver gave the kernel no sub-groups\n{log}")));
        }
        Ok(Kernel::new(program, &c_string(&source.entry))?)
    })
}

/// Builds a program. A failure carries the compiler's log.
pub fn build_program(program: &mut api::Program, device: Device, options: &CStr) -> Result<()> {
    build_then(program, device, options, |_| Ok(()))
}

/// Like [`build_program`], and then calls `then` on the same deep stack.
fn build_then<T: Send>(
    program: &mut api::Program,
    device: Device,
    options: &CStr,
    then: impl FnOnce(&api::Program) -> Result<T> + Send,
) -> Result<T> {
    on_deep_stack(|| {
        program.build_alone(device, options, exit::finish_queues).map_err(|failure| {
            let log = program.build_log(device).unwrap_or_default();
            Error::Compile(if log.is_empty() { failure.to_string() } else { log })
        })?;
        then(program)
    })
}

/// The bytes of local memory that the driver counts beyond the planner's total. It is measured with
/// the smallest local arguments, which are padded the most.
fn reserved_local_bytes(
    kernel: &mut Kernel,
    description: &Description,
    lowered: &ir::Kernel,
) -> Outcome<usize> {
    let mut planned = local_region_bytes(lowered);
    for (index, param) in lowered.params.iter().enumerate() {
        if let ParamKind::Local { element } = &param.kind {
            // SAFETY: the parameter is local memory.
            unsafe { kernel.set(index, KernelArgument::Local(element.align())) }?;
            planned = planned.next_multiple_of(element.align()) + element.align();
        }
    }
    let counted = kernel.query(description.device, CL_KERNEL_LOCAL_MEM_SIZE)?.size();
    Ok(counted.saturating_sub(planned))
}

pub fn kernel_argument(argument: &Argument) -> KernelArgument<'_> {
    match argument {
        Argument::Value(bytes) => KernelArgument::Value(passed_bytes(bytes)),
        Argument::Buffer(buffer) => KernelArgument::Memory(memory(buffer)),
        Argument::Local(bytes) => KernelArgument::Local(*bytes),
    }
}

/// Calls `take` with a command as OpenCL has it, having set those arguments that changed.
///
/// # Safety
/// The arguments match their parameters.
pub unsafe fn with_operation<T>(
    command: &Command,
    take: impl FnOnce(Operation<'_>) -> Outcome<T>,
) -> Outcome<T> {
    match *command {
        Command::Dispatch(ref dispatch) => {
            let BoundKernel { kernel, arguments } = &mut *lock(dispatch.program.native());
            for (index, (held, new)) in arguments.iter_mut().zip(&dispatch.arguments).enumerate() {
                if !held.as_ref().is_some_and(|held| held.is(new)) {
                    // SAFETY: the caller's promise.
                    unsafe { kernel.set(index, kernel_argument(new)) }?;
                    held.get_or_insert(Passed::Local(0)).set(new);
                }
            }
            let (offset, group) = (dispatch.offset, dispatch.group);
            take(Operation::Launch { kernel, offset, range: range(dispatch), group })
        }
        Command::Copy { ref from, from_offset, ref to, to_offset, bytes } => {
            let (from, to) = (memory(from), memory(to));
            take(Operation::Copy { from, from_offset, to, to_offset, bytes })
        }
        Command::Zero { ref buffer, offset, bytes } => {
            take(Operation::Zero { memory: memory(buffer), offset, bytes })
        }
    }
}
