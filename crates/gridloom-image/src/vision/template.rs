//! Sliding a template over a picture.

use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};
use gridloom_signal::Signal;

use crate::axes::last_axes;
use crate::errors::shape_error;
use crate::filters::stencil::moving;

/// How a template is compared with the pixels under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Score {
    /// Pearson's correlation, which ignores brightness and contrast. The best is 1, and where either
    /// is flat it is 0. A large template costs no more than a small one.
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
    if sizes.iter().zip(&shape[axes.clone()]).any(|(&size, &len)| size == 0 || size > len) {
        return Err(shape_error(format!(
            "a template of {sizes:?} does not fit in shape {shape:?}"
        )));
    }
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
    let noise = for_each_picture(centred.abs().max_axes(&axes)) * F::EPSILON * F::of(16);

    let is_flat = template.max().eq(template.min());
    let pattern = template - template.mean();
    let pattern = is_flat.select(F::ZERO, (&pattern - pattern.mean()) / pattern.norm());
    let reversed = (0..sizes.len()).fold(pattern, |it, axis| it.flip(axis));
    let window = [&vec![1; axes[0]][..], sizes].concat();
    let spreads = moving(&spread_of_one::map(picture), &window, &together::map)?;
    Ok(correlation::map(centred.convolve_auto(reversed, ConvolveMode::Valid), spreads, noise))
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
fn together<F: Float>(a: Spread<F>, b: Spread<F>) -> Spread<F> {
    let (count, gap) = (a.count + b.count, b.mean - a.mean);
    let pull = gap * (b.count / count);
    Spread { count, mean: a.mean + pull, squares: a.squares + b.squares + gap * pull * a.count }
}

#[device_fn]
fn correlation<F: Float>(product: F, spread: Spread<F>, noise: F) -> F {
    let norm = spread.squares.sqrt();
    if norm <= noise * spread.count.sqrt() {
        F::ZERO
    } else {
        (product / norm).maximum(-F::ONE).minimum(F::ONE)
    }
}
