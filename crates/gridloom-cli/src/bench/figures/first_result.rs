//! The time from building a new expression to holding its result.
//!
//! A process never compiles a kernel twice, so each sample takes a process of its own.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use gridloom::prelude::*;

use super::Figure;
use crate::Outcome;
use crate::bench::inputs::{Noise, Sizes};
use crate::bench::measure::{Fallible, median};

/// The hidden option that makes `gridloom bench` take one [`sample`].
pub const OPTION: &str = "sample-first-results";

/// The first kernel of a process also pays for starting the driver's compiler.
const KINDS: [&str; 3] = ["first_in_process", "elementwise", "reduction"];

type Sample = [Duration; KINDS.len()];

const SAMPLES: usize = 3;

/// The caches that drivers keep for themselves, and the settings that turn them off.
const NO_DRIVER_CACHES: [(&str, &str); 4] = [
    ("CUDA_CACHE_DISABLE", "1"),
    ("POCL_KERNEL_CACHE", "0"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
];

pub fn measure(device: &Device, sizes: &Sizes) -> Fallible<Vec<Figure>> {
    let (mut cold, mut cached) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES {
        let cache = tempfile::tempdir()?;
        cold.push(sample_in_child(device, sizes, cache.path())?);
        // The CPU device compiles too quickly to need a cache.
        if cache.path().read_dir()?.next().is_some() {
            cached.push(sample_in_child(device, sizes, cache.path())?);
        }
    }
    let mut figures = Vec::new();
    for (position, kind) in KINDS.iter().enumerate() {
        for (state, samples) in [("cold", &cold), ("from_disk", &cached)] {
            if !samples.is_empty() {
                let time = median(samples.iter().map(|sample| sample[position]).collect());
                let name = format!("first_result/{kind}/{state}");
                figures.push(Figure::new(name, time.as_secs_f64() * 1e3, "ms"));
            }
        }
    }
    Ok(figures)
}

fn sample_in_child(device: &Device, sizes: &Sizes, cache: &Path) -> Fallible<Sample> {
    // Long enough for a reduction to take two kernels, and short enough to run in no time.
    let len = sizes.vector >> 8;
    let finished = Command::new(std::env::current_exe()?)
        .args(["bench", "--device", device.info().id(), &format!("--{OPTION}={len}")])
        .env("GRIDLOOM_CACHE", cache)
        .env_remove("GRIDLOOM_TRACE")
        .envs(NO_DRIVER_CACHES)
        .output()?;
    if !finished.status.success() {
        let said = String::from_utf8_lossy(&finished.stderr);
        return Err(format!("a child process ended with {}\n{said}", finished.status).into());
    }
    Ok(serde_json::from_slice(&finished.stdout)?)
}

/// Times the first results of this process, on arrays of `len` elements.
pub fn sample(device: &Device, len: usize, out: &mut impl Write) -> Outcome {
    let time = |work: &dyn Fn() -> gridloom::Result<Array<f32>>| -> Fallible<_> {
        device.sync()?;
        let start = Instant::now();
        let result = work()?;
        device.sync()?;
        Ok((result, start.elapsed()))
    };
    let (x, first) = time(&|| Noise::around_one(1).on(device, &[len]))?;
    let y = Noise::around_one(2).on(device, &[len])?;
    let (_, elementwise) = time(&|| (&x + 3.0 * &y).eval())?;
    let (_, reduction) = time(&|| (&x - &y).square().sum().eval())?;
    let sample: Sample = [first, elementwise, reduction];
    Ok(serde_json::to_writer(out, &sample)?)
}
