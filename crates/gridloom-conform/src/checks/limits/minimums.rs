//! The least that a device may report.

use cl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use cl3::device::*;

use crate::checks::prelude::*;

/// A check's name, a query and its name, and the minimums of the full and the embedded profile.
type Minimum = (&'static str, (u32, &'static str), usize, usize);

macro_rules! named {
    ($query:ident) => {
        ($query, stringify!($query))
    };
}

#[rustfmt::skip]
const ALWAYS: [Minimum; 10] = [
    ("rank",               named!(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3,        3),
    ("group_size",         named!(CL_DEVICE_MAX_WORK_GROUP_SIZE),      1,        1),
    ("compute_units",      named!(CL_DEVICE_MAX_COMPUTE_UNITS),        1,        1),
    ("address_bits",       named!(CL_DEVICE_ADDRESS_BITS),             32,       32),
    ("parameter_bytes",    named!(CL_DEVICE_MAX_PARAMETER_SIZE),       1024,     256),
    ("local_memory",       named!(CL_DEVICE_LOCAL_MEM_SIZE),           32 << 10, 1 << 10),
    ("constant_memory",    named!(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE), 64 << 10, 1 << 10),
    ("constant_arguments", named!(CL_DEVICE_MAX_CONSTANT_ARGS),        8,        4),
    ("alignment",          named!(CL_DEVICE_MEM_BASE_ADDR_ALIGN),      1024,     512),
    ("printf_buffer",      named!(CL_DEVICE_PRINTF_BUFFER_SIZE),       1 << 20,  1 << 10),
];

/// These are the figures of OpenCL 1.2, which no later version lowers.
#[rustfmt::skip]
const WITH_IMAGES: [Minimum; 8] = [
    ("samplers",           named!(CL_DEVICE_MAX_SAMPLERS),             16,       8),
    ("images_read",        named!(CL_DEVICE_MAX_READ_IMAGE_ARGS),      128,      8),
    ("images_written",     named!(CL_DEVICE_MAX_WRITE_IMAGE_ARGS),     8,        1),
    ("image_2d_width",     named!(CL_DEVICE_IMAGE2D_MAX_WIDTH),        8192,     2048),
    ("image_2d_height",    named!(CL_DEVICE_IMAGE2D_MAX_HEIGHT),       8192,     2048),
    ("image_3d_width",     named!(CL_DEVICE_IMAGE3D_MAX_WIDTH),        2048,     0),
    ("image_3d_height",    named!(CL_DEVICE_IMAGE3D_MAX_HEIGHT),       2048,     0),
    ("image_3d_depth",     named!(CL_DEVICE_IMAGE3D_MAX_DEPTH),        2048,     0),
];

pub fn checks() -> impl Iterator<Item = Check> {
    let with_images = WITH_IMAGES.map(|minimum| reaches(minimum).provided(Rig::need_images));
    ALWAYS.map(reaches).into_iter().chain(with_images).chain(written())
}

fn reaches((name, (query, text), full, embedded): Minimum) -> Check {
    let exception = format!(", or {embedded} in the embedded profile");
    let exception = if embedded < full { &exception } else { "" };
    Check::new(name, format!("{text} is at least {full}{exception}."), move |rig| {
        at_least(text, if rig.is_embedded()? { embedded } else { full }, rig.limit(query)?)
    })
}

fn includes(rig: &Rig, (query, text): (u32, &str), bits: u64) -> Finding {
    let seen = rig.bits(query)?;
    expect(seen & bits == bits, format!("{text} includes {bits:#b}"), format!("{seen:#b}"))
}

written!(
    /// CL_DEVICE_MAX_WORK_ITEM_SIZES has an entry for each dimension, and each is at least 1.
    fn group_axes(rig: &Rig) -> Finding {
        let limits = rig.device.query(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.sizes();
        same("entries", rig.limit(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?, limits.len())?;
        limits.into_iter().try_for_each(|limit| at_least("each entry", 1, limit))
    }

    /// The largest allocation is a quarter of global memory or more. From OpenCL 2.0 on, 1 GiB is
    /// always enough, and 32 MiB the least; before, the least is 128 MiB, or 1 MiB if embedded.
    fn allocation(rig: &Rig) -> Finding {
        let quarter = rig.bits(CL_DEVICE_GLOBAL_MEM_SIZE)? / 4;
        let least = match (rig.version()? >= [2, 0], rig.is_embedded()?) {
            (true, _) => quarter.clamp(32 << 20, 1 << 30),
            (false, false) => quarter.max(128 << 20),
            (false, true) => quarter.max(1 << 20),
        };
        at_least("CL_DEVICE_MAX_MEM_ALLOC_SIZE", least, rig.bits(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?)
    }

    /// In the full profile, `float` rounds to nearest and has infinities and NaN.
    fn float(rig: &Rig) -> Finding {
        need(!rig.is_embedded()?, "the device has the embedded profile")?;
        includes(rig, named!(CL_DEVICE_SINGLE_FP_CONFIG), CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN)
    }

    /// `double` rounds to nearest, and has infinities, NaN, denormals and a fused multiply-add.
    fn double(rig: &Rig) -> Finding {
        rig.need_extension("cl_khr_fp64")?;
        let bits = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM | CL_FP_FMA;
        includes(rig, named!(CL_DEVICE_DOUBLE_FP_CONFIG), bits)
    }

    /// Every device runs kernels.
    fn execution(rig: &Rig) -> Finding {
        includes(rig, named!(CL_DEVICE_EXECUTION_CAPABILITIES), CL_EXEC_KERNEL)
    }

    /// Every device has queues that profile.
    fn queue_properties(rig: &Rig) -> Finding {
        includes(rig, named!(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES), CL_QUEUE_PROFILING_ENABLE)
    }

    /// The versions read `OpenCL major.minor` and `OpenCL C major.minor`, and the language is 1.2
    /// or later.
    fn versions(rig: &Rig) -> Finding {
        rig.version()?;
        let language = rig.version_in(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C ")?;
        expect(language >= [1, 2], "OpenCL C 1.2 or later", format!("{language:?}"))
    }
);
