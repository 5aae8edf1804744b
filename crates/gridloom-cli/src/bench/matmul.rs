//! The product of two square matrices.

use gridloom::Result;
use gridloom::prelude::*;

use super::Workload;
use super::inputs::{Noise, Sizes};
use super::measure::Trial;

pub fn workload() -> Workload {
    Workload::new("matmul", matmul)
}

fn matmul(device: &Device, &Sizes { matrix: n, .. }: &Sizes) -> Result<Trial> {
    let noise = [1, 2].map(Noise::around_one);
    let (a, b) = (noise[0].on(device, &[n, n])?, noise[1].on(device, &[n, n])?);
    Ok(Trial::new(
        3 * n * n * size_of::<f32>(),
        move || eval([a.matmul(&b)]),
        move |i| [(0..n).map(|k| noise[0].at(i / n * n + k) * noise[1].at(k * n + i % n)).sum()],
    ))
}
