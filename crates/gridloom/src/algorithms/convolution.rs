//! Convolution by direct sums, as an expression that fuses like any stencil.

use crate::array::ops::construct::filled;
use crate::extend::build;
use crate::lang::{Element, Number, device_fn};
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
            // SciPy multiplies the filter by a border of zeros too, unless it has one axis.
            let border = if taps.len() > 1 { Border::Zeros } else { Border::Skipped };
            let sums = match samples >= filter.len()? {
                true => sums_of_shifts(&signal, &filter, &kept, border),
                false => sums_of_shifts(&filter, &signal, &kept, Border::Skipped),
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

/// What a tap is multiplied by beyond the edges of the other operand.
#[derive(Clone, Copy, PartialEq)]
enum Border {
    Zeros,
    /// Nothing. This is slower, but keeps a tap that is not finite out of those results.
    Skipped,
}

/// Adds up a shifted copy of `long` for each element of `taps`. Either may have batch axes first.
fn sums_of_shifts<T: Number>(
    long: &Expr<T>,
    taps: &Expr<T>,
    kept: &[Kept],
    border: Border,
) -> Result<Expr<T>> {
    let [long_batch, taps_batch] = [long.shape()?, taps.shape()?].map(|it| it.len() - kept.len());
    let whole = |axes: usize| vec![Slice::from(..); axes];
    let (mut widths, mut needed) = (vec![(0, 0); long_batch], whole(long_batch));
    let (mut used, mut counts) = (whole(taps_batch), Vec::new());
    let extents = long.shape()?[long_batch..].iter().zip(&taps.shape()?[taps_batch..]);
    for ((&n, &k), &Kept { start, len }) in extents.zip(kept) {
        // Only these taps meet an element in some result that is kept.
        let meeting = start.saturating_sub(n - 1)..k.min(start + len);
        let (start, k) = (start - meeting.start, meeting.len());
        used.push(Slice::from(meeting).step_by(-1));
        counts.push(k);
        // The first result needs the `k` elements up to its own place.
        widths.push(((k - 1).saturating_sub(start), (start + len).saturating_sub(n)));
        let first = start.saturating_sub(k - 1);
        needed.push((first..(first + len).saturating_add(k - 1)).into());
    }
    let padded = long.pad(&widths, Padding::Constant(T::ZERO)).slice(&needed);
    let mut is_inside = None;
    if border == Border::Skipped && widths.iter().any(|&width| width != (0, 0)) {
        let everywhere = Expr::of(filled(long.device()?.or(taps.device()?), long.shape()?, true)?);
        is_inside = Some(everywhere.pad(&widths, Padding::Constant(false)).slice(&needed));
    }
    let reversed = taps.slice(used);

    let total: usize = counts.iter().product();
    if total > FEW_TAPS {
        let mut weights = kept.iter().fold(reversed, |it, _| it.insert_axis(taps_batch));
        if let Some(is_inside) = is_inside {
            weights = all_windows(&is_inside, long_batch, &counts).select(weights, T::ZERO);
        }
        let first_summed = long_batch.max(taps_batch) + kept.len();
        return Ok((all_windows(&padded, long_batch, &counts) * weights)
            .sum_axes(Vec::from_iter(first_summed..first_summed + kept.len()))
            .cast());
    }
    let add_tap = |sum: Expr<T>, mut tap: usize| {
        let (mut shifted, mut place) = (whole(long_batch), whole(taps_batch));
        for (&k, kept) in counts.iter().zip(kept).rev() {
            shifted.insert(long_batch, (tap % k..tap % k + kept.len).into());
            place.insert(taps_batch, (tap % k..tap % k + 1).into());
            tap /= k;
        }
        let mut weight = reversed.slice(place);
        if let Some(is_inside) = &is_inside {
            weight = is_inside.slice(&shifted).select(weight, T::ZERO);
        }
        add_product::map(sum, padded.slice(shifted), weight)
    };
    Ok((0..total).fold(T::ZERO.into_expr(), add_tap))
}

/// Windows of these lengths along the axes from `first` on. Storing their source first keeps its
/// border's tests out of the loop over them.
fn all_windows<T: Element>(source: &Expr<T>, first: usize, lengths: &[usize]) -> Expr<T> {
    (first..).zip(lengths).fold(source.stored_as::<T>(), |it, (axis, &k)| it.windows(axis, k, 1))
}

#[device_fn]
fn add_product<T: Number>(sum: T, a: T, b: T) -> T {
    sum.add_product(a, b)
}
