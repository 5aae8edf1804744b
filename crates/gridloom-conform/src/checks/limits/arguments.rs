//! How much can be passed to a kernel.

use cl3::device::*;
use cl3::kernel::CL_KERNEL_NUM_ARGS;

use crate::checks::prelude::*;
use crate::rig::Argument;

const STORE: &str = "kernel void check(global uint *out, uint value) { *out = value; }";

fn pointer_bytes(rig: &Rig) -> Finding<usize> {
    Ok((rig.limit(CL_DEVICE_ADDRESS_BITS)? / 8).max(4))
}

/// How many arguments of this size a kernel may have beside one buffer.
fn room_for(rig: &Rig, bytes_each: usize) -> Finding<usize> {
    let bytes = rig.limit(CL_DEVICE_MAX_PARAMETER_SIZE)?;
    let count = if bytes == 1024 { 128 } else { 255 };
    Ok((bytes.saturating_sub(pointer_bytes(rig)?) / bytes_each).min(count - 1))
}

/// A kernel that declares each argument with `declaration`, and stores it, prefixed, in `out`.
fn storing<'a>(
    rig: &'a Rig,
    out: &Memory,
    (declaration, prefix): (&str, &str),
    arguments: &[Argument],
) -> Finding<&'a Kernel> {
    let each = |text: &dyn Fn(usize) -> String| (0..arguments.len()).map(text).collect::<String>();
    let parameters = each(&|index| format!(", {declaration} a{index}"));
    let stores = each(&|index| format!("out[{index}] = {prefix}a{index};\n"));
    let source = format!("kernel void check(global uint *out{parameters}) {{\n{stores}}}");
    rig.kernel(&source, &[&[Data(out)], arguments].concat())
}

written!(
    /// A kernel's arguments may fill CL_DEVICE_MAX_PARAMETER_SIZE, and arrive whole.
    fn full_size(rig: &Rig) -> Finding {
        // One structure holds them, since only 128 or 255 separate arguments are promised.
        let bytes = rig.limit(CL_DEVICE_MAX_PARAMETER_SIZE)?.saturating_sub(pointer_bytes(rig)?);
        let (count, words) = (bytes / 4, scrambled(bytes / 4));
        // Constant indices, spread from the last down: indexing by a variable is another feature.
        let samples = (0..count).rev().step_by(count / 64 + 1);
        let stores: String =
            samples.clone().map(|i| format!("*out++ = block.words[{i}];")).collect();
        let source = format!(
            "typedef struct {{ uint words[{count}]; }} Block;
            kernel void check(global uint *out, Block block) {{ {stores} }}"
        );
        let out = rig.zeros(samples.len())?;
        let kernel = rig.kernel(&source, &[Data(out), Bytes(bytemuck::cast_slice(&words))])?;
        rig.launch(kernel, &Grid::single())?;
        rig.holds(out, &Vec::from_iter(samples.map(|index| words[index])))
    }

    /// A kernel may have 128 arguments where the parameter size is 1024, else 255, if they fit.
    fn full_count(rig: &Rig) -> Finding {
        let words = scrambled(room_for(rig, 4)?);
        let (out, arguments) = (rig.zeros(words.len())?, words.iter().map(|&word| Word(word)));
        let kernel = storing(rig, out, ("uint", ""), &Vec::from_iter(arguments))?;
        let count = rig.ask_kernel(kernel, CL_KERNEL_NUM_ARGS).one::<u32>()?;
        same("CL_KERNEL_NUM_ARGS", words.len() + 1, count as usize)?;
        rig.launch(kernel, &Grid::single())?;
        rig.holds(out, &words)
    }

    /// A kernel may have CL_DEVICE_MAX_CONSTANT_ARGS constant arguments, if they fit.
    fn constant_count(rig: &Rig) -> Finding {
        let count =
            rig.limit(CL_DEVICE_MAX_CONSTANT_ARGS)?.min(room_for(rig, pointer_bytes(rig)?)?);
        let (words, out) = (scrambled(count), rig.zeros(count)?);
        let buffers = words.iter().map(|&word| rig.buffer(&[word]).map(Data));
        let buffers = buffers.collect::<Finding<Vec<_>>>()?;
        rig.launch(storing(rig, out, ("constant uint *", "*"), &buffers)?, &Grid::single())?;
        rig.holds(out, &words)
    }

    /// CL_KERNEL_NUM_ARGS is a `cl_uint`, and counts the parameters in the source.
    fn reported_count(rig: &Rig) -> Finding {
        let count = rig.ask_kernel(rig.kernel(STORE, &[])?, CL_KERNEL_NUM_ARGS).one()?;
        same("CL_KERNEL_NUM_ARGS", 2u32, count)
    }

    /// Setting an argument past the last gives CL_INVALID_ARG_INDEX.
    fn bad_index(rig: &Rig) -> Finding {
        refused(CL_INVALID_ARG_INDEX, rig.set(rig.kernel(STORE, &[])?, 2, Word(0)))
    }

    /// Setting a value of another size than its parameter's gives CL_INVALID_ARG_SIZE.
    fn bad_size(rig: &Rig) -> Finding {
        let kernel = rig.kernel(STORE, &[])?;
        refused(CL_INVALID_ARG_SIZE, rig.set(kernel, 1, Bytes(&[0; 2])))?;
        refused(CL_INVALID_ARG_SIZE, rig.set(kernel, 1, Bytes(&[0; 8])))
    }

    /// Launching with an argument unset gives CL_INVALID_KERNEL_ARGS.
    fn unset(rig: &Rig) -> Finding {
        let kernel = rig.kernel(STORE, &[Data(rig.zeros(1)?)])?;
        refused(CL_INVALID_KERNEL_ARGS, rig.launch(kernel, &Grid::single()))
    }
);
