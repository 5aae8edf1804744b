//! Compiled kernels, in memory and on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::process::{is_child, passed, passes, rerun};
use crate::support::{add, drivers, filled, fours, triple};

const KERNELS: usize = 3;

/// Runs [`KERNELS`] kernels, checks the result, and prints how many came from the disk.
fn compute() -> Result<()> {
    let device = Device::best()?;
    let (mut x, mut y) = (filled(&device, 4, 1)?, filled(&device, 4, 0)?);
    let (result, profile) = device.profile(|| {
        add(1, &mut x).launch(fours(4))?;
        triple(&x, &mut y).launch(fours(4))?;
        (&y + 1).to_vec()
    })?;
    assert_eq!((result, profile.compilations()), (vec![7; 4], KERNELS));
    println!("hits: {}", profile.cache_hits());
    Ok(())
}

fn child(device: &Device, cache: &Path) -> Command {
    let mut command = rerun();
    command.arg("--show-output").env("GRIDLOOM_CACHE", cache);
    command.env("GRIDLOOM_DEVICE", device.info().id());
    command
}

#[track_caller]
fn assert_hits(device: &Device, cache: &Path, hits: usize) {
    let output = passes(&mut child(device, cache));
    assert!(output.contains(&format!("hits: {hits}\n")), "on {device}, not {hits}: {output}");
}

/// How many of the kernels reach the disk. PoCL's binaries are safe to keep only from version 6.
fn kept(device: &Device) -> usize {
    let info = device.info();
    let (_, driver) = info.version().rsplit_once("driver ").unwrap_or_default();
    let major = driver.split('.').next().and_then(|it| it.parse::<u32>().ok());
    if info.platform() == "Portable Computing Language" && major < Some(6) { 0 } else { KERNELS }
}

fn entries(cache: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(cache)?.map(|entry| Ok(entry?.path())).collect()
}

#[test]
#[ignore = "needs a CUDA or OpenCL device"]
fn damaged_entries_are_rebuilt() -> Result<()> {
    if is_child() {
        return compute();
    }
    let damages: [fn(&mut Vec<u8>); KERNELS] =
        [|bytes| bytes.truncate(bytes.len() / 2), Vec::clear, |bytes| bytes[40] ^= 1];
    for device in drivers() {
        let cache = tempfile::tempdir()?;
        assert_hits(device, cache.path(), 0);
        for (path, damage) in entries(cache.path())?.iter().zip(damages) {
            let mut bytes = fs::read(path)?;
            damage(&mut bytes);
            fs::write(path, bytes)?;
        }
        assert_hits(device, cache.path(), 0);
        assert_hits(device, cache.path(), kept(device));
    }
    Ok(())
}

#[test]
#[ignore = "needs a CUDA or OpenCL device"]
fn thorough_eight_processes_share_a_cold_cache() -> Result<()> {
    if is_child() {
        return compute();
    }
    for device in drivers() {
        let cache = tempfile::tempdir()?;
        for running in [(); 8].map(|()| child(device, cache.path()).spawn()) {
            passed(running?);
        }
        assert_eq!(entries(cache.path())?.len(), kept(device));
        assert_hits(device, cache.path(), kept(device));
    }
    Ok(())
}

#[test]
#[ignore = "needs a CUDA or OpenCL device"]
fn thorough_a_cache_that_is_off_or_unwritable_is_no_error() -> Result<()> {
    if is_child() {
        return compute();
    }
    for device in drivers() {
        let folder = tempfile::tempdir()?;
        passes(child(device, Path::new("off")).current_dir(folder.path()));
        assert_eq!(entries(folder.path())?.len(), 0);
        fs::write(folder.path().join("file"), "")?;
        assert_hits(device, &folder.path().join("file/cache"), 0);
    }
    Ok(())
}

#[test]
fn the_cpu_device_keeps_nothing_on_disk() -> Result<()> {
    if is_child() {
        return compute();
    }
    let cache = tempfile::tempdir()?;
    assert_hits(&Device::cpu(), cache.path(), 0);
    assert_eq!(entries(cache.path())?.len(), 0);
    Ok(())
}

#[test]
fn a_kernel_is_compiled_once_for_all_handles_and_values() {
    #[kernel]
    fn used_only_here(value: u32, x: &mut [u32]) {
        x[global_id(0)] = value;
    }
    each_device(|device| {
        let limited = device.limited_to(&device.limits().with_memory_bytes(1 << 20));
        for (handle, value, compilations) in [(device, 1, 1), (device, 2, 0), (&limited, 3, 0)] {
            let mut x = filled(handle, 4, 0)?;
            let ((), profile) =
                handle.profile(|| used_only_here(value, &mut x).launch(fours(4)))?;
            assert_eq!((x.to_vec()?, profile.compilations()), (vec![value; 4], compilations));
        }
        Ok(())
    });
}
