//! Medians and quantiles, read off sorted data.

use crate::extend::build;
use crate::lang::{Float, Number, device_fn};
use crate::node::shape::shape_error;
use crate::{Error, ErrorKind, Expr};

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
        self.sort(axis).quantile_of_sorted(axis, fraction)
    }

    /// The [`quantile`](Self::quantile) for each of one or more `fractions`, from one sort.
    #[track_caller]
    pub fn quantiles(&self, fractions: impl AsRef<[f64]>) -> Self {
        self.flatten().quantiles_axis(0, fractions)
    }

    /// As [`quantiles`](Self::quantiles), along one axis, which is removed. The fractions make a
    /// new first axis.
    #[track_caller]
    pub fn quantiles_axis(&self, axis: usize, fractions: impl AsRef<[f64]>) -> Self {
        build(|| {
            let (sorted, mut quantiles) = (self.sort(axis), Vec::new());
            sorted.node()?;
            if fractions.as_ref().is_empty() {
                let message = "`quantiles` needs at least one fraction";
                return Err(Error::new(ErrorKind::InvalidInput, message));
            }
            for &fraction in fractions.as_ref() {
                quantiles.push(sorted.quantile_of_sorted(axis, fraction));
            }
            Ok(Self::stack(0, quantiles))
        })
    }

    #[track_caller]
    fn quantile_of_sorted(&self, axis: usize, fraction: f64) -> Self {
        build(|| {
            let shape = self.shape()?;
            if !(0.0..=1.0).contains(&fraction) {
                let message = format!("a quantile lies between 0 and 1, and {fraction} does not");
                return Err(Error::new(ErrorKind::InvalidInput, message));
            }
            let last = shape[axis].checked_sub(1).ok_or_else(|| {
                shape_error(format!(
                    "axis {axis} of shape {shape:?} is empty, so it has no quantile"
                ))
            })?;
            let place = fraction * last as f64;
            let [below, above, last] = [place.floor() as usize, place.ceil() as usize, last]
                .map(|position| self.sliced_along(axis, position).cast::<T::Accumulator>());
            let weight: T::Accumulator = Number::of(place.fract());
            Ok(interpolate::map(below, above, weight, last).cast())
        })
    }
}

/// Weighs the two ends, as their difference could overflow.
#[device_fn]
fn interpolate<T: Float>(below: T, above: T, weight: T, last: T) -> T {
    if last.is_nan() {
        last
    } else if below == above {
        below
    } else {
        (below * (T::ONE - weight) + above * weight).maximum(below).minimum(above)
    }
}
