//! Sliding a template over a picture.

use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};
use gridloom_signal::Signal;

use crate::axes::last_axes;
use crate::axes::{check_fits, reversed};
use crate::deferred::deferred;
use crate::filters::stencil::{moving, shifted};

/// How a template is compared with the pixels under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Score {
    /// Pearson's correlation, which ignores brightness and contrast. The best is 1, and where either
    /// is flat it is 0. A large template seldom costs more than a small one.
    Correlation,
    /// The sum of the squared differences. The best is 0, as for those below.
    SquaredDifference,
    /// The sum of the absolute differences.
    AbsoluteDifference,
    /// How many pixels differ.
    Mismatches,
}

pub fn scores<F: ComplexPart>(
    picture: &Expr<F>,
    template: &Expr<F>,
    score: Score,
) -> Result<Expr<F>> {
    let (shape, sizes) = (picture.shape()?, template.shape()?);
    let axes = last_axes(shape, sizes.len())?;
    check_fits(sizes, shape, "template")?;
    let windows =
        axes.zip(sizes).fold(picture.clone(), |it, (axis, &size)| it.windows(axis, size, 1));
    let terms = match score {
        Score::Correlation => return correlations(picture, template),
        Score::SquaredDifference => (windows - template).square(),
        Score::AbsoluteDifference => (windows - template).abs(),
        Score::Mismatches => windows.ne(template).cast(),
    };
    Ok(terms.sum_axes(Vec::from_iter(shape.len()..shape.len() + sizes.len())))
}

fn correlations<F: ComplexPart>(picture: &Expr<F>, template: &Expr<F>) -> Result<Expr<F>> {
    let (shape, sizes) = (picture.shape()?, template.shape()?);
    let axes = Vec::from_iter(last_axes(shape, sizes.len())?);
    let for_each_picture = |x: Expr<F>| axes.iter().fold(x, |it, &axis| it.insert_axis(axis));
    // A NaN spoils the spread of its own windows. Fourier transforms would carry it to all others.
    let finite = picture.is_finite().select(picture, F::NAN);
    let centred = (&finite - for_each_picture(finite.nanmean_axes(&axes))).replace_nan(F::ZERO);
    // The products' errors are relative to the whole picture, which drowns a quiet window's.
    let least_norm = for_each_picture(centred.abs().max_axes(&axes)) * F::EPSILON * F::of(4096);

    let is_flat = template.max().eq(template.min());
    let pattern = template - template.mean();
    let pattern = is_flat.select(F::ZERO, (&pattern - pattern.mean()) / pattern.norm());
    let reversed = reversed(&pattern)?;
    let window = [&vec![1; axes[0]][..], sizes].concat();
    let spreads = moving(&spread_of_one::map(picture), &window, &merge_spreads::map)?;
    let scores =
        quick_score::map(centred.convolve_auto(reversed, ConvolveMode::Valid), spreads, least_norm);

    if scores.is_empty()? {
        return Ok(scores);
    }
    let places = Expr::<u64>::arange(device_of(picture)?, picture.len()?).reshape(shape);
    let corner = vec![0; shape.len()];
    let starts = shifted(&places, &corner, scores.shape()?);
    let offsets = shifted(&places, &corner, &window);
    type Inputs<F> = (Array<F>, Array<u64>, Array<u64>, Array<F>, Array<F>);
    let operands = (&scores, &starts, &offsets, picture, &pattern);
    Ok(deferred(operands, |(mut scores, starts, offsets, picture, pattern): Inputs<F>| {
        score_quiet_windows(&starts, &offsets, &picture, &pattern, &mut scores)
            .launch(starts.len())?;
        Ok(scores)
    }))
}

/// Some pixels' mean, and their squared distances from it. Plain sums of squares would cancel where
/// a picture is nearly flat, and leave false matches there.
#[derive(Clone, Copy, Element)]
struct Spread<F> {
    count: F,
    mean: F,
    squares: F,
}

#[device_fn]
fn spread_of_one<F: Float>(x: F) -> Spread<F> {
    Spread { count: F::ONE, mean: x, squares: F::ZERO * x }
}

#[device_fn]
fn merge_spreads<F: Float>(a: Spread<F>, b: Spread<F>) -> Spread<F> {
    let (count, gap) = (a.count + b.count, b.mean - a.mean);
    let pull = gap * (b.count / count);
    Spread { count, mean: a.mean + pull, squares: a.squares + b.squares + gap * pull * a.count }
}

/// Infinity where the product cannot be trusted.
#[device_fn]
fn quick_score<F: Float>(product: F, spread: Spread<F>, least_norm: F) -> F {
    let norm = spread.squares.sqrt();
    let is_doubtful = norm < least_norm || !product.is_finite() && norm.is_finite();
    if norm > F::ZERO && is_doubtful { F::INFINITY } else { score(product, norm) }
}

#[device_fn]
fn score<F: Float>(product: F, norm: F) -> F {
    if norm == F::ZERO { F::ZERO } else { (product / norm).maximum(-F::ONE).minimum(F::ONE) }
}

/// Works out each score that is infinite from its own window alone.
#[kernel]
fn score_quiet_windows<F: Float>(
    starts: &[u64],
    offsets: &[u64],
    picture: &[F],
    pattern: &[F],
    scores: &mut [F],
) {
    let i = global_id(0);
    if scores[i] == F::INFINITY {
        let first = picture[starts[i] as usize];
        let rise = |offset: &u64| picture[(starts[i] + offset) as usize] - first;
        let mean = offsets.iter().map(rise).sum::<F>() / F::of(offsets.len());
        let (mut product, mut squares) = (F::ZERO, F::ZERO);
        for (offset, &weight) in offsets.iter().zip(pattern) {
            let centred = rise(offset) - mean;
            (product, squares) = (product + centred * weight, squares + centred * centred);
        }
        scores[i] = score(product, squares.sqrt());
    }
}
