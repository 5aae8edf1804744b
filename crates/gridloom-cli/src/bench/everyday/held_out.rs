//! Two more programs of each kind, in other shapes and types. They show whether a gain is general,
//! so nothing is tuned on them.

use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};

use super::programs::{neighbours, small_side};
use super::{Inputs, timed};
use crate::bench::measure::Trial;

/// A step of the wave equation, of fourth order in space.
pub fn wave(inputs: &Inputs<'_>) -> Result<Trial> {
    let shape = [inputs.scaled(6400) + 3, 6007];
    let (u, before) = (inputs.doubles(1, &shape)?, inputs.doubles(2, &shape)?);
    timed(move || {
        let far = u.slice(s![4.., 2..-2])
            + u.slice(s![..-4, 2..-2])
            + u.slice(s![2..-2, 4..])
            + u.slice(s![2..-2, ..-4]);
        let (near, middle) = (neighbours(&u.slice(s![1..-1, 1..-1])), u.slice(s![2..-2, 2..-2]));
        (1.5 * middle - before.slice(s![2..-2, 2..-2]) + 0.125 * near - 0.0078125 * far).eval()
    })
}

pub fn biharmonic(inputs: &Inputs<'_>) -> Result<Trial> {
    let u = inputs.array(1, &[inputs.scaled(32_000), 3000])?;
    let laplacian = |u: &Expr<f32>| neighbours(u) - 4.0 * u.slice(s![1..-1, 1..-1]);
    timed(move || laplacian(&laplacian(&u)).eval())
}

pub fn spin_energy(inputs: &Inputs<'_>) -> Result<Trial> {
    let spins = inputs.integers::<i16>(1, &[inputs.scaled(1280), 200, 300], 3)?;
    timed(move || {
        let pair = |axis| spins.roll(axis, 1) + spins.roll(axis, -1);
        (&spins * (pair(0) + pair(1) + pair(2))).eval()
    })
}

pub fn box_mean(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.doubles(1, &[inputs.scaled(128), 500, 700])?;
    timed(move || {
        let p = x.pad([(0, 0), (1, 1), (1, 1)], Padding::Reflect);
        let rows = p.slice(s![.., ..-2]) + p.slice(s![.., 1..-1]) + p.slice(s![.., 2..]);
        let sums = rows.slice(s![.., .., ..-2])
            + rows.slice(s![.., .., 1..-1])
            + rows.slice(s![.., .., 2..]);
        (sums / 9.0).eval()
    })
}

/// Rotary position embedding.
pub fn rotary(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(320), 2048, 128])?;
    let (cos, sin) = (inputs.array(2, &[2048, 64])?, inputs.array(3, &[2048, 64])?);
    timed(move || {
        let (a, b) = (x.slice(s![.., .., ..64]), x.slice(s![.., .., 64..]));
        Expr::concatenate(2, [&a * &cos - &b * &sin, &a * &sin + &b * &cos]).eval()
    })
}

pub fn dense_block(inputs: &Inputs<'_>) -> Result<Trial> {
    let part = |seed: u64| inputs.array(seed, &[inputs.scaled(192), 8 * seed as usize, 56, 56]);
    let parts = (1..=6).map(part).collect::<Result<Vec<_>>>()?;
    timed(move || Expr::concatenate(1, parts.iter().map(|x| (x - 0.5).maximum(0.0))).eval())
}

pub fn rms_norm(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, gain) = (inputs.doubles(1, &[inputs.scaled(9600), 5120])?, inputs.doubles(2, &[5120])?);
    timed(move || (&x / (x.square().mean_axis(1).insert_axis(1) + 1e-6).sqrt() * &gain).eval())
}

pub fn log_softmax(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(320_000), 300])?;
    timed(move || {
        let shifted = &x - x.max_axis(1).insert_axis(1);
        (&shifted - shifted.exp().sum_axis(1).insert_axis(1).ln()).eval()
    })
}

pub fn average_pool(inputs: &Inputs<'_>) -> Result<Trial> {
    let pictures = inputs.scaled(256);
    let x = inputs.array(1, &[pictures, 150, 150, 24])?;
    timed(move || x.reshape([pictures, 50, 3, 50, 3, 24]).mean_axes([2, 4]).eval())
}

pub fn unit_vectors(inputs: &Inputs<'_>) -> Result<Trial> {
    let v = inputs.doubles(1, &[inputs.scaled(1 << 24), 3])?;
    timed(move || (&v / v.square().sum_axis(1).insert_axis(1).sqrt()).eval())
}

pub fn manhattan(inputs: &Inputs<'_>) -> Result<Trial> {
    let (p, q) = (inputs.doubles(1, &[inputs.scaled(6400), 50])?, inputs.doubles(2, &[1500, 50])?);
    timed(move || (p.insert_axis(1) - &q).abs().sum_axis(2).eval())
}

pub fn min_plus(inputs: &Inputs<'_>) -> Result<Trial> {
    let (a, b) = (inputs.array(1, &[inputs.scaled(3200), 500])?, inputs.array(2, &[500, 700])?);
    timed(move || (a.insert_axis(2) + &b).min_axis(1).eval())
}

pub fn gram(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(12_800_000), 6])?;
    timed(move || x.t().matmul(&x).eval())
}

pub fn vector_matrix(inputs: &Inputs<'_>) -> Result<Trial> {
    let rows = inputs.scaled(192_000);
    let (v, m) = (inputs.doubles(1, &[rows])?, inputs.doubles(2, &[rows, 333])?);
    timed(move || v.matmul(&m).eval())
}

pub fn fir(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, taps) = (inputs.array(1, &[inputs.scaled(48_000_000)])?, inputs.array(2, &[31])?);
    timed(move || x.convolve(&taps, ConvolveMode::Valid).eval())
}

pub fn sharpen(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, filter) =
        (inputs.doubles(1, &[inputs.scaled(9600), 3001])?, inputs.doubles(2, &[3, 3])?);
    timed(move || (2.0 * &x - x.convolve(&filter, ConvolveMode::Same)).maximum(-1.0).eval())
}

pub fn band_pass(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, gains) = (inputs.array(1, &[inputs.scaled(9600), 4000])?, inputs.array(2, &[2001])?);
    timed(move || x.rfft().scale(&gains).irfft(4000).eval())
}

pub fn power_spectrum(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.doubles(1, &[inputs.scaled(320), 256, 256])?;
    timed(move || x.rfftn([1, 2]).abs().eval())
}

pub fn fine_histogram(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = (inputs.noise(1, &[inputs.scaled(48_000_000)]).cast::<f64>() * 8.0 - 4.0).eval()?;
    timed(move || x.histogram(1000, -3.0..=3.0).eval())
}

pub fn byte_counts(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.integers::<u8>(1, &[inputs.scaled(128_000_000)], 200)?;
    timed(move || x.bincount(200).eval())
}

pub fn scatter_rows(inputs: &Inputs<'_>) -> Result<Trial> {
    let count = inputs.scaled(640_000);
    let (rows, at) = (inputs.array(1, &[count, 48])?, inputs.integers::<i32>(2, &[count], 30_000)?);
    timed(move || {
        Expr::<f32>::zeros(at.device(), [30_000, 48]).scatter_add_axis(0, &at, &rows).eval()
    })
}

pub fn scatter_few(inputs: &Inputs<'_>) -> Result<Trial> {
    let shape = [inputs.scaled(32_000_000)];
    let (values, at) = (inputs.doubles(1, &shape)?, inputs.integers::<i32>(2, &shape, 1000)?);
    timed(move || Expr::<f64>::zeros(at.device(), [1000]).scatter_add(&at, &values).eval())
}

pub fn top_100(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.doubles(1, &[inputs.scaled(48_000_000)])?;
    timed(move || x.top_k(0, 100).0.eval())
}

pub fn row_medians(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(6400), 5001])?;
    timed(move || x.median_axis(1).eval())
}

pub fn nonzero(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.integers::<u8>(1, &[inputs.scaled(128_000_000)], 10)?;
    timed(move || x.eq(3).nonzero())
}

pub fn extract_sparse(inputs: &Inputs<'_>) -> Result<Trial> {
    let shape = [inputs.scaled(6400), 9000];
    let (x, y) = (inputs.doubles(1, &shape)?, inputs.array(2, &shape)?);
    timed(move || x.extract(y.lt(0.02)))
}

pub fn logistic_map(inputs: &Inputs<'_>) -> Result<Trial> {
    let rates = (inputs.noise(1, &[100 * small_side(inputs)]).cast::<f64>() + 2.0).eval()?;
    timed(move || {
        let mut x = (&rates * 0.125).eval()?;
        for _ in 0..200 {
            x.assign(&rates * &x * (1.0 - &x))?;
        }
        Ok(x)
    })
}

pub fn power_iteration(inputs: &Inputs<'_>) -> Result<Trial> {
    let n = small_side(inputs) + 44;
    let m = inputs.array(1, &[n, n])?;
    timed(move || {
        let mut v = m.slice(s![0]).eval()?;
        for _ in 0..100 {
            let next = m.matmul(&v);
            v = (&next / next.square().sum().sqrt()).eval()?;
        }
        Ok(v)
    })
}
