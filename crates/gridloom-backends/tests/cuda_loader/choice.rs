//! Which driver and which NVRTC are taken, and what the user is told if there is none.

use gridloom_backends::cuda;

use crate::machine::{Mock, driver, nvrtc, on_machine, on_machine_with, real_nvrtcs};
use crate::{HOPPER, PASCAL, compile_fill, nvrtc_12, nvrtc_13, open_gpu};

/// Checks the image that the driver is given for a kernel.
fn assert_loads(mocks: &[Mock], image: &str) {
    let log = on_machine(mocks, || drop(compile_fill(&*open_gpu())));
    assert_eq!(log, [format!("loaded {image}")]);
}

/// Checks that there is no device, for one reason that has each of `parts`.
fn assert_unavailable(mocks: &[Mock], parts: &[&str]) {
    on_machine(mocks, || {
        let survey = cuda::survey();
        assert!(survey.devices.is_empty());
        let [reason] = &survey.unavailable[..] else { panic!("{:?}", survey.unavailable) };
        assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
    });
}

/// A toolkit's `stubs/libcuda.so`, whose `cuInit` returns `CUDA_ERROR_STUB_LIBRARY`.
fn stub() -> Mock {
    driver([13, 0], HOPPER).with("INIT=34").named("libcuda.so")
}

#[test]
fn a_stub_beside_the_driver_is_ignored() {
    assert_loads(
        &[stub(), driver([13, 0], HOPPER), nvrtc_13()],
        "cubin 13.0 --gpu-architecture=sm_90",
    );
}

#[test]
fn a_stub_alone_is_no_driver() {
    assert_unavailable(&[stub(), nvrtc_13()], &["driver is not installed", "libcuda.so.1"]);
}

#[test]
fn a_stub_under_the_name_of_the_driver_is_called_a_stub() {
    assert_unavailable(&[stub().named("libcuda.so.1"), nvrtc_13()], &["toolkit's stub"]);
}

#[test]
fn a_driver_without_a_gpu_says_so() {
    assert_unavailable(&[driver([13, 0], HOPPER).with("INIT=100")], &["CUDA found no GPU"]);
}

#[test]
fn the_newest_nvrtc_is_preferred() {
    let mocks = [driver([13, 0], HOPPER), nvrtc_12(), nvrtc_13()];
    assert_loads(&mocks, "cubin 13.0 --gpu-architecture=sm_90");
}

#[test]
fn a_driver_for_12_takes_nvrtc_12_of_any_minor_version() {
    let mocks = [driver([12, 2], HOPPER), nvrtc_12(), nvrtc_13()];
    assert_loads(&mocks, "cubin 12.9 --gpu-architecture=sm_90");
}

#[test]
fn pascal_takes_nvrtc_12() {
    let mocks = [driver([13, 0], PASCAL), nvrtc_12(), nvrtc_13()];
    assert_loads(&mocks, "cubin 12.9 --gpu-architecture=sm_61");
}

#[test]
fn a_gpu_that_nvrtc_does_not_know_gets_ptx_no_newer_than_its_driver() {
    let mocks = [driver([13, 0], 130), nvrtc_12(), nvrtc([13, 1], "75,90,120")];
    assert_loads(&mocks, "PTX 12.9 --gpu-architecture=compute_120");
}

#[test]
fn a_toolkit_of_another_release_is_found_by_the_plain_name() {
    let mocks = [driver([12, 2], HOPPER), nvrtc([11, 8], "35,90").named("libnvrtc.so")];
    assert_loads(&mocks, "cubin 11.8 --gpu-architecture=sm_90");
}

#[test]
fn if_no_nvrtc_suits_each_has_its_reason() {
    let broken = nvrtc_12().with("STATUS=99").named("libnvrtc.so");
    let reasons = [
        "no NVRTC on the library path suits",
        "libnvrtc.so.13: NVRTC 13.0 needs a driver for CUDA 13.0, and this one is for 12.4",
        "libnvrtc.so.12: NVRTC 12.9 no longer compiles for compute capability 3.7",
        "libnvrtc.so: nvrtcVersion failed with NVRTC_ERROR_OF_THE_MOCK (code 99)",
    ];
    assert_unavailable(&[driver([12, 4], 37), nvrtc([13, 0], "37"), nvrtc_12(), broken], &reasons);
}

#[test]
fn if_no_nvrtc_loads_the_files_are_named() {
    let parts = ["NVRTC", "is not on the library path", "libnvrtc.so.13", "libnvrtc.so.12"];
    assert_unavailable(&[driver([13, 0], HOPPER)], &parts);
}

/// Checks which real NVRTC is taken, and that it makes a cubin for the GPU.
fn assert_real_choice(version: [u32; 2], capability: u32, chosen: &str) {
    let log = on_machine_with(&[driver(version, capability)], &real_nvrtcs(), || {
        let gpu = open_gpu();
        assert!(gpu.info().version.contains(chosen), "{}", gpu.info().version);
        compile_fill(&*gpu);
    });
    assert_eq!(log, [format!("loaded a cubin for sm_{capability}")]);
}

#[test]
#[ignore = "needs NVRTC 12 and 13"]
fn needs_nvrtc_the_real_nvrtc_13_is_preferred() {
    assert_real_choice([13, 0], HOPPER, "NVRTC 13.");
}

#[test]
#[ignore = "needs NVRTC 12 and 13"]
fn needs_nvrtc_the_real_nvrtc_12_serves_a_driver_for_12() {
    assert_real_choice([12, 2], HOPPER, "NVRTC 12.");
}

#[test]
#[ignore = "needs NVRTC 12 and 13"]
fn needs_nvrtc_the_real_nvrtc_12_serves_pascal() {
    assert_real_choice([13, 0], PASCAL, "NVRTC 12.");
}
