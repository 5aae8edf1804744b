//! Means and variances in which the elements count unequally, or NaNs not at all.

use super::{Over, reductions};
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::lang::Float;

/// Weighted statistics. Weights that add up to zero give NaN or an infinity.
impl<T: Float> Expr<T> {
    /// The mean, with each element counted by its weight. The weights broadcast to this shape.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let marks = Array::from_slice(&Device::cpu(), &[4.0, 8.0])?;
    /// let credits = Array::from_slice(&Device::cpu(), &[3.0, 1.0])?;
    /// assert_eq!(marks.average(&credits).item()?, 5.0);
    /// assert_eq!(marks.weighted_var(&credits).item()?, 3.0);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn average(&self, weights: impl Operand<T>) -> Self {
        build(|| Ok(Weighted::new(self, Over::All, weights.into_expr())?.mean().cast()))
    }

    /// As [`average`](Self::average), along one axis, which is removed. As in NumPy, weights with
    /// one axis lie along that axis.
    #[track_caller]
    pub fn average_axis(&self, axis: usize, weights: impl Operand<T>) -> Self {
        build(|| Ok(Weighted::new(self, Over::Axes(&[axis]), weights.into_expr())?.mean().cast()))
    }

    /// The [`average`](Self::average) of the squared distances from the average.
    #[track_caller]
    pub fn weighted_var(&self, weights: impl Operand<T>) -> Self {
        build(|| Ok(Weighted::new(self, Over::All, weights.into_expr())?.variance(0).cast()))
    }

    /// As [`weighted_var`](Self::weighted_var), along one axis, with weights as for
    /// [`average_axis`](Self::average_axis).
    #[track_caller]
    pub fn weighted_var_axis(&self, axis: usize, weights: impl Operand<T>) -> Self {
        let over = Over::Axes(&[axis]);
        build(|| Ok(Weighted::new(self, over, weights.into_expr())?.variance(0).cast()))
    }
}

/// Reductions that skip NaNs. As in NumPy, their sums and squares are not scaled, so they overflow
/// sooner than [`mean`](Self::mean) and [`var`](Self::var) do.
impl<T: Float> Expr<T> {
    /// Each element, or `value` in place of a NaN.
    #[track_caller]
    pub fn replace_nan(&self, value: impl Operand<T>) -> Self {
        self.is_nan().select(value, self)
    }

    reductions! {
        /// The sum of the elements that are not NaN.
        nansum, nansum_axis, nansum_axes = nansum_over -> T;
        /// The product of the elements that are not NaN.
        nanprod, nanprod_axis, nanprod_axes = nanprod_over -> T;
        /// The mean of the elements that are not NaN: NaN if there are none.
        nanmean, nanmean_axis, nanmean_axes = nanmean_over -> T;
        /// As [`var`](Self::var), of the elements that are not NaN.
        nanvar, nanvar_axis, nanvar_axes = nanvar_over(ddof: usize) -> T;
        /// As [`std`](Self::std), of the elements that are not NaN.
        nanstd, nanstd_axis, nanstd_axes = nanstd_over(ddof: usize) -> T;
        /// The least element that is not NaN, or NaN if all are.
        nanmin, nanmin_axis, nanmin_axes = nanmin_over -> T;
        /// The greatest element that is not NaN, or NaN if all are.
        nanmax, nanmax_axis, nanmax_axes = nanmax_over -> T;
    }

    #[track_caller]
    fn nansum_over(&self, over: Over<'_>) -> Self {
        self.replace_nan(T::ZERO).sum_over(over)
    }

    #[track_caller]
    fn nanprod_over(&self, over: Over<'_>) -> Self {
        self.replace_nan(T::ONE).product_over(over)
    }

    #[track_caller]
    fn nanmean_over(&self, over: Over<'_>) -> Self {
        Weighted::without_nans(self, over).mean().cast()
    }

    #[track_caller]
    fn nanvar_over(&self, over: Over<'_>, ddof: usize) -> Self {
        Weighted::without_nans(self, over).variance(ddof).cast()
    }

    #[track_caller]
    fn nanstd_over(&self, over: Over<'_>, ddof: usize) -> Self {
        Weighted::without_nans(self, over).variance(ddof).sqrt().cast()
    }

    #[track_caller]
    fn nanmin_over(&self, over: Over<'_>) -> Self {
        self.is_nan().all_over(over).select(T::NAN, self.replace_nan(T::INFINITY).min_over(over))
    }

    #[track_caller]
    fn nanmax_over(&self, over: Over<'_>) -> Self {
        -(-self).nanmin_over(over)
    }
}

/// Values and weights of one shape, in the type that they are added in.
struct Weighted<'a, A> {
    values: Expr<A>,
    weights: Expr<A>,
    over: Over<'a>,
}

impl<'a, A: Float> Weighted<'a, A> {
    fn new<T>(values: &Expr<T>, over: Over<'a>, mut weights: Expr<T>) -> Result<Self>
    where
        T: Float<Accumulator = A>,
    {
        let shape = values.shape()?;
        if let (Over::Axes(&[axis]), &[len]) = (over, weights.shape()?) {
            values.len_of(axis)?;
            let after = shape.len() - axis - 1;
            weights = weights.reshape([&[len], &vec![1; after][..]].concat());
        }
        Ok(Self { values: values.cast(), weights: weights.cast().broadcast(shape), over })
    }

    #[track_caller]
    fn without_nans<T: Float<Accumulator = A>>(values: &Expr<T>, over: Over<'a>) -> Self {
        let weights = (!values.is_nan()).cast();
        Self { values: values.replace_nan(T::ZERO).cast(), weights, over }
    }

    #[track_caller]
    fn mean(&self) -> Expr<A> {
        (&self.values * &self.weights).sum_over(self.over) / self.weights.sum_over(self.over)
    }

    #[track_caller]
    fn variance(&self, ddof: usize) -> Expr<A> {
        let distances = &self.values - self.mean().with_axes_of(&self.values, self.over);
        // Weighting before squaring keeps an element of weight zero from overflowing.
        let squares = (&distances * &self.weights * &distances).sum_over(self.over);
        let freedom = self.weights.sum_over(self.over) - A::of(ddof);
        let is_undefined = freedom.le(A::ZERO) & (ddof > 0);
        is_undefined.select(A::NAN, squares / freedom)
    }
}
