//! Images, their formats, and samplers.

use std::ptr::null_mut;

use cl3::memory::{cl_image_desc, cl_image_format};

use super::call::{Outcome, call, create, owner};
use super::device::Context;
use super::memory::Memory;

/// A channel order and a channel data type, laid out as a `cl_image_format`.
pub type ImageFormat = [u32; 2];

owner!(
    /// The rules by which a kernel reads an image.
    Sampler,
    clReleaseSampler
);

impl Sampler {
    pub fn new(context: &Context, normalised: bool, addressing: u32, filter: u32) -> Outcome<Self> {
        let (driver, normalised) = (context.driver, normalised.into());
        // SAFETY: the context is alive, and the rest are numbers.
        let raw = unsafe {
            create!(driver, clCreateSampler(context.raw, normalised, addressing, filter))
        }?;
        Ok(Self { driver, raw })
    }
}

impl Memory {
    /// An image of a `kind` such as `CL_MEM_OBJECT_IMAGE2D`, which ignores the depth.
    pub fn image(
        context: &Context,
        flags: u64,
        kind: u32,
        format: ImageFormat,
        [width, height, depth]: [usize; 3],
    ) -> Outcome<Self> {
        let description = cl_image_desc {
            image_type: kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: 1,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        let (driver, format) = (context.driver, format.as_ptr().cast::<cl_image_format>());
        // SAFETY: the format and the description outlive the call, and no host memory is passed.
        let raw = unsafe {
            create!(driver, clCreateImage(context.raw, flags, format, &description, null_mut()))
        }?;
        Ok(Self { driver, raw })
    }
}

impl Context {
    /// The formats that images of this kind may have, if they are to be used as `flags` say.
    pub fn image_formats(&self, flags: u64, kind: u32) -> Outcome<Vec<ImageFormat>> {
        // SAFETY: both uses pass room for as many formats as they ask for.
        let list = |room, formats, count| unsafe {
            call!(
                self.driver,
                clGetSupportedImageFormats(self.raw, flags, kind, room, formats, count)
            )
        };
        let mut count = 0;
        list(0, null_mut(), &raw mut count)?;
        let mut formats = vec![ImageFormat::default(); count as usize];
        if count > 0 {
            list(count, formats.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(formats)
    }
}
