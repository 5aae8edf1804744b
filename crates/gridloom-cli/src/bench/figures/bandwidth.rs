//! How fast the device can move its own memory, which is the limit of a streaming workload.

use gridloom::prelude::*;

use super::{Figure, affordable, batches_of, race};
use crate::bench::inputs::{Noise, Sizes};
use crate::bench::measure::Fallible;

#[device_fn]
fn same(x: f32) -> f32 {
    x
}

#[kernel]
fn touch(x: &mut [f32]) {
    x[0] = 0.0;
}

/// Bytes read and written by the driver's copy or by a kernel's, whichever is faster.
pub fn copy_bandwidth(device: &Device, sizes: &Sizes) -> Fallible<Figure> {
    let len = affordable(device, sizes.vector, 2);
    let x = Noise::below_one(1).on(device, &[len])?;
    // Writing to storage that is shared has the driver copy it first.
    let by_driver = &mut batches_of(device, || touch(&mut x.clone()).launch(1));
    let by_kernel = &mut batches_of(device, || same::map(&x).eval());
    let [by_driver, by_kernel] = race(sizes.batch, 5, [by_driver, by_kernel])?;
    Ok(Figure::rate("copy_bandwidth", 2 * len * size_of::<f32>(), by_driver.min(by_kernel)))
}
