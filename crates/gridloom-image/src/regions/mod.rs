//! Connected regions, and their measures.

mod distance;
mod label;
mod moments;

use gridloom::extend::device_of;
use gridloom::extend::{build, for_caller};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use self::moments::Origin;
use crate::axes::{position, strides};
use crate::deferred::deferred;
use crate::errors::{check_positive, shape_error};
use crate::sealed::Sealed;
use crate::{Pixel, RankFilters};

/// Which pixels are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// Those that differ along one axis: 4 in a picture, and 6 in a volume.
    Faces,
    /// Those that differ along up to two: 8 in a picture, and 18 in a volume.
    Edges,
    /// All that touch: 8 in a picture, and 26 in a volume.
    Corners,
}

/// Operations on masks of any number of axes, as in `scipy.ndimage`. This trait is sealed.
///
/// Masks also have the methods of [`RankFilters`].
pub trait Masks: Sealed {
    /// A number for each connected region of true pixels, and how many there are. It waits for the
    /// device.
    ///
    /// The regions count from 1, in the row-major order of their first pixels. False pixels get 0.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let mask = Array::from_shape(&Device::cpu(), [2, 3], &[1, 0, 1, 0, 1, 1])?.eq(1);
    /// let (labels, count) = mask.label(Connectivity::Faces)?;
    /// assert_eq!((labels.to_vec()?, count), (vec![1, 0, 2, 0, 2, 2], 2));
    /// assert_eq!(labels.bincount(count + 1).to_vec()?, [2, 1, 3]); // their areas
    /// assert_eq!(mask.label(Connectivity::Corners)?.1, 1);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Limit` if there are 2³² pixels or more, or over 10 axes with `Corners`; otherwise as [`Expr::to_vec`].
    fn label(&self, connectivity: Connectivity) -> Result<(Array<u32>, usize)>;

    /// As [`label`](Self::label), where regions spread only along `axes`. The numbers go on from one
    /// picture of a batch to the next.
    ///
    /// # Errors
    /// As [`label`](Self::label), and `Shape` if there is no such axis.
    fn label_axes(
        &self,
        axes: impl AsRef<[usize]>,
        connectivity: Connectivity,
    ) -> Result<(Array<u32>, usize)>;

    /// The regions along `axes` that have a pixel among `seeds`, which broadcast to this shape.
    fn connected_to(
        &self,
        axes: impl AsRef<[usize]>,
        seeds: impl Operand<bool>,
        connectivity: Connectivity,
    ) -> Expr<bool>;

    /// The mask, and each false region that does not reach an end of one of `axes` through faces.
    fn fill_holes(&self, axes: impl AsRef<[usize]>) -> Expr<bool>;

    /// The exact Euclidean distance from each pixel to the nearest false one: infinity if there is none.
    ///
    /// `spacings` has the distance between neighbours along each axis. A 0 leaves that axis alone.
    fn distance_transform(&self, spacings: impl AsRef<[f64]>) -> Expr<f32>;
}

impl Masks for Expr<bool> {
    #[track_caller]
    fn label(&self, connectivity: Connectivity) -> Result<(Array<u32>, usize)> {
        self.label_axes(all_axes(self)?, connectivity)
    }

    #[track_caller]
    fn label_axes(
        &self,
        axes: impl AsRef<[usize]>,
        connectivity: Connectivity,
    ) -> Result<(Array<u32>, usize)> {
        for_caller(|| label::label(self, axes.as_ref(), connectivity))
    }

    #[track_caller]
    fn connected_to(
        &self,
        axes: impl AsRef<[usize]>,
        seeds: impl Operand<bool>,
        connectivity: Connectivity,
    ) -> Self {
        let (axes, seeds) = (axes.as_ref().to_vec(), seeds.into_expr());
        build(|| {
            axes.iter().try_for_each(|&axis| self.len_of(axis).map(drop))?;
            let seeds = seeds.broadcast(self.shape()?) & self;
            Ok(deferred((self, &seeds), move |(mask, seeds): (Array<bool>, Array<bool>)| {
                let (labels, count) = label::label(&mask, &axes, connectivity)?;
                let is_reached = Expr::full(mask.device(), [count + 1], false)
                    .scatter(labels.extract(seeds)?, true);
                is_reached.take(labels).eval()
            }))
        })
    }

    #[track_caller]
    fn fill_holes(&self, axes: impl AsRef<[usize]>) -> Self {
        build(|| {
            let (shape, device) = (self.shape()?, device_of(self)?);
            let mut is_at_an_end = Expr::full(device, [], false);
            for &axis in axes.as_ref() {
                let place = Expr::<u64>::indices(device, shape, axis);
                is_at_an_end =
                    is_at_an_end | place.eq(0) | (place + 1).eq(self.len_of(axis)? as u64);
            }
            Ok(!(!self).connected_to(axes, is_at_an_end, Connectivity::Faces))
        })
    }

    #[track_caller]
    fn distance_transform(&self, spacings: impl AsRef<[f64]>) -> Expr<f32> {
        build(|| distance::transform(self, spacings.as_ref()))
    }
}

/// Regions of pictures with any number of axes. This trait is sealed.
pub trait Regions<T: Pixel>: Sealed {
    /// The region around the pixel at `seed` whose values are within `tolerance` of that pixel's.
    fn flood(
        &self,
        seed: impl AsRef<[usize]>,
        tolerance: f64,
        connectivity: Connectivity,
    ) -> Expr<bool>;

    /// The picture with `value` in the region of [`flood`](Self::flood).
    fn flood_fill(
        &self,
        seed: impl AsRef<[usize]>,
        value: T,
        tolerance: f64,
        connectivity: Connectivity,
    ) -> Expr<T>;

    /// The region that grows from `seeds` through faces, over values within some `deviations` of a
    /// mean. That range is widened to take in the seeds.
    ///
    /// The mean and the standard deviation are first those of the pixels within `radius` of a seed
    /// along every axis. Then, for some more `steps`, they are the region's own.
    fn confidence_connected(
        &self,
        seeds: impl Operand<bool>,
        radius: usize,
        deviations: f64,
        steps: usize,
    ) -> Expr<bool>;

    /// The sums of the values times powers of their coordinates, up to `order` along each of `axes`.
    ///
    /// Each of those axes, which must be consecutive, then counts its power. So a picture's centre is
    /// `[m[1, 0], m[0, 1]]` over `m[0, 0]`.
    fn moments(&self, axes: impl AsRef<[usize]>, order: usize) -> Expr<T::Float>;

    /// As [`moments`](Self::moments), with coordinates from each picture's centre. Use these for a
    /// spread or a direction: working those out from the plain moments would lose most digits.
    fn central_moments(&self, axes: impl AsRef<[usize]>, order: usize) -> Expr<T::Float>;
}

impl<T: Pixel> Regions<T> for Expr<T> {
    #[track_caller]
    fn flood(
        &self,
        seed: impl AsRef<[usize]>,
        tolerance: f64,
        connectivity: Connectivity,
    ) -> Expr<bool> {
        build(|| {
            let (shape, seed) = (self.shape()?, seed.as_ref());
            if seed.len() != shape.len() || seed.iter().zip(shape).any(|(i, len)| i >= len) {
                return Err(shape_error(format!("shape {shape:?} has no pixel at {seed:?}")));
            } else if tolerance != 0.0 {
                check_positive(tolerance, "a tolerance other than zero")?;
            }
            let (seed, values) = (position(seed, &strides(shape)), self.cast::<T::Float>());
            let own = values.flatten().slice(s![seed]);
            let is_alike = (&values - &own).abs().le(T::Float::of(tolerance))
                | values.eq(&own)
                | values.is_nan() & own.is_nan();
            let is_seed = Expr::<u64>::arange(device_of(self)?, self.len()?).eq(seed as u64);
            Ok(is_alike.connected_to(all_axes(self)?, is_seed.reshape(shape), connectivity))
        })
    }

    #[track_caller]
    fn flood_fill(
        &self,
        seed: impl AsRef<[usize]>,
        value: T,
        tolerance: f64,
        connectivity: Connectivity,
    ) -> Self {
        self.flood(seed, tolerance, connectivity).select(value, self)
    }

    #[track_caller]
    fn confidence_connected(
        &self,
        seeds: impl Operand<bool>,
        radius: usize,
        deviations: f64,
        steps: usize,
    ) -> Expr<bool> {
        build(|| {
            check_positive(deviations, "the number of deviations")?;
            let (shape, axes) = (self.shape()?, all_axes(self)?);
            let sizes: Vec<usize> = shape.iter().map(|&len| 2 * radius.min(len) + 1).collect();
            let operands = (&self.cast::<T::Float>(), &seeds.into_expr().broadcast(shape));
            Ok(deferred(operands, move |(values, seeds): (Array<T::Float>, Array<bool>)| {
                let among = |mask: &Expr<bool>| mask.select(&values, T::Float::NAN);
                let mut region = seeds.maximum_filter(&sizes, Padding::Constant(false)).eval()?;
                for _ in 0..=steps {
                    let (mean, reach) = (
                        among(&region).nanmean(),
                        among(&region).nanstd(0) * T::Float::of(deviations),
                    );
                    let least = (&mean - &reach).minimum(among(&seeds).nanmin());
                    let greatest = (mean + reach).maximum(among(&seeds).nanmax());
                    let is_alike = values.ge(least) & values.le(greatest);
                    region = is_alike.connected_to(&axes, &seeds, Connectivity::Faces).eval()?;
                }
                Ok(region)
            }))
        })
    }

    #[track_caller]
    fn moments(&self, axes: impl AsRef<[usize]>, order: usize) -> Expr<T::Float> {
        build(|| moments::about(&self.cast(), axes.as_ref(), order, Origin::FirstPixel))
    }

    #[track_caller]
    fn central_moments(&self, axes: impl AsRef<[usize]>, order: usize) -> Expr<T::Float> {
        build(|| moments::about(&self.cast(), axes.as_ref(), order, Origin::Centre))
    }
}

fn all_axes<T: Element>(x: &Expr<T>) -> Result<Vec<usize>> {
    Ok((0..x.shape()?.len()).collect())
}
