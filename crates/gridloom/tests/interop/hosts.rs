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
use crate::support::{each_of, is_installed, run, takes_spirv, to_spirv};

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

/// Has `host` run both kernels on `device`: from their source, and as SPIR-V if it takes that.
fn check(host: impl Fn() -> Command, device: &Device, folder: &Path) -> Result<()> {
    let exports = [export_paint(Language::OpenClC)?, export_spread(Language::OpenClC)?];
    for (export, (name, mut job, expected)) in exports.into_iter().zip(jobs()?) {
        export.save(folder)?;
        let launch = |job: &Json| {
            let output =
                run(host().arg(folder.join(format!("{name}.cl.json"))).arg(job.to_string()));
            assert_eq!(serde_json::from_slice::<Json>(&output).unwrap(), expected, "{job}");
        };
        job["device"] = json!(device.name());
        launch(&job);

        let manifest: Json = serde_json::from_str(export.manifest()).unwrap();
        let options = manifest["options"].as_array().unwrap().iter().filter_map(Json::as_str);
        if takes_spirv(device)
            && let Some(module) = to_spirv(export.source(), &Vec::from_iter(options))
        {
            fs::write(folder.join("module.spv"), module)?;
            job["spirv"] = json!(folder.join("module.spv"));
            launch(&job);
        }
    }
    Ok(())
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

#[test]
fn a_c_program_launches_exported_kernels() {
    each_of(&[Api::OpenCl], |device| {
        let folder = tempfile::tempdir()?;
        let cc = |line: &str| {
            let mut cc = Command::new("cc");
            cc.args(line.split(' ')).current_dir(&folder);
            cc
        };
        fs::write(folder.path().join("host.c"), include_str!("hosts/host.c"))?;
        if !is_installed("cc, with headers for OpenCL and Jansson", succeeds(&mut cc("-M host.c")))
        {
            return Ok(());
        }
        run(&mut cc("-Wall host.c -o host -lOpenCL -ljansson"));
        check(|| Command::new(folder.path().join("host")), device, folder.path())
    });
}

#[test]
fn thorough_pyopencl_launches_exported_kernels() {
    let python = |program: &str| {
        let mut python = Command::new("python3");
        python.args(["-c", program]).env("PYOPENCL_NO_CACHE", "1");
        python
    };
    each_of(&[Api::OpenCl], |device| {
        if !is_installed("python3 with pyopencl", succeeds(&mut python("import pyopencl"))) {
            return Ok(());
        }
        check(|| python(include_str!("hosts/host.py")), device, tempfile::tempdir()?.path())
    });
}
