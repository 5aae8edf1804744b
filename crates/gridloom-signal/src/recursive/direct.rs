//! Feedback as it is written, for a filter with too many poles to factor, such as an echo.
//!
//! Outputs that are closer together than the shortest delay do not depend on each other, so a group
//! of that many items moves along each signal together.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::lines;

/// Every driver allows a kernel this many items, if its device does.
const WIDEST_GROUP: usize = 32;

/// Divides by the polynomial `a`, which starts with 1.
pub fn feedback<T: ComplexPart>(signal: &Expr<T>, axis: usize, a: &[f64]) -> Expr<T> {
    let taps = a.iter().enumerate().skip(1).filter(|tap| *tap.1 != 0.0);
    let taps = taps.map(|(delay, coefficient)| (delay, -coefficient)).collect();
    Feedback { axis, taps, element: PhantomData }.apply(signal)
}

struct Feedback<T> {
    axis: usize,
    /// Each delay, shortest first, and its gain.
    taps: Vec<(usize, f64)>,
    element: PhantomData<T>,
}

impl<T: ComplexPart> Operation for Feedback<T> {
    const NAME: &str = "lfilter";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, mut signal: Array<T>) -> Result<Array<T>> {
        let ([outer, len, inner], device) = (lines(signal.shape(), self.axis), signal.device());
        let taps = Vec::from_iter(self.taps.iter().map(|&(delay, gain)| (delay, T::of(gain))));
        let items = taps
            .iter()
            .fold(WIDEST_GROUP.min(device.limits().group_size()), |most, tap| most.min(tap.0));
        let (taps, grid) =
            (Array::from_slice(device, &taps)?, Grid::new(outer * inner * items).group(items));
        feed_back(&taps, len, inner, &mut signal).launch(grid)?;
        Ok(signal)
    }
}

#[kernel]
fn feed_back<T: Float>(taps: &[(usize, T)], len: usize, inner: usize, signals: &mut [T]) {
    let first = group_id(0) / inner * len * inner + group_id(0) % inner;
    for step in 0..len.div_ceil(local_size(0)) {
        let n = step * local_size(0) + local_id(0);
        if n < len {
            let echoes = taps.iter().filter(|tap| tap.0 <= n);
            let echo: T =
                echoes.map(|&(delay, gain)| gain * signals[first + (n - delay) * inner]).sum();
            signals[first + n * inner] += echo;
        }
        barrier();
    }
}
