//! Loads kernels, and lays out their arguments and shared memory.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use gridloom_ir::emit::{Cuda, OpenCl, Subgroups, local_region_bytes};
use gridloom_ir::{self as ir, ParamKind};
use smallvec::SmallVec;

use super::api::{Context, DeviceMemory, Function, FunctionAttribute, Launch, Operation};
use super::describe::Description;
use crate::native::binaries::Entry;
use crate::native::dump::dump;
use crate::native::passed_bytes;
use crate::{Argument, BinaryCache, Buffer, Command, Dispatch, Program, Result};

struct Loaded {
    function: Function,
    region_bytes: usize,
    /// The position and the alignment of each local parameter.
    local_params: Vec<(usize, usize)>,
}

pub fn compile(
    context: &Arc<Context>,
    description: &Description,
    lowered: &ir::Kernel,
    cache: Option<&dyn BinaryCache>,
) -> Result<Program> {
    dump(lowered, &OpenCl { subgroups: Some(Subgroups::Ptx), ..OpenCl::default() });
    let function = load(context, description, lowered, cache)?;
    let (max_group, reserved) = open_up(&function, description)?;

    let local_params = lowered.params.iter().enumerate().filter_map(|(index, param)| {
        let ParamKind::Local { element } = &param.kind else { return None };
        Some((index, element.align()))
    });
    let (region_bytes, local_params) = (local_region_bytes(lowered), local_params.collect());
    Ok(Program::new(Loaded { function, region_bytes, local_params }, max_group, reserved))
}

/// A foreign kernel, and its static shared memory. Its dynamic shared memory is an argument after
/// its last parameter, which the driver never reads.
pub fn with_shared_memory(
    function: Function,
    description: &Description,
    parameters: usize,
) -> Result<(Program, usize)> {
    let (max_group, declared) = open_up(&function, description)?;
    let loaded = Loaded { function, region_bytes: 0, local_params: vec![(parameters, 1)] };
    Ok((Program::new(loaded, max_group, 0), declared))
}

/// Lets a function have all of shared memory. Gives its largest group and its static share.
fn open_up(function: &Function, description: &Description) -> Result<(usize, usize)> {
    use FunctionAttribute::*;

    let fixed = function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
    let dynamic = description.info.limits.local_bytes.saturating_sub(fixed);
    function.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic)?;
    Ok((function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?, fixed))
}

fn load(
    context: &Arc<Context>,
    Description { info, compiler, .. }: &Description,
    lowered: &ir::Kernel,
    cache: Option<&dyn BinaryCache>,
) -> Result<Function> {
    let source = Cuda.emit_for(lowered, info.bugs);
    let name = CString::new(source.entry).expect("an identifier has no NUL");
    // SAFETY: each image is NVRTC's, directly or through a cache that checks what it keeps.
    let load = |image: &[u8]| Ok(unsafe { Function::load(context, image, &name) }?);
    let options = compiler.options(lowered.fast_math);
    let entry = cache.and_then(|cache| {
        let compiler = format!("{}\n{}", info.version, compiler.fingerprint().ok()?);
        Some(Entry::new(cache, &compiler, &options, &source.text))
    });
    if let Some(function) = entry.as_ref().and_then(|entry| entry.load(load)) {
        return Ok(function);
    }
    let image = compiler.compile(&source.text, lowered.fast_math)?;
    entry.inspect(|entry| entry.store(&image));
    load(&image)
}

/// The device's address of a byte in a buffer.
pub fn address(buffer: &Buffer, offset: usize) -> u64 {
    buffer.native::<DeviceMemory>().address() + offset as u64
}

/// Calls `take` with a command as CUDA has it.
pub fn with_operation<T>(command: &Command, take: impl FnOnce(Operation<'_>) -> T) -> T {
    match *command {
        Command::Dispatch(ref dispatch) => with_launch(dispatch, |it| take(Operation::Launch(it))),
        Command::Copy { ref from, from_offset, ref to, to_offset, bytes } => {
            let (from, to) = (address(from, from_offset), address(to, to_offset));
            take(Operation::Copy { from, to, bytes })
        }
        Command::Zero { ref buffer, offset, bytes } => {
            take(Operation::Zero { at: address(buffer, offset), bytes })
        }
    }
}

/// Calls `take` with a dispatch as CUDA has it.
pub fn with_launch<T>(dispatch: &Dispatch, take: impl FnOnce(Launch<'_>) -> T) -> T {
    let loaded: &Loaded = dispatch.program.native();
    let mut end = loaded.region_bytes;
    let mut starts = SmallVec::<[u32; 8]>::new();
    for &(index, align) in &loaded.local_params {
        if let Argument::Local(bytes) = dispatch.arguments[index] {
            let start = end.next_multiple_of(align);
            starts.push(start as u32);
            end = start + bytes;
        }
    }

    let mut starts = starts.iter();
    let arguments = dispatch.arguments.iter().map(|argument| match argument {
        Argument::Value(bytes) => passed_bytes(bytes).as_ptr().cast(),
        Argument::Buffer(buffer) => pointer_to(buffer.native::<DeviceMemory>().address()),
        Argument::Local(_) => pointer_to(starts.next().expect("arguments match parameters")),
    });
    take(Launch {
        function: &loaded.function,
        groups: dispatch.groups.map(|count| count as u32),
        group: dispatch.group.map(|extent| extent as u32),
        shared_bytes: end as u32,
        arguments: &arguments.collect::<SmallVec<[_; 32]>>(),
    })
}

fn pointer_to<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}
