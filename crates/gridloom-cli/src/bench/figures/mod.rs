//! Figures about the device and the library that are not the time of one workload.

mod bandwidth;
mod bare;
pub mod first_result;
mod growth;
mod host_cost;
mod transfers;

use std::time::{Duration, Instant};

use gridloom::Device;

pub use self::bandwidth::copy_bandwidth;
use super::inputs::Sizes;
use super::measure::Fallible;

/// The name that chooses every probe.
pub const GROUP: &str = "figures";

pub const PROBES: &[Probe] = &[
    Probe { name: "host_cost", measure: host_cost::of_launches_and_expressions },
    Probe { name: "graph_replay", measure: host_cost::of_a_graph },
    Probe { name: "first_result", measure: first_result::measure },
    Probe { name: "transfers", measure: transfers::measure },
    Probe { name: "growth", measure: growth::measure },
];

/// Measures a few related figures, or none on a device that they do not apply to.
pub struct Probe {
    pub name: &'static str,
    pub measure: fn(&Device, &Sizes) -> Fallible<Vec<Figure>>,
}

pub struct Figure {
    pub name: String,
    pub value: f64,
    pub unit: &'static str,
}

impl Figure {
    fn new(name: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { name: name.into(), value, unit }
    }

    fn microseconds(name: impl Into<String>, seconds: f64) -> Self {
        Self::new(name, seconds * 1e6, "µs")
    }

    fn rate(name: &str, bytes: usize, seconds: f64) -> Self {
        Self::new(name, bytes as f64 / seconds / 1e9, "GB/s")
    }
}

/// Does its work a number of times, and waits for the end of it.
type Batch<'a> = &'a mut dyn FnMut(u32) -> Fallible<()>;

/// The seconds that a call takes in each kind of batch: a median, after a warm-up.
///
/// The kinds take turns, so that a change in the machine's pace touches all alike.
fn race<const N: usize>(calls: u32, rounds: usize, mut batches: [Batch; N]) -> Fallible<[f64; N]> {
    let mut times = [const { Vec::<Duration>::new() }; N];
    for round in 0..=rounds {
        for (batch, times) in batches.iter_mut().zip(&mut times) {
            let start = Instant::now();
            batch(calls)?;
            times.extend((round > 0).then(|| start.elapsed()));
        }
    }
    Ok(times.map(|times| super::measure::median(times).as_secs_f64() / f64::from(calls)))
}

/// The batches of some work on a device's queue.
fn batches_of<T>(
    device: &Device,
    mut call: impl FnMut() -> gridloom::Result<T>,
) -> impl FnMut(u32) -> Fallible<()> {
    move |calls| {
        (0..calls).try_for_each(|_| call().map(drop))?;
        Ok(device.sync()?)
    }
}

/// As many `f32`s as are wanted, or as still let the device hold `arrays` such arrays with ease.
fn affordable(device: &Device, wanted: usize, arrays: usize) -> usize {
    let limits = device.limits();
    wanted.min(limits.allocation_bytes().min(limits.memory_bytes() / 2 / arrays) / size_of::<f32>())
}
