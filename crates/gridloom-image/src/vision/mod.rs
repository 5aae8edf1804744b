//! Finding edges, corners and known things.

mod canny;
mod corners;
mod matching;
mod orb;
mod template;

use gridloom::extend::{build, for_caller};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

pub use self::matching::{Descriptor, match_descriptors, nearest_neighbours};
pub use self::orb::{Features, Orb};
pub use self::template::Score;
use crate::Pixel;
use crate::sealed::Sealed;

/// Edges, corners and templates in grey pictures. This trait is sealed.
///
/// Unless a method says otherwise, the last two axes are a picture and any before them a batch.
/// Thresholds are in the picture's own units.
pub trait Detectors<T: Pixel>: Sealed {
    /// Canny's edges, as in scikit-image: the ridges of Sobel's gradient, after a blur by `sigma`,
    /// that reach `low` and are connected to one that reaches `high`.
    fn canny(&self, sigma: f64, low: f64, high: f64) -> Expr<bool>;

    /// Harris's measure, which is high at corners and negative along edges. Gradients are averaged
    /// over `sigma`, and `k`, which is usually 0.05, sets how much an edge counts against a corner.
    fn harris(&self, sigma: f64, k: f64, padding: Padding<T>) -> Expr<T::Float>;

    /// The FAST measure of corners: by how much some `arc` of 9 to 16 pixels, on a circle of 16, is
    /// all brighter or all darker than the middle. It is 0 if none is, and within 3 of an edge.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let mut picture = Array::<u8>::zeros(&Device::cpu(), [20, 20])?;
    /// picture.assign_slice(s![9, 12], 80)?;
    /// assert_eq!(picture.fast(9).peaks(1, 20.0)?.to_vec()?, [9, 12]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn fast(&self, arc: usize) -> Expr<T::Float>;

    /// The coordinates of the pixels above `threshold` that are the highest within `distance` along
    /// every axis, as `[peaks, axes]`, highest first. Of equal neighbours, the first counts. It takes
    /// any number of axes, and waits for the device.
    ///
    /// # Errors
    /// As [`Expr::to_vec`].
    fn peaks(&self, distance: usize, threshold: f64) -> Result<Array<u64>>;

    /// How well `template` fits at each place where it lies wholly inside the picture. It covers the
    /// last axes, of any number.
    fn match_template(&self, template: impl Operand<T>, score: Score) -> Expr<T::Float>;
}

impl<T: Pixel> Detectors<T> for Expr<T> {
    #[track_caller]
    fn canny(&self, sigma: f64, low: f64, high: f64) -> Expr<bool> {
        build(|| canny::edges(&self.cast::<T::Float>(), sigma, low, high))
    }

    #[track_caller]
    fn harris(&self, sigma: f64, k: f64, padding: Padding<T>) -> Expr<T::Float> {
        build(|| corners::harris(self, sigma, k, padding))
    }

    #[track_caller]
    fn fast(&self, arc: usize) -> Expr<T::Float> {
        build(|| corners::fast(self, arc))
    }

    #[track_caller]
    fn peaks(&self, distance: usize, threshold: f64) -> Result<Array<u64>> {
        for_caller(|| corners::peaks(&self.cast::<T::Float>(), distance, threshold))
    }

    #[track_caller]
    fn match_template(&self, template: impl Operand<T>, score: Score) -> Expr<T::Float> {
        build(|| template::scores(&self.cast(), &template.into_expr().cast(), score))
    }
}
