//! Feedback that comes only after a long delay, as in an echo or a plucked string.
//!
//! Such a filter has too many poles to factor. But outputs that are closer together than its shortest
//! delay do not depend on each other, so a group of items can move along a signal together.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::lines;

/// The least delay that this is for, and the items in a group, which every driver allows.
pub const SHORTEST_DELAY: usize = 32;

/// Adds to each sample along `axis` some earlier outputs: each a delay, and a gain.
pub struct DelayLine<T> {
    axis: usize,
    taps: Vec<(usize, f64)>,
    element: PhantomData<T>,
}

impl<T> DelayLine<T> {
    /// For the feedback `a`, if its delays are all long.
    pub fn of(axis: usize, a: &[f64]) -> Option<Self> {
        let taps = a.iter().enumerate().skip(1).filter(|tap| *tap.1 != 0.0);
        let taps = Vec::from_iter(taps.map(|(delay, coefficient)| (delay, -coefficient / a[0])));
        (taps.first()?.0 >= SHORTEST_DELAY).then_some(Self { axis, taps, element: PhantomData })
    }
}

impl<T: ComplexPart> Operation for DelayLine<T> {
    const NAME: &str = "lfilter";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, signal: Array<T>) -> Result<Array<T>> {
        let ([outer, len, inner], device) =
            (lines(signal.shape(), self.axis), signal.device().clone());
        let taps = Vec::from_iter(self.taps.iter().map(|&(delay, gain)| (delay, T::of(gain))));
        let (taps, mut signal) = (Array::from_slice(&device, &taps)?, signal);
        let items = SHORTEST_DELAY.min(device.limits().group_size());
        feed_back(&taps, len, inner, &mut signal)
            .launch(Grid::new(outer * inner * items).group(items))?;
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
