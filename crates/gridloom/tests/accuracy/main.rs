//! The bounds of docs/accuracy.md on reductions, scans and complex functions.
//!
//! `GRIDLOOM_TEST_SEEDS=0..100` tries other data, and `--nocapture` prints the worst errors.

#[path = "../common/mod.rs"]
mod common;
mod complex;
mod distributions;
mod reductions;
mod scans;
mod spacing;
mod wide;

use std::ops::Range;

use gridloom::Result;
use gridloom::prelude::*;

/// Runs a generic test in `f32` on each device, and in `f64` where there is that.
macro_rules! in_both_precisions {
    ($test:ident) => {
        crate::common::each_device(|device| {
            $test::<f32>(device)?;
            if device.limits().has_f64() { $test::<f64>(device) } else { Ok(()) }
        })
    };
}

use in_both_precisions;

fn seeds(usual: Range<u64>) -> impl Iterator<Item = fastrand::Rng> {
    let chosen = std::env::var("GRIDLOOM_TEST_SEEDS").map_or(usual, |chosen| {
        let (start, end) = chosen.split_once("..").expect("seeds are a range, such as 100..200");
        start.parse().unwrap()..end.parse().unwrap()
    });
    chosen.map(fastrand::Rng::with_seed)
}

/// The exponent at which `T` overflows.
fn range_of<T: Float>() -> i32 {
    T::MAX.to_f64().log2().round() as i32
}

fn times_two_to(x: f64, exponent: i32) -> f64 {
    libm::scalbn(x, exponent)
}

/// Lines of one length, along one axis of a matrix.
struct Lines {
    /// Each can be held exactly in the type under test.
    values: Vec<Vec<f64>>,
    axis: usize,
}

impl Lines {
    /// Long and short runs, along and across the order of memory: `(lines, length, axis)`.
    const LAYOUTS: [(usize, usize, usize); 7] = [
        (1, 300_007, 1),
        (3, 40_000, 0),
        (40, 3001, 1),
        (300, 500, 0),
        (200, 700, 0),
        (300, 90, 1),
        (50, 7, 1),
    ];

    fn new<T: Float>(layout: (usize, usize, usize), mut draw: impl FnMut(usize) -> f64) -> Self {
        let (lines, len, axis) = layout;
        let mut line = || (0..len).map(|i| T::of(draw(i)).to_f64()).collect();
        Self { values: (0..lines).map(|_| line()).collect(), axis }
    }

    /// The matrix, times two to the power `exponent`.
    fn upload<T: Float>(&self, device: &Device, exponent: i32) -> Result<Array<T>> {
        let scaled = self.values.iter().flatten().map(|&x| T::of(times_two_to(x, exponent)));
        let shape = [self.values.len(), self.values[0].len()];
        let rows = Array::from_shape(device, shape, &Vec::from_iter(scaled))?;
        if self.axis == 1 { Ok(rows) } else { rows.t().eval() }
    }

    /// The lines of a matrix that is laid out as this one.
    fn download<T: Float>(&self, matrix: &Expr<T>) -> Result<Vec<Vec<f64>>> {
        let rows = if self.axis == 1 { matrix.to_vec()? } else { matrix.eval()?.t().to_vec()? };
        let line = |line: &[T]| line.iter().map(|x| x.to_f64()).collect();
        Ok(rows.chunks(self.values[0].len()).map(line).collect())
    }
}

/// The worst error of one operation so far, in units of `T::EPSILON` times a size.
struct Worst {
    name: &'static str,
    bound: f64,
    seen: f64,
}

impl Worst {
    fn new(name: &'static str, bound: f64) -> Self {
        Self { name, bound, seen: 0.0 }
    }

    #[track_caller]
    fn note<T: Float>(&mut self, error: f64, size: f64, case: impl Fn() -> String) {
        let units = if error == 0.0 { 0.0 } else { error.abs() / size / T::EPSILON.to_f64() };
        assert!(units <= self.bound, "`{}` is {units} epsilons off for {}", self.name, case());
        self.seen = self.seen.max(units);
    }
}

impl Drop for Worst {
    fn drop(&mut self) {
        println!("{}: {:.1} of {}", self.name, self.seen, self.bound);
    }
}
