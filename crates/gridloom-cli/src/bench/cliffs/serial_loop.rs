//! A long loop in which each step needs the last, run by few items.

use std::hint::black_box;

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

#[device_fn]
fn scramble(mut x: u32, steps: u32) -> u32 {
    for _ in 0..steps {
        x = (x ^ (x >> 7)).wrapping_mul(2_654_435_761);
    }
    x
}

#[kernel]
fn serial_loop(steps: u32, output: &mut [u32]) {
    output[global_id(0)] = scramble(global_id(0) as u32, steps);
}

/// The steps of all the items together are the same for any `ITEMS`.
pub fn twins<const ITEMS: usize>(device: &Device, scale: Scale) -> Result<Twins<u32>> {
    let steps = (scale.choose(1 << 11, 1 << 19, 1 << 19) / ITEMS) as u32;
    Ok(Twins::new(
        0,
        Array::zeros(device, [ITEMS])?,
        move |output| serial_loop(steps, output).launch(ITEMS),
        move |output| {
            // Item 0 stays at 0, so the compiler would drop its loop if it knew of no other.
            *output = (0..black_box(ITEMS as u32)).map(|item| scramble(item, steps)).collect();
        },
    ))
}
