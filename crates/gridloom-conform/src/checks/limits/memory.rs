//! Local, constant and global memory.

use cl3::device::*;
use cl3::kernel::{CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE};
use cl3::memory::CL_MEM_READ_ONLY;

use crate::checks::prelude::*;

/// Reverses `data` by way of a local argument, in which it is spread out.
const BY_ARGUMENT: &str = "
    kernel void check(global uint *data, uint count, local uint *passed, uint stride) {
        for (uint i = 0; i < count; i++) passed[i * stride] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (uint i = 0; i < count; i++) data[i] = passed[(count - 1 - i) * stride];
    }";

/// The same by way of a variable of 40 bytes, and then of the argument.
const BY_BOTH: &str = "
    kernel void check(global uint *data, uint count, local uint *passed, uint stride) {
        local uint declared[10];
        for (uint i = get_local_id(0); i < count; i++) declared[i] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_local_id(0); i < count; i++) passed[i * stride] = declared[i];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (uint i = 0; i < count; i++) data[i] = passed[(count - 1 - i) * stride];
    }";

fn local_bytes(rig: &Rig, kernel: &Kernel) -> Finding<u64> {
    rig.ask_group(kernel, CL_KERNEL_LOCAL_MEM_SIZE).one()
}

fn reports(rig: &Rig, kernel: &Kernel, least: u64) -> Finding {
    at_least("CL_KERNEL_LOCAL_MEM_SIZE", least, local_bytes(rig, kernel)?)
}

/// Expects one of the kernels above to reverse this many words.
fn reverses(rig: &Rig, source: &str, count: usize, stride: usize) -> Finding {
    let mut words = scrambled(count);
    let data = rig.buffer(&words)?;
    let arguments =
        [Data(data), Word(count as u32), Local(4 * count * stride), Word(stride as u32)];
    rig.launch(rig.kernel(source, &arguments)?, &Grid::single())?.wait()?;
    words.reverse();
    rig.holds(data, &words)
}

/// Skips a check whose allocation found too little memory free, which the specification allows.
fn if_there_is_room(finding: Finding) -> Finding {
    let shortages = [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY];
    match finding {
        Err(Stop::Refusal(failure)) if shortages.contains(&failure.code) => {
            skip(format!("too little memory is free: {failure}"))
        }
        other => other,
    }
}

written!(
    /// A local argument may take all of CL_DEVICE_LOCAL_MEM_SIZE that the kernel does not use.
    fn all_local(rig: &Rig) -> Finding {
        let used = local_bytes(rig, rig.kernel(BY_ARGUMENT, &[])?)? as usize;
        // A device whose local memory is really global may report more than is worth walking.
        let bytes = rig.limit(CL_DEVICE_LOCAL_MEM_SIZE)?.saturating_sub(used).min(64 << 20);
        reverses(rig, BY_ARGUMENT, bytes / 4, 1)
    }

    /// A launch that needs more local memory than there is gives CL_OUT_OF_RESOURCES, unless the
    /// driver finds room for it.
    fn too_much_local(rig: &Rig) -> Finding {
        let bytes = rig.limit(CL_DEVICE_LOCAL_MEM_SIZE)?;
        need(bytes <= 16 << 20, "the device has too much local memory to exhaust")?;
        // Far too much, so that a driver that overruns its memory does not get away with it.
        match reverses(rig, BY_ARGUMENT, 8192, (64 * bytes).div_ceil(4 * 8192)) {
            error @ Err(Stop::Refusal(_)) => refused(CL_OUT_OF_RESOURCES, error),
            ran => ran,
        }
    }

    /// A local variable and a local argument each have memory of their own.
    fn local_of_both_kinds(rig: &Rig) -> Finding {
        reverses(rig, BY_BOTH, 10, 1)
    }

    /// CL_KERNEL_LOCAL_MEM_SIZE is a `cl_ulong`, and includes the kernel's local variables.
    fn local_size_of_variables(rig: &Rig) -> Finding {
        reports(rig, rig.kernel(BY_BOTH, &[])?, 40)
    }

    /// CL_KERNEL_LOCAL_MEM_SIZE includes the local arguments that have been set.
    fn local_size_of_arguments(rig: &Rig) -> Finding {
        reports(rig, rig.kernel(BY_ARGUMENT, &[Null, Word(10), Local(40)])?, 40)
    }

    /// CL_KERNEL_LOCAL_MEM_SIZE is at least the sum of local variables and local arguments.
    fn local_size_of_both(rig: &Rig) -> Finding {
        reports(rig, rig.kernel(BY_BOTH, &[Null, Word(10), Local(40)])?, 80)
    }

    /// A local argument of no bytes gives CL_INVALID_ARG_SIZE, until OpenCL 3.1 allows it.
    fn empty_local(rig: &Rig) -> Finding {
        let set = rig.set(rig.kernel(BY_ARGUMENT, &[])?, 2, Local(0));
        if rig.version()? >= [3, 1] { set } else { refused(CL_INVALID_ARG_SIZE, set) }
    }

    /// CL_KERNEL_PRIVATE_MEM_SIZE is a `cl_ulong`.
    fn private_size(rig: &Rig) -> Finding {
        let kernel = rig.kernel(BY_ARGUMENT, &[])?;
        rig.ask_group(kernel, CL_KERNEL_PRIVATE_MEM_SIZE).one::<u64>().map(drop)
    }

    /// A kernel can read both ends of a constant buffer of CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE.
    fn all_constant(rig: &Rig) -> Finding {
        let source = "kernel void check(global uint *out, constant uint *in, uint last) {
            out[0] = in[0];
            out[1] = in[last];
        }";
        let largest = rig.limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.min(16 << 20);
        let words = scrambled(rig.limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?.clamp(4, largest) / 4);
        let (input, last) = (rig.buffer_with(CL_MEM_READ_ONLY, &words)?, words.len() - 1);
        let out = rig.zeros(2)?;
        let kernel = rig.kernel(source, &[Data(out), Data(input), Word(last as u32)])?;
        rig.launch(kernel, &Grid::single())?;
        rig.holds(out, &[words[0], words[last]])
    }

    /// A buffer of up to CL_DEVICE_MAX_MEM_ALLOC_SIZE can be made, and used to its end.
    fn largest_buffer(rig: &Rig) -> Finding {
        // A CPU's memory is the host's, where running out ends other programs too.
        let most =
            if rig.offers(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU)? { 256 << 20 } else { usize::MAX };
        let bytes = rig.limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.min(most);
        if_there_is_room(rig.allocate(bytes).and_then(|buffer| {
            let (last, mut seen) = (bytes.saturating_sub(4), [0]);
            rig.write(buffer, last, &[12345u32])?;
            rig.read_into(buffer, last, &mut seen)?;
            same_data(&[12345u32], &seen)
        }))
    }

    /// A buffer larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE gives CL_INVALID_BUFFER_SIZE.
    fn too_large_buffer(rig: &Rig) -> Finding {
        let bytes = rig.limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
        need(bytes < usize::MAX, "the host cannot count that high")?;
        refused(CL_INVALID_BUFFER_SIZE, rig.allocate(bytes + 1))
    }
);
