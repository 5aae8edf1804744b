//! Which cuFFT a transform uses, with mocks in place of NVIDIA's libraries.

#[path = "../../../gridloom-backends/tests/cuda_loader/machine.rs"]
#[expect(dead_code, reason = "the back end's own tests use the rest")]
mod machine;

use gridloom::ErrorKind;
use gridloom::prelude::*;

use self::machine::{Mock, driver, maths, nvrtc, on_machine};
use crate::assert_fails;

/// A GPU of this compute capability, with NVRTC 12 and 13. Only 12 takes one below 75.
fn gpu_with(capability: u32, libraries: impl IntoIterator<Item = Mock>) -> Vec<Mock> {
    let nvrtcs = [nvrtc([12, 9], "50,61,75,90"), nvrtc([13, 0], "75,90")];
    nvrtcs.into_iter().chain([driver([13, 0], capability)]).chain(libraries).collect()
}

fn three_lines_of_eight() -> gridloom::Result<Array<Complex<f32>>> {
    Array::uninit(&Device::open("cuda")?, [3, 8])?.fft().eval()
}

fn transforms_logged(capability: u32, libraries: impl IntoIterator<Item = Mock>) -> Vec<String> {
    let mut log = on_machine(&gpu_with(capability, libraries), || {
        three_lines_of_eight().unwrap();
    });
    log.retain(|line| line.contains("transformed"));
    log
}

fn both_releases() -> [Mock; 2] {
    [maths("libcufft.so.11", 12), maths("libcufft.so.12", 13)]
}

#[test]
fn nvrtc_13_brings_the_cufft_of_13() {
    assert_eq!(transforms_logged(90, both_releases()), ["CUDA 13 transformed 3 of 8, sign -1"]);
}

#[test]
fn nvrtc_12_brings_the_cufft_of_12() {
    assert_eq!(transforms_logged(61, both_releases()), ["CUDA 12 transformed 3 of 8, sign -1"]);
}

#[test]
fn kernels_take_the_place_of_another_releases_cufft() {
    assert_eq!(transforms_logged(61, [maths("libcufft.so.12", 13)]), [""; 0]);
}

#[test]
fn a_failure_of_cufft_is_named() {
    on_machine(&gpu_with(90, [maths("libcufft.so.12", 13).with("STATUS=6")]), || {
        assert_fails(three_lines_of_eight(), ErrorKind::Device, "CUFFT_EXEC_FAILED (code 6)");
    });
}

#[test]
fn plans_are_freed_before_an_allocation_fails() {
    let mut log = on_machine(&gpu_with(90, both_releases()), || {
        let device = three_lines_of_eight().unwrap().device().clone();
        assert_fails(Array::<u8>::uninit(&device, [3 << 28]), ErrorKind::OutOfMemory, "");
    });
    log.retain(|line| line.contains("plan"));
    assert_eq!(log, ["freed a plan"]);
}
