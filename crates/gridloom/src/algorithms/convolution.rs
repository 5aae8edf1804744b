//! Convolution by direct sums, as an expression that fuses like any stencil.

use crate::extend::build;
use crate::lang::{Number, device_fn};
use crate::node::shape::shape_error;
use crate::{Expr, Operand, Padding, Result, Slice};

/// Up to this many taps are written out one by one, so that neighbouring results share their loads.
const FEW_TAPS: usize = 64;

/// Which part of a convolution to keep, along an axis of `n` with a filter of `k`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolveMode {
    /// Wherever the two overlap at all: `n + k - 1` elements.
    Full,
    /// The middle `n` elements of the full result.
    Same,
    /// Wherever one lies wholly inside the other: `|n - k| + 1` elements.
    Valid,
}

/// Convolution.
impl<T: Number> Expr<T> {
    /// Convolves with `filter` along as many trailing axes as that has, as `scipy.signal.convolve`.
    /// Any axes before those are a batch. Both are taken as zero beyond their edges, and neither may
    /// be empty along those axes.
    ///
    /// Each result costs a multiplication for each element of the smaller operand. Integers wrap,
    /// and half types accumulate in `f32`.
    ///
    /// ```
    /// use gridloom::ConvolveMode;
    /// use gridloom::prelude::*;
    ///
    /// let squares = Array::from_slice(&Device::cpu(), &[0, 1, 4, 9])?;
    /// let difference = Array::from_slice(&Device::cpu(), &[1, -1])?;
    /// assert_eq!(squares.convolve(&difference, ConvolveMode::Valid).to_vec()?, [1, 3, 5]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn convolve(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Self {
        let (signal, filter) = (self.cast::<T::Working>(), filter.into_expr().cast::<T::Working>());
        build(|| {
            let (shape, taps) = (signal.shape()?, filter.shape()?);
            let kept = kept_part(shape, taps, mode)?;
            let samples: usize = shape[shape.len() - taps.len()..].iter().product();
            let sums = match samples >= filter.len()? {
                true => sums_of_shifts(&signal, &filter, &kept),
                false => sums_of_shifts(&filter, &signal, &kept),
            };
            Ok(sums?.cast())
        })
    }
}

/// A stretch of one axis of the full result.
#[derive(Clone, Copy)]
struct Kept {
    start: usize,
    len: usize,
}

fn kept_part(signal: &[usize], filter: &[usize], mode: ConvolveMode) -> Result<Vec<Kept>> {
    let refuse =
        |why| Err(shape_error(format!("cannot convolve shapes {signal:?} and {filter:?}: {why}")));
    let batch = signal.len().checked_sub(filter.len()).filter(|_| !filter.is_empty());
    let Some(batch) = batch else {
        return refuse("the filter needs an axis, and no more axes than the signal");
    };
    let pairs = || signal[batch..].iter().copied().zip(filter.iter().copied());
    if pairs().any(|(n, k)| n == 0 || k == 0) {
        return refuse("one is empty");
    }
    if mode == ConvolveMode::Valid && pairs().any(|(n, k)| n < k) && pairs().any(|(n, k)| n > k) {
        return refuse("neither fits inside the other");
    }
    let kept = |(n, k): (usize, usize)| match mode {
        ConvolveMode::Full => Kept { start: 0, len: n + k - 1 },
        ConvolveMode::Same => Kept { start: (k - 1) / 2, len: n },
        ConvolveMode::Valid => Kept { start: n.min(k) - 1, len: n.abs_diff(k) + 1 },
    };
    Ok(pairs().map(kept).collect())
}

/// Adds up a shifted copy of `long` for each element of `taps`. Either may have batch axes first.
fn sums_of_shifts<T: Number>(long: &Expr<T>, taps: &Expr<T>, kept: &[Kept]) -> Result<Expr<T>> {
    let [long_batch, taps_batch] = [long.shape()?, taps.shape()?].map(|it| it.len() - kept.len());
    let (extents, counts) = (&long.shape()?[long_batch..], &taps.shape()?[taps_batch..]);

    // The first result needs the `k` elements up to its own place.
    let (mut widths, mut needed) = (vec![(0, 0); long_batch], vec![Slice::from(..); long_batch]);
    for ((&n, &k), &Kept { start, len }) in extents.iter().zip(counts).zip(kept) {
        widths.push(((k - 1).saturating_sub(start), (start + len).saturating_sub(n)));
        let first = start.saturating_sub(k - 1);
        needed.push((first..(first + len).saturating_add(k - 1)).into());
    }
    let padded = long.pad(widths, Padding::Constant(T::ZERO)).slice(needed);
    let reversed = (taps_batch..taps.shape()?.len()).fold(taps.clone(), |it, axis| it.flip(axis));

    let total: usize = counts.iter().product();
    if total > FEW_TAPS {
        let slide = |it: Expr<T>, (axis, &k)| it.windows(axis, k, 1);
        let windows = (long_batch..).zip(counts).fold(padded.stored_as::<T>(), slide);
        let reversed = kept.iter().fold(reversed, |it, _| it.insert_axis(taps_batch));
        let first_summed = long_batch.max(taps_batch) + kept.len();
        return Ok((windows * reversed)
            .sum_axes(Vec::from_iter(first_summed..first_summed + kept.len()))
            .cast());
    }
    let factors = |mut tap: usize| {
        let (mut shifted, mut weight) =
            (vec![Slice::from(..); long_batch], vec![Slice::from(..); taps_batch]);
        for (&k, kept) in counts.iter().zip(kept).rev() {
            shifted.insert(long_batch, (tap % k..tap % k + kept.len).into());
            weight.insert(taps_batch, (tap % k..tap % k + 1).into());
            tap /= k;
        }
        (padded.slice(shifted), reversed.slice(weight))
    };
    let (first, weight) = factors(0);
    Ok((1..total).map(factors).fold(first * weight, |sum, (a, b)| add_product::map(sum, a, b)))
}

#[device_fn]
fn add_product<T: Number>(sum: T, a: T, b: T) -> T {
    sum.add_product(a, b)
}
