//! Weighted sums of neighbours.

use gridloom::extend::build;
use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Operand, Result};

use super::stencil::{listed_len, moving, with_border};
use crate::Colour;
use crate::axes::reversed;
use crate::errors::{check_one_for_each_axis, invalid, shape_error};
use crate::pixel::Pixel;
use crate::sealed::Sealed;

/// How many standard deviations a Gaussian reaches, as in SciPy.
const GAUSSIAN_REACH: f64 = 4.0;

/// Blurs and derivatives, for any number of axes, as in `scipy.ndimage`. This trait is sealed.
///
/// A filter takes a size or a sigma for each axis. A size of 1 or a sigma of 0 leaves that axis
/// alone, as batches and channels need. Blurs keep the picture's type, and the others give floats.
pub trait LinearFilters<T: Pixel>: Sealed {
    /// A blur by a Gaussian with these standard deviations, in pixels.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let line = Array::from_shape(&Device::cpu(), [1, 5], &[0u8, 0, 200, 0, 0])?;
    /// assert_eq!(line.gaussian_filter([0.0, 1.0], Padding::Edge).to_vec()?, [11, 48, 80, 48, 11]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn gaussian_filter(&self, sigmas: impl AsRef<[f64]>, padding: Padding<T>) -> Expr<T>;

    /// A blur by `narrow` Gaussians less one by `wide` ones, which keeps details of the sizes between.
    fn difference_of_gaussians(
        &self,
        narrow: impl AsRef<[f64]>,
        wide: impl AsRef<[f64]>,
        padding: Padding<T>,
    ) -> Expr<T::Float>;

    /// The mean of a box of these `sizes`.
    fn uniform_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Expr<T>;

    /// The sum of the neighbours times `weights`, which have as many axes as the picture. The weight
    /// at half of each extent, rounded down, is the pixel's own. To convolve, reverse the weights.
    fn correlate(&self, weights: impl Operand<T::Float>, padding: Padding<T>) -> Expr<T::Float>;

    /// As [`correlate`](Self::correlate), with a product of some `weights` for each axis. That costs
    /// the sum of their lengths, not the product.
    fn correlate_separable(&self, weights: &[&[f64]], padding: Padding<T>) -> Expr<T::Float>;

    /// Sobel's derivative along `axis`: the next pixel less the one before, smoothed by `1 2 1` along
    /// each of the axes `across`. In a picture, that is the other one.
    fn sobel(
        &self,
        axis: usize,
        across: impl AsRef<[usize]>,
        padding: Padding<T>,
    ) -> Expr<T::Float>;

    /// The slope along `axis`, as NumPy's `gradient`: central differences, and one-sided at the ends.
    fn gradient(&self, axis: usize) -> Expr<T::Float>;
}

impl<T: Pixel> LinearFilters<T> for Expr<T> {
    #[track_caller]
    fn gaussian_filter(&self, sigmas: impl AsRef<[f64]>, padding: Padding<T>) -> Self {
        build(|| Ok(blurred(self, sigmas.as_ref(), padding)?.rounded()))
    }

    #[track_caller]
    fn difference_of_gaussians(
        &self,
        narrow: impl AsRef<[f64]>,
        wide: impl AsRef<[f64]>,
        padding: Padding<T>,
    ) -> Expr<T::Float> {
        build(|| {
            Ok(blurred(self, narrow.as_ref(), padding)? - blurred(self, wide.as_ref(), padding)?)
        })
    }

    #[track_caller]
    fn uniform_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Self {
        let sizes = sizes.as_ref();
        let mean = |padded: Self| {
            let sums = moving(&padded.cast::<T::Float>(), sizes, &|a, b| a + b)?;
            Ok((sums / T::Float::of(sizes.iter().product::<usize>())).rounded())
        };
        build(|| with_border(self, sizes, padding, mean))
    }

    #[track_caller]
    fn correlate(&self, weights: impl Operand<T::Float>, padding: Padding<T>) -> Expr<T::Float> {
        let weights = weights.into_expr();
        build(|| {
            let sizes = weights.shape()?;
            let reversed = reversed(&weights)?;
            let sums = |padded: Expr<_>| Ok(padded.convolve(reversed, ConvolveMode::Valid));
            with_border(&self.cast(), sizes, padding.map(Number::of), sums)
        })
    }

    #[track_caller]
    fn correlate_separable(&self, weights: &[&[f64]], padding: Padding<T>) -> Expr<T::Float> {
        let sizes: Vec<usize> = weights.iter().map(|along| along.len()).collect();
        let along = |padded: Expr<T::Float>, (axis, weights): (usize, &&[f64])| {
            if **weights == [1.0] {
                return Ok(padded);
            }
            let mut shape = vec![1; sizes.len() - axis];
            shape[0] = weights.len();
            let reversed: Vec<_> = weights.iter().rev().map(|&it| T::Float::of(it)).collect();
            let filter = Array::from_shape(device_of(self)?, shape, &reversed)?;
            Ok(padded.convolve(filter, ConvolveMode::Valid))
        };
        let along_each = |padded| weights.iter().enumerate().try_fold(padded, along);
        build(|| with_border(&self.cast(), &sizes, padding.map(Number::of), along_each))
    }

    #[track_caller]
    fn sobel(
        &self,
        axis: usize,
        across: impl AsRef<[usize]>,
        padding: Padding<T>,
    ) -> Expr<T::Float> {
        build(|| {
            let (shape, across) = (self.shape()?, across.as_ref());
            let mut sizes = vec![1; shape.len()];
            for &each in across.iter().chain([&axis]) {
                self.len_of(each)?;
                if std::mem::replace(&mut sizes[each], 3) == 3 {
                    return Err(shape_error(format!("axis {each} is named twice")));
                }
            }
            let derivative = |padded: Expr<T::Float>| {
                let smooth = |x: Expr<_>, &each: &usize| {
                    let part = |start: usize| x.slice_axis(each, start..start + shape[each]);
                    one_two_one::map(part(0), part(1), part(2))
                };
                let differences = padded.slice_axis(axis, 2..) - padded.slice_axis(axis, ..-2);
                Ok(across.iter().fold(differences, smooth))
            };
            with_border(&self.cast(), &sizes, padding.map(Number::of), derivative)
        })
    }

    #[track_caller]
    fn gradient(&self, axis: usize) -> Expr<T::Float> {
        build(|| {
            let (len, shape) = (self.len_of(axis)?, self.shape()?);
            if len < 2 {
                return Err(shape_error(format!(
                    "axis {axis} of shape {shape:?} is too short for a slope"
                )));
            }
            let padded = self.cast::<T::Float>().pad_axis(axis, (1, 1), Padding::Edge);
            let place = Expr::<u64>::indices(device_of(self)?, shape, axis);
            let is_end = place.eq(0) | place.eq(len as u64 - 1);
            let rise = padded.slice_axis(axis, 2..) - padded.slice_axis(axis, ..-2);
            Ok(rise * is_end.select(T::Float::ONE, T::Float::of(0.5)))
        })
    }
}

#[device_fn]
fn one_two_one<F: Float>(before: F, own: F, after: F) -> F {
    (before + after) + (own + own)
}

fn blurred<T: Pixel>(
    picture: &Expr<T>,
    sigmas: &[f64],
    padding: Padding<T>,
) -> Result<Expr<T::Float>> {
    check_one_for_each_axis(picture.shape()?, sigmas, "sigma")?;
    let bells = sigmas.iter().map(|&sigma| bell(sigma)).collect::<Result<Vec<_>>>()?;
    Ok(picture.correlate_separable(&bells.iter().map(Vec::as_slice).collect::<Vec<_>>(), padding))
}

/// A Gaussian's weights, which add up to 1.
pub fn bell(sigma: f64) -> Result<Vec<f64>> {
    if sigma.is_nan() || sigma < 0.0 {
        return Err(invalid(format!("a sigma cannot be {sigma}")));
    }
    let radius = (GAUSSIAN_REACH * sigma).round();
    let len = listed_len(&[(2.0 * radius + 1.0) as usize])?;
    let height =
        |i: usize| (-0.5 * ((i as f64 - radius) / sigma.max(f64::MIN_POSITIVE)).powi(2)).exp();
    let total: f64 = (0..len).map(height).sum();
    Ok((0..len).map(|i| height(i) / total).collect())
}
