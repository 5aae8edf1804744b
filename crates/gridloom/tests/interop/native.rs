//! Libraries that work on gridloom's arrays through the driver's handles.

use std::ffi::c_void;
use std::ptr::null_mut;

use gridloom::foreign::NativeCall;
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};
use libloading::Library;

use crate::support::{assert_refused, counting, each_driver, each_of};

type Handle = *mut c_void;

/// A function of a library that then stays loaded.
///
/// # Safety
/// `F` is its type.
unsafe fn function<F: Copy>(library: &str, name: &str) -> F {
    // SAFETY: these libraries are sound to load, and the caller vouches for the type.
    unsafe {
        let loaded = Library::new(library);
        let loaded = loaded.unwrap_or_else(|error| panic!("this test needs {library}: {error}"));
        *Box::leak(Box::new(loaded)).get(name).unwrap()
    }
}

/// `CLBlastSaxpy`: the length, the factor, then a buffer, an offset and a stride for each vector.
type Saxpy = unsafe extern "C" fn(
    usize,
    f32,
    Handle,
    usize,
    usize,
    Handle,
    usize,
    usize,
    *mut Handle,
    *mut Handle,
) -> i32;

/// `y += 2 * x`.
fn add_twice(saxpy: Saxpy, x: &Array<f32>, y: &mut Array<f32>) -> Result<()> {
    let len = x.len().min(y.len());
    let call = NativeCall::new(x.device(), "saxpy").reads(x).writes(y);
    // SAFETY: CLBlast touches `len` elements from each offset, on the queue that it is given.
    let status = unsafe {
        call.run(|it| {
            let (x, y, queue) = (it.buffer(0), it.buffer(1), &mut it.queue());
            saxpy(len, 2.0, x, it.offset(0), 1, y, it.offset(1), 1, queue, null_mut())
        })
    }?;
    assert_eq!(status, 0);
    Ok(())
}

#[test]
#[ignore = "needs OpenCL and CLBlast"]
fn needs_opencl_needs_tools_thorough_clblast_works_on_arrays_in_order_with_other_work() {
    each_of(&[Api::OpenCl], |device| {
        // SAFETY: that is the type in CLBlast's header.
        let saxpy = unsafe { function("libclblast.so.1", "CLBlastSaxpy") };
        let x = counting(device, 6)?.cast::<f32>().eval()?;
        let mut y = x.clone();
        add_twice(saxpy, &x.window(s![4..])?, &mut *y.window_mut(s![1..3])?)?;
        assert_eq!((y.to_vec()?, x.sum().item()?), (vec![0.0, 9.0, 12.0, 3.0, 4.0, 5.0], 15.0));

        let (mut z, graph) = (x.clone(), Graph::new(device));
        let mut step = || {
            z.assign(&z * 2.0)?;
            add_twice(saxpy, &x, &mut z)?;
            z.assign(&z - &x)
        };
        (0..3).try_for_each(|_| graph.run(&mut step))?;
        let ((), profile) = device.profile(step)?;
        assert_eq!(profile.commands()[1].name(), "saxpy");
        assert_eq!(z.to_vec()?, (&x * 31.0).to_vec()?);
        Ok(())
    });
}

#[test]
#[ignore = "needs CUDA"]
fn needs_cuda_the_cuda_driver_works_on_arrays() {
    type Fill = unsafe extern "C" fn(u64, u32, usize, Handle) -> i32;
    each_of(&[Api::Cuda], |device| {
        // SAFETY: that is the type in CUDA's header.
        let fill = unsafe { function::<Fill>("libcuda.so.1", "cuMemsetD32Async") };
        let mut x = counting(device, 4)?;
        let mut middle = x.window_mut(s![1..3])?;
        let call = NativeCall::new(device, "fill").writes(&mut middle);
        // SAFETY: it fills the two elements of the window, on the stream that it is given.
        let status = unsafe {
            call.run(|it| fill((it.buffer(0) as usize + 4 * it.offset(0)) as u64, 9, 2, it.queue()))
        }?;
        drop(middle);
        assert_eq!((status, x.to_vec()?), (0, vec![0, 9, 9, 3]));
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn the_work_may_use_the_device_and_passes_faults_on() {
    each_driver(|device| {
        let (x, mut y) = (counting(device, 4)?, counting(device, 4)?);
        let faulty = (&x / &x).eval()?;
        let call = NativeCall::new(device, "nothing").reads(&faulty).writes(&mut y);
        // SAFETY: the work leaves the handles alone.
        let inside = unsafe { call.run(|it| (it.context().is_null(), x.to_vec())) }?;
        assert_eq!((inside.0, inside.1?), (false, vec![0, 1, 2, 3]));
        assert_refused(y.to_vec(), ErrorKind::Fault, &["zero"]);
        Ok(())
    });
}

#[test]
fn the_cpu_device_has_no_handles() {
    // SAFETY: the work does nothing.
    let outcome = unsafe { NativeCall::new(&Device::cpu(), "nothing").run(|_| ()) };
    assert_refused(outcome, ErrorKind::Unsupported, &["cpu cannot run `nothing`"]);
}
