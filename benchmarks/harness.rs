//! What the crates' benchmarks share: their inputs, their timing, and the JSON for `harness.py`.
//!
//! A time is the wall time of a call in a synchronised batch: the median of five batches.

use std::time::Instant;

use clap::Parser;
use gridloom::Result;
use gridloom::prelude::*;

#[derive(Parser)]
struct Options {
    /// Each is a name and then its sizes, joined by `/`.
    workloads: Vec<String>,
    /// Prints each workload's profile to standard error.
    #[arg(long)]
    profile: bool,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs once, and gives the output whose mean magnitude is the checksum.
pub type Workload = Box<dyn Fn() -> Result<Expr<f32>>>;

pub fn timed<T: Real>(work: impl Fn() -> Result<Array<T>> + 'static) -> Workload {
    Box::new(move || Ok(work()?.cast()))
}

/// Well-mixed bits that a peer can compute too.
pub fn hashes(device: &Device, len: usize) -> Expr<u32> {
    let bits = (Expr::<u32>::arange(device, len) + 1) * 0x9E37_79B1;
    let bits = (&bits ^ (&bits >> 15)) * 0x85EB_CA6B;
    &bits ^ (&bits >> 13)
}

/// From -1/2 to 1/2.
pub fn noise(device: &Device, shape: &[usize]) -> Expr<f32> {
    (hashes(device, shape.iter().product()).cast::<f32>() / 2f32.powi(32) - 0.5).reshape(shape)
}

fn seconds(device: &Device, work: &Workload) -> Result<f64> {
    let batch = |calls: usize| -> Result<f64> {
        let start = Instant::now();
        (0..calls).try_for_each(|_| work().map(drop))?;
        device.sync().map(|()| start.elapsed().as_secs_f64() / calls as f64)
    };
    let calls = ((0.05 / batch(1)?) as usize).clamp(1, 50);
    let mut times = (0..5).map(|_| batch(calls)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

/// Times the workloads on the command line, or else the `usual` ones.
pub fn main(
    usual: &[&str],
    prepare: fn(&Device, &str, &[usize]) -> Result<Workload>,
) -> Result<()> {
    let (options, device) = (Options::parse(), Device::best()?);
    let named: Vec<&str> = options.workloads.iter().map(String::as_str).collect();
    let mut report = serde_json::Map::new();
    for &name in if named.is_empty() { usual } else { &named } {
        let (kind, sizes) = name.split_once('/').expect("a workload has sizes");
        let sizes: Vec<usize> = sizes.split('/').map(|it| it.parse().expect("a size")).collect();
        let work = prepare(&device, kind, &sizes)?;
        let checksum = work()?.abs().mean().item()?;
        let microseconds = seconds(&device, &work)? * 1e6;
        if options.profile {
            eprintln!("{name}: {microseconds:.0} µs\n{}", device.profile(&work)?.1);
        }
        let row = serde_json::json!({ "microseconds": microseconds, "checksum": checksum });
        report.insert(name.to_owned(), row);
    }
    println!("{}", serde_json::Value::Object(report));
    Ok(())
}
