//! Copies between arrays and images.

use gridloom::foreign::Image;
use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind};

use super::{add, each_with_images, kernel, numbered, ramp};
use crate::support::assert_refused;

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_image_keeps_the_pixels_that_the_array_had() {
    each_with_images(|device| {
        for shape in [&[1, 1, 4][..], &[3, 5, 4], &[7, 1, 4], &[2, 3, 5, 4], &[1, 3, 5, 4]] {
            let mut array = numbered(device, shape)?;
            let image = Image::from_array(&array)?;
            array.assign(&array + 1.0)?;
            let back = image.to_array()?;
            assert_eq!((image.shape(), back.shape(), image.device()), (shape, shape, device));
            assert_eq!(back.to_vec()?, ramp(0, array.len()));
            let zeros = Image::<f32>::zeros(device, shape)?;
            assert_eq!(zeros.to_array()?.to_vec()?, vec![0.0; array.len()]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_windows_are_copied_in_place_and_clones_are_left_alone() {
    each_with_images(|device| {
        let mut frames = numbered(device, &[3, 2, 3, 4])?;
        let before = frames.clone();
        let image = Image::from_array(&frames.window(s![2])?)?;
        image.copy_to(&mut *frames.window_mut(s![1])?)?;
        assert_eq!(frames.to_vec()?, [ramp(0, 24), ramp(48, 24), ramp(48, 24)].concat());

        let mut first = before.window(s![0])?;
        image.copy_to(&mut first)?;
        assert_eq!((first.to_vec()?, before.to_vec()?), (ramp(48, 24), ramp(0, 72)));

        let volume = Image::from_array(&before.window(s![1..])?)?;
        volume.copy_to(&mut *frames.window_mut(s![1..])?)?;
        assert_eq!(frames.to_vec()?, ramp(0, 72));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_array_may_start_inside_a_pixel() {
    each_with_images(|device| {
        let mut odd = numbered(device, &[25])?.window(s![1..])?.reshape([2, 3, 4]).eval()?;
        let (image, profile) = device.profile(|| Image::from_array(&odd))?;
        assert_eq!(profile.commands()[0].name(), "copy of a window");
        assert_eq!(image.to_array()?.to_vec()?, ramp(1, 24));
        Image::from_array(&numbered(device, &[2, 3, 4])?)?.copy_to(&mut odd)?;
        assert_eq!(odd.to_vec()?, ramp(0, 24));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_fault_passes_through_images_until_they_are_overwritten() {
    each_with_images(|device| {
        let integers = Array::<i32>::zeros(device, [2, 3, 4])?;
        let faulty = (&integers / &integers).cast::<f32>().eval()?;
        let (mut from, mut to) = (Image::from_array(&faulty)?, Image::zeros(device, [2, 3, 4])?);
        assert_refused(from.to_array()?.to_vec(), ErrorKind::Fault, &["zero"]);

        let (kernel, mut out) = (kernel(device, "add")?, numbered(device, &[2, 3, 4])?);
        add(&kernel, 1.0, &from, &mut to)?;
        to.copy_to(&mut out)?;
        assert_refused(out.to_vec(), ErrorKind::Fault, &["zero"]);

        from.copy_from(&numbered(device, &[2, 3, 4])?)?;
        // A kernel may leave pixels unwritten, so its output keeps the fault. Its input gets none.
        add(&kernel, 1.0, &from, &mut to)?;
        assert_refused(to.to_array()?.to_vec(), ErrorKind::Fault, &["zero"]);
        from.copy_to(&mut out)?;
        assert_eq!(out.to_vec()?, ramp(0, 24));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_copies_keep_their_order_in_a_graph() {
    each_with_images(|device| {
        let (kernel, graph) = (kernel(device, "add")?, Graph::new(device));
        let mut x = numbered(device, &[2, 3, 4])?;
        let (mut from, mut to) = (Image::from_array(&x)?, Image::from_array(&x)?);
        for round in 1..=10 {
            graph.run(|| {
                x.assign(&x + 1.0)?;
                from.copy_from(&x)?;
                add(&kernel, round as f32, &from, &mut to)?;
                to.copy_to(&mut x)?;
                x.assign(&x + 2.0)
            })?;
        }
        assert_eq!(x.to_vec()?, ramp(85, 24));
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_profiles_show_the_copies_at_the_users_line() {
    each_with_images(|device| {
        let array = numbered(device, &[2, 3, 4])?;
        let (_, profile) = device.profile(|| Image::from_array(&array)?.to_array())?;
        let seen = profile
            .commands()
            .iter()
            .map(|it| (it.name(), it.kind(), it.bytes(), it.location().file()));
        let expected = ["copy to an image", "copy from an image"]
            .map(|name| (name, CommandKind::Copy, Some(96), file!()));
        assert_eq!(Vec::from_iter(seen), expected);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_an_image_counts_as_memory_and_is_never_reused_for_an_array() {
    each_with_images(|whole| {
        let device = whole.limited_to(&whole.limits().with_memory_bytes(2500));
        let array = numbered(&device, &[8, 8, 4])?;
        let image = Image::from_array(&array)?;
        assert_eq!(device.memory().in_use(), 2048);
        assert_refused(Image::from_array(&array), ErrorKind::OutOfMemory, &["an image", "2500"]);
        drop(image);
        assert_eq!(device.memory().in_use(), 1024);
        assert_eq!((&array + 1.0).to_vec()?, ramp(1, 256));
        Ok(())
    });
}
