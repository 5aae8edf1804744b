//! Spectra of overlapping frames, and the way back.

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use crate::errors::{invalid, shape_error, vector_len};

pub fn stft<T: ComplexPart>(
    signal: &Expr<T>,
    axis: usize,
    window: &Expr<T>,
    hop: usize,
) -> Result<Expr<Complex<T>>> {
    let len = frame_len(window, hop)?;
    let after_first = (signal.len_of(axis)? + len / 2 * 2).saturating_sub(len);
    let to_fill = (hop - after_first % hop) % hop % len;
    let padded = signal.pad_axis(axis, (len / 2, len / 2 + to_fill), Padding::Constant(T::ZERO));
    let frames = padded.windows(axis, len, hop);
    swap_with_last(&(frames * (window / window.sum())).rfft(), axis)
}

pub fn istft<T: ComplexPart>(
    spectra: &Expr<Complex<T>>,
    axis: usize,
    window: &Expr<T>,
    hop: usize,
) -> Result<Expr<T>> {
    let (len, shape) = (frame_len(window, hop)?, spectra.shape()?);
    if spectra.len_of(axis)? != len / 2 + 1 || axis + 1 == shape.len() {
        return Err(shape_error(format!(
            "a window of {len} needs {} frequencies along axis {axis} and then an axis of frames, but the shape is {shape:?}",
            len / 2 + 1
        )));
    }
    let (last, count) = (shape.len() - 2, shape[shape.len() - 1]);
    let frames = swap_with_last(spectra, axis)?.irfft(len) * (window * window.sum());
    let sums = overlap_add(&frames, axis, hop)?.move_axis(axis, last);
    let weights = overlap_add(&window.square().broadcast([count, len]), 0, hop)?;
    let kept = len / 2..weights.len()?.saturating_sub(len / 2).max(len / 2);
    let least = window.square().max() * T::of(1e-10);
    let signal =
        unweighted::map(sums.slice_axis(last, kept.clone()), weights.slice_axis(0, kept), least);
    Ok(signal.move_axis(last, axis))
}

#[device_fn]
#[track_caller]
fn unweighted<T: Float>(sum: T, weight: T, least: T) -> T {
    assert!(
        weight > least,
        "no frame gives some sample any weight, so it is lost: use a shorter hop"
    );
    sum / weight
}

pub fn spectrogram<T: ComplexPart>(
    signal: &Expr<T>,
    axis: usize,
    window: &Expr<T>,
    hop: usize,
    rate: f64,
) -> Result<Expr<T>> {
    let (len, last) = (frame_len(window, hop)?, signal.shape()?.len());
    if !(rate > 0.0 && rate.is_finite()) {
        return Err(invalid(format!(
            "the sampling rate must be above zero and finite, not {rate}"
        )));
    }
    let frames = signal.windows(axis, len, hop);
    let centred = &frames - frames.mean_axis(last).insert_axis(last);
    let power = (centred * window).rfft().norm_sqr();

    // All but two frequencies have a negative twin, whose power they take over.
    let frequency = Expr::<u64>::arange(device_of(&power)?, len / 2 + 1);
    let has_twin = frequency.gt(0) & (frequency * 2).lt(len as u64);
    let scale = has_twin.select(T::of(2), T::ONE) / (window.square().sum() * T::of(rate));
    swap_with_last(&(power * scale), axis)
}

/// Cuts each frame into pieces of `step`, and shifts piece `k` on by `k` frames before adding them.
pub fn overlap_add<T: ComplexPart>(frames: &Expr<T>, axis: usize, step: usize) -> Result<Expr<T>> {
    let (count, shape) = (frames.len_of(axis)?, frames.shape()?);
    let (len, last) = (shape[shape.len() - 1], shape.len() - 1);
    if axis == last || step == 0 || count == 0 || len == 0 {
        return Err(shape_error(format!(
            "axis {axis} of shape {shape:?} has no frames to add in steps of {step}"
        )));
    }
    let (pieces, zeros) = (len.div_ceil(step), Padding::Constant(T::ZERO));
    let batch = [&shape[..axis], &shape[axis + 1..last]].concat();
    let (first, shaped) = (batch.len(), |rest: &[usize]| [&batch, rest].concat());

    let whole = frames.move_axis(axis, first).pad_axis(last, (0, pieces * step - len), zeros);
    let by_piece = whole.reshape(shaped(&[count, pieces, step])).move_axis(first + 1, first);
    // Rows that are read back one frame shorter than they were laid out each start one frame later.
    let (longer, shorter) = (count + pieces, count + pieces - 1);
    let laid_out = by_piece.pad_axis(first + 1, (0, pieces), zeros);
    let shifted = laid_out
        .reshape(shaped(&[pieces.saturating_mul(longer), step]))
        .slice_axis(first, ..pieces.saturating_mul(shorter))
        .reshape(shaped(&[pieces, shorter.saturating_mul(step)]));
    let total = (count - 1).saturating_mul(step).saturating_add(len);
    Ok(shifted.sum_axis(first).slice_axis(first, ..total).move_axis(first, axis))
}

fn frame_len<T: Element>(window: &Expr<T>, hop: usize) -> Result<usize> {
    if hop == 0 {
        return Err(invalid("the hop from one frame to the next cannot be zero"));
    }
    vector_len(window, "a window")
}

fn swap_with_last<T: Element>(x: &Expr<T>, axis: usize) -> Result<Expr<T>> {
    let mut axes = Vec::from_iter(0..x.shape()?.len());
    let last = axes.len() - 1;
    axes.swap(axis, last);
    Ok(x.permuted_axes(axes))
}
