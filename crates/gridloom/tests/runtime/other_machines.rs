//! Drivers and processors that CI lacks, imitated by the libraries in `mocks/`.

#![cfg(target_os = "linux")]

#[path = "../../../gridloom-backends/tests/cuda_loader/machine.rs"]
#[expect(dead_code, reason = "the back end's own tests use the rest")]
mod cuda;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use gridloom::prelude::*;
use gridloom::{Departure, ErrorKind, Result};

use crate::process::{is_child, passes, rerun};
use crate::support::{add, assert_error, filled};

fn build(source: &str, library: &Path, links: &[&str]) {
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-xc", "-", "-o"]).arg(library);
    let mut cc = cc.args(links).arg("-ldl").stdin(Stdio::piped()).spawn().expect("cc is installed");
    cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success(), "{} did not build", library.display());
}

/// A command that runs the calling test with only these drivers of `scripts/install-drivers`.
fn with_drivers(drivers: &[&str], folder: &Path) -> Command {
    let usual = || env::home_dir().unwrap().join(".cache/gridloom-drivers");
    let root = env::var_os("GRIDLOOM_DRIVERS").map_or_else(usual, PathBuf::from);
    for driver in drivers {
        let file = format!("{driver}.icd");
        fs::copy(root.join("vendors").join(driver).join(&file), folder.join(file)).unwrap();
    }
    let mut command = rerun();
    command.env("OCL_ICD_VENDORS", folder).env("GRIDLOOM_CACHE", "off");
    command.env("CUDA_VISIBLE_DEVICES", "").env("RUSTICL_ENABLE", "llvmpipe");
    for variable in ["GRIDLOOM_DEVICE", "GRIDLOOM_LIMITS", "GRIDLOOM_DUMP"] {
        command.env_remove(variable);
    }
    command
}

/// Runs `test` in a child, on the best device of a machine that `loader.c` imitates, and gives its
/// output.
fn on(mock: &str, drivers: &[&str], test: impl FnOnce(&Device) -> Result<()>) -> String {
    if is_child() {
        let device = Device::best().unwrap();
        assert!(device.info().id().starts_with("opencl"), "{:?}", Device::open("opencl"));
        test(&device).unwrap();
        return String::new();
    }
    let folder = tempfile::tempdir().unwrap();
    let loader = folder.path().join("loader.so");
    build(include_str!("mocks/loader.c"), &loader, &["-Wl,--no-as-needed", "-l:libOpenCL.so.1"]);
    passes(with_drivers(drivers, folder.path()).env("OPENCL_DYLIB_PATH", loader).env("MOCK", mock))
}

fn on_gpu(mock: &str, test: impl FnOnce(&Device) -> Result<()>) -> String {
    on(mock, &["intel"], test)
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_apple_uploads_from_read_only_pages() {
    // Too large to be copied for speed, and too small to go through pinned memory.
    static TABLE: [u8; 600_000] = {
        let mut table = [7; 600_000];
        (table[300_000], table[599_999]) = (8, 9);
        table
    };
    on_gpu("apple", |device| {
        assert!(Array::from_slice(device, &TABLE)?.to_vec()? == TABLE);
        Ok(())
    });
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_apple_gives_zeros_and_clean_fault_records() {
    on_gpu("apple", |device| {
        for len in [1, 1001, 3_000_001] {
            drop(Array::from_slice(device, &vec![1u8; len])?);
            assert!(Array::<u8>::zeros(device, [len])?.to_vec()? == vec![0; len], "{len}");
        }
        let mut x = filled(device, 4, 1)?;
        add(1, &mut x).launch(4)?;
        assert_eq!(x.to_vec()?, [2; 4]);
        Ok(())
    });
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_apple_is_timed_by_the_host_and_says_where_f64_is() {
    on_gpu("apple", |device| {
        assert!(device.profile(|| filled(device, 4, 1))?.1.commands()[0].is_host_timed());
        assert_eq!(device.limits().parameter_count(), 255);
        let doubles = filled(device, 4, 1)?.cast::<f64>().eval();
        assert_error(doubles, ErrorKind::Unsupported, &["f64", "GRIDLOOM_DEVICE=cpu"]);
        Ok(())
    });
}

#[kernel]
fn endless(x: &mut [u32]) {
    if global_id(0) < x.len() {
        x[global_id(0)] = 2;
    }
}

fn assert_lost(device: &Device) -> Result<()> {
    let mut x = filled(device, 4, 1)?;
    let lost = |outcome| assert_error(outcome, ErrorKind::Device, &["is lost", "display"]);
    lost(endless(&mut x).launch(4).and_then(|()| x.to_vec()).map(drop));
    lost(x.to_vec().map(drop));
    lost(filled(device, 4, 1).map(drop));
    lost(device.sync());
    Ok(())
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_a_failed_event_loses_the_device() {
    on_gpu("event", assert_lost);
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_a_fatal_message_loses_the_device() {
    on_gpu("callback", assert_lost);
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_a_failed_wait_loses_the_device() {
    on_gpu("wait", assert_lost);
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_launches_are_short_under_a_watchdog() {
    let output = on_gpu("idle", |device| {
        assert_eq!(add(1, &mut filled(device, 1, 0)?).plan(1 << 24)?.passes(), 4);
        // 2³² multiply-adds.
        let wide = Array::<f32>::zeros(device, [64, 1 << 13])?;
        let tall = Array::<f32>::zeros(device, [1 << 13, 1 << 13])?;
        wide.matmul(&tall).eval().map(drop)
    });
    assert!(is_child() || output.matches("launched gridloom_matmul").count() == 4, "{output}");
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_pocl_is_given_no_ptx() {
    on_gpu("pocl_cuda", |device| {
        assert_eq!(filled(device, 5000, 3)?.sum().to_vec()?, [15_000]);
        assert_eq!(device.limits().group_counts()[..2], [65_535; 2]);
        Ok(())
    });
}

#[kernel]
fn five_tables(x: &mut [u64]) {
    const A: [u8; 3] = [1, 2, 3];
    const B: [u64; 3] = [10, 20, 30];
    const C: [u16; 3] = [100, 200, 300];
    const D: [f32; 3] = [1e3, 2e3, 3e3];
    const E: [i16; 3] = [-10_000, -20_000, -30_000];
    let i = global_id(0);
    x[i] = A[i] as u64 + B[i] + C[i] as u64 + D[i] as u64 + (-E[i]) as u64;
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_an_embedded_device_says_how_it_rounds_and_gets_one_table() {
    on_gpu("embedded", |device| {
        let departures = device.info().departures();
        assert!(departures.contains(&Departure::RoundsTowardZero), "{departures:?}");
        assert!(departures.contains(&Departure::LacksInfinityAndNan), "{departures:?}");
        let mut x = Array::zeros(device, [3])?;
        five_tables(&mut x).launch(3)?;
        assert_eq!(x.to_vec()?, [11_111, 22_222, 33_333]);
        Ok(())
    });
}

/// A product that is not thin, and whose sums are exact.
fn product(device: &Device, side: usize) -> Result<()> {
    let numbers: Vec<f32> = (0..side * side).map(|at| (at % 7) as f32).collect();
    let a = Array::from_shape(device, [side, side], &numbers)?;
    let seen = a.matmul(&a).to_vec()?;
    let term = |at: usize, k| numbers[at / side * side + k] * numbers[k * side + at % side];
    assert!((0..side * side).all(|at| seen[at] == (0..side).map(|k| term(at, k)).sum::<f32>()));
    Ok(())
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_matmul_needs_no_group_and_no_fma() {
    on_gpu("embedded", |device| product(device, 13));
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_best_prefers_a_discrete_gpu() {
    on("pair", &["intel", "pocl7"], |device| {
        assert!(Device::survey().devices().iter().any(|it| it.is_integrated()));
        assert_eq!((device.info().id(), device.info().is_integrated()), ("opencl:1", false));
        Ok(())
    });
}

#[kernel]
fn private_array<const WORDS: usize>(x: &mut [u32]) {
    let i = global_id(0);
    let mut own = [0u32; WORDS];
    own[x[i] as usize] = 5;
    // The barrier makes a driver keep the arrays of all the group's items at once.
    barrier();
    x[i] = own[i % 2];
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_amd_has_128_kib_of_private_memory() {
    on_gpu("amd", |device| {
        let refused = private_array::<40_000>(&mut filled(device, 1, 0)?).launch(1);
        assert_error(refused, ErrorKind::Limit, &["160000 bytes of private", "131072"]);
        Ok(())
    });
}

/// Runs `test` in a child on each of these drivers, as they are.
fn on_each(drivers: &[&str], test: impl FnOnce(&Device) -> Result<()>) {
    if is_child() {
        return test(&Device::open("opencl").unwrap()).unwrap();
    }
    for driver in drivers {
        passes(&mut with_drivers(&[driver], tempfile::tempdir().unwrap().path()));
    }
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_a_groups_private_arrays_fit_the_stack() {
    on_each(&["pocl7", "pocl3", "intel", "rusticl"], |device| {
        let mut x = filled(device, 1024, 1)?;
        private_array::<8192>(&mut x).launch(1024)?;
        assert_eq!(x.to_vec()?, [0, 5].repeat(512));
        let refused = private_array::<8192>(&mut x).launch(Grid::new(1024).group(1024));
        assert_error(refused, ErrorKind::Limit, &["1024 items", "32768 bytes of private"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_a_loader_with_no_version_in_its_name_is_found() {
    if is_child() {
        return assert!(Device::open("opencl").is_ok(), "{:?}", Device::survey());
    }
    // A file that cannot be loaded ends the search, and so hides the system's own.
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libOpenCL.so.1"), "").unwrap();
    passes(with_drivers(&["oclgrind"], folder.path()).env("LD_LIBRARY_PATH", folder.path()));
}

#[test]
fn matmul_works_with_four_levels_of_cache() {
    if is_child() {
        let level = fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index0/level");
        assert_eq!(level.unwrap(), "4");
        return product(&Device::cpu(), 70).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let (library, level) = (folder.path().join("caches.so"), folder.path().join("level"));
    build(include_str!("mocks/four_caches.c"), &library, &[]);
    fs::write(&level, "4").unwrap();
    passes(rerun().env("LD_PRELOAD", library).env("LEVEL_FILE", level));
}

#[test]
fn a_product_that_cublas_refuses_goes_to_our_own_kernel() {
    // 8 is CUBLAS_STATUS_ARCH_MISMATCH.
    let cublas = cuda::maths("libcublas.so.13", 13).with("STATUS=8");
    let log =
        cuda::on_machine(&[cuda::driver([13, 0], 90), cuda::nvrtc([13, 0], "90"), cublas], || {
            let a = Array::<f32>::zeros(&Device::open("cuda").unwrap(), [20, 20]).unwrap();
            a.matmul(&a).eval().unwrap();
        });
    assert!(log[0].contains("multiplied") && log.last().unwrap().contains("launched"), "{log:?}");
}
