//! Evenly spaced numbers.

use super::construct::counted;
use super::index_maps::counting_to;
use super::scaling::Scales;
use crate::array::expr::Expr;
use crate::device::Device;
use crate::lang::{Float, Integer, Number, Real, device_fn};

impl<T: Float> Expr<T> {
    /// `len` evenly spaced numbers. The first is exactly `start`, and the last of several `end`.
    ///
    /// In `f64` they are NumPy's. In the other types they are the exact values, rounded.
    #[track_caller]
    pub fn linspace(device: &Device, start: T, end: T, len: usize) -> Self {
        linspace(Some(device), start, end, len)
    }
}

/// `T` must be a float. The bound is only `Real` so that `histogram` can call this.
#[track_caller]
pub(crate) fn linspace<T: Real>(device: Option<&Device>, start: T, end: T, len: usize) -> Expr<T> {
    let last = len.saturating_sub(1).max(1);
    counting_to!(len, P => {
        let (at, last) = (counted::<P>(device, len), P::of(last));
        if size_of::<T>() == size_of::<f64>() {
            stepped::map(at, last, start.to_f64(), end.to_f64()).cast()
        } else {
            interpolated::map(at, last, f32::of(start), f32::of(end)).cast()
        }
    })
}

/// The ends are exact. Between them, an infinite end gives its own value.
#[device_fn]
fn with_exact_ends<T: Float, P: Integer>(inner: T, at: P, last: P, start: T, end: T) -> T {
    if at == P::ZERO {
        start
    } else if at == last {
        end
    } else if start.is_finite() && end.is_finite() {
        inner
    } else {
        start + end
    }
}

/// A scale that keeps arithmetic on both ends far from the ends of the range.
#[device_fn]
fn scale_for<T: Float>(start: T, end: T) -> T {
    let size = start.abs().max(end.abs());
    if size > T::of(Scales::<T>::LARGE) {
        T::of(Scales::<T>::DOWN)
    } else if size < T::of(Scales::<T>::SMALL) {
        T::of(Scales::<T>::UP)
    } else {
        T::ONE
    }
}

#[device_fn]
fn stepped<P: Integer>(at: P, last: P, start: f64, end: f64) -> f64 {
    let scale = scale_for(start, end);
    let step = (end * scale - start * scale) / f64::of(last);
    with_exact_ends((f64::of(at) * step + start * scale) * (1.0 / scale), at, last, start, end)
}

/// `(start * (last - at) + end * at) / last`, in pairs of `f32`s, since a device may have no `f64`.
#[device_fn]
fn interpolated<P: Integer>(at: P, last: P, start: f32, end: f32) -> f32 {
    let scale = scale_for(start, end);
    let [a, a_error] = times_count(start * scale, last - at);
    let [b, b_error] = times_count(end * scale, at);
    let (sum, inverse) = (a + b, 1.0 / f32::of(last));
    let sum_error = (a - (sum - (sum - a))) + (b - (sum - a)) + (a_error + b_error);
    let guess = sum * inverse;
    let [back, back_error] = times_count(guess, last);
    let rest = (sum - back - back_error + sum_error) * inverse;
    with_exact_ends((guess + rest) * (1.0 / scale), at, last, start, end)
}

/// The product, and what rounding took from it.
#[device_fn]
fn times_count<P: Integer>(x: f32, count: P) -> [f32; 2] {
    // Each part is exact in an `f32`, for a count below 2³².
    let low = count & P::of(0xFF);
    let (high, low) = (f32::of(count - low), f32::of(low));
    let rounded = high + low;
    let product = x * rounded;
    [product, x.mul_add(rounded, -product) + x * (high - rounded + low)]
}
