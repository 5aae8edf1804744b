//! `gridloom devices`: what this machine offers.

use std::io::{self, Write};

use gridloom::{Device, DeviceInfo, Limits, Survey};
use serde_json::{Value, json};

use crate::{Outcome, table};

#[derive(clap::Args)]
pub struct Options {
    /// Show every limit and feature
    #[arg(short, long)]
    verbose: bool,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Outcome {
    let survey = Device::survey();
    // The list matters most when a variable names the wrong device, so the error waits for it.
    let best = Device::best();
    let default = best.as_ref().ok().map(|device| device.info().id());
    if options.json {
        writeln!(out, "{:#}", document(&survey, default))?;
    } else {
        if options.verbose {
            write_details(out, &survey)?;
        } else {
            write_summary(out, &survey)?;
        }
        for (api, reason) in survey.unavailable() {
            writeln!(out, "{api}: {reason}")?;
        }
        if let Ok(device) = &best {
            writeln!(out, "default: {device}")?;
        }
    }
    best?;
    Ok(())
}

fn write_summary(out: &mut impl Write, survey: &Survey) -> io::Result<()> {
    let heading = ["ID", "KIND", "NAME", "PLATFORM", "UNITS", "MEMORY", "GROUP", "LOCAL", "F64"];
    let mut rows = vec![heading.map(String::from)];
    rows.extend(survey.devices().iter().map(|device| {
        let limits = device.limits();
        [
            device.id().into(),
            device.kind().to_string(),
            device.name().into(),
            device.platform().into(),
            device.compute_units().to_string(),
            binary_size(limits.memory_bytes()),
            limits.group_size().to_string(),
            binary_size(limits.local_bytes()),
            text(&limits.has_f64().into()),
        ]
    }));
    table::write(out, &rows)?;
    writeln!(out)
}

fn write_details(out: &mut impl Write, survey: &Survey) -> io::Result<()> {
    for device in survey.devices() {
        writeln!(out, "{}", device.id())?;
        let rows: Vec<_> = (facts(device).into_iter().chain(limits(device.limits())))
            .map(|(name, value)| [format!("  {name}"), text(&value)])
            .collect();
        table::write(out, &rows)?;
        writeln!(out)?;
    }
    Ok(())
}

fn document(survey: &Survey, default: Option<&str>) -> Value {
    let device = |device: &DeviceInfo| {
        let id = ("id", device.id().into());
        let limits = ("limits", Value::from_iter(limits(device.limits())));
        Value::from_iter([id].into_iter().chain(facts(device)).chain([limits]))
    };
    let reason =
        |(api, reason): (gridloom::Api, _)| json!({"api": api.to_string(), "reason": reason});
    json!({
        "default": default,
        "devices": Value::from_iter(survey.devices().iter().map(device)),
        "unavailable": Value::from_iter(survey.unavailable().map(reason)),
    })
}

fn facts(device: &DeviceInfo) -> Vec<(&'static str, Value)> {
    vec![
        ("name", device.name().into()),
        ("api", device.api().to_string().into()),
        ("kind", device.kind().to_string().into()),
        ("platform", device.platform().into()),
        ("version", device.version().into()),
        ("compute_units", device.compute_units().into()),
        ("departures", device.departures().iter().map(ToString::to_string).collect()),
    ]
}

fn limits(limits: &Limits) -> Vec<(&'static str, Value)> {
    // Many readers of JSON would round the largest integer.
    let bound = |limit: usize| Value::from((limit != usize::MAX).then_some(limit));
    vec![
        ("group_size", bound(limits.group_size())),
        ("group_extents", Value::from_iter(limits.group_extents().map(bound))),
        ("group_counts", Value::from_iter(limits.group_counts().map(bound))),
        ("launch_items", bound(limits.launch_items())),
        ("local_bytes", bound(limits.local_bytes())),
        ("private_bytes", bound(limits.private_bytes())),
        ("parameter_bytes", bound(limits.parameter_bytes())),
        ("parameter_count", bound(limits.parameter_count())),
        ("constant_bytes", bound(limits.constant_bytes())),
        ("allocation_bytes", bound(limits.allocation_bytes())),
        ("memory_bytes", bound(limits.memory_bytes())),
        ("subgroup_width", bound(limits.subgroup_width())),
        ("f64", limits.has_f64().into()),
        ("atomics_64", limits.has_atomics_64().into()),
    ]
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "unlimited".into(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        number => number.to_string(),
    }
}

fn binary_size(bytes: usize) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog(1024);
    let amount = bytes as f64 / 1024f64.powi(power as i32);
    format!("{} {}", (amount * 10.0).round() / 10.0, UNITS[power as usize])
}
