use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits, Plan, Result};

use crate::assert_fails;
use crate::common::{devices, each_device};

#[kernel]
fn three_arrays(out: &mut [u32], wide: &mut Local<[u64]>, narrow: &mut Local<[u32]>) {
    let own = local::<[[u32; 8]; 2]>();
    let (lane, other) = (local_id(0), local_id(0) ^ 1);
    own[lane % 2][lane] = lane as u32;
    wide[lane] = 10;
    narrow[lane] = 100;
    barrier();
    out[lane] = group_sum(own[other % 2][other] + wide[other] as u32 + narrow[other]);
}

fn eight() -> Grid {
    Grid::new(8).group(8)
}

fn parts(plan: &Plan) -> Vec<(&str, usize)> {
    plan.local_parts().iter().map(|part| (part.name(), part.bytes())).collect()
}

#[test]
fn local_bytes_are_exact() {
    each_device(|device| {
        let mut out = Array::zeros(device, [8])?;
        let call = three_arrays(&mut out, Local::per_item(2), Local::elements(10));
        let plan = call.plan(eight())?;
        let expected =
            [("own", 64), ("wide", 128), ("narrow", 40), ("(collectives and votes)", 32)];
        assert_eq!(parts(&plan)[..4], expected);
        assert_eq!(plan.local_argument_bytes(), 168);
        assert_eq!(plan.local_bytes(), parts(&plan).iter().map(|(_, bytes)| bytes).sum::<usize>());
        call.launch(eight())?;
        assert_eq!(out.to_vec()?, [908; 8]);
        Ok(())
    });
}

/// Other drivers count too little, or add bytes of their own.
#[test]
#[ignore = "needs Intel's runtime or PoCL 7"]
fn needs_intel_or_pocl7_local_bytes_agree_with_the_driver() -> gridloom::Result<()> {
    let device = devices().iter().find(|it| it.info().api() == gridloom::Api::OpenCl);
    let device = device.expect("this test needs an OpenCL device");
    let mut out = Array::zeros(device, [8])?;
    let call = three_arrays(&mut out, Local::per_item(2), Local::elements(10));
    let source = call.source(eight())?.expect("a driver takes source");
    let reported = opencl::local_bytes(device.name(), &source, &[(1, 128), (2, 40), (3, 32)]);
    assert_eq!((call.plan(eight())?.local_bytes(), reported), (264, 264));
    Ok(())
}

mod opencl {
    use std::ffi::CString;
    use std::ptr::{null, null_mut};

    use cl3::{context, device, kernel, platform, program};

    /// What the driver of the named device reports for a kernel with these local arguments.
    pub fn local_bytes(name: &str, source: &str, arguments: &[(u32, usize)]) -> usize {
        let platforms = platform::get_platform_ids().unwrap().into_iter();
        let mut devices = platforms.flat_map(|id| {
            device::get_device_ids(id, device::CL_DEVICE_TYPE_ALL).unwrap_or_default()
        });
        let name_of =
            |id| String::from(device::get_device_info(id, device::CL_DEVICE_NAME).unwrap());
        let device = devices.find(|&id| name_of(id).trim() == name).unwrap();
        let context = context::create_context(&[device], null(), None, null_mut()).unwrap();
        let program = program::create_program_with_source(context, &[source]).unwrap();
        program::build_program(program, &[device], &CString::default(), None, null_mut()).unwrap();
        let kernel = kernel::create_kernels_in_program(program).unwrap()[0];
        for &(position, bytes) in arguments {
            // SAFETY: a local argument takes a size and no value.
            unsafe { kernel::set_kernel_arg(kernel, position, bytes, null()) }.unwrap();
        }
        let query = kernel::CL_KERNEL_LOCAL_MEM_SIZE;
        kernel::get_kernel_work_group_info(kernel, device, query).unwrap().to_ulong() as usize
    }
}

#[test]
fn too_much_local_memory_never_reaches_the_driver() {
    each_device(|device| {
        let (limit, mut out) = (device.limits().local_bytes(), Array::zeros(device, [8])?);
        let mut launch = |elements| {
            three_arrays(&mut out, Local::per_item(1), Local::elements(elements)).launch(eight())
        };
        let has = format!("has {limit}");
        assert_fails(launch(limit), ErrorKind::Limit, &[&format!("= {} bytes", 4 * limit), &has]);
        assert_fails(launch(usize::MAX), ErrorKind::Limit, &[&has]);

        // It would fit alone, but not beside the kernel's own.
        let narrow = format!("narrow: {} x u32 = {limit} bytes", limit / 4);
        let both = ["own: 2 x [u32; 8] = 64 bytes", &narrow, &has];
        assert_fails(launch(limit / 4), ErrorKind::Limit, &both);
        Ok(())
    });
}

#[test]
fn a_profile_binds_to_the_byte_on_every_device() {
    each_device(|device| {
        let small = device.limited_to(&Limits::profile("opencl-embedded")?);
        let mut out = Array::zeros(&small, [8])?;
        let mut plan = |elements| {
            three_arrays(&mut out, Local::per_item(1), Local::elements(elements)).plan(eight())
        };
        let spare = (1024 - plan(8)?.local_bytes()) / 4;
        assert!(plan(8 + spare)?.local_bytes() > 1020);
        assert_fails(
            plan(217),
            ErrorKind::Limit,
            &["needs 1028 bytes", "opencl-embedded", "has 1024"],
        );
        Ok(())
    });
}

#[kernel]
fn weigh(flag: u8, weights: [u64; 4], out: &mut [u64]) {
    out[global_id(0)] = weights[0] + weights[3] + flag as u64;
}

#[test]
fn hidden_parameters_count_toward_the_limits() -> Result<()> {
    let cpu = Device::cpu();
    let plan = |limits: Limits, grid: Grid| {
        let mut out = Array::zeros(&cpu.limited_to(&limits), [12])?;
        weigh(1, [2; 4], &mut out).plan(grid)
    };
    // Its own 48 bytes, then the fault records and slot, and the array's length and offset.
    let whole = plan(cpu.limits().clone(), Grid::new(12).group(4))?;
    assert_eq!((whole.parameter_count(), whole.parameter_bytes()), (7, 80));

    let ragged = plan(cpu.limits().with_parameter_bytes(80), Grid::new(12).group(8));
    assert_fails(ragged, ErrorKind::Limit, &["88 bytes of parameters", "allows 80", "range0"]);
    let chosen = plan(cpu.limits().with_parameter_bytes(80), Grid::new(12))?;
    assert_eq!(chosen.group(), [4]);

    let few = plan(cpu.limits().with_parameter_count(6), Grid::new(12).group(4));
    assert_fails(few, ErrorKind::Limit, &["7 parameters", "allows 6", "its own: 3"]);
    Ok(())
}

#[kernel]
fn look_up(out: &mut [u32]) {
    const PRIMES: [u32; 5] = [2, 3, 5, 7, 11];
    out[global_id(0)] = PRIMES[global_id(0)];
}

#[test]
fn constant_tables_and_group_extents_are_limited() -> Result<()> {
    let cpu = Device::cpu();
    let launch = |limits: Limits, grid: Grid| {
        look_up(&mut Array::zeros(&cpu.limited_to(&limits), [5])?).launch(grid)
    };
    launch(cpu.limits().with_constant_bytes(20), Grid::new(5))?;
    let tables = launch(cpu.limits().with_constant_bytes(19), Grid::new(5));
    assert_fails(tables, ErrorKind::Limit, &["20 bytes of constant tables", "has 19"]);

    let deep =
        launch(cpu.limits().with_group_extents([2, 8, 8]), Grid::new([4, 1, 1]).group([4, 1, 1]));
    assert_fails(deep, ErrorKind::Limit, &["4 items along axis 0", "allows 2"]);
    Ok(())
}
