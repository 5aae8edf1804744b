//! Modules from SYCL and from clang, whole and damaged.

use gridloom::foreign::Source;
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::common::each_device;
use crate::launching::{check_apply, check_fixed};
use crate::mistakes::check_signatures;
use crate::support::{KERNELS, assert_refused, each_of, each_with, takes_spirv, to_spirv};

pub const REVERSE: &[u8] = include_bytes!("sycl/reverse.spv");

#[track_caller]
pub fn each_spirv_device(test: impl FnMut(&Device) -> Result<()>) {
    each_with("SPIR-V", takes_spirv, test);
}

pub fn spirv(module: impl AsRef<[u8]>) -> Source {
    // SAFETY: each module of these tests is valid, or has a damaged outline.
    unsafe { Source::spirv(module) }
}

/// The SYCL module, with one word replaced.
fn with_word(position: usize, word: u32) -> Source {
    let mut module = REVERSE.to_vec();
    module[4 * position..][..4].copy_from_slice(&word.to_le_bytes());
    spirv(module)
}

/// Where the SYCL module's first instruction that starts with `word` is.
fn position_of(word: u32) -> usize {
    REVERSE.chunks(4).position(|it| it == word.to_le_bytes()).unwrap()
}

#[test]
#[ignore = "needs a driver for SPIR-V"]
fn needs_spirv_a_sycl_kernel_takes_work_group_memory_in_elements() {
    each_spirv_device(|device| {
        let rev = spirv(REVERSE).build(device)?.kernel("rev")?;
        let (mut out, grid) = (Array::<i32>::zeros(device, [16])?, Grid::new(16).group(8));
        // SAFETY: each item has an element of the array and of the memory.
        let mut launch =
            |memory: Local<[i32]>| unsafe { rev.call().arg(&mut out).arg(memory).launch(grid) };
        let too_much = Local::elements(device.limits().local_bytes() / 4 + 1);
        assert_refused(launch(too_much), ErrorKind::Limit, &["local memory"]);
        launch(Local::elements(8))?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..8).rev().chain((8..16).rev())));

        let floats = rev.call().arg(&mut out).arg(Local::<[f32]>::per_item(1)).plan(grid);
        assert_refused(floats, ErrorKind::Launch, &["local memory of `int`", "`f32`"]);
        assert_refused(
            rev.call().arg(&mut out).arg(32u64).plan(grid),
            ErrorKind::Launch,
            &["`u64`"],
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver for SPIR-V, clang-15, llvm-spirv-15 and spirv-val"]
fn needs_spirv_needs_tools_parameters_and_required_groups_are_read_from_a_module() {
    each_spirv_device(|device| {
        let module = to_spirv(KERNELS, &["-cl-std=CL1.2"]);
        let program = spirv(module).build(device)?;
        let apply = program.kernel("apply")?;
        check_signatures(device, &program.kernel("add")?, &apply)?;
        check_apply(device, &apply)?;
        check_fixed(device, &program.kernel("fixed")?)
    });
}

#[test]
fn a_driver_is_never_shown_a_module_that_it_does_not_take() {
    each_device(|device| {
        let from_the_future = with_word(1, 0x0001_6300).build(device);
        assert_refused(from_the_future, ErrorKind::Unsupported, &["SPIR-V"]);
        // A valid module is built or refused as unsupported, but never hangs the driver.
        assert!(!takes_spirv(device) || device.info().api() == Api::OpenCl);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_shader_is_refused() {
    each_of(&[Api::OpenCl], |device| {
        let shader = with_word(position_of(0x0003_000e) + 1, 0).build(device);
        assert_refused(shader, ErrorKind::Unsupported, &["shader"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_a_module_that_is_cut_short_anywhere_is_an_error() {
    each_of(&[Api::OpenCl], |device| {
        let cut = (0..REVERSE.len()).map(|len| spirv(&REVERSE[..len]));
        let misshapen = [with_word(0, 0), with_word(3, u32::MAX), with_word(5, 17)];
        for source in cut.chain(misshapen) {
            assert_refused(source.build(device), ErrorKind::Compile, &["damaged"]);
        }
        Ok(())
    });
}
