//! Filters whose outputs feed back.
//!
//! A filter runs as a cascade of second-order [`section`]s, in [`chunks`] of the signal side by side.
//! One that is given as two polynomials is [`factor`]ed first: a polynomial of high order cannot hold
//! its poles in `f32`, and running one in chunks squares its loss of digits. What cannot be factored
//! runs in the [`direct`] form.

mod chunks;
mod direct;
mod factor;
mod section;

use gridloom::extend::Operation;
use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Error, ErrorKind, Result};

use self::chunks::Filter;
use self::direct::feedback;
use self::factor::{Quadratic, Roots, divided, factors};
use self::section::{Biquad, are_accurate_in_f32, cascades};
use crate::errors::invalid;

pub fn sosfilt<T: ComplexPart>(
    signal: &Expr<T>,
    axis: usize,
    sections: &[[f64; 6]],
) -> Result<Expr<T>> {
    let biquad = |&[b0, b1, b2, a0, a1, a2]: &[f64; 6]| {
        check(&[b0, b1, b2], &[a0, a1, a2]).map(|()| Biquad::new([b0, b1, b2], [a0, a1, a2]))
    };
    in_turn(signal, axis, sections.iter().map(biquad).collect::<Result<_>>()?)
}

pub fn lfilter<T: ComplexPart>(
    signal: &Expr<T>,
    axis: usize,
    b: &[f64],
    a: &[f64],
) -> Result<Expr<T>> {
    check(b, a)?;
    let len = signal.len_of(axis)?;
    if signal.is_empty()? {
        return Ok(signal.clone());
    }
    // A tap beyond the signal's length never meets a sample.
    let b = &b[..b.len().min(len)];
    let [b, a] = [b, a].map(|all| &all[..=all.iter().rposition(|&it| it != 0.0).unwrap_or(0)]);
    let [b, a] = [b, a].map(|all| Vec::from_iter(all.iter().map(|it| it / a[0])));
    if a.len() == 1 {
        return weighted_sums(signal, axis, &b);
    }
    if b.len() > a.len().max(3) {
        // The start of the impulse response is a plain sum, and its tail a filter of `a`'s order.
        let (start, tail) = divided(&b, &a);
        let (sums, delay) = (weighted_sums(signal, axis, &start)?, start.len());
        if tail.iter().all(|&it| it == 0.0) {
            return Ok(sums);
        }
        let delayed = signal.pad_axis(axis, (delay, 0), Padding::Constant(T::ZERO));
        return Ok(sums + lfilter(&delayed.slice_axis(axis, ..len), axis, &tail, &a)?);
    }
    match factors(&b, Roots::Zeros).zip(factors(&a, Roots::Poles)) {
        Some((zeros, poles)) => in_turn(signal, axis, paired(zeros, poles)),
        None if device_of(signal)?.limits().has_f64() => {
            Ok(feedback(&weighted_sums(&signal.cast::<f64>(), axis, &b)?, axis, &a).cast())
        }
        None => Ok(feedback(&weighted_sums(signal, axis, &b)?, axis, &a)),
    }
}

fn check(b: &[f64], a: &[f64]) -> Result<()> {
    if let Some(wrong) = b.iter().chain(a).find(|it| !it.is_finite()) {
        return Err(invalid(format!("a filter's coefficient cannot be {wrong}")));
    }
    if b.is_empty() || a.first().is_none_or(|&first| first == 0.0) {
        return Err(invalid("a filter needs a `b[0]`, and an `a[0]` that is not zero"));
    }
    Ok(())
}

/// How many elements lie before `axis`, along it, and after it.
fn lines(shape: &[usize], axis: usize) -> [usize; 3] {
    [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()]
}

fn weighted_sums<T: ComplexPart>(signal: &Expr<T>, axis: usize, taps: &[f64]) -> Result<Expr<T>> {
    let device = device_of(signal)?;
    let mut shape = vec![1; signal.shape()?.len() - axis];
    shape[0] = taps.len();
    let filter =
        Array::from_shape(device, shape, &taps.iter().map(|&tap| T::of(tap)).collect::<Vec<_>>())?;
    let from_rest = signal.pad_axis(axis, (taps.len() - 1, 0), Padding::Constant(T::ZERO));
    Ok(from_rest.convolve(filter, ConvolveMode::Valid))
}

/// Gives each pair of poles the zeros that cancel it best, which keeps its section's gain moderate.
fn paired(mut numerators: Vec<Quadratic>, mut denominators: Vec<Quadratic>) -> Vec<Biquad> {
    let count = numerators.len().max(denominators.len());
    numerators.resize(count, Quadratic::ONE);
    denominators.resize(count, Quadratic::ONE);
    let section = |denominator: Quadratic| {
        let pole = denominator.roots()[0];
        let sizes = numerators.iter().map(|numerator| numerator.relative_size_at(pole));
        let best = sizes.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0);
        Biquad::new(numerators.remove(best).0, denominator.0)
    };
    denominators.into_iter().map(section).collect()
}

/// In `f64` if the device has that: between its sections, a signal may be far larger than its result.
fn in_turn<T: ComplexPart>(signal: &Expr<T>, axis: usize, biquads: Vec<Biquad>) -> Result<Expr<T>> {
    signal.len_of(axis)?;
    let cascades = cascades(biquads);
    if !device_of(signal)?.limits().has_f64() {
        if !are_accurate_in_f32(&cascades) {
            let message =
                "this filter would lose most of its digits in `f32`, and the device has no `f64`";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let filter = |x: Expr<T>, &cascade| Filter::<T, f32>::new(axis, cascade).apply(&x);
        return Ok(cascades.iter().fold(signal.clone(), filter));
    }
    if let [only] = cascades[..] {
        return Ok(Filter::<T, f64>::new(axis, only).apply(signal));
    }
    let filter = |x: Expr<f64>, &cascade| Filter::<f64, f64>::new(axis, cascade).apply(&x);
    Ok(cascades.iter().fold(signal.cast(), filter).cast())
}
