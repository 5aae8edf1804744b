//! The programs that the fuser and the algorithms are tuned on.

use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};

use super::{Inputs, softmax, timed};
use crate::bench::measure::Trial;

pub fn heat_3d(inputs: &Inputs<'_>) -> Result<Trial> {
    let u = inputs.array(1, &[inputs.scaled(512), 512, 512])?;
    timed(move || {
        let middle = u.slice(s![1..-1, 1..-1, 1..-1]);
        let around = u.slice(s![2.., 1..-1, 1..-1])
            + u.slice(s![..-2, 1..-1, 1..-1])
            + u.slice(s![1..-1, 2.., 1..-1])
            + u.slice(s![1..-1, ..-2, 1..-1])
            + u.slice(s![1..-1, 1..-1, 2..])
            + u.slice(s![1..-1, 1..-1, ..-2]);
        (&middle + 0.125 * (around - 6.0 * &middle)).eval()
    })
}

/// The sum of each inner element's four neighbours along the first two axes.
pub fn neighbours<T: Number>(u: &Expr<T>) -> Expr<T> {
    u.slice(s![2.., 1..-1])
        + u.slice(s![..-2, 1..-1])
        + u.slice(s![1..-1, 2..])
        + u.slice(s![1..-1, ..-2])
}

pub fn flux_limiter(inputs: &Inputs<'_>) -> Result<Trial> {
    let u = inputs.array(1, &[inputs.scaled(1024) + 4, 516, 160])?;
    timed(move || {
        let limited = |flux: Expr<f32>, slope: Expr<f32>| (&flux * slope).gt(0.0).select(0.0, flux);
        let laplacian = 4.0 * u.slice(s![1..-1, 1..-1]) - neighbours(&u);
        let down = limited(
            laplacian.slice(s![1.., 1..-1]) - laplacian.slice(s![..-1, 1..-1]),
            u.slice(s![2..-1, 2..-2]) - u.slice(s![1..-2, 2..-2]),
        );
        let across = limited(
            laplacian.slice(s![1..-1, 1..]) - laplacian.slice(s![1..-1, ..-1]),
            u.slice(s![2..-2, 2..-1]) - u.slice(s![2..-2, 1..-2]),
        );
        let outflow = down.slice(s![1..]) - down.slice(s![..-1]) + across.slice(s![.., 1..])
            - across.slice(s![.., ..-1]);
        (u.slice(s![2..-2, 2..-2]) - 0.1 * outflow).eval()
    })
}

pub fn life(inputs: &Inputs<'_>) -> Result<Trial> {
    let cells = inputs.noise(1, &[inputs.scaled(16384), 8192]).gt(0.6).cast::<u8>().eval()?;
    timed(move || {
        let column = &cells + cells.roll(0, 1) + cells.roll(0, -1);
        let around = &column + column.roll(1, 1) + column.roll(1, -1) - &cells;
        (around.eq(3) | (around.eq(2) & cells.eq(1))).cast::<u8>().eval()
    })
}

pub fn sobel(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(8192), 8192])?;
    timed(move || {
        let p = x.pad([(1, 1), (1, 1)], Padding::Edge);
        let dx = p.slice(s![.., 2..]) - p.slice(s![.., ..-2]);
        let dy = p.slice(s![2..]) - p.slice(s![..-2]);
        let gx = dx.slice(s![..-2]) + 2.0 * dx.slice(s![1..-1]) + dx.slice(s![2..]);
        let gy = dy.slice(s![.., ..-2]) + 2.0 * dy.slice(s![.., 1..-1]) + dy.slice(s![.., 2..]);
        (gx.square() + gy.square()).sqrt().eval()
    })
}

/// A step of the lattice Boltzmann method: collision, and then streaming.
pub fn lattice(inputs: &Inputs<'_>) -> Result<Trial> {
    let f = (inputs.noise(1, &[9, inputs.scaled(4096), 4096]) + 0.5).eval()?;
    let (ex, ey) = ([0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]);
    let column = |values: [f32; 9]| Array::from_shape(inputs.device, [9, 1, 1], &values);
    let (cx, cy) = (column(ex.map(|it| it as f32))?, column(ey.map(|it| it as f32))?);
    let w = column([16., 4., 4., 4., 4., 1., 1., 1., 1.].map(|it: f32| it / 36.0))?;
    timed(move || {
        let rho = f.sum_axis(0);
        let (ux, uy) = ((&f * &cx).sum_axis(0) / &rho, (&f * &cy).sum_axis(0) / &rho);
        let cu = 3.0 * (&cx * &ux + &cy * &uy);
        let even = &w * &rho * (1.0 + &cu + 0.5 * cu.square() - 1.5 * (ux.square() + uy.square()));
        let after = &f + 0.6 * (even - &f);
        Expr::stack(0, (0..9).map(|i| after.slice(s![i]).roll(0, ey[i]).roll(1, ex[i]))).eval()
    })
}

/// With a GELU after it.
pub fn layer_norm(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(131_072), 768])?;
    let (gain, bias) = (inputs.array(2, &[768])?, inputs.array(3, &[768])?);
    timed(move || {
        let spread = (x.var_axis(1, 0).insert_axis(1) + 1e-5).sqrt();
        let y = (&x - x.mean_axis(1).insert_axis(1)) / spread * &gain + &bias;
        (0.5 * &y * (1.0 + (0.797_884_6 * (&y + 0.044_715 * &y * &y * &y)).tanh())).eval()
    })
}

pub fn cross_entropy(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(4096), 32_000])?;
    let labels = inputs.integers::<i32>(2, &[inputs.scaled(4096), 1], 32_000)?;
    timed(move || {
        let top = x.max_axis(1).insert_axis(1);
        let total = (&x - &top).exp().sum_axis(1).insert_axis(1);
        (total.ln() + top - x.take_along_axis(1, &labels)).eval()
    })
}

pub fn max_pool(inputs: &Inputs<'_>) -> Result<Trial> {
    let pictures = inputs.scaled(128);
    let x = inputs.array(1, &[pictures, 64, 128, 128])?;
    timed(move || x.reshape([pictures, 64, 64, 2, 64, 2]).max_axes([3, 5]).eval())
}

pub fn grey(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.integers::<u8>(1, &[inputs.scaled(8192), 8192, 3], 256)?;
    let weights = Array::from_slice(inputs.device, &[0.25f32, 0.625, 0.125])?;
    timed(move || (x.cast::<f32>() * &weights).sum_axis(2).cast::<u8>().eval())
}

pub fn channels_last(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(256), 3, 448, 448])?;
    timed(move || x.permuted_axes([0, 2, 3, 1]).eval())
}

pub fn embedding(inputs: &Inputs<'_>) -> Result<Trial> {
    let table = inputs.array(1, &[1 << 18, 128])?;
    let words = inputs.integers::<i32>(2, &[inputs.scaled(1 << 20)], 1 << 18)?;
    timed(move || table.take_axis(0, &words).eval())
}

pub fn distances(inputs: &Inputs<'_>) -> Result<Trial> {
    let (p, q) = (inputs.array(1, &[inputs.scaled(8192), 32])?, inputs.array(2, &[4096, 32])?);
    timed(move || (p.insert_axis(1) - &q).square().sum_axis(2).sqrt().eval())
}

pub fn normal_equations(inputs: &Inputs<'_>) -> Result<Trial> {
    let (m, x) = (inputs.array(1, &[inputs.scaled(16384), 8192])?, inputs.array(2, &[8192])?);
    timed(move || m.matmul(&x).matmul(&m).eval())
}

pub fn covariance(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(1 << 20), 64])?;
    timed(move || {
        let centred = &x - x.mean_axis(0);
        centred.t().matmul(&centred).eval()
    })
}

pub fn small_matmuls(inputs: &Inputs<'_>) -> Result<Trial> {
    let shape = [inputs.scaled(131_072), 16, 16];
    let (p, q) = (inputs.array(1, &shape)?, inputs.array(2, &shape)?);
    timed(move || p.matmul(&q).eval())
}

pub fn mlp(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(16384) / inputs.shrink.min(4), 256])?;
    let first = (inputs.noise(2, &[256, 1024]) - 0.5).eval()?;
    let (second, bias) = (inputs.array(3, &[1024, 16])?, inputs.array(1, &[1024])?);
    timed(move || softmax((x.matmul(&first) + &bias).maximum(0.0).matmul(&second) * 0.01, 1).eval())
}

pub fn attention(inputs: &Inputs<'_>) -> Result<Trial> {
    let shape = [inputs.scaled(64), 1024, 64];
    let (q, k, v) = (inputs.array(1, &shape)?, inputs.array(2, &shape)?, inputs.array(3, &shape)?);
    timed(move || softmax(q.matmul(k.permuted_axes([0, 2, 1])) * 0.125, 2).matmul(&v).eval())
}

pub fn blur_5x5(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, filter) = (inputs.array(1, &[inputs.scaled(8192), 8192])?, inputs.array(2, &[5, 5])?);
    timed(move || x.convolve(&filter, ConvolveMode::Same).eval())
}

pub fn spectrogram(inputs: &Inputs<'_>) -> Result<Trial> {
    let (x, window) = (inputs.array(1, &[inputs.scaled(65536), 1024])?, inputs.array(2, &[1024])?);
    timed(move || (&x * &window).rfft().abs().eval())
}

pub fn histogram(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(1 << 26)])?;
    timed(move || x.histogram(256, 0.0..=1.0).eval())
}

const PLACES: usize = 1 << 20;

fn values_and_places(inputs: &Inputs<'_>) -> Result<(Array<f32>, Array<i32>)> {
    let shape = [inputs.scaled(1 << 26)];
    Ok((inputs.array(1, &shape)?, inputs.integers(2, &shape, PLACES)?))
}

pub fn scatter_add(inputs: &Inputs<'_>) -> Result<Trial> {
    let (values, at) = values_and_places(inputs)?;
    timed(move || Expr::<f32>::zeros(at.device(), [PLACES]).scatter_add(&at, &values).eval())
}

pub fn add_at(inputs: &Inputs<'_>) -> Result<Trial> {
    let (values, at) = values_and_places(inputs)?;
    timed(move || {
        let mut totals = Array::<f32>::zeros(at.device(), [PLACES])?;
        totals.add_at(&at, &values).map(|()| totals)
    })
}

pub fn top_k(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(2048), 32_000])?;
    timed(move || x.top_k(1, 10).0.eval())
}

pub fn median(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(1 << 26) + 1])?;
    timed(move || x.median().eval())
}

pub fn argsort(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(1 << 25)])?;
    timed(move || x.argsort(0).eval())
}

pub fn extract(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(1 << 27)])?;
    timed(move || x.extract(x.gt(0.5)))
}

pub fn integral_image(inputs: &Inputs<'_>) -> Result<Trial> {
    let x = inputs.array(1, &[inputs.scaled(8192), 8192])?;
    timed(move || x.cumsum(0).cumsum(1).eval())
}

/// The side of the arrays that take many small steps.
pub fn small_side(inputs: &Inputs<'_>) -> usize {
    if inputs.shrink > 1 { 256 } else { 1024 }
}

/// Floyd and Warshall's algorithm.
pub fn shortest_paths(inputs: &Inputs<'_>) -> Result<Trial> {
    let n = small_side(inputs);
    let edges = inputs.array(1, &[n, n])?;
    timed(move || {
        let mut p = edges.clone();
        for i in 0..n {
            p.assign(p.minimum(p.slice(s![.., i..i + 1]) + p.slice(s![i..i + 1])))?;
        }
        Ok(p)
    })
}

pub fn jacobi_steps(inputs: &Inputs<'_>) -> Result<Trial> {
    let start = inputs.array(1, &[small_side(inputs), 1024])?;
    timed(move || {
        let mut u = start.clone();
        for _ in 0..100 {
            u.assign_slice(s![1..-1, 1..-1], 0.25 * neighbours(&u))?;
        }
        Ok(u)
    })
}
