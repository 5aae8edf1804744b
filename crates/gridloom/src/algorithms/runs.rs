//! Reducing each run of equal keys.
//!
//! An item reduces a short chunk. The runs that lie inside it are finished, and those at its two
//! ends go on to a shorter list, which is reduced in the same way. So a long run is reduced in a
//! tree, by many items, and gives the same result every time.

use super::selection::starts_run;
use crate::array::expr::blame;
use crate::array::ops::is_float;
use crate::array::ops::reductions::Accumulator;
use crate::array::ops::scaling::{Scaled, scaled, scaled_product, unscaled};
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::user_line::{on_behalf_of, user_line};
use crate::{Array, Expr, Operand, Result, eval};

const CHUNK: usize = 16;

/// An associative operator, which takes a term `T` into a total `S`.
#[device_fn]
pub(super) trait Fold<T, S = T>: 'static {
    fn fold(total: S, term: T) -> S;
}

/// The term that an operator's total ignores.
pub(super) trait Identity<T> {
    fn identity() -> T;
}

macro_rules! folds {
    ($($Fold:ident: $Bound:ident = |$a:ident, $b:ident| $result:expr, $identity:expr;)*) => {$(
        pub(super) struct $Fold;

        #[device_fn]
        impl<T: $Bound, S: $Bound> Fold<T, S> for $Fold {
            fn fold(total: S, $b: T) -> S {
                let $a = total.converted::<T>();
                let result: T = $result;
                result.converted::<S>()
            }
        }

        impl<T: $Bound> Identity<T> for $Fold {
            fn identity() -> T {
                $identity
            }
        }
    )*};
}

folds! {
    Sum: Number = |a, b| a + b, T::ZERO;
    Product: Number = |a, b| a * b, T::ONE;
    Least: Real = |a, b| a.minimum(b), T::of(f32::INFINITY);
    Greatest: Real = |a, b| a.maximum(b), T::of(f32::NEG_INFINITY);
}

struct ScaledProduct;

#[device_fn]
impl<T: Float> Fold<Scaled<T>> for ScaledProduct {
    fn fold(a: Scaled<T>, b: Scaled<T>) -> Scaled<T> {
        scaled_product(a, b)
    }
}

impl<T: Float> Identity<Scaled<T>> for ScaledProduct {
    fn identity() -> Scaled<T> {
        Scaled::ONE
    }
}

impl<T: Number> Expr<T> {
    /// A key and a sum for each run of equal neighbouring `keys`, among which all NaNs are equal.
    ///
    /// Both have one axis, of the same length. The sums are as wide as those of [`sum`](Self::sum).
    /// To have each key once, [`sort_by_key`](Self::sort_by_key) first.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let shops = Array::from_slice(&device, &[4, 4, 9, 4])?;
    /// let (shops, sales) = Array::from_slice(&device, &[1.0, 2.0, 5.0, 7.0])?.sum_by_key(&shops)?;
    /// assert_eq!((shops.to_vec()?, sales.to_vec()?), (vec![4, 9, 4], vec![3.0, 5.0, 7.0]));
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Shape` if the shapes are not so; otherwise as [`eval`](Self::eval), and any fault of the
    /// keys, which it waits for.
    #[track_caller]
    pub fn sum_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<T::Sum>)> {
        let (keys, sums) = by_key::<_, Accumulator<T>, Sum>(keys, &self.cast())?;
        Ok((keys, sums.cast().eval()?))
    }
}

/// More reductions by key, which work as [`sum_by_key`](Self::sum_by_key) does.
impl<T: Real> Expr<T> {
    /// The product of each run, 64 bits wide for integers.
    ///
    /// # Errors
    /// As [`sum_by_key`](Self::sum_by_key).
    #[track_caller]
    pub fn product_by_key<K: Real>(
        &self,
        keys: impl Operand<K>,
    ) -> Result<(Array<K>, Array<T::Sum>)> {
        if is_float::<T>() && size_of::<T>() == size_of::<f64>() {
            return self.cast::<f64>().scaled_product_by_key(keys);
        } else if is_float::<T>() {
            return self.cast::<f32>().scaled_product_by_key(keys);
        }
        let (keys, totals) = by_key::<_, Accumulator<T>, Product>(keys, &self.cast())?;
        Ok((keys, totals.cast().eval()?))
    }

    /// The least element of each run, or NaN if any is.
    ///
    /// # Errors
    /// As [`sum_by_key`](Self::sum_by_key).
    #[track_caller]
    pub fn min_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<T>)> {
        by_key::<_, _, Least>(keys, self)
    }

    /// The greatest element of each run, or NaN if any is.
    ///
    /// # Errors
    /// As [`sum_by_key`](Self::sum_by_key).
    #[track_caller]
    pub fn max_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<T>)> {
        by_key::<_, _, Greatest>(keys, self)
    }
}

/// Reductions of masks by key, which work as [`sum_by_key`](Expr::sum_by_key) does.
impl Expr<bool> {
    /// How many of each run are true.
    ///
    /// # Errors
    /// As [`sum_by_key`](Expr::sum_by_key).
    #[track_caller]
    pub fn count_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<u64>)> {
        self.cast::<u64>().sum_by_key(keys)
    }

    /// Whether any of each run is true.
    ///
    /// # Errors
    /// As [`sum_by_key`](Expr::sum_by_key).
    #[track_caller]
    pub fn any_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<bool>)> {
        let (keys, counts) = self.count_by_key(keys)?;
        Ok((keys, counts.gt(0).eval()?))
    }

    /// Whether all of each run are true.
    ///
    /// # Errors
    /// As [`sum_by_key`](Expr::sum_by_key).
    #[track_caller]
    pub fn all_by_key<K: Real>(&self, keys: impl Operand<K>) -> Result<(Array<K>, Array<bool>)> {
        let (keys, exceptions) = (!self).count_by_key(keys)?;
        Ok((keys, exceptions.eq(0).eval()?))
    }
}

impl<T: Float> Expr<T> {
    #[track_caller]
    fn scaled_product_by_key<K: Real, P: Number>(
        &self,
        keys: impl Operand<K>,
    ) -> Result<(Array<K>, Array<P>)> {
        let (keys, totals) = by_key::<_, _, ScaledProduct>(keys, &scaled::map(self))?;
        Ok((keys, unscaled::map::<T>(totals).cast().eval()?))
    }
}

#[track_caller]
fn by_key<K: Real, T: Element, F: Fold<T> + Identity<T>>(
    keys: impl Operand<K>,
    values: &Expr<T>,
) -> Result<(Array<K>, Array<T>)> {
    let shape = values.shape()?;
    if shape.len() != 1 {
        let message = format!("a reduction by key needs one axis, not shape {shape:?}");
        return Err(blame(user_line())(shape_error(message)));
    }
    let (keys, values) = eval((keys.into_expr().spanning(0, shape), values))?;
    let starts = starts_run(&keys);
    let distinct = keys.extract(&starts)?;
    let mut totals = Expr::full(keys.device(), distinct.shape(), F::identity()).eval()?;
    let runs = (starts.cumsum(0) - 1).eval()?;
    on_behalf_of(user_line(), || fold_into::<T, T, F, F>(&mut totals, runs, values))?;
    Ok((distinct, totals))
}

/// Folds the values for each total by `F`, and the result into that total by `Finish`. The `targets`
/// must be in order.
pub(super) fn fold_into<T: Element, S: Element, F: Fold<T> + Identity<T>, Finish: Fold<T, S>>(
    totals: &mut Array<S>,
    mut targets: Array<u64>,
    mut values: Array<T>,
) -> Result<()> {
    while !targets.is_empty() {
        let chunks = targets.len().div_ceil(CHUNK);
        let open = [if chunks > 1 { 2 * chunks } else { 0 }];
        let mut open_targets = Array::uninit(totals.device(), open)?;
        let mut open_values = Array::uninit(totals.device(), open)?;
        fold_chunks::<T, S, F, Finish>(
            F::identity(),
            &targets,
            &values,
            totals,
            &mut open_targets,
            &mut open_values,
        )
        .launch(chunks)?;
        (targets, values) = (open_targets, open_values);
    }
    Ok(())
}

#[kernel]
fn fold_chunks<T: Element, S: Element, F: Fold<T>, Finish: Fold<T, S>>(
    identity: T,
    targets: &[u64],
    values: &[T],
    totals: &mut [S],
    open_targets: &mut [u64],
    open_values: &mut [T],
) {
    let (chunk, is_only_chunk) = (global_id(0), open_targets.is_empty());
    let start = chunk * CHUNK;
    let (first_target, mut first_total) = (targets[start], identity);
    let (mut target, mut total) = (first_target, values[start]);
    for i in start + 1..targets.len().min(start + CHUNK) {
        if targets[i] == target {
            total = F::fold(total, values[i]);
            continue;
        }
        if target == first_target && !is_only_chunk {
            first_total = total;
        } else {
            totals[target as usize] = Finish::fold(totals[target as usize], total);
        }
        target = targets[i];
        total = values[i];
    }
    if is_only_chunk {
        totals[target as usize] = Finish::fold(totals[target as usize], total);
    } else {
        open_targets[2 * chunk] = first_target;
        open_values[2 * chunk] = first_total;
        open_targets[2 * chunk + 1] = target;
        open_values[2 * chunk + 1] = total;
    }
}
