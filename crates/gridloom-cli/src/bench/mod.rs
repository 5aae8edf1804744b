//! `gridloom bench`: times workloads on one device, and checks their results.

mod cumsum;
mod fusion;
mod graphs;
mod inputs;
mod matmul;
mod measure;
mod sorting;
mod workload;

use std::io::Write;

use clap::builder::PossibleValuesParser;
use gridloom::{Device, DeviceKind};
use serde_json::json;

use self::inputs::Scale;
use self::measure::Measurement;
use self::workload::{Group, Workload};
use crate::{Outcome, table};

const GROUPS: &[Group] = &[
    Group { name: "fusion", workloads: fusion::workloads, is_usual: true },
    Group { name: "awkward", workloads: fusion::awkward_workloads, is_usual: false },
    Group {
        name: "algorithms",
        workloads: || vec![cumsum::workload(), sorting::workload(), matmul::workload()],
        is_usual: true,
    },
    Group { name: "graphs", workloads: graphs::workloads, is_usual: true },
];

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
    /// The workloads or groups to run [default: the usual groups]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(GROUPS.iter().flat_map(Group::names)))]
    names: Vec<String>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Outcome {
    let device = options.device.as_deref().map_or_else(Device::best, Device::open)?;
    let is_gpu = device.description().kind() == DeviceKind::Gpu;
    let sizes = options.size.unwrap_or(if is_gpu { Scale::Gpu } else { Scale::Cpu }).sizes();
    let chosen: Vec<_> = GROUPS.iter().flat_map(|group| group.chosen_by(&options.names)).collect();

    let progress = indicatif::ProgressBar::new(chosen.len() as u64);
    let mut results = Vec::new();
    for Workload { name, prepare } in progress.wrap_iter(chosen.iter()) {
        let measure = || {
            prepare(&device, &sizes)?.map(|trial| trial.measure(&device, sizes.batch)).transpose()
        };
        let measured = measure().map_err(|error| format!("{name}: {error}"))?;
        results.extend(measured.map(|measurement| (name.as_str(), measurement)));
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
