//! Images and samplers. What a device should allow is asked of its driver, not of gridloom.

mod copies;
mod launches;
mod refusals;

use std::ffi::c_void;
use std::sync::Mutex;

use cl3::context::{CL_CONTEXT_DEVICES, get_context_info};
use cl3::device::{CL_DEVICE_IMAGE_SUPPORT, get_device_info};
use cl3::info_type::InfoType;
use cl3::memory::{CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY, get_supported_image_formats};
use gridloom::foreign::{Image, Kernel, NativeCall, Program, Source};
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::support::{assert_refused, each_of};

const KERNELS: &str = include_str!("kernels.cl");

/// Runs `test` on each OpenCL device that has images. Any other must refuse to make one.
#[track_caller]
fn each_with_images(mut test: impl FnMut(&Device) -> Result<()>) {
    each_of(&[Api::OpenCl], |device| {
        if has_images(device) {
            return test(device);
        }
        assert_refused(
            Image::<f32>::zeros(device, [1, 1, 4]),
            ErrorKind::Unsupported,
            &["no images"],
        );
        Ok(())
    });
}

fn has_images(device: &Device) -> bool {
    query(device, CL_DEVICE_IMAGE_SUPPORT).to_uint() != 0
}

fn with_context<T>(device: &Device, call: impl FnOnce(*mut c_void) -> T) -> T {
    // SAFETY: the callers only ask about the context.
    unsafe { NativeCall::new(device, "query").run(|it| call(it.context())) }.unwrap()
}

fn query(device: &Device, name: u32) -> InfoType {
    with_context(device, |context| {
        let devices = get_context_info(context, CL_CONTEXT_DEVICES).unwrap().to_vec_intptr();
        get_device_info(devices[0] as _, name).unwrap()
    })
}

/// Whether the driver lists a channel order and a data type for 2-D images.
fn has_format(device: &Device, order: u32, data_type: u32) -> bool {
    let formats = with_context(device, |context| {
        get_supported_image_formats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D).unwrap()
    });
    formats
        .iter()
        .any(|it| (it.image_channel_order, it.image_channel_data_type) == (order, data_type))
}

/// A kernel of `kernels.cl`, which is built once for each device.
fn kernel(device: &Device, name: &str) -> Result<Kernel> {
    static BUILT: Mutex<Vec<(Device, Program)>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap();
    if built.iter().all(|(owner, _)| owner != device) {
        built.push((device.clone(), Source::opencl_c(KERNELS).build(device)?));
    }
    built.iter().find(|(owner, _)| owner == device).unwrap().1.kernel(name)
}

/// `len` floats that count up from `first`.
fn ramp(first: usize, len: usize) -> Vec<f32> {
    (first..first + len).map(|it| it as f32).collect()
}

/// An array whose elements count up from zero.
fn numbered(device: &Device, shape: &[usize]) -> Result<Array<f32>> {
    Array::from_shape(device, shape, &ramp(0, shape.iter().product()))
}

/// `to = from + amount` over all of `from`, with the kernel `add`.
fn add(kernel: &Kernel, amount: f32, from: &Image<f32>, to: &mut Image<f32>) -> Result<()> {
    assert_eq!(from.shape(), to.shape());
    // SAFETY: both images hold floats, and have a pixel for each item.
    unsafe { kernel.call().arg(amount).arg(from).arg(to).launch(&from.shape()[..2]) }
}
