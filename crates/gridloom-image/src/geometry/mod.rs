//! Moving pixels: resizing and warps.

mod homography;
mod ransac;
mod resize;
mod warp;

use gridloom::extend::{Operation, build};
use gridloom::prelude::*;
use gridloom_signal::{Interpolation, Sampler};

pub use self::homography::Homography;
use self::resize::{Detail, resize};
use self::warp::{Mapping, Warp};
use crate::Pixel;
use crate::axes::Pictures;
use crate::sealed::Sealed;

/// Resizing and warps. This trait is sealed.
///
/// A point's coordinates are in the order of the axes, so a row comes before a column, and pixels
/// lie at whole ones. A warp's `axes` are the picture's own, and must be consecutive: those before
/// them are a batch, and those after them are channels.
pub trait Geometry<T: Pixel>: Sealed {
    /// The picture stretched to `shape`, which has an extent for each axis, so that its outer edges
    /// stay in place.
    ///
    /// Unless the interpolation is `Nearest`, an axis that shrinks is blurred first, so that detail
    /// too fine for it does not turn into false patterns.
    fn resize(&self, shape: impl AsRef<[usize]>, interpolation: Interpolation) -> Expr<T>;

    /// As [`resize`](Self::resize), with no blur, as in OpenCV.
    fn resample(&self, shape: impl AsRef<[usize]>, interpolation: Interpolation) -> Expr<T>;

    /// The picture turned anticlockwise about its middle, in the same shape.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let picture = Array::from_shape(&Device::cpu(), [2, 2], &[1u8, 2, 3, 4])?;
    /// let sampler = Sampler::new(Interpolation::Linear, Padding::Constant(0));
    /// assert_eq!(picture.rotate([0, 1], 90.0, sampler).to_vec()?, [2, 4, 1, 3]);
    /// assert_eq!(picture.shift([0, 1], [0.0, 1.0], sampler).to_vec()?, [0, 1, 0, 3]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn rotate(&self, axes: [usize; 2], degrees: f64, sampler: Sampler<T>) -> Expr<T>;

    /// The picture moved on `by` some pixels along each of its 1 to 3 axes, in the same shape.
    fn shift<const N: usize>(&self, axes: [usize; N], by: [f64; N], sampler: Sampler<T>)
    -> Expr<T>;

    /// A picture of 1 to 3 `extents`, whose pixel at `p` comes from `matrix * p + offset` in this one.
    fn affine_transform<const N: usize>(
        &self,
        axes: [usize; N],
        matrix: [[f64; N]; N],
        offset: [f64; N],
        extents: [usize; N],
        sampler: Sampler<T>,
    ) -> Expr<T>;

    /// A picture of these `extents`, whose pixel at `p` comes from `to_source.apply(p)` in this one.
    fn warp_perspective(
        &self,
        axes: [usize; 2],
        to_source: &Homography,
        extents: [usize; 2],
        sampler: Sampler<T>,
    ) -> Expr<T>;
}

impl<T: Pixel> Geometry<T> for Expr<T> {
    #[track_caller]
    fn resize(&self, shape: impl AsRef<[usize]>, interpolation: Interpolation) -> Self {
        build(|| resize(self, shape.as_ref(), interpolation, Detail::Blurred))
    }

    #[track_caller]
    fn resample(&self, shape: impl AsRef<[usize]>, interpolation: Interpolation) -> Self {
        build(|| resize(self, shape.as_ref(), interpolation, Detail::Aliased))
    }

    #[track_caller]
    fn rotate(&self, axes: [usize; 2], degrees: f64, sampler: Sampler<T>) -> Self {
        build(|| {
            let pictures = Pictures::of(self.shape()?, &axes)?;
            let extents = [pictures.extents[0], pictures.extents[1]];
            let (sin, cos) = (degrees % 360.0).to_radians().sin_cos();
            let [sin, cos] =
                [sin, cos].map(|it| if degrees % 90.0 == 0.0 { it.round() } else { it });
            let [y, x] = extents.map(|len| (len as f64 - 1.0) / 2.0);
            let offset = [y - cos * y - sin * x, x + sin * y - cos * x];
            Ok(self.affine_transform(axes, [[cos, sin], [-sin, cos]], offset, extents, sampler))
        })
    }

    #[track_caller]
    fn shift<const N: usize>(&self, axes: [usize; N], by: [f64; N], sampler: Sampler<T>) -> Self {
        let identity = axes.map(|row| axes.map(|column| f64::from(row == column)));
        let extents = axes.map(|axis| self.len_of(axis).unwrap_or(0));
        self.affine_transform(axes, identity, by.map(|it| -it), extents, sampler)
    }

    #[track_caller]
    fn affine_transform<const N: usize>(
        &self,
        axes: [usize; N],
        matrix: [[f64; N]; N],
        offset: [f64; N],
        extents: [usize; N],
        sampler: Sampler<T>,
    ) -> Self {
        let mapping = Mapping { matrix, offset, perspective: None };
        Warp { axes, mapping, extents, sampler }.apply(self)
    }

    #[track_caller]
    fn warp_perspective(
        &self,
        axes: [usize; 2],
        to_source: &Homography,
        extents: [usize; 2],
        sampler: Sampler<T>,
    ) -> Self {
        Warp { axes, mapping: to_source.mapping(), extents, sampler }.apply(self)
    }
}
