//! The fusion rows: plain expressions, as they usually come and in awkward variants.

mod expressions;
mod variants;

use std::collections::BTreeMap;

use gridloom::{Device, Result};

use self::expressions::*;
use self::variants::{Shapes, Variant};
use super::inputs::Sizes;
use super::measure::Trial;
use super::workload::Workload;

type Row = (&'static str, fn(&Device, &Shapes) -> Result<Trial>);

macro_rules! rows {
    ($T:ty: $($name:ident)*) => {
        &[$((stringify!($name), $name::<$T>)),*]
    };
}

macro_rules! every_row {
    ($T:ty) => {
        rows!($T: triad black_scholes distance softmax standardize column_sums stencil transpose_add
            nearest monte_carlo wide_sum small_step)
    };
}

const STREAMING: &[Row] =
    rows!(f32: triad black_scholes distance softmax standardize column_sums stencil transpose_add);
const TWO_AXES: &[Row] = rows!(f32: softmax standardize column_sums stencil transpose_add);
const ALONG_AN_AXIS: &[Row] = rows!(f32: softmax standardize column_sums);
const IN_BYTES: &[Row] =
    rows!(u8: triad distance column_sums stencil transpose_add nearest wide_sum);

/// Each variant, with its name and the rows that it makes a difference to.
const AWKWARD: &[(&str, Variant, &[Row])] = &[
    ("prime", Variant::Prime, every_row!(f32)),
    ("3_columns", Variant::Columns(3), TWO_AXES),
    ("100_columns", Variant::Columns(100), TWO_AXES),
    ("50257_columns", Variant::Columns(50_257), TWO_AXES),
    ("million_by_7", Variant::MillionRowsOfSeven, TWO_AXES),
    ("offset", Variant::Offset, STREAMING),
    ("reversed", Variant::Reversed, STREAMING),
    ("other_axis", Variant::OtherAxis, ALONG_AN_AXIS),
    ("f64", Variant::Plain, every_row!(f64)),
    ("u8", Variant::Plain, IN_BYTES),
];

pub fn workloads() -> Vec<Workload> {
    let rows: &[Row] = every_row!(f32);
    rows.iter().map(|&row| workload(row.0.to_owned(), row, Variant::Plain)).collect()
}

pub fn awkward_workloads() -> Vec<Workload> {
    let each = |&(suffix, variant, rows): &(&'static str, Variant, &'static [Row])| {
        rows.iter().map(move |&row| workload(format!("{}/{suffix}", row.0), row, variant))
    };
    AWKWARD.iter().flat_map(each).collect()
}

/// The shapes of each variant by its name, which is empty for the plain rows.
pub fn shapes_by_variant(sizes: &Sizes) -> BTreeMap<&'static str, Shapes> {
    let awkward = AWKWARD.iter().map(|&(name, variant, _)| (name, variant.shapes(sizes)));
    awkward.chain([("", Variant::Plain.shapes(sizes))]).collect()
}

fn workload(name: String, (_, prepare): Row, variant: Variant) -> Workload {
    Workload::new(name, move |device, sizes| prepare(device, &variant.shapes(sizes)))
}
