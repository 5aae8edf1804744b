//! How variables vary together.

use crate::Expr;
use crate::extend::build;
use crate::lang::{Float, Number};
use crate::node::shape::shape_error;

/// As in NumPy, each row is a variable and each column an observation. Leading axes are batches,
/// and one variable may be given as a vector.
impl<T: Float> Expr<T> {
    /// The covariance of each pair of rows, over `columns - ddof`. NumPy's `ddof` is 1.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_shape(&Device::cpu(), [2, 3], &[0.0, 1.0, 2.0, 4.0, 2.0, 0.0])?;
    /// assert_eq!(x.cov(1).to_vec()?, [1.0, -2.0, -2.0, 4.0]);
    /// assert_eq!(x.corrcoef().round().to_vec()?, [1.0, -1.0, -1.0, 1.0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn cov(&self, ddof: usize) -> Self {
        self.products_of_rows(|centred, last| {
            let columns = centred.shape().map_or(0, |shape| shape[last]);
            let freedom = T::Accumulator::of(columns.saturating_sub(ddof));
            (centred / freedom, centred.clone())
        })
    }

    /// Pearson's correlation of each pair of rows, from -1 to 1. A constant row gives NaN.
    #[track_caller]
    pub fn corrcoef(&self) -> Self {
        let correlations = self.products_of_rows::<T::Accumulator>(|centred, last| {
            let unit = centred / centred.norm_axis(last).insert_axis(last);
            (unit.clone(), unit)
        });
        correlations.clamp(-T::ONE, T::ONE)
    }

    /// Takes away each row's mean, has `scale` make two factors of that, and multiplies each row of
    /// one by each of the other. `scale` is told the last axis.
    #[track_caller]
    fn products_of_rows<A: Float>(
        &self,
        scale: impl FnOnce(&Expr<A>, usize) -> (Expr<A>, Expr<A>),
    ) -> Self {
        build(|| {
            let no_axis = || shape_error("a covariance needs an axis of observations".to_owned());
            let last = self.shape()?.len().checked_sub(1).ok_or_else(no_axis)?;
            let rows = self.cast::<A>();
            let (left, right) = scale(&(&rows - rows.mean_axis(last).insert_axis(last)), last);
            Ok(left.matmul(right.swapped_with_last(last.saturating_sub(1))).cast())
        })
    }
}
