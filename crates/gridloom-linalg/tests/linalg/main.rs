//! gridloom-linalg, on every device under test.

#[path = "../../../gridloom/tests/common/mod.rs"]
mod common;
mod dense;
mod examples;
mod failures;
mod files;
#[path = "../../../gridloom/tests/common/heap.rs"]
mod heap;
mod host;
mod iterative;
mod matrices;
mod operations;
#[path = "../../../gridloom/tests/common/process.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod process;
mod scipy;
mod small;
mod sparse;
#[path = "../../../gridloom/tests/common/stress.rs"]
mod stress;
mod tour;

use gridloom::prelude::*;
use gridloom::{Api, DeviceKind};

/// Runs a test on each device, and again on a handle to it that has no libraries and imitates a GPU.
fn each_handle(mut test: impl FnMut(&Device) -> gridloom::Result<()>) {
    common::each_device(|device| {
        if !compiles_slowly(device) {
            test(device)?;
        }
        let limited = device.limited_to(&device.limits().with_local_bytes(32 << 10));
        println!("on {limited}");
        test(&limited)
    });
}

/// An OpenCL driver for a CPU takes about a second to compile each of these kernels.
fn compiles_slowly(device: &Device) -> bool {
    device.info().api() == Api::OpenCl && device.info().kind() != DeviceKind::Gpu
}

/// Calls a generic test for each element type that a device has, or for one if it compiles slowly.
macro_rules! each_type {
    ($test:ident($device:expr $(, $argument:expr)*)) => {{
        $test::<Complex<f32>>($device $(, $argument)*)?;
        if !$crate::compiles_slowly($device) {
            $test::<f32>($device $(, $argument)*)?;
            if $device.limits().has_f64() {
                $test::<f64>($device $(, $argument)*)?;
                $test::<Complex<f64>>($device $(, $argument)*)?;
            }
        }
        Ok(())
    }};
}

use each_type;
