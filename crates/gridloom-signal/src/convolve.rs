//! Convolution by Fourier transforms, and the choice between that and direct sums.

use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};

/// Three transforms of `n` elements take about as long as this many products for each `n log2 n`.
const PRODUCTS_FOR_EACH_BUTTERFLY: f64 = 12.0;

pub struct Convolution<'a, T> {
    signal: &'a Expr<T>,
    filter: Expr<T>,
    /// The convolution by direct sums, which has checked the operands and has the result's shape.
    direct: Expr<T>,
    /// The first axis that is convolved.
    first: usize,
    /// The transform's length along each convolved axis.
    lengths: Vec<usize>,
}

impl<'a, T: ComplexPart> Convolution<'a, T> {
    pub fn new(signal: &'a Expr<T>, filter: Expr<T>, mode: ConvolveMode) -> Result<Self> {
        let direct = signal.convolve(&filter, mode);
        let first = direct.shape()?.len() - filter.shape()?.len();
        let lengths = transform_lengths(&signal.shape()?[first..], filter.shape()?);
        Ok(Self { signal, filter, direct, first, lengths })
    }

    pub fn fastest(self) -> Result<Expr<T>> {
        let size = |shape: &[usize]| shape.iter().map(|&len| len as f64).product::<f64>();
        let taps = size(self.filter.shape()?).min(size(&self.signal.shape()?[self.first..]));
        let (products, transformed) =
            (size(&self.direct.shape()?[self.first..]) * taps, size(&self.lengths));
        if products <= PRODUCTS_FOR_EACH_BUTTERFLY * transformed * transformed.log2() {
            return Ok(self.direct);
        }
        self.by_transforms()
    }

    pub fn by_transforms(self) -> Result<Expr<T>> {
        let Self { signal, filter, direct, first, lengths } = self;
        let (kept, taps, samples) = (direct.shape()?, filter.shape()?, &signal.shape()?[first..]);
        let spectrum = |x: &Expr<T>, first: usize, extents: &[usize]| {
            let growth = extents.iter().zip(&lengths).map(|(extent, len)| (0, len - extent));
            let widths: Vec<_> = std::iter::repeat_n((0, 0), first).chain(growth).collect();
            x.pad(&widths, Padding::Constant(T::ZERO)).rfftn(Vec::from_iter(first..widths.len()))
        };
        let product = spectrum(signal, first, samples) * spectrum(&filter, 0, taps);
        let mut result =
            product.irfftn(Vec::from_iter(first..kept.len()), lengths[lengths.len() - 1]);
        // Every mode keeps the middle of the full result.
        for (axis, (n, k)) in (first..).zip(samples.iter().zip(taps)) {
            let start = (n + k - 1 - kept[axis]) / 2;
            result = result.slice_axis(axis, start..start + kept[axis]);
        }
        Ok(result)
    }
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
