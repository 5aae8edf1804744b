//! Workloads that are plain array expressions, each beside its reference in `f64`.

use std::f64::consts::FRAC_1_SQRT_2;
use std::iter::StepBy;
use std::ops::Range;

use gridloom::Result;
use gridloom::prelude::*;

use super::variants::{Sample, Shapes};
use crate::bench::inputs::Noise;
use crate::bench::measure::Trial;

pub fn triad<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (n, noise) = (shapes.vector, [1, 2].map(Noise::around_one));
    let [b, c] = noise.map(|noise| shapes.input::<T>(device, noise, &[n]));
    let (b, c) = (b?, c?);
    Ok(Trial::new(
        3 * n * size_of::<T>(),
        move || eval([&b + &c * T::of(3)]),
        move |i| [T::at(noise[0], i) + 3.0 * T::at(noise[1], i)],
    ))
}

pub fn black_scholes<T: Sample + Float>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (n, noise) = (shapes.options, [1, 2, 3].map(Noise::around_one));
    let [spot, strike, years] = noise.map(|noise| shapes.input::<T>(device, noise, &[n]));
    let (spot, strike, years) = (spot?, strike?, years?);
    let call = move || {
        let cdf = |d: &Expr<T>| (d * T::of(FRAC_1_SQRT_2)).erf() * T::of(0.5) + T::of(0.5);
        let spread = years.sqrt() * T::of(0.3);
        let d1 = ((&spot / &strike).ln() + &years * T::of(0.065)) / &spread;
        let discounted = &strike * (&years * T::of(-0.02)).exp();
        let call = &spot * cdf(&d1) - &discounted * cdf(&(&d1 - spread));
        let put = &call - &spot + discounted;
        eval([call, put])
    };
    Ok(Trial::new(5 * n * size_of::<T>(), call, move |i| {
        let [spot, strike, years] = noise.map(|noise| noise.at(i));
        let cdf = |d: f64| 0.5 + 0.5 * libm::erf(d * FRAC_1_SQRT_2);
        let spread = 0.3 * years.sqrt();
        let d1 = ((spot / strike).ln() + 0.065 * years) / spread;
        let discounted = strike * (-0.02 * years).exp();
        let call = spot * cdf(d1) - discounted * cdf(d1 - spread);
        [call, call - spot + discounted]
    }))
}

pub fn distance<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (n, noise) = (shapes.vector, [1, 2].map(Noise::around_one));
    let [x, y] = noise.map(|noise| shapes.input::<T>(device, noise, &[n]));
    let (x, y) = (x?, y?);
    let call = move || eval([((&x - &y) * (&x - &y)).sum()]);
    Ok(Trial::new(2 * n * size_of::<T>(), call, move |_| {
        [(0..n).map(|i| (T::at(noise[0], i) - T::at(noise[1], i)).powi(2)).sum()]
    }))
}

/// The positions in the line along `axis` that passes through `position`.
fn line_through(position: usize, [rows, columns]: [usize; 2], axis: usize) -> StepBy<Range<usize>> {
    let column = position % columns;
    match axis {
        0 => (column..rows * columns).step_by(columns),
        _ => (position - column..position - column + columns).step_by(1),
    }
}

pub fn softmax<T: Sample + Float>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (Shapes { table, axis, .. }, noise) = (*shapes, Noise::below_one(1));
    let x = shapes.input::<T>(device, noise, &table)?;
    let call = move || {
        let e = (&x - x.max_axis(axis).insert_axis(axis)).exp();
        eval([&e / e.sum_axis(axis).insert_axis(axis)])
    };
    Ok(Trial::new(2 * table[0] * table[1] * size_of::<T>(), call, move |i| {
        let total: f64 = line_through(i, table, axis).map(|i| noise.at(i).exp()).sum();
        [noise.at(i).exp() / total]
    }))
}

pub fn standardize<T: Sample + Float>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (Shapes { table, axis, .. }, noise) = (*shapes, Noise::below_one(1));
    let x = shapes.input::<T>(device, noise, &table)?;
    let call = move || {
        let centred = &x - x.mean_axis(axis).insert_axis(axis);
        let variance = (&centred * &centred).mean_axis(axis).insert_axis(axis);
        eval([&centred / (variance + T::of(1e-5)).sqrt()])
    };
    Ok(Trial::new(2 * table[0] * table[1] * size_of::<T>(), call, move |i| {
        let line = || line_through(i, table, axis).map(|i| noise.at(i));
        let mean = line().sum::<f64>() / table[axis] as f64;
        let squares: f64 = line().map(|x| (x - mean).powi(2)).sum();
        [(noise.at(i) - mean) / (squares / table[axis] as f64 + 1e-5).sqrt()]
    }))
}

pub fn column_sums<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (table, axis, noise) = (shapes.table, 1 - shapes.axis, Noise::below_one(1));
    let x = shapes.input::<T>(device, noise, &table)?;
    let call = move || eval([(&x * &x).sum_axis(axis)]);
    Ok(Trial::new(table[0] * table[1] * size_of::<T>(), call, move |line| {
        let start = if axis == 0 { line } else { line * table[1] };
        [line_through(start, table, axis).map(|i| T::at(noise, i).powi(2)).sum()]
    }))
}

pub fn stencil<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let ([rows, columns], noise) = (shapes.field, Noise::below_one(1));
    let u = shapes.input::<T>(device, noise, &[rows, columns])?;
    let call = move || {
        let vertical = u.slice(s![..-2, 1..-1]) + u.slice(s![2.., 1..-1]);
        eval([T::quarter(vertical + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]))])
    };
    let elements = rows * columns + (rows - 2) * (columns - 2);
    Ok(Trial::new(elements * size_of::<T>(), call, move |i| {
        let centre = (i / (columns - 2) + 1) * columns + i % (columns - 2) + 1;
        let around = [centre - columns, centre + columns, centre - 1, centre + 1];
        [T::held(around.map(|i| T::at(noise, i)).iter().sum::<f64>() / 4.0)]
    }))
}

pub fn transpose_add<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let ([rows, columns], noise) = (shapes.field, [1, 2].map(Noise::below_one));
    let a = shapes.input::<T>(device, noise[0], &[rows, columns])?;
    let b = shapes.input::<T>(device, noise[1], &[columns, rows])?;
    Ok(Trial::new(
        3 * rows * columns * size_of::<T>(),
        move || eval([&a + b.t()]),
        move |i| [T::at(noise[0], i) + T::at(noise[1], i % columns * rows + i / columns)],
    ))
}

pub fn nearest<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    const AXES: usize = 8;
    let (Shapes { points: n, centres: k, .. }, noise) = (*shapes, [1, 2].map(Noise::below_one));
    let points = shapes.input::<T>(device, noise[0], &[n, AXES])?;
    let centres = shapes.input::<T>(device, noise[1], &[k, AXES])?;
    let call =
        move || eval([(points.insert_axis(1) - &centres).square().sum_axis(2).argmin_axis(1)]);
    Ok(Trial::new(n * (AXES * size_of::<T>() + size_of::<u64>()), call, move |point| {
        let distance = |centre: &usize| -> f64 {
            let gap =
                |axis| T::at(noise[0], point * AXES + axis) - T::at(noise[1], centre * AXES + axis);
            (0..AXES).map(|axis| gap(axis).powi(2)).sum()
        };
        [(0..k).min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(f64::NAN, |at| at as f64)]
    }))
}

pub fn monte_carlo<T: Sample + Float>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (device, n) = (device.clone(), shapes.vector);
    let darts = move || {
        let mut generator = Generator::seeded(1);
        (generator.uniform::<T>(&device, [n]), generator.uniform::<T>(&device, [n]))
    };
    let (x, y) = darts();
    let in_circle = |(x, y): (T, T)| x.to_f64().powi(2) + y.to_f64().powi(2) < 1.0;
    let hits = x.to_vec()?.into_iter().zip(y.to_vec()?).filter(|&dart| in_circle(dart)).count();
    let call = move || {
        let (x, y) = darts();
        eval([(&x * &x + &y * &y).lt(T::ONE).sum()])
    };
    Ok(Trial::new(0, call, move |_| [hits as f64]))
}

pub fn wide_sum<T: Sample>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    const TERMS: usize = 600;
    let (n, noise) = (shapes.wide, || (0..TERMS as u64).map(Noise::around_one));
    let terms = noise().map(|noise| shapes.input::<T>(device, noise, &[n]));
    let terms = terms.collect::<Result<Vec<_>>>()?;
    let call = move || eval([terms[1..].iter().fold(terms[0].clone(), |sum, term| sum + term)]);
    Ok(Trial::new((TERMS + 1) * n * size_of::<T>(), call, move |i| {
        [T::held(noise().map(|noise| T::at(noise, i)).sum())]
    }))
}

pub fn small_step<T: Sample + Float>(device: &Device, shapes: &Shapes) -> Result<Trial> {
    let (n, noise) = (shapes.small, [1, 2].map(Noise::around_one));
    let [x, v] = noise.map(|noise| shapes.input::<T>(device, noise, &[n]));
    let (x, v) = (x?, v?);
    let call = move || {
        let v = &v - x.sin() * T::of(0.01);
        eval([&x + &v * T::of(0.01), v])
    };
    let reference = move |i| {
        let v = noise[1].at(i) - 0.01 * noise[0].at(i).sin();
        [noise[0].at(i) + 0.01 * v, v]
    };
    Ok(Trial::new(4 * n * size_of::<T>(), call, reference).in_batches_of(1000))
}
