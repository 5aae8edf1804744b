//! Copies between the host's ordinary memory and the device.

use gridloom::prelude::*;

use super::{Figure, affordable, batches_of, race};
use crate::bench::inputs::Sizes;
use crate::bench::measure::Fallible;

const MOST_BYTES: usize = 256 << 20;

pub fn measure(device: &Device, sizes: &Sizes) -> Fallible<Vec<Figure>> {
    let len = affordable(device, (2 * sizes.vector).min(MOST_BYTES / size_of::<u32>()), 2);
    let sent: Vec<u32> = (0..len as u32).collect();
    let (array, mut received) = (Array::from_slice(device, &sent)?, vec![0; len]);
    let times = race(
        1,
        5,
        [
            &mut batches_of(device, || Array::from_slice(device, &sent)),
            &mut batches_of(device, || array.copy_to_slice(&mut received)),
            &mut batches_of(device, || array.to_vec()),
        ],
    )?;
    if received != sent {
        return Err("the download differs from the upload".into());
    }
    let names = ["transfers/upload", "transfers/download", "transfers/download_to_new_vec"];
    let rate = |(name, seconds)| Figure::rate(name, size_of_val(&*sent), seconds);
    Ok(names.into_iter().zip(times).map(rate).collect())
}
