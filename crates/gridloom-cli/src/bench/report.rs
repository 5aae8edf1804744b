//! What a run measured, as tables or as JSON.

use std::io::Write;

use gridloom::Device;
use serde_json::json;

use super::figures::Figure;
use super::measure::Measurement;
use crate::{Outcome, table};

#[derive(Default)]
pub struct Report {
    pub rows: Vec<Row>,
    pub figures: Vec<Figure>,
}

pub struct Row {
    pub name: String,
    pub measurement: Measurement,
    /// The device's, in GB/s.
    pub copy_bandwidth: f64,
}

impl Row {
    fn microseconds(&self) -> f64 {
        self.measurement.per_call.as_nanos() as f64 / 1e3
    }

    fn first_milliseconds(&self) -> f64 {
        self.measurement.first_call.as_micros() as f64 / 1e3
    }

    fn gigabytes_a_second(&self) -> Option<f64> {
        let bytes = self.measurement.bytes;
        (bytes > 0).then(|| bytes as f64 / self.microseconds() / 1e3)
    }

    fn percent_of_copy(&self) -> Option<f64> {
        Some(100.0 * self.gigabytes_a_second()? / self.copy_bandwidth)
    }

    fn extra_memory_percent(&self) -> Option<f64> {
        let memory = self.measurement.memory;
        (memory.needed > 0).then(|| 100.0 * memory.extra as f64 / memory.needed as f64)
    }
}

impl Report {
    pub fn write_json(&self, device: &Device, out: &mut impl Write) -> Outcome {
        let workloads = self.rows.iter().map(|row| {
            json!({
                "name": row.name,
                "microseconds": row.microseconds(),
                "first_call_milliseconds": row.first_milliseconds(),
                "checksum": row.measurement.checksum,
                "bytes": row.measurement.bytes,
                "percent_of_copy_bandwidth": row.percent_of_copy(),
                "extra_memory_bytes": row.measurement.memory.extra,
                "extra_memory_percent": row.extra_memory_percent(),
            })
        });
        let figures = (self.figures.iter()).map(
            |Figure { name, value, unit }| json!({ "name": name, "value": value, "unit": unit }),
        );
        let document = json!({
            "device": device.info().id(),
            "name": device.name(),
            "workloads": workloads.collect::<Vec<_>>(),
            "figures": figures.collect::<Vec<_>>(),
        });
        Ok(writeln!(out, "{document:#}")?)
    }

    pub fn write_tables(&self, device: &Device, out: &mut impl Write) -> Outcome {
        writeln!(out, "{device}: {}", device.name())?;
        let headings =
            ["workload", "µs a call", "GB/s", "% of a copy", "extra memory", "first call, ms"];
        let workloads = self.rows.iter().map(|row| {
            [
                row.name.clone(),
                format!("{:.1}", row.microseconds()),
                row.gigabytes_a_second().map_or(String::new(), |rate| format!("{rate:.1}")),
                row.percent_of_copy().map_or(String::new(), |percent| format!("{percent:.0}")),
                row.extra_memory_percent().map_or(String::new(), |percent| {
                    format!("{} B, {percent:.2}%", row.measurement.memory.extra)
                }),
                format!("{:.1}", row.first_milliseconds()),
            ]
        });
        write_table(out, headings, workloads)?;
        let figures = (self.figures.iter())
            .map(|Figure { name, value, unit }| [name.clone(), format!("{value:.2} {unit}")]);
        write_table(out, ["figure", "value"], figures)
    }
}

/// Writes nothing if there are no rows.
fn write_table<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Outcome {
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        writeln!(out)?;
        table::write(out, &rows)?;
    }
    Ok(())
}
