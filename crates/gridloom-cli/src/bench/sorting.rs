//! Sorting one long vector.

use gridloom::Result;
use gridloom::prelude::*;

use super::Workload;
use super::inputs::{Noise, Sizes};
use super::measure::Trial;

pub fn workload() -> Workload {
    Workload::new("sort", sort)
}

fn sort(device: &Device, sizes: &Sizes) -> Result<Trial> {
    let (noise, len) = (Noise::around_one(1), sizes.sorted);
    let x = noise.on(device, &[len])?;
    let mut expected: Vec<f32> = (0..len).map(|position| noise.at(position) as f32).collect();
    expected.sort_unstable_by(f32::total_cmp);
    Ok(Trial::new(
        2 * len * size_of::<f32>(),
        move || eval([x.sort(0)]),
        move |position| [expected[position].into()],
    ))
}
