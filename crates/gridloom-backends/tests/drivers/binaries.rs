//! A program's binary, which OpenCL hands over without being told how much room there is.

use std::thread;

use gridloom_backends::opencl::api::{Context, Device, Program};
use gridloom_backends::opencl::{bare_device, survey};

const PLAIN: &str = "kernel void plain(global int *x) { *x = 1; }";

/// Its attributes add names to Oclgrind's context, and so to every binary made in it.
const HINTED: &str = "__attribute__((work_group_size_hint(8, 1, 1), vec_type_hint(float4)))
    kernel void hinted(global int *x) { *x = 2; }";

fn fetch_during_a_build(device: Device) {
    let context = Context::new(device).unwrap();
    let [mut program, mut other] =
        [PLAIN, HINTED].map(|source| Program::from_source(&context, source).unwrap());
    program.build(device, c"").unwrap();
    let before = program.binary().unwrap();
    let during: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| other.build(device, c"").unwrap());
        (0..200).map(|_| program.binary().unwrap()).collect()
    });
    let after = program.binary().unwrap();
    assert!(after.len() > before.len(), "the build no longer provokes the fault");
    assert!(during.iter().all(|binary| [&before, &after].contains(&binary)));
}

#[test]
#[ignore = "needs Oclgrind"]
fn needs_oclgrind_a_binary_comes_whole_while_another_thread_builds() {
    let devices = survey().devices;
    let index = devices.iter().position(|it| it.info.platform == "Oclgrind");
    let index = index.expect("this test needs Oclgrind");
    let mut device = bare_device(index).unwrap();
    device.platform = device.platform.with(devices[index].info.bugs);
    // The build has to fall between the two queries that fetch a binary.
    (0..24).for_each(|_| fetch_during_a_build(device));
}
