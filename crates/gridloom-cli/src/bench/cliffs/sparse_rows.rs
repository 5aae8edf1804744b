//! Sums the rows of a sparse matrix, so each item's loop has its own bounds.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::{Twins, is_close, randoms};

#[device_fn]
fn row_sum(starts: &[u32], values: &[f32], row: usize) -> f32 {
    let mut sum = 0.0;
    for entry in starts[row]..starts[row + 1] {
        sum += values[entry as usize];
    }
    sum
}

#[kernel]
fn row_sums(starts: &[u32], values: &[f32], sums: &mut [f32]) {
    sums[global_id(0)] = row_sum(starts, values, global_id(0));
}

pub fn even(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    twins(device, scale, |_| 16)
}

/// As many entries as [`even`] has, but half of them are in one row of every 1,024.
pub fn uneven(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    twins(device, scale, |row| if row.is_multiple_of(1024) { 8200 } else { 8 })
}

fn twins(device: &Device, scale: Scale, row_len: fn(usize) -> u32) -> Result<Twins<f32>> {
    let rows = scale.choose(64, 1 << 14, 1 << 20);
    let mut starts = vec![0];
    for row in 0..rows {
        starts.push(starts[row] + row_len(row));
    }
    let values = randoms(starts[rows] as usize, 1);
    let inputs = (Array::from_slice(device, &starts)?, Array::from_slice(device, &values)?);
    let twins = Twins::new(
        size_of_val(&*starts) + size_of_val(&*values),
        Array::zeros(device, [rows])?,
        move |sums| row_sums(&inputs.0, &inputs.1, sums).launch(rows),
        move |sums| *sums = (0..rows).map(|row| row_sum(&starts, &values, row)).collect(),
    );
    Ok(twins.roughly_if_inexact(is_close, 0))
}
