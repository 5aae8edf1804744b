//! The running sum of one long vector.

use gridloom::Result;
use gridloom::prelude::*;

use super::Workload;
use super::inputs::{Noise, Sizes};
use super::measure::Trial;

pub fn workload() -> Workload {
    Workload::new("cumsum", cumsum)
}

fn cumsum(device: &Device, &Sizes { vector: n, .. }: &Sizes) -> Result<Trial> {
    const BLOCK: usize = 1 << 12;
    let noise = Noise::around_one(1);
    let x = noise.on(device, &[n])?;
    let total = move |range: std::ops::Range<usize>| range.map(|i| noise.at(i)).sum::<f64>();
    let blocks: Vec<f64> =
        (0..n / BLOCK).map(|block| total(block * BLOCK..(block + 1) * BLOCK)).collect();
    let reference =
        move |i| [blocks[..i / BLOCK].iter().sum::<f64>() + total(i / BLOCK * BLOCK..i + 1)];
    Ok(Trial::new(2 * n * size_of::<f32>(), move || eval([x.cumsum(0)]), reference))
}
