//! Kernels and assertions that several topics share.

use std::process::Command;
use std::sync::Mutex;

use gridloom::foreign::{Kernel, Program, Source};
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::common::{devices, each_device};
use crate::spirv::{REVERSE, spirv};

pub const KERNELS: &str = include_str!("kernels.h");

/// As in `kernels.h`.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Step {
    pub shift: u8,
    pub scale: f32,
    pub bias: i32,
}

/// Runs `test` on each device under test that has what it needs. Fails if there is none.
#[track_caller]
pub fn each_with(
    need: &str,
    has_it: impl Fn(&Device) -> bool,
    mut test: impl FnMut(&Device) -> Result<()>,
) {
    assert!(devices().iter().any(&has_it), "this test needs {need}, and no device has that");
    each_device(|device| if has_it(device) { test(device) } else { Ok(()) });
}

/// Runs `test` on each device under test that has one of these interfaces.
#[track_caller]
pub fn each_of(apis: &[Api], test: impl FnMut(&Device) -> Result<()>) {
    each_with(&format!("one of {apis:?}"), |it| apis.contains(&it.info().api()), test);
}

#[track_caller]
pub fn each_driver(test: impl FnMut(&Device) -> Result<()>) {
    each_of(&[Api::OpenCl, Api::Cuda], test);
}

/// `text` in the device's own language.
pub fn source(device: &Device, text: &str) -> Source {
    match device.info().api() {
        Api::Cuda => Source::cuda_c(text),
        _ => Source::opencl_c(text),
    }
}

/// A kernel of `kernels.h`, which is built once for each device.
pub fn kernel(device: &Device, name: &str) -> Result<Kernel> {
    static BUILT: Mutex<Vec<(Device, Program)>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap();
    if built.iter().all(|(owner, _)| owner != device) {
        built.push((device.clone(), source(device, KERNELS).build(device)?));
    }
    built.iter().find(|(owner, _)| owner == device).unwrap().1.kernel(name)
}

pub fn counting(device: &Device, len: i32) -> Result<Array<i32>> {
    Array::from_slice(device, &Vec::from_iter(0..len))
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let error = outcome.err().unwrap_or_else(|| panic!("no {kind:?} error with {parts:?}"));
    let missing: Vec<_> = parts.iter().filter(|it| !error.to_string().contains(**it)).collect();
    assert!(
        error.kind() == kind && missing.is_empty(),
        "{:?} lacks {missing:?}",
        (error.kind(), error)
    );
}

/// Runs a program that must succeed, and gives its output.
#[track_caller]
pub fn run(command: &mut Command) -> Vec<u8> {
    let output =
        command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// OpenCL C as valid SPIR-V.
pub fn to_spirv(text: &str, options: &[&str]) -> Vec<u8> {
    let tools = ["clang-15", "llvm-spirv-15", "spirv-val"];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), text).unwrap();
    let lines = [
        "-c -target spir64 -O0 -emit-llvm -Xclang -no-opaque-pointers k.cl -o k.bc",
        "--spirv-max-version=1.2 k.bc -o k.spv",
        "--target-env opencl2.2 k.spv",
    ];
    for ((tool, line), options) in tools.into_iter().zip(lines).zip([options, &[], &[]]) {
        run(Command::new(tool).args(line.split(' ')).args(options).current_dir(&folder));
    }
    std::fs::read(folder.path().join("k.spv")).unwrap()
}

/// Whether the device's driver takes SPIR-V, as it says when it is offered a valid module.
pub fn takes_spirv(device: &Device) -> bool {
    match spirv(REVERSE).build(device) {
        Ok(_) => true,
        Err(error) if error.kind() == ErrorKind::Unsupported => false,
        Err(error) => panic!("on {device}: {error}"),
    }
}
