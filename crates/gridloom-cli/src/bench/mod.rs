//! `gridloom bench`: times workloads on one device, and checks their results.

mod fusion;
mod graphs;
mod inputs;
mod matmul;
mod measure;
mod sorting;

use std::io::Write;

use clap::builder::PossibleValuesParser;
use gridloom::{Device, DeviceKind};
use serde_json::json;

use self::inputs::{Scale, Sizes};
use self::measure::{Measurement, Trial};
use crate::{Outcome, table};

/// A name, and what puts the inputs on a device.
type Workload = (&'static str, fn(&Device, &Sizes) -> gridloom::Result<Trial>);

fn workloads() -> impl Iterator<Item = &'static Workload> {
    [fusion::WORKLOADS, sorting::WORKLOADS, matmul::WORKLOADS, graphs::WORKLOADS]
        .into_iter()
        .flatten()
}

#[derive(clap::Args)]
pub struct Options {
    /// The device to measure, such as `cpu` or `opencl:0` [default: the best one]
    #[arg(long)]
    device: Option<String>,
    /// The size of the inputs [default: `gpu` on a GPU, else `cpu`]
    #[arg(long)]
    size: Option<Scale>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// The workloads to run [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(workloads().map(|workload| workload.0)))]
    names: Vec<String>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Outcome {
    let device = options.device.as_deref().map_or_else(Device::best, Device::open)?;
    let is_gpu = device.description().kind() == DeviceKind::Gpu;
    let sizes = options.size.unwrap_or(if is_gpu { Scale::Gpu } else { Scale::Cpu }).sizes();
    let is_chosen =
        |name: &str| options.names.is_empty() || options.names.iter().any(|chosen| chosen == name);
    let chosen: Vec<_> = workloads().filter(|workload| is_chosen(workload.0)).collect();

    let progress = indicatif::ProgressBar::new(chosen.len() as u64);
    let mut results = Vec::new();
    for &(name, prepare) in progress.wrap_iter(chosen.into_iter()) {
        let measured = prepare(&device, &sizes)
            .map_err(Into::into)
            .and_then(|trial| trial.measure(&device, sizes.batch));
        results.push((name, measured.map_err(|error| format!("{name}: {error}"))?));
        device.trim_memory();
    }
    progress.finish_and_clear();
    if options.json {
        print_json(&device, &results, out)
    } else {
        print_table(&device, &results, out)
    }
}

fn microseconds(measurement: &Measurement) -> f64 {
    measurement.per_call.as_nanos() as f64 / 1e3
}

fn first_milliseconds(measurement: &Measurement) -> f64 {
    measurement.first_call.as_micros() as f64 / 1e3
}

fn print_json(device: &Device, results: &[(&str, Measurement)], out: &mut impl Write) -> Outcome {
    let workloads = results.iter().map(|(name, measurement)| {
        json!({
            "name": name,
            "microseconds": microseconds(measurement),
            "first_call_milliseconds": first_milliseconds(measurement),
            "bytes": measurement.bytes,
        })
    });
    let (id, workloads) = (device.description().id(), workloads.collect::<Vec<_>>());
    Ok(writeln!(
        out,
        "{:#}",
        json!({ "device": id, "name": device.name(), "workloads": workloads })
    )?)
}

fn print_table(device: &Device, results: &[(&str, Measurement)], out: &mut impl Write) -> Outcome {
    let mut rows = vec![["workload", "µs a call", "GB/s", "first call, ms"].map(String::from)];
    rows.extend(results.iter().map(|(name, measurement)| {
        [
            name.to_string(),
            format!("{:.1}", microseconds(measurement)),
            format!("{:.1}", measurement.bytes as f64 / microseconds(measurement) / 1e3),
            format!("{:.1}", first_milliseconds(measurement)),
        ]
    }));
    writeln!(out, "{device}: {}", device.name())?;
    Ok(table::write(out, &rows)?)
}
