//! Kernels that read and write images.

use std::fmt::Debug;

use cl3::device::{CL_DEVICE_EXTENSIONS, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_VERSION};
use cl3::memory::*;
use gridloom::foreign::{Addressing, Channel, Filter, Image, Kernel, Sampler, Source};
use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use super::refusals::check_signatures;
use super::{
    KERNELS, add, each_with_images, has_format, has_images, kernel, numbered, query, ramp,
};
use crate::mistakes::assert_not_launched;
use crate::spirv::{each_spirv_device, spirv};
use crate::support::{assert_refused, to_spirv};

/// The four channels that `reader` sees in each pixel.
fn seen<T: Channel>(reader: &Kernel, image: &Image<T>) -> Result<Vec<f32>> {
    let (_, pixels) = image.shape().split_last().unwrap();
    let mut out = Array::<f32>::zeros(image.device(), [pixels, &[4]].concat())?;
    // SAFETY: each item has a pixel and four floats, and the caller's reader suits the image.
    unsafe { reader.call().arg(image).arg(&mut out).launch(pixels) }?;
    out.to_vec()
}

/// Checks images of `values` with each number of channels. Kernels should see `floats`.
fn check_type<T: Channel + PartialEq + Debug>(
    device: &Device,
    (data_type, reader): (u32, &str),
    make: fn(&Array<T>) -> Result<Image<T>>,
    values: [T; 4],
    floats: [f32; 4],
) -> Result<()> {
    let (reader, copy) = (kernel(device, reader)?, kernel(device, &format!("copy_{reader}"))?);
    for (channels, order) in [(1, CL_R), (2, CL_RG), (4, CL_RGBA)] {
        let image = make(&Array::from_shape(device, [1, 4 / channels, channels], &values)?);
        let is_misread = (order, data_type) == (CL_R, CL_HALF_FLOAT)
            && device.info().platform() == "Portable Computing Language"
            && image.is_err();
        if is_misread || !has_format(device, order, data_type) {
            assert_refused(image, ErrorKind::Unsupported, &[&format!("pixels are {channels} x")]);
            continue;
        }
        let image = image?;
        let seen = seen(&reader, &image)?;
        let own = seen.chunks(4).flat_map(|pixel| &pixel[..channels]);
        assert!(own.zip(floats).all(|(a, b)| (a - b).abs() < 1e-4), "{image:?}: {seen:?}");

        let mut written = make(&Array::zeros(device, image.shape())?)?;
        // SAFETY: the kernel suits both images, which have a pixel for each item.
        unsafe { copy.call().arg(&image).arg(&mut written).launch(4 / channels) }?;
        assert_eq!(written.to_array()?.to_vec()?, values, "{written:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_kernels_see_each_type_of_channel_as_its_numbers() {
    each_with_images(|device| {
        macro_rules! check {
            ($($ty:ty: $data_type:ident, $reader:literal, $values:expr;)*) => {$(
                let values: [$ty; 4] = $values;
                let floats = values.map(|it| it as f32);
                check_type(device, ($data_type, $reader), Image::from_array, values, floats)?;
            )*};
        }
        check! {
            u8: CL_UNSIGNED_INT8, "unsigned_integers", [0, 1, 200, 255];
            u16: CL_UNSIGNED_INT16, "unsigned_integers", [0, 1, 300, 65535];
            u32: CL_UNSIGNED_INT32, "unsigned_integers", [0, 1, 70000, 1 << 31];
            i8: CL_SIGNED_INT8, "signed_integers", [-128, -1, 2, 127];
            i16: CL_SIGNED_INT16, "signed_integers", [-32768, -1, 2, 300];
            i32: CL_SIGNED_INT32, "signed_integers", [-70000, -1, 2, 1 << 30];
        }
        let floats = [-1.5, 0.25, 2.0, 1000.0];
        check_type(device, (CL_FLOAT, "floats"), Image::from_array, floats, floats)?;
        let halves = floats.map(f16::from_f32);
        check_type(device, (CL_HALF_FLOAT, "floats"), Image::from_array, halves, floats)
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_kernels_see_normalised_integers_as_floats() {
    each_with_images(|device| {
        macro_rules! check {
            ($($ty:ty: $data_type:ident, $values:expr;)*) => {$(
                let values: [$ty; 4] = $values;
                let floats = values.map(|it| f32::from(it) / f32::from(<$ty>::MAX));
                let make = Image::from_array_normalised;
                check_type(device, ($data_type, "floats"), make, values, floats)?;
            )*};
        }
        check! {
            u8: CL_UNORM_INT8, [0, 51, 200, 255];
            u16: CL_UNORM_INT16, [0, 300, 40000, 65535];
            i8: CL_SNORM_INT8, [-127, -20, 0, 127];
            i16: CL_SNORM_INT16, [-32767, -300, 0, 32767];
        }

        let from =
            Image::from_array(&Array::from_shape(device, [1, 1, 4], &[-1.0f32, 0.0, 0.2, 7.0])?)?;
        let (add, mut to) =
            (kernel(device, "add")?, Image::<u8>::zeros_normalised(device, [1, 1, 4])?);
        // SAFETY: both images take floats, and have a pixel for the one item.
        unsafe { add.call().arg(0.2f32).arg(&from).arg(&mut to).launch(1) }?;
        assert_eq!(to.to_array()?.to_vec()?, [0, 51, 102, 255]);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_the_last_axis_before_the_channels_is_x() {
    each_with_images(|device| {
        for (reader, shape) in [("floats", &[3, 5, 4][..]), ("volume", &[2, 3, 5, 4])] {
            let array = numbered(device, shape)?;
            assert_eq!(
                seen(&kernel(device, reader)?, &Image::from_array(&array)?)?,
                array.to_vec()?
            );
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_typedef_of_an_image_is_refused_unless_the_driver_sees_through_it() {
    each_with_images(|device| {
        let text = "typedef image2d_t picture;
            kernel void first(picture image, global float4 *out) {
                out[0] = read_imagef(image, (int2)(0, 0));
            }";
        let first = Source::opencl_c(text).build(device)?.kernel("first")?;
        match seen(&first, &Image::from_array(&numbered(device, &[1, 1, 4])?)?) {
            Ok(pixel) => assert_eq!(pixel, ramp(0, 4)),
            refused => assert_refused(refused, ErrorKind::Launch, &["picture", "cannot pass"]),
        }
        Ok(())
    });
}

/// Checks the kernel `sample`, however it was built.
fn check_samplers(device: &Device, sample: &Kernel) -> Result<()> {
    let row = [10.0f32, 20.0, 30.0, 40.0].map(|it| [it; 4]);
    let image = Image::from_array(&Array::from_shape(device, [1, 4, 4], row.as_flattened())?)?;
    let (pixels, unit) = (Sampler::new(), Sampler::new().normalised(true));
    for (sampler, x, expected) in [
        (pixels, 1.75f32, 20.0),
        (pixels, 9.0, 40.0),
        (pixels.filter(Filter::Linear), 1.75, 22.5),
        (pixels.addressing(Addressing::Clamp), 9.0, 0.0),
        (pixels.addressing(Addressing::None), 2.5, 30.0),
        (unit, 0.6, 30.0),
        (unit, 1.3, 40.0),
        (unit.addressing(Addressing::Repeat), 1.3, 20.0),
        (unit.addressing(Addressing::MirroredRepeat), 1.3, 30.0),
        (unit.addressing(Addressing::Repeat).filter(Filter::Linear), 1.0, 25.0),
    ] {
        let mut out = Array::from_slice(device, &[-1.0f32])?;
        // SAFETY: the image holds floats, and only samplers that allow it read outside it.
        unsafe { sample.call().arg(&image).arg(sampler).arg(x).arg(&mut out).launch(1) }?;
        let found = out.to_vec()?[0];
        // A GPU blends with weights of 8 bits.
        assert!((found - expected).abs() < 0.2, "{sampler:?} at {x}: {found}, not {expected}");
    }
    Ok(())
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_each_option_of_a_sampler_takes_effect() {
    each_with_images(|device| check_samplers(device, &kernel(device, "sample")?));
}

#[test]
#[ignore = "needs a driver for SPIR-V, clang-15, llvm-spirv-15 and spirv-val"]
fn needs_spirv_needs_tools_a_module_takes_images_and_samplers() {
    each_spirv_device(|device| {
        if !has_images(device) {
            assert_refused(Image::<f32>::zeros(device, [1, 1, 4]), ErrorKind::Unsupported, &[]);
            return Ok(());
        }
        let program = spirv(to_spirv(KERNELS, &["-cl-std=CL1.2"])).build(device)?;
        let sample = program.kernel("sample")?;
        check_signatures(device, &program.kernel("add")?, &sample, &program.kernel("volume")?)?;
        check_samplers(device, &sample)
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_offset_grid_writes_part_of_an_image() {
    each_with_images(|device| {
        let mut from = Image::from_array(&numbered(device, &[2, 3, 4])?)?;
        let (add, mut to) = (kernel(device, "add")?, Image::<f32>::zeros(device, [2, 3, 4])?);
        // A `read_only` parameter takes `&mut` too.
        let call = add.call().arg(1.0f32).arg(&mut from).arg(&mut to);
        // SAFETY: both images hold floats, and the grid lies inside them.
        unsafe { call.launch(Grid::new([1, 2]).offset([1, 1])) }?;
        assert_eq!(to.to_array()?.to_vec()?, [vec![0.0; 16], ramp(17, 8)].concat());
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_volume_is_written_where_the_device_can() {
    each_with_images(|device| {
        let program = Source::opencl_c(KERNELS).option("-DVOLUME_WRITES").build(device);
        let mut image = Image::<f32>::zeros(device, [2, 3, 5, 4])?;
        if !query(device, CL_DEVICE_EXTENSIONS).to_string().contains("cl_khr_3d_image_writes") {
            let plan = program.and_then(|it| it.kernel("number")?.call().arg(&mut image).plan(1));
            assert!(matches!(
                plan.unwrap_err().kind(),
                ErrorKind::Compile | ErrorKind::Unsupported
            ));
            return Ok(());
        }
        // SAFETY: the image holds floats, and has a pixel for each item.
        unsafe { program?.kernel("number")?.call().arg(&mut image).launch([2, 3, 5]) }?;
        assert_eq!(image.to_array()?.to_vec()?, Vec::from_iter((0..120).map(|it| (it / 4) as f32)));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_image_is_read_and_written_at_once_where_the_device_can() {
    each_with_images(|device| {
        let version = query(device, CL_DEVICE_VERSION).to_string();
        let can = !version.starts_with("OpenCL 1.")
            && query(device, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS).to_uint() > 0;
        let standard =
            if version.starts_with("OpenCL 3.") { "-cl-std=CL3.0" } else { "-cl-std=CL2.0" };
        let program =
            Source::opencl_c(KERNELS).option("-DREAD_WRITE").option(standard).build(device);
        let mut image = Image::from_array(&numbered(device, &[2, 3, 4])?)?;
        if !can {
            let plan = program.and_then(|it| it.kernel("twice")?.call().arg(&mut image).plan(1));
            assert!(matches!(
                plan.unwrap_err().kind(),
                ErrorKind::Compile | ErrorKind::Unsupported
            ));
            return Ok(());
        }
        let twice = program?.kernel("twice")?;
        assert_not_launched(
            twice.call().arg(&image),
            1,
            ErrorKind::Launch,
            &["`read_write`", "&mut"],
        );
        // SAFETY: the image holds floats, and has a pixel for each item.
        unsafe { twice.call().arg(&mut image).launch([2, 3]) }?;
        assert_eq!(image.to_array()?.to_vec()?, Vec::from_iter((0..24).map(|it| 2.0 * it as f32)));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_graphs_replay_launches_with_other_images_and_samplers() {
    each_with_images(|device| {
        let (kernel, sample, graph) =
            (kernel(device, "add")?, kernel(device, "sample")?, Graph::new(device));
        let mut from = Image::from_array(&numbered(device, &[1, 3, 4])?)?;
        let mut out = Array::<f32>::zeros(device, [1])?;
        for round in 1..=6 {
            let (filter, base) = [(Filter::Nearest, 4.0), (Filter::Linear, 5.0)][round % 2];
            let mut to = Image::zeros(device, [1, 3, 4])?;
            graph.run(|| {
                add(&kernel, 1.0, &from, &mut to)?;
                // The graph still holds the launch that reads the old image.
                from = to;
                let call = sample.call().arg(&from).arg(Sampler::new().filter(filter));
                // SAFETY: the image holds floats, and the array has one.
                unsafe { call.arg(1.75f32).arg(&mut out).launch(1) }
            })?;
            assert!((out.to_vec()?[0] - base - round as f32).abs() < 0.1, "round {round}");
        }
        assert_eq!(from.to_array()?.to_vec()?, ramp(6, 12));
        Ok(())
    });
}
