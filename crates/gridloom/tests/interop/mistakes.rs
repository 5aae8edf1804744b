//! What a foreign launch refuses.

use gridloom::foreign::{Call, Kernel, Source};
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::spirv::{each_spirv_device, spirv};
use crate::support::*;

#[track_caller]
pub fn assert_not_launched(call: Call<'_>, grid: impl Into<Grid>, kind: ErrorKind, parts: &[&str]) {
    let grid = grid.into();
    assert_refused(call.plan(grid), kind, parts);
    // SAFETY: what cannot be planned does not run.
    assert_refused(unsafe { call.launch(grid) }, kind, &[parts, &["launched at"]].concat());
}

/// Checks the kernels `add` and `apply`, however they were built.
pub fn check_signatures(device: &Device, add: &Kernel, apply: &Kernel) -> Result<()> {
    let (x, mut y) = (counting(device, 4)?, counting(device, 4)?);
    let mut floats = Array::<f32>::zeros(device, [4])?;
    let refuse =
        |call: Call<'_>, parts: &[&str]| assert_not_launched(call, 4, ErrorKind::Launch, parts);

    assert_eq!(add.parameter_count(), 4);
    refuse(add.call().arg(1).arg(&x).arg(&mut y), &["`add` takes 4 arguments, not 3"]);
    refuse(add.call().arg(1).arg(&x).arg(&mut y).arg(4u32).arg(0), &["not 5"]);

    refuse(add.call().arg(1).arg(8u64).arg(&mut y).arg(4u32), &["an array", "argument 1", "`u64`"]);
    refuse(add.call().arg(&x).arg(&x).arg(&mut y).arg(4u32), &["a value", "argument 0"]);
    let local = Local::<[i32]>::elements(4);
    refuse(add.call().arg(1).arg(local).arg(&mut y).arg(4u32), &["argument"]);

    refuse(add.call().arg(1.0f32).arg(&x).arg(&mut y).arg(4u32), &["`int`", "`f32`"]);
    refuse(add.call().arg(1).arg(&x).arg(&mut y).arg(4usize), &["argument 3", "8 bytes"]);
    refuse(add.call().arg(1).arg(&x).arg(&mut floats).arg(4u32), &["argument 2", "`f32`"]);

    let (steps, step) =
        (Array::<Step>::zeros(device, [4])?, Step { shift: 0, scale: 0.0, bias: 0 });
    let short_struct = apply.call().arg([0u32; 2]).arg([0f32; 4]).arg(&steps).arg(&mut floats);
    refuse(short_struct, &["argument 0", "12 bytes", "8 bytes"]);
    let short_vector = apply.call().arg(step).arg([0f32; 3]).arg(&steps).arg(&mut floats);
    refuse(short_vector, &["argument 1", "16 bytes"]);
    assert_eq!(y.to_vec()?, [0, 1, 2, 3]);
    Ok(())
}

#[test]
#[ignore = "needs a driver"]
fn a_wrong_count_kind_or_type_of_argument_is_an_error() {
    each_driver(|it| check_signatures(it, &kernel(it, "add")?, &kernel(it, "apply")?));
}

#[test]
#[ignore = "needs a driver"]
fn an_array_that_may_be_written_needs_mut() {
    each_driver(|device| {
        let (add, x) = (kernel(device, "add")?, counting(device, 4)?);
        let call = add.call().arg(1).arg(&x).arg(&x).arg(4u32);
        let parts = ["may write to argument 2", "&mut", "arg_as_const"];
        assert_not_launched(call, 4, ErrorKind::Launch, &parts);

        // The caller's word is only about writes.
        let (floats, mut y) = (Array::<f32>::zeros(device, [4])?, counting(device, 4)?);
        let call = add.call().arg(1).arg_as_const(&floats).arg(&mut y).arg(4u32);
        assert_not_launched(call, 4, ErrorKind::Launch, &["argument 1", "`f32`"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs OpenCL"]
fn needs_opencl_local_memory_takes_nothing_else() {
    each_of(&[Api::OpenCl], |device| {
        let (reverse, x, mut y) =
            (kernel(device, "reverse")?, counting(device, 4)?, counting(device, 4)?);
        let refuse =
            |call: Call<'_>, part| assert_not_launched(call, 4, ErrorKind::Launch, &[part]);
        refuse(reverse.call().arg(&mut y).arg(&x), "local memory of `int`");
        refuse(reverse.call().arg(&mut y).arg(Local::<[u8]>::elements(16)), "`tile`");
        Ok(())
    });
}

/// `build` makes a source of `kernels.h` with one option.
fn check_too_much_declared(device: &Device, build: impl Fn(&str) -> Source) -> Result<()> {
    let (mut x, tile) = (counting(device, 4)?, Local::<[i32]>::per_item(1));
    match build(&format!("-DDECLARED={}", device.limits().local_bytes())).build(device) {
        Ok(program) => {
            let reverse = program.kernel("reverse")?;
            let call = reverse.call().arg(&mut x).arg(tile);
            assert_not_launched(call, 4, ErrorKind::Limit, &["declared by the kernel"]);
        }
        refused => assert_refused(refused, ErrorKind::Compile, &[]),
    }
    Ok(())
}

#[test]
#[ignore = "needs a driver"]
fn declaring_too_much_local_memory_is_an_error() {
    each_driver(|it| check_too_much_declared(it, |option| source(it, KERNELS).option(option)));
}

#[test]
#[ignore = "needs a driver for SPIR-V, clang-15, llvm-spirv-15 and spirv-val"]
fn needs_spirv_needs_tools_declaring_too_much_in_a_module_is_an_error() {
    each_spirv_device(|it| {
        check_too_much_declared(it, |option| spirv(to_spirv(KERNELS, &[option])))
    });
}

#[test]
#[ignore = "needs a driver"]
fn an_offset_that_the_driver_cannot_give_is_an_error() {
    each_driver(|device| {
        let (add, x, mut y) = (kernel(device, "add")?, counting(device, 4)?, counting(device, 4)?);
        let limit = device.limits().launch_items();
        let call = add.call().arg(1).arg(&x).arg(&mut y).arg(4u32);
        assert!(call.plan(Grid::new(4).offset(0)).is_ok());
        if device.info().api() == Api::Cuda {
            let grid = Grid::new(4).offset(1);
            assert_not_launched(call, grid, ErrorKind::Unsupported, &["offset as an argument"]);
            return Ok(());
        }
        assert!(call.plan(Grid::new(4).offset(limit - 4)).is_ok());
        // The padding has ids too.
        let grid = Grid::new(3).group(4).padded().offset(limit - 3);
        let (request, limit) = (format!("needs {} ids", limit + 1), limit.to_string());
        assert_not_launched(call, grid, ErrorKind::Limit, &[&request, &limit]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_grid_that_would_need_hidden_arguments_is_an_error() {
    each_driver(|whole| {
        let device = whole.limited_to(&whole.limits().with_group_counts([2, 2, 2]));
        let (add, x, mut y) =
            (kernel(&device, "add")?, counting(&device, 4)?, counting(&device, 4)?);
        for (grid, kind, part) in [
            (Grid::new(6).group(4), ErrorKind::Launch, "if the kernel checks its ids"),
            (Grid::new(&[1, 1, 1, 4][..]), ErrorKind::Launch, "a foreign kernel takes 1 to 3"),
            (Grid::new(12).group(4), ErrorKind::Limit, "cannot be run in passes"),
            (Grid::new(1 << 20).group(1 << 20), ErrorKind::Limit, "a group of 1048576 items"),
        ] {
            assert_not_launched(
                add.call().arg(1).arg(&x).arg(&mut y).arg(4u32),
                grid,
                kind,
                &[part],
            );
        }
        let elsewhere = counting(whole, 4)?;
        let mixed = add.call().arg(1).arg(&elsewhere).arg(&mut y).arg(4u32);
        assert_not_launched(mixed, 4, ErrorKind::Device, &["cannot be used with"]);
        Ok(())
    });
}
