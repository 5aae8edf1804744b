//! Medians and quantiles, by selection or else read off sorted data.

use std::marker::PhantomData;

use super::select::{self, Select};
use crate::extend::{Operation, build};
use crate::lang::{Float, Number, device_fn};
use crate::node::shape::{check_axis, shape_error};
use crate::{Error, ErrorKind, Expr, Result};

/// For more fractions than this, one sort costs less than a selection for each.
const MOST_SELECTED: usize = 3;

/// Medians and quantiles. Each is NaN if any element is. Having no elements is a `Shape` error.
impl<T: Float> Expr<T> {
    /// The middle element in order, or the mean of the middle two.
    #[track_caller]
    pub fn median(&self) -> Self {
        self.quantile(0.5)
    }

    /// As [`median`](Self::median), along one axis, which is removed.
    #[track_caller]
    pub fn median_axis(&self, axis: usize) -> Self {
        self.quantile_axis(axis, 0.5)
    }

    /// The value that lies `fraction` of the way through the elements in order, from 0 for the
    /// least to 1 for the greatest. Between two elements, it is on the line that joins them.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[4.0, 0.0, 8.0])?;
    /// assert_eq!(x.quantile(0.25).item()?, 2.0);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn quantile(&self, fraction: f64) -> Self {
        self.flatten().quantile_axis(0, fraction)
    }

    /// As [`quantile`](Self::quantile), along one axis, which is removed.
    #[track_caller]
    pub fn quantile_axis(&self, axis: usize, fraction: f64) -> Self {
        build(|| Ok(self.each_quantile(axis, &[fraction])?.remove(0)))
    }

    /// The [`quantile`](Self::quantile) for each of one or more `fractions`.
    #[track_caller]
    pub fn quantiles(&self, fractions: impl AsRef<[f64]>) -> Self {
        self.flatten().quantiles_axis(0, fractions)
    }

    /// As [`quantiles`](Self::quantiles), along one axis, which is removed. The fractions make a
    /// new first axis.
    #[track_caller]
    pub fn quantiles_axis(&self, axis: usize, fractions: impl AsRef<[f64]>) -> Self {
        build(|| Ok(Self::stack(0, self.each_quantile(axis, fractions.as_ref())?)))
    }

    #[track_caller]
    fn each_quantile(&self, axis: usize, fractions: &[f64]) -> Result<Vec<Self>> {
        let shape = self.shape()?;
        check_axis(axis, shape)?;
        let invalid = |message: String| Err(Error::new(ErrorKind::InvalidInput, message));
        if fractions.is_empty() {
            return invalid("`quantiles` needs at least one fraction".into());
        }
        if let Some(fraction) = fractions.iter().find(|it| !(0.0..=1.0).contains(*it)) {
            return invalid(format!("a quantile lies between 0 and 1, and {fraction} does not"));
        }
        let last = shape[axis].checked_sub(1).ok_or_else(|| {
            shape_error(format!("axis {axis} of shape {shape:?} is empty, so it has no quantile"))
        })?;
        let suits = self.device()?.is_some_and(|device| select::suits(device, shape[axis]));
        let sorted = (!suits || fractions.len() > MOST_SELECTED).then(|| self.sort(axis));
        let quantile = |fraction: &f64| {
            let place = fraction * last as f64;
            let (low, high) = (place.floor() as usize, place.ceil() as usize);
            let around = match &sorted {
                Some(sorted) => [low, high, last].map(|rank| sorted.slice_axis(axis, rank)),
                None => self.selected(axis, shape.len(), low, high),
            };
            let [below, above, nan] = around.map(|it| it.cast::<T::Accumulator>());
            let weight: T::Accumulator = Number::of(place.fract());
            interpolate::map(below, above, weight, nan).cast()
        };
        Ok(fractions.iter().map(quantile).collect())
    }

    /// The elements of rank `low` and `high`, which is the same or the next, and one that is NaN if any is.
    #[track_caller]
    fn selected(&self, axis: usize, axes: usize, low: usize, high: usize) -> [Self; 3] {
        let last = axes - 1;
        let rows = self.move_axis(axis, last).stored_as::<T>();
        let below = Select(low, PhantomData).apply(&rows);
        let is_passed = rows.le(below.insert_axis(last));
        let next = is_passed.select(T::INFINITY, &rows).min_axis(last);
        let above = is_passed.count_axis(last).gt(high as u64).select(&below, &next);
        [below, above, next]
    }
}

/// Weighs the two ends, as their difference could overflow.
#[device_fn]
fn interpolate<T: Float>(below: T, above: T, weight: T, maybe_nan: T) -> T {
    if maybe_nan.is_nan() {
        maybe_nan
    } else if below == above {
        below
    } else {
        (below * (T::ONE - weight) + above * weight).maximum(below).minimum(above)
    }
}
