//! Exported kernels, launched by programs that have only their manifests.
//!
//! A host is given a job: the device's name, the range, a group, each source argument by name, and
//! perhaps a SPIR-V file to use instead of the source. It prints each writable array by name, and
//! the fault: its text, then the record's item and details.

use std::fs;
use std::path::Path;
use std::process::Command;

use gridloom::export::Language;
use gridloom::{Api, Device, Result};
use serde_json::{Value as Json, json};

use crate::exported::*;
use crate::spirv::each_spirv_device;
use crate::support::{each_of, run, to_spirv};

/// Each kernel's name, its job, and what a host should print.
fn jobs() -> Result<[(&'static str, Json, Json); 2]> {
    let brushes =
        BRUSHES.map(|it| json!({ "flipped": it.flipped, "weights": it.weights, "seed": it.seed }));
    let paint = json!({
        "range": [3, 5],
        "group": [2, 4],
        "arguments": {
            "step": { "shift": STEP.shift, "scale": STEP.scale, "bias": STEP.bias },
            "_unused": 9,
            "brushes": { "values": brushes },
            "picks": { "shape": [3, 5], "values": PICKS },
            "rng": STREAMS,
            "canvas": { "shape": [3, 5], "values": vec![0; 15] },
        },
    });
    let spread = json!({
        "range": [11],
        "arguments": {
            "values": { "values": Vec::from_iter(1..=11) },
            "tile": 8,
            "_unused": { "values": [0] },
        },
    });
    Ok([
        ("paint", paint, json!({ "canvas": painted()?, "fault": ["brushes", 2, 1, 0, 7, 2] })),
        ("spread_u64", spread, json!({ "values": SPREAD, "fault": null })),
    ])
}

/// What a host builds each kernel from.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    OpenClC,
    SpirV,
}

/// Has `host` run both kernels on `device`.
fn check(host: impl Fn() -> Command, input: Input, device: &Device, folder: &Path) -> Result<()> {
    let exports = [export_paint(Language::OpenClC)?, export_spread(Language::OpenClC)?];
    for (export, (name, mut job, expected)) in exports.into_iter().zip(jobs()?) {
        export.save(folder)?;
        job["device"] = json!(device.name());
        if input == Input::SpirV {
            let manifest: Json = serde_json::from_str(export.manifest()).unwrap();
            let options = manifest["options"].as_array().unwrap().iter().filter_map(Json::as_str);
            let module = to_spirv(export.source(), &Vec::from_iter(options));
            fs::write(folder.join("module.spv"), module)?;
            job["spirv"] = json!(folder.join("module.spv"));
        }
        let output = run(host().arg(folder.join(format!("{name}.cl.json"))).arg(job.to_string()));
        assert_eq!(serde_json::from_slice::<Json>(&output).unwrap(), expected, "{job}");
    }
    Ok(())
}

fn check_c(input: Input, device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("host.c"), include_str!("hosts/host.c"))?;
    let line = "-Wall host.c -o host -lOpenCL -ljansson";
    run(Command::new("cc").args(line.split(' ')).current_dir(&folder));
    check(|| Command::new(folder.path().join("host")), input, device, folder.path())
}

fn check_python(input: Input, device: &Device) -> Result<()> {
    let python = || {
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("hosts/host.py")]).env("PYOPENCL_NO_CACHE", "1");
        python
    };
    check(python, input, device, tempfile::tempdir()?.path())
}

#[test]
#[ignore = "needs OpenCL, and cc with headers for OpenCL and Jansson"]
fn needs_opencl_needs_tools_a_c_program_launches_exported_kernels() {
    each_of(&[Api::OpenCl], |device| check_c(Input::OpenClC, device));
}

#[test]
#[ignore = "needs a driver for SPIR-V, the SPIR-V tools, and cc with OpenCL and Jansson"]
fn needs_spirv_needs_tools_a_c_program_launches_exported_modules() {
    each_spirv_device(|device| check_c(Input::SpirV, device));
}

#[test]
#[ignore = "needs OpenCL and pyopencl"]
fn needs_opencl_needs_tools_thorough_pyopencl_launches_exported_kernels() {
    each_of(&[Api::OpenCl], |device| check_python(Input::OpenClC, device));
}

#[test]
#[ignore = "needs a driver for SPIR-V, the SPIR-V tools and pyopencl"]
fn needs_spirv_needs_tools_thorough_pyopencl_launches_exported_modules() {
    each_spirv_device(|device| check_python(Input::SpirV, device));
}
