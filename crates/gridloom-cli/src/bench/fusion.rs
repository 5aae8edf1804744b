//! Workloads that are plain array expressions, each beside its reference in `f64`.

use std::f64::consts::FRAC_1_SQRT_2;

use gridloom::Result;
use gridloom::prelude::*;

use super::Workload;
use super::inputs::{Noise, Sizes};
use super::measure::Trial;

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("triad", triad),
        Workload::new("black_scholes", black_scholes),
        Workload::new("distance", distance),
        Workload::new("softmax", softmax),
        Workload::new("standardize", standardize),
        Workload::new("column_sums", column_sums),
        Workload::new("stencil", stencil),
        Workload::new("transpose_add", transpose_add),
        Workload::new("nearest", nearest),
        Workload::new("monte_carlo", monte_carlo),
        Workload::new("wide_sum", wide_sum),
        Workload::new("small_step", small_step),
        Workload::new("cumsum", cumsum),
    ]
}

fn triad(device: &Device, &Sizes { vector: n, .. }: &Sizes) -> Result<Trial> {
    let noise = [1, 2].map(Noise::around_one);
    let (b, c) = (noise[0].on(device, &[n])?, noise[1].on(device, &[n])?);
    Ok(Trial::new(
        3 * n,
        move || eval([&b + 3.0 * &c]),
        move |i| [noise[0].at(i) + 3.0 * noise[1].at(i)],
    ))
}

fn black_scholes(device: &Device, sizes: &Sizes) -> Result<Trial> {
    let (n, noise) = (sizes.vector / 4, [1, 2, 3].map(Noise::around_one));
    let [spot, strike, years] = noise.map(|noise| noise.on(device, &[n]));
    let (spot, strike, years) = (spot?, strike?, years?);
    let call = move || {
        let cdf = |d: &Expr<f32>| 0.5 + 0.5 * (d * FRAC_1_SQRT_2 as f32).erf();
        let spread = 0.3 * years.sqrt();
        let d1 = ((&spot / &strike).ln() + 0.065 * &years) / &spread;
        let discounted = &strike * (-0.02f32 * &years).exp();
        let call = &spot * cdf(&d1) - &discounted * cdf(&(&d1 - spread));
        let put = &call - &spot + discounted;
        eval([call, put])
    };
    Ok(Trial::new(5 * n, call, move |i| {
        let [spot, strike, years] = noise.map(|noise| noise.at(i));
        let cdf = |d: f64| 0.5 + 0.5 * libm::erf(d * FRAC_1_SQRT_2);
        let spread = 0.3 * years.sqrt();
        let d1 = ((spot / strike).ln() + 0.065 * years) / spread;
        let discounted = strike * (-0.02 * years).exp();
        let call = spot * cdf(d1) - discounted * cdf(d1 - spread);
        [call, call - spot + discounted]
    }))
}

fn distance(device: &Device, &Sizes { vector: n, .. }: &Sizes) -> Result<Trial> {
    let noise = [1, 2].map(Noise::around_one);
    let (x, y) = (noise[0].on(device, &[n])?, noise[1].on(device, &[n])?);
    let call = move || eval([((&x - &y) * (&x - &y)).sum()]);
    Ok(Trial::new(2 * n, call, move |_| {
        [(0..n).map(|i| (noise[0].at(i) - noise[1].at(i)).powi(2)).sum()]
    }))
}

/// The values of the row that holds `position`.
fn row_around(noise: Noise, position: usize, columns: usize) -> impl Iterator<Item = f64> {
    (0..columns).map(move |column| noise.at(position / columns * columns + column))
}

fn softmax(device: &Device, &Sizes { rows, columns, .. }: &Sizes) -> Result<Trial> {
    let noise = Noise::below_one(1);
    let x = noise.on(device, &[rows, columns])?;
    let call = move || {
        let e = (&x - x.max_axis(1).insert_axis(1)).exp();
        eval([&e / e.sum_axis(1).insert_axis(1)])
    };
    Ok(Trial::new(2 * rows * columns, call, move |i| {
        [noise.at(i).exp() / row_around(noise, i, columns).map(f64::exp).sum::<f64>()]
    }))
}

fn standardize(device: &Device, &Sizes { rows, columns, .. }: &Sizes) -> Result<Trial> {
    let noise = Noise::below_one(1);
    let x = noise.on(device, &[rows, columns])?;
    let call = move || {
        let centred = &x - x.mean_axis(1).insert_axis(1);
        eval([&centred / ((&centred * &centred).mean_axis(1).insert_axis(1) + 1e-5).sqrt()])
    };
    Ok(Trial::new(2 * rows * columns, call, move |i| {
        let mean = row_around(noise, i, columns).sum::<f64>() / columns as f64;
        let squares: f64 = row_around(noise, i, columns).map(|x| (x - mean).powi(2)).sum();
        [(noise.at(i) - mean) / (squares / columns as f64 + 1e-5).sqrt()]
    }))
}

fn column_sums(device: &Device, &Sizes { rows, columns, .. }: &Sizes) -> Result<Trial> {
    let noise = Noise::below_one(1);
    let x = noise.on(device, &[rows, columns])?;
    Ok(Trial::new(
        rows * columns,
        move || eval([(&x * &x).sum_axis(0)]),
        move |column| [(0..rows).map(|row| noise.at(row * columns + column).powi(2)).sum()],
    ))
}

fn stencil(device: &Device, &Sizes { side, .. }: &Sizes) -> Result<Trial> {
    let noise = Noise::below_one(1);
    let u = noise.on(device, &[side, side])?;
    let call = move || {
        let vertical = u.slice(s![..-2, 1..-1]) + u.slice(s![2.., 1..-1]);
        eval([0.25 * (vertical + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]))])
    };
    Ok(Trial::new(2 * side * side, call, move |i| {
        let centre = (i / (side - 2) + 1) * side + i % (side - 2) + 1;
        [[centre - side, centre + side, centre - 1, centre + 1]
            .map(|at| noise.at(at))
            .iter()
            .sum::<f64>()
            / 4.0]
    }))
}

fn transpose_add(device: &Device, &Sizes { side, .. }: &Sizes) -> Result<Trial> {
    let noise = [1, 2].map(Noise::below_one);
    let (a, b) = (noise[0].on(device, &[side, side])?, noise[1].on(device, &[side, side])?);
    Ok(Trial::new(
        3 * side * side,
        move || eval([&a + b.t()]),
        move |i| [noise[0].at(i) + noise[1].at(i % side * side + i / side)],
    ))
}

fn nearest(device: &Device, &Sizes { points: n, .. }: &Sizes) -> Result<Trial> {
    const CENTRES: usize = 64;
    const AXES: usize = 8;
    let noise = [1, 2].map(Noise::below_one);
    let (points, centres) =
        (noise[0].on(device, &[n, AXES])?, noise[1].on(device, &[CENTRES, AXES])?);
    let call =
        move || eval([(points.insert_axis(1) - &centres).square().sum_axis(2).argmin_axis(1)]);
    Ok(Trial::new(n * (AXES + 2), call, move |point| {
        let distance = |centre: &usize| -> f64 {
            let gap = |axis| noise[0].at(point * AXES + axis) - noise[1].at(centre * AXES + axis);
            (0..AXES).map(|axis| gap(axis).powi(2)).sum()
        };
        [(0..CENTRES)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .map_or(f64::NAN, |at| at as f64)]
    }))
}

fn monte_carlo(device: &Device, &Sizes { vector: n, .. }: &Sizes) -> Result<Trial> {
    let device = device.clone();
    let darts = move || {
        let mut generator = Generator::seeded(1);
        (generator.uniform::<f32>(&device, [n]), generator.uniform::<f32>(&device, [n]))
    };
    let (x, y) = darts();
    let in_circle = |(x, y): (f32, f32)| f64::from(x).hypot(y.into()) < 1.0;
    let hits = x.to_vec()?.into_iter().zip(y.to_vec()?).filter(|&dart| in_circle(dart)).count();
    let call = move || {
        let (x, y) = darts();
        eval([(&x * &x + &y * &y).lt(1.0).sum()])
    };
    Ok(Trial::new(0, call, move |_| [hits as f64]))
}

fn wide_sum(device: &Device, &Sizes { wide: n, .. }: &Sizes) -> Result<Trial> {
    const TERMS: usize = 600;
    let noise = || (0..TERMS as u64).map(Noise::around_one);
    let terms = noise().map(|noise| noise.on(device, &[n])).collect::<Result<Vec<_>>>()?;
    let call =
        move || eval([terms[1..].iter().fold(Expr::clone(&terms[0]), |sum, term| sum + term)]);
    Ok(Trial::new((TERMS + 1) * n, call, move |i| [noise().map(|noise| noise.at(i)).sum()]))
}

fn small_step(device: &Device, _: &Sizes) -> Result<Trial> {
    const N: usize = 4096;
    let noise = [1, 2].map(Noise::around_one);
    let (x, v) = (noise[0].on(device, &[N])?, noise[1].on(device, &[N])?);
    let call = move || {
        let v = &v - 0.01 * x.sin();
        eval([&x + 0.01 * &v, v])
    };
    let reference = move |i| {
        let v = noise[1].at(i) - 0.01 * noise[0].at(i).sin();
        [noise[0].at(i) + 0.01 * v, v]
    };
    Ok(Trial::new(4 * N, call, reference).in_batches_of(1000))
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
    Ok(Trial::new(2 * n, move || eval([x.cumsum(0)]), reference))
}
