//! Convolution by Fourier transforms, and the choice between that and direct sums.

use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};

/// Three transforms of `n` elements take about as long as this many products for each `n log2 n`.
const PRODUCTS_FOR_EACH_BUTTERFLY: f64 = 12.0;

pub fn fastest<T: ComplexPart>(
    signal: &Expr<T>,
    filter: &Expr<T>,
    mode: ConvolveMode,
) -> Result<Expr<T>> {
    let direct = signal.convolve(filter, mode);
    let (kept, taps) = (direct.shape()?, filter.shape()?);
    let batch = kept.len() - taps.len();
    let samples = &signal.shape()?[batch..];
    let size = |shape: &[usize]| shape.iter().map(|&len| len as f64).product::<f64>();

    let products = size(&kept[batch..]) * size(taps).min(size(samples));
    let transformed = size(&transform_lengths(samples, taps));
    if products <= PRODUCTS_FOR_EACH_BUTTERFLY * transformed * transformed.log2() {
        return Ok(direct);
    }
    by_transforms(signal, filter, mode)
}

pub fn by_transforms<T: ComplexPart>(
    signal: &Expr<T>,
    filter: &Expr<T>,
    mode: ConvolveMode,
) -> Result<Expr<T>> {
    // This is never computed. It checks the operands, and has the result's shape.
    let direct = signal.convolve(filter, mode);
    let (kept, taps) = (direct.shape()?, filter.shape()?);
    let batch = kept.len() - taps.len();
    let samples = &signal.shape()?[batch..];
    let lengths = transform_lengths(samples, taps);

    let spectrum = |x: &Expr<T>, first: usize, extents: &[usize]| {
        let growth = extents.iter().zip(&lengths).map(|(extent, len)| (0, len - extent));
        let widths: Vec<_> = std::iter::repeat_n((0, 0), first).chain(growth).collect();
        x.pad(&widths, Padding::Constant(T::ZERO)).rfftn(Vec::from_iter(first..widths.len()))
    };
    let product = spectrum(signal, batch, samples) * spectrum(filter, 0, taps);
    let mut result = product.irfftn(Vec::from_iter(batch..kept.len()), lengths[lengths.len() - 1]);
    // Every mode keeps the middle of the full result.
    for (axis, (n, k)) in (batch..).zip(samples.iter().zip(taps)) {
        let start = (n + k - 1 - kept[axis]) / 2;
        result = result.slice_axis(axis, start..start + kept[axis]);
    }
    Ok(result)
}

/// Long enough that nothing wraps around, and even along the last axis, which halves its cost.
fn transform_lengths(samples: &[usize], taps: &[usize]) -> Vec<usize> {
    let mut lengths: Vec<_> = samples.iter().zip(taps).map(|(n, k)| n + k - 1).collect();
    if let Some((last, others)) = lengths.split_last_mut() {
        *last = 2 * next_fast_len(last.div_ceil(2));
        others.iter_mut().for_each(|len| *len = next_fast_len(*len));
    }
    lengths
}

/// The least length from `len` on that has no prime factor above 5.
fn next_fast_len(len: usize) -> usize {
    let powers = |base: usize, first: usize| {
        std::iter::successors(Some(first), move |&power| (power < len).then(|| power * base))
    };
    let odd_parts = powers(5, 1).flat_map(|fives| powers(3, fives));
    odd_parts.map(|odd| odd * len.div_ceil(odd).next_power_of_two()).min().unwrap_or(len)
}
