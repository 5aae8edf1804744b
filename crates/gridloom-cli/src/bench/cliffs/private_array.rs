//! Each item zeroes a private array of 1 KiB, and uses two elements of it.

use std::hint::black_box;

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

#[device_fn]
fn store_and_load(item: usize) -> u32 {
    let mut scratch = [0u32; 256];
    scratch[item % 7] = item as u32;
    scratch[item % 5]
}

#[kernel]
fn private_array(output: &mut [u32]) {
    output[global_id(0)] = store_and_load(global_id(0));
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<u32>> {
    let len = scale.choose(100, 100_000, 6_400_000);
    Ok(Twins::new(
        0,
        Array::zeros(device, [len])?,
        move |output| private_array(output).launch(len),
        move |output| *output = (0..len).map(|item| store_and_load(black_box(item))).collect(),
    ))
}
