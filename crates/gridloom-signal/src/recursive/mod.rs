//! Filters whose outputs feed back.
//!
//! Unless it is a [`delay_line`], such a filter runs as a cascade of second-order [`section`]s, in [`chunks`] of the signal
//! side by side. One that is given as two polynomials is [`factor`]ed first: a polynomial of high
//! order cannot hold its poles in `f32`, and running one in chunks squares its loss of digits.

mod chunks;
mod delay_line;
mod factor;
mod section;

use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};

use self::chunks::Filter;
use self::delay_line::DelayLine;
use self::factor::{Quadratic, factors};
use self::section::{Biquad, cascades};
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
    let [b, a] = [b, a].map(|all| &all[..=all.iter().rposition(|&it| it != 0.0).unwrap_or(0)]);
    let delay_line = DelayLine::of(axis, a);
    // Zeros that have no poles to cancel are cheaper as plain sums.
    if a.len() == 1 || b.len() > a.len().max(3) || delay_line.is_some() {
        let taps: Vec<f64> = b.iter().take(len).map(|tap| tap / a[0]).collect();
        let sums = weighted_sums(signal, axis, &taps)?;
        return match delay_line {
            Some(delay_line) => Ok(delay_line.apply(&sums)),
            None if a.len() == 1 => Ok(sums),
            None => lfilter(&sums, axis, &a[..1], a),
        };
    }
    in_turn(signal, axis, paired(factors(b)?, factors(a)?))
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
    let device = signal.device()?.ok_or_else(|| invalid("the signal is on no device"))?;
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

fn in_turn<T: ComplexPart>(signal: &Expr<T>, axis: usize, biquads: Vec<Biquad>) -> Result<Expr<T>> {
    signal.len_of(axis)?;
    let filter = |signal: Expr<T>, cascade| Filter::new(axis, cascade).apply(&signal);
    Ok(cascades(biquads).into_iter().fold(signal.clone(), filter))
}
