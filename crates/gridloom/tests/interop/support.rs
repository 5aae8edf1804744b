//! Kernels and assertions that several topics share.

use std::io::{self, Write};
use std::process::Command;
use std::sync::Mutex;

use gridloom::foreign::{Kernel, Program, Source};
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::common::each_device;

pub const KERNELS: &str = include_str!("kernels.h");

/// As in `kernels.h`.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Step {
    pub shift: u8,
    pub scale: f32,
    pub bias: i32,
}

/// Runs `test` on each device under test that has one of these interfaces.
#[track_caller]
pub fn each_of(apis: &[Api], mut test: impl FnMut(&Device) -> Result<()>) {
    each_device(|it| if apis.contains(&it.info().api()) { test(it) } else { Ok(()) });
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

/// Passes on whether a tool is there. If not, the test says so, or fails where tools are required.
pub fn is_installed(tool: &str, found: bool) -> bool {
    if !found {
        assert!(std::env::var_os("GRIDLOOM_TEST_NEEDS_TOOLS").is_none(), "this test needs {tool}");
        writeln!(io::stderr(), "SKIPPED a test that needs {tool}").ok();
    }
    found
}

/// Runs a program that must succeed, and gives its output.
#[track_caller]
pub fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// OpenCL C as valid SPIR-V, if the tools are there.
pub fn to_spirv(text: &str, options: &[&str]) -> Option<Vec<u8>> {
    let tools = ["clang-15", "llvm-spirv-15", "spirv-val"];
    let starts =
        |tool: &&str| is_installed(tool, Command::new(tool).arg("--version").output().is_ok());
    if !tools.iter().all(starts) {
        return None;
    }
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
    std::fs::read(folder.path().join("k.spv")).ok()
}

/// Whether the device is one of those that are known to take SPIR-V.
pub fn takes_spirv(device: &Device) -> bool {
    let info = device.info();
    info.platform().contains("Intel") || info.version().contains("PoCL 7")
}
