//! The images and samplers that cannot be made or passed.

use cl3::device::*;
use gridloom::foreign::{Addressing, Call, Image, Kernel, Sampler, Source};
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use super::{each_with_images, kernel, numbered, query};
use crate::common::each_device;
use crate::mistakes::assert_not_launched;
use crate::support::{self, assert_refused, counting, each_of};

#[test]
fn an_impossible_shape_or_format_is_an_error_on_any_device() {
    each_device(|device| {
        for (shape, part) in [
            (&[4, 4][..], "[height, width, channels]"),
            (&[1, 1, 1, 1, 4], "[height, width, channels]"),
            (&[2, 2, 3], "1, 2 or 4"),
            (&[2, 2, 0], "1, 2 or 4"),
            (&[2, 0, 4], "at least one pixel"),
            (&[0, 2, 2, 4], "at least one pixel"),
        ] {
            let parts = [&format!("{shape:?}"), part];
            assert_refused(Image::from_array(&numbered(device, shape)?), ErrorKind::Shape, &parts);
            assert_refused(Image::<u8>::zeros(device, shape), ErrorKind::Shape, &parts);
        }
        let wide = Image::<u32>::zeros_normalised(device, [2, 2, 4]);
        assert_refused(wide, ErrorKind::InvalidInput, &["`u32` cannot be normalised"]);
        Ok(())
    });
}

#[test]
fn only_opencl_devices_have_images() {
    let refuse = |device: &Device| {
        let image = Image::from_array(&numbered(device, &[2, 2, 4])?);
        assert_refused(image, ErrorKind::Unsupported, &[&device.to_string(), "only OpenCL"]);
        Ok(())
    };
    refuse(&Device::cpu()).unwrap();
    each_device(|device| if device.info().api() == Api::OpenCl { Ok(()) } else { refuse(device) });
}

#[test]
#[ignore = "needs CUDA"]
fn needs_cuda_a_sampler_is_unsupported() {
    each_of(&[Api::Cuda], |device| {
        let (add, x, mut y) =
            (support::kernel(device, "add")?, counting(device, 4)?, counting(device, 4)?);
        let call = add.call().arg(Sampler::new()).arg(&x).arg(&mut y).arg(4u32);
        assert_not_launched(
            call,
            4,
            ErrorKind::Unsupported,
            &["sampler as argument 0", "only OpenCL"],
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_image_is_held_to_the_devices_size() {
    each_with_images(|device| {
        for (rank, axis, name, limit) in [
            (2, 0, "height", CL_DEVICE_IMAGE2D_MAX_HEIGHT),
            (2, 1, "width", CL_DEVICE_IMAGE2D_MAX_WIDTH),
            (3, 0, "depth", CL_DEVICE_IMAGE3D_MAX_DEPTH),
            (3, 1, "height", CL_DEVICE_IMAGE3D_MAX_HEIGHT),
            (3, 2, "width", CL_DEVICE_IMAGE3D_MAX_WIDTH),
        ] {
            let (limit, mut shape) =
                (query(device, limit).to_size(), [vec![1; rank], vec![4]].concat());
            shape[axis] = limit;
            Image::<u8>::zeros(device, &shape)?;
            for extent in [limit + 1, usize::MAX] {
                shape[axis] = extent;
                let parts = [&*format!("a {name} of {extent} pixels"), &format!("allows {limit}")];
                assert_refused(Image::<u8>::zeros(device, &shape), ErrorKind::Limit, &parts);
            }
        }
        let small = device.limited_to(&device.limits().with_allocation_bytes(1000));
        let image = Image::<f32>::zeros(&small, [8, 8, 4]);
        assert_refused(image, ErrorKind::Limit, &["an image", "1024 bytes", "allows 1000"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_image_takes_only_its_own_shape_and_device() {
    each_with_images(|device| {
        let mut image = Image::<f32>::zeros(device, [2, 3, 4])?;
        let other = device.limited_to(&device.limits().with_group_size(1));
        for (mut array, kind, part) in [
            (numbered(device, &[3, 2, 4])?, ErrorKind::Shape, "[2, 3, 4] does not match"),
            (numbered(&other, &[2, 3, 4])?, ErrorKind::Device, "cannot be used with"),
        ] {
            assert_refused(image.copy_from(&array), kind, &[part]);
            assert_refused(image.copy_to(&mut array), kind, &[part]);
        }
        let (add, elsewhere) = (kernel(device, "add")?, Image::<f32>::zeros(&other, [2, 3, 4])?);
        let call = add.call().arg(1.0f32).arg(&elsewhere).arg(&mut image);
        assert_not_launched(call, 1, ErrorKind::Device, &["cannot be used with"]);
        Ok(())
    });
}

/// Checks three kernels of `kernels.cl`, however they were built.
pub fn check_signatures(
    device: &Device,
    add: &Kernel,
    sample: &Kernel,
    volume: &Kernel,
) -> Result<()> {
    let flat = Image::<f32>::zeros(device, [2, 2, 4])?;
    let mut deep = Image::<f32>::zeros(device, [2, 2, 2, 4])?;
    let (mut array, how) = (numbered(device, &[2, 2, 4])?, Sampler::new());
    let refuse =
        |call: Call<'_>, parts: &[&str]| assert_not_launched(call, 1, ErrorKind::Launch, parts);

    let from = || add.call().arg(1.0f32).arg(&flat);
    refuse(from().arg(&flat), &["argument 2", "`write_only`", "&mut"]);
    refuse(from().arg(&mut deep), &["`write_only image2d_t`", "not a 3-D image"]);
    refuse(from().arg(&mut array), &["`write_only image2d_t`", "not an array"]);
    refuse(from().arg(0u64), &["`write_only image2d_t`", "`u64`"]);
    refuse(from().arg(how), &["`write_only image2d_t`", "not a sampler"]);
    refuse(volume.call().arg(&flat).arg(&mut array), &["`read_only image3d_t`", "not a 2-D image"]);
    refuse(volume.call().arg(&deep).arg(&flat), &["an array of", "argument 1", "not a 2-D image"]);

    let image = || sample.call().arg(&flat);
    refuse(image().arg(0u64).arg(0.0f32).arg(&mut array), &["`sampler_t`", "`u64`"]);
    refuse(image().arg(&flat).arg(0.0f32).arg(&mut array), &["`sampler_t`", "not a 2-D image"]);
    refuse(image().arg(how).arg(how).arg(&mut array), &["`float`", "not a sampler"]);
    for mode in [Addressing::Repeat, Addressing::MirroredRepeat] {
        let call = image().arg(how.addressing(mode)).arg(0.0f32).arg(&mut array);
        assert_not_launched(call, 1, ErrorKind::InvalidInput, &["needs normalised coordinates"]);
    }
    Ok(())
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_images_and_samplers_must_suit_their_parameters() {
    each_with_images(|it| {
        check_signatures(it, &kernel(it, "add")?, &kernel(it, "sample")?, &kernel(it, "volume")?)
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_other_kinds_of_image_cannot_be_passed() {
    each_with_images(|device| {
        let text =
            "kernel void line(image1d_t image) {} kernel void layers(image2d_array_t image) {}";
        let program = Source::opencl_c(text).build(device)?;
        let image = Image::<f32>::zeros(device, [1, 2, 4])?;
        for (name, ty) in [("line", "image1d_t"), ("layers", "image2d_array_t")] {
            let kernel = program.kernel(name)?;
            assert_not_launched(
                kernel.call().arg(&image),
                1,
                ErrorKind::Launch,
                &[ty, "cannot pass"],
            );
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_too_many_samplers_are_an_error() {
    each_with_images(|device| {
        let limit = query(device, CL_DEVICE_MAX_SAMPLERS).to_uint();
        let parameters = Vec::from_iter((0..=limit).map(|index| format!("sampler_t s{index}")));
        let text = format!("kernel void many({}) {{}}", parameters.join(", "));
        match Source::opencl_c(text).build(device) {
            Ok(program) => {
                let many = program.kernel("many")?;
                let call = (0..=limit).fold(many.call(), |call, _| call.arg(Sampler::new()));
                let parts = [&*format!("needs {} samplers", limit + 1), &format!("allows {limit}")];
                assert_not_launched(call, 1, ErrorKind::Limit, &parts);
            }
            refused => assert_refused(refused, ErrorKind::Compile, &[]),
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_no_order_of_samplers_crashes_a_build() {
    let declared = "constant sampler_t EXACT = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST; // EXACT\n";
    let reader = |name: &str, parameter: &str, sampler: &str| {
        format!(
            "kernel void {name}(read_only image2d_t image, {parameter} global float *out) {{
                 *out = read_imagef(image, {sampler}, (float2)(0.0f)).x;
             }}\n"
        )
    };
    let (fixed, given) = (reader("fixed", "", "EXACT"), reader("given", "sampler_t how,", "how"));
    each_with_images(|device| {
        Source::opencl_c(format!("{declared}{given}{fixed}")).build(device)?;
        let reversed = Source::opencl_c(format!("{declared}{fixed}{given}")).build(device);
        if device.info().platform() == "rusticl" {
            assert_refused(reversed, ErrorKind::Unsupported, &["put that kernel first"]);
            return Ok(());
        }
        reversed.map(drop)
    });
}
