//! How variables vary together.

use crate::extend::build;
use crate::lang::{Float, Number};
use crate::node::shape::shape_error;
use crate::{Expr, Operand, Result};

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
        build(|| {
            let (centred, last) = self.centred_rows()?;
            let freedom = T::Accumulator::of(self.len_of(last)?.saturating_sub(ddof));
            Ok((products_of_rows(&centred, last) / freedom).cast())
        })
    }

    /// Pearson's correlation of each pair of rows, from -1 to 1. A constant row gives NaN.
    #[track_caller]
    pub fn corrcoef(&self) -> Self {
        build(|| {
            let (centred, last) = self.centred_rows()?;
            let units = &centred / centred.norm_axis(last).insert_axis(last);
            let correlations = products_of_rows(&units, last).cast().clamp(-T::ONE, T::ONE);
            Ok(self.is_empty()?.into_expr().select(T::NAN, correlations))
        })
    }

    /// Each row less its mean, and the last axis.
    fn centred_rows(&self) -> Result<(Expr<T::Accumulator>, usize)> {
        let no_axis = || shape_error("a covariance needs an axis of observations".to_owned());
        let last = self.shape()?.len().checked_sub(1).ok_or_else(no_axis)?;
        let rows = self.cast::<T::Accumulator>();
        // This first step is exact for a constant row, as its mean need not be.
        let rows = &rows - rows.slice_axis(last, ..self.len_of(last)?.min(1));
        Ok((&rows - rows.mean_axis(last).insert_axis(last), last))
    }
}

#[track_caller]
fn products_of_rows<T: Float>(rows: &Expr<T>, last: usize) -> Expr<T> {
    rows.matmul(rows.swapped_with_last(last.saturating_sub(1)))
}
