//! The transforms between two views of a plane.

use std::array::from_fn;

use gridloom::extend::device_of;
use gridloom::extend::{build, for_caller};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use super::ransac;
use super::warp::Mapping;
use crate::errors::{invalid, shape_error};

/// A perspective transform of points `[row, column]`.
///
/// ```
/// use gridloom_image::Homography;
///
/// let halve = Homography::new([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]])?;
/// let both = halve.then(&Homography::translation([1.0, 0.0])?);
/// assert_eq!(both.apply([8.0, 6.0]), [5.0, 3.0]);
/// assert_eq!(both.inverse().apply([5.0, 3.0]), [8.0, 6.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Homography([[f64; 3]; 3]);

impl Homography {
    /// The transform that multiplies `[row, column, 1]` by `matrix`, and divides by the last result.
    ///
    /// OpenCV and scikit-image put the column first. Swap the first two rows and columns of theirs.
    ///
    /// # Errors
    /// `InvalidInput` if the matrix is singular or not finite.
    pub fn new(matrix: [[f64; 3]; 3]) -> Result<Self> {
        let determinant = Self(matrix).determinant();
        if determinant == 0.0 || !determinant.is_finite() {
            return Err(invalid(format!("the homography {matrix:?} has no inverse")));
        }
        Ok(Self(matrix))
    }

    /// The transform that adds `by`.
    ///
    /// # Errors
    /// `InvalidInput` if that is not finite.
    pub fn translation(by: [f64; 2]) -> Result<Self> {
        Self::new([[1.0, 0.0, by[0]], [0.0, 1.0, by[1]], [0.0, 0.0, 1.0]])
    }

    /// The transform that takes the most points of `from` to within `tolerance` of their twins in
    /// `to`, and which points those are. Both have the shape `[points, 2]`.
    ///
    /// It tries a few thousand sets of four pairs, always the same, and fits the best one's
    /// supporters by least squares. So up to about three pairs in four may be false.
    ///
    /// # Errors
    /// `Shape` unless there are four pairs or more; `InvalidInput` if `tolerance` is not above zero;
    /// `Convergence` if the pairs agree on no transform; otherwise as [`Expr::to_vec`].
    #[track_caller]
    pub fn ransac(
        from: impl Operand<f32>,
        to: impl Operand<f32>,
        tolerance: f64,
    ) -> Result<(Self, Array<bool>)> {
        for_caller(|| ransac::estimate(&from.into_expr(), &to.into_expr(), tolerance))
    }

    /// The matrix, as for [`new`](Self::new).
    pub fn matrix(&self) -> [[f64; 3]; 3] {
        self.0
    }

    /// The transform that undoes this one.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let determinant = self.determinant();
        Self(from_fn(|i| from_fn(|j| self.cofactor(j, i) / determinant)))
    }

    /// This transform, and then the `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self(next.0.map(|row| from_fn(|j| (0..3).map(|k| row[k] * self.0[k][j]).sum())))
    }

    /// Where one point goes.
    pub fn apply(&self, point: [f64; 2]) -> [f64; 2] {
        self.mapping().apply(point)
    }

    /// Where each point goes. The last axis of `points` has their two coordinates.
    #[track_caller]
    pub fn apply_to<F: Float>(&self, points: impl Operand<F>) -> Expr<F> {
        let points = points.into_expr();
        build(|| {
            let [others @ .., 2] = points.shape()? else {
                return Err(shape_error(format!(
                    "shape {:?} does not end in two coordinates",
                    points.shape()?
                )));
            };
            let [row, column] = [0, 1].map(|i| points.slice_axis(others.len(), i..i + 1));
            let axis = Expr::<u32>::arange(device_of(&points)?, 2);
            Ok(coordinate::map(self.mapping().cast::<F>(), row, column, axis))
        })
    }

    pub(super) fn mapping(&self) -> Mapping<f64, 2> {
        // Any multiple is the same transform, and this one fits an `f32`.
        let largest = self.0.iter().flatten().fold(0.0, |most: f64, it| most.max(it.abs()));
        let scale = (-largest.log2().round()).exp2();
        let [[a, b, y], [c, d, x], [p, q, w]] = self.0.map(|row| row.map(|it| it * scale));
        Mapping { matrix: [[a, b], [c, d]], offset: [y, x], perspective: Some(([p, q], w)) }
    }

    fn cofactor(&self, i: usize, j: usize) -> f64 {
        let at = |down: usize, right: usize| self.0[(i + down) % 3][(j + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    }

    fn determinant(&self) -> f64 {
        (0..3).map(|j| self.0[0][j] * self.cofactor(0, j)).sum()
    }
}

#[device_fn]
fn coordinate<F: Float>(mapping: Mapping<F, 2>, row: F, column: F, axis: u32) -> F {
    let [row, column] = mapping.apply([row, column]);
    if axis == 0 { row } else { column }
}
