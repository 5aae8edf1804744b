//! `gridloom bench`: times workloads on one device, and checks their results.

mod cliffs;
mod cumsum;
mod everyday;
mod figures;
mod fusion;
mod gpu_cliffs;
mod graphs;
mod inputs;
mod kernels;
mod matmul;
mod measure;
mod real_kernels;
mod report;
mod sorting;
mod twins;
mod workload;

use std::io::Write;

use clap::builder::PossibleValuesParser;
use gridloom::{Device, DeviceKind};
use serde_json::json;

use self::figures::{PROBES, first_result};
use self::inputs::{Scale, Sizes};
use self::measure::Fallible;
use self::report::{Report, Row};
use self::workload::{Group, Workload};
use crate::Outcome;

const GROUPS: &[Group] = &[
    Group { name: "everyday", workloads: everyday::workloads, is_usual: false },
    Group { name: "held_out", workloads: everyday::held_out_workloads, is_usual: false },
    Group { name: "fusion", workloads: fusion::workloads, is_usual: true },
    Group { name: "awkward", workloads: fusion::awkward_workloads, is_usual: false },
    Group {
        name: "algorithms",
        workloads: || vec![cumsum::workload(), sorting::workload(), matmul::workload()],
        is_usual: true,
    },
    Group { name: "kernels", workloads: kernels::workloads, is_usual: true },
    Group { name: "real_kernels", workloads: real_kernels::workloads, is_usual: false },
    Group { name: "cliffs", workloads: cliffs::workloads, is_usual: false },
    Group { name: "gpu_cliffs", workloads: gpu_cliffs::workloads, is_usual: false },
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
    /// The workloads, figures or groups of them to measure [default: the usual groups]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(names()))]
    names: Vec<String>,
    #[arg(long = first_result::OPTION, hide = true)]
    first_result_len: Option<usize>,
    /// Print the inputs' shapes, which the peers in `benchmarks/` take from here
    #[arg(long, hide = true, requires = "size")]
    print_shapes: bool,
}

fn names() -> impl Iterator<Item = String> {
    let figures = [figures::GROUP].into_iter().chain(PROBES.iter().map(|probe| probe.name));
    GROUPS.iter().flat_map(Group::names).chain(figures.map(String::from))
}

pub fn run(options: &Options, out: &mut impl Write) -> Outcome {
    if let (true, Some(scale)) = (options.print_shapes, options.size) {
        return print_shapes(&scale.sizes(), out);
    }
    let device = options.device.as_deref().map_or_else(Device::best, Device::open)?;
    if let Some(len) = options.first_result_len {
        return first_result::sample(&device, len, out);
    }
    let is_gpu = device.info().kind() == DeviceKind::Gpu;
    let sizes = options.size.unwrap_or(if is_gpu { Scale::Gpu } else { Scale::Cpu }).sizes();
    let report = measure(&device, &sizes, &options.names)?;
    if options.json { report.write_json(&device, out) } else { report.write_tables(&device, out) }
}

fn print_shapes(sizes: &Sizes, out: &mut impl Write) -> Outcome {
    let document = json!({
        "common": {
            "sorted": sizes.sorted,
            "matrix": sizes.matrix,
            "batch": sizes.batch,
            "shrink": sizes.shrink,
        },
        "variants": fusion::shapes_by_variant(sizes),
    });
    Ok(writeln!(out, "{document}")?)
}

fn measure(device: &Device, sizes: &Sizes, names: &[String]) -> Fallible<Report> {
    let workloads: Vec<_> = GROUPS.iter().flat_map(|group| group.chosen_by(names)).collect();
    let is_chosen = |probe: &str| {
        names.is_empty() || names.iter().any(|name| name == probe || name == figures::GROUP)
    };
    let probes: Vec<_> = PROBES.iter().filter(|probe| is_chosen(probe.name)).collect();
    let progress = indicatif::ProgressBar::new((workloads.len() + probes.len()) as u64);
    let mut report = Report::default();

    if !workloads.is_empty() {
        let bandwidth = step(device, "copy_bandwidth", || figures::copy_bandwidth(device, sizes))?;
        for Workload { name, prepare } in progress.wrap_iter(workloads.into_iter()) {
            let measured = step(device, &name, || {
                prepare(device, sizes)?.map(|trial| trial.measure(device, sizes.batch)).transpose()
            })?;
            let copy_bandwidth = bandwidth.value;
            report.rows.extend(measured.map(|measurement| Row {
                name,
                measurement,
                copy_bandwidth,
            }));
        }
        report.figures.push(bandwidth);
    }
    for probe in progress.wrap_iter(probes.into_iter()) {
        report.figures.extend(step(device, probe.name, || (probe.measure)(device, sizes))?);
    }
    progress.finish_and_clear();
    Ok(report)
}

/// Takes one measurement, names it in any error, and leaves the device's memory free for the next.
fn step<T>(device: &Device, name: &str, measure: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    let measured = measure().map_err(|error| format!("{name}: {error}"))?;
    device.trim_memory();
    Ok(measured)
}
