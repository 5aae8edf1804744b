//! Scans that start again with each run of equal keys.

use super::selection::differs;
use crate::array::ops::reductions::Accumulator;
use crate::extend::build;
use crate::lang::{Element, Number, Real, device_fn};
use crate::{Expr, Operand, Padding};

impl<T: Element> Expr<T> {
    /// As [`scan_with`](Self::scan_with), for each run of equal neighbouring `keys` along `axis`.
    ///
    /// The keys broadcast to this shape. All NaNs among them are equal.
    #[track_caller]
    pub fn scan_by_key_with<K: Real>(
        &self,
        axis: usize,
        keys: impl Operand<K>,
        operator: impl Fn(Self, Self) -> Self,
    ) -> Self {
        let keys = keys.into_expr();
        build(|| {
            let (keys, len) = (keys.broadcast(self.shape()?), self.len_of(axis)?);
            let previous =
                keys.pad_axis(axis, (len.min(1), 0), Padding::Edge).slice_axis(axis, ..len);
            let stretches = stretch::map(differs::map(&keys, previous), self);
            let totals = stretches.scan_with(axis, |earlier, later| {
                let joined = operator(total::map(&earlier), total::map(&later));
                // The operator must not fault on totals of different runs.
                let joined = stretch::map(has_start::map(earlier), joined);
                has_start::map(&later).choose(&later, joined)
            });
            Ok(total::map(totals))
        })
    }
}

impl<T: Number> Expr<T> {
    /// As [`cumsum`](Self::cumsum), for each run of equal neighbouring `keys` along `axis`.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let days = Array::from_slice(&Device::cpu(), &[1, 1, 2, 2, 2])?;
    /// let rain = Array::from_slice(&Device::cpu(), &[3i32, 1, 0, 5, 2])?;
    /// assert_eq!(rain.cumsum_by_key(0, &days).to_vec()?, [3, 4, 0, 5, 7]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn cumsum_by_key<K: Real>(&self, axis: usize, keys: impl Operand<K>) -> Expr<T::Sum> {
        self.cast::<Accumulator<T>>().scan_by_key_with(axis, keys, |a, b| a + b).cast()
    }
}

/// Some neighbouring elements: whether a run starts among them, and their total since the last start.
#[derive(Clone, Copy, Element)]
struct Stretch<T> {
    has_start: bool,
    total: T,
}

#[device_fn]
fn stretch<T: Element>(has_start: bool, total: T) -> Stretch<T> {
    Stretch { has_start, total }
}

#[device_fn]
fn total<T: Element>(of: Stretch<T>) -> T {
    of.total
}

#[device_fn]
fn has_start<T: Element>(of: Stretch<T>) -> bool {
    of.has_start
}
