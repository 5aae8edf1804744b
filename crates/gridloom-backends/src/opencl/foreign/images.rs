//! Asks a device about its images, and makes images and samplers.

use std::sync::Mutex;

use cl3::device::*;
use cl3::memory::*;

use crate::images::{Access, Addressing, ChannelType, Format, ImageSupport, Layout, Sampler};
use crate::native::lock;
use crate::opencl::api::{self, Context, Device, ImageFormat, Memory, Outcome};
use crate::{DriverBug, ValueBytes};

const CHANNEL_ORDERS: [(usize, u32); 3] = [(1, CL_R), (2, CL_RG), (4, CL_RGBA)];

/// Each type, whether it is normalised, and OpenCL's name for the two.
const CHANNEL_TYPES: [(ChannelType, bool, u32); 12] = [
    (ChannelType::I8, false, CL_SIGNED_INT8),
    (ChannelType::U8, false, CL_UNSIGNED_INT8),
    (ChannelType::I16, false, CL_SIGNED_INT16),
    (ChannelType::U16, false, CL_UNSIGNED_INT16),
    (ChannelType::I32, false, CL_SIGNED_INT32),
    (ChannelType::U32, false, CL_UNSIGNED_INT32),
    (ChannelType::F16, false, CL_HALF_FLOAT),
    (ChannelType::F32, false, CL_FLOAT),
    (ChannelType::I8, true, CL_SNORM_INT8),
    (ChannelType::U8, true, CL_UNORM_INT8),
    (ChannelType::I16, true, CL_SNORM_INT16),
    (ChannelType::U16, true, CL_UNORM_INT16),
];

/// Every format that gridloom knows, and the same as OpenCL has it.
fn formats() -> impl Iterator<Item = (Format, ImageFormat)> {
    CHANNEL_ORDERS.into_iter().flat_map(|(channels, order)| {
        CHANNEL_TYPES
            .map(|(ty, normalised, code)| (Format { channels, ty, normalised }, [order, code]))
    })
}

fn kind(rank: usize) -> u32 {
    if rank == 2 { CL_MEM_OBJECT_IMAGE2D } else { CL_MEM_OBJECT_IMAGE3D }
}

/// `None` if the device has no images.
pub fn support(context: &Context, device: Device) -> Outcome<Option<ImageSupport>> {
    let size = |name| device.query(name).map(|answer| answer.size());
    if size(CL_DEVICE_IMAGE_SUPPORT)? == 0 {
        return Ok(None);
    }
    // `read_write` came with OpenCL 2.0, and is optional from 3.0 on.
    let read_write_arguments = match device.query(CL_DEVICE_VERSION)?.text() {
        version if version.starts_with("OpenCL 1.") => 0,
        _ => size(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS)?,
    };
    let is_misread = |format: &Format| {
        (format.channels, format.ty) == (1, ChannelType::F16)
            && device.platform.driver.bugs.has(DriverBug::MisreadsHalfImages)
    };
    let mut supported = Vec::new();
    for rank in [2, 3] {
        let writes = rank == 2 || device.has_extension("cl_khr_3d_image_writes");
        // `CL_MEM_READ_WRITE` lists what one kernel may write and another may read.
        let queries = [
            (Access::ReadWrite, CL_MEM_KERNEL_READ_AND_WRITE, writes && read_write_arguments > 0),
            (Access::WriteOnly, CL_MEM_READ_WRITE, writes),
            (Access::ReadOnly, CL_MEM_READ_ONLY, true),
        ];
        let mut lists = Vec::new();
        for (access, flags, _) in queries.into_iter().filter(|&(.., applies)| applies) {
            lists.push((access, context.image_formats(flags, kind(rank))?));
        }
        let sound = formats().filter(|(format, _)| !is_misread(format));
        supported.extend(sound.filter_map(|(format, native)| {
            let (greatest, _) = lists.iter().find(|(_, list)| list.contains(&native))?;
            Some((rank, format, *greatest))
        }));
    }
    Ok(Some(ImageSupport {
        largest_2d: [size(CL_DEVICE_IMAGE2D_MAX_WIDTH)?, size(CL_DEVICE_IMAGE2D_MAX_HEIGHT)?, 1],
        largest_3d: [
            size(CL_DEVICE_IMAGE3D_MAX_WIDTH)?,
            size(CL_DEVICE_IMAGE3D_MAX_HEIGHT)?,
            size(CL_DEVICE_IMAGE3D_MAX_DEPTH)?,
        ],
        read_arguments: size(CL_DEVICE_MAX_READ_IMAGE_ARGS)?,
        write_arguments: size(CL_DEVICE_MAX_WRITE_IMAGE_ARGS)?,
        read_write_arguments,
        samplers: size(CL_DEVICE_MAX_SAMPLERS)?,
        formats: supported,
    }))
}

/// An image that kernels may only read, unless it is `writable`.
pub fn create(context: &Context, layout: &Layout, writable: bool) -> Outcome<Memory> {
    let flags = if writable { CL_MEM_READ_WRITE } else { CL_MEM_READ_ONLY };
    let format = formats().find(|(known, _)| *known == layout.format);
    let (_, format) = format.expect("a supported format is a known one");
    Memory::image(context, flags, kind(layout.rank), format, layout.size)
}

/// The samplers made so far. Few can differ, so all are kept and no handle ever dangles.
#[derive(Default)]
pub struct Samplers(Mutex<Vec<(Sampler, api::Sampler)>>);

impl Samplers {
    pub fn handle(&self, context: &Context, wanted: Sampler) -> Outcome<ValueBytes> {
        let mut made = lock(&self.0);
        let handle = match made.iter().find(|(sampler, _)| *sampler == wanted) {
            Some((_, native)) => native.raw(),
            None => made.push_mut((wanted, create_sampler(context, wanted)?)).1.raw(),
        };
        Ok(ValueBytes::from_slice(&handle.expose_provenance().to_ne_bytes()))
    }
}

fn create_sampler(context: &Context, sampler: Sampler) -> Outcome<api::Sampler> {
    let addressing = match sampler.addressing {
        Addressing::None => CL_ADDRESS_NONE,
        Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => CL_ADDRESS_CLAMP,
        Addressing::Repeat => CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = if sampler.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
    api::Sampler::new(context, sampler.normalised, addressing, filter)
}
