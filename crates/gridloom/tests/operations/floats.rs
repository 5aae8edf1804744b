//! Float arithmetic gives the host's bits, but for those of a NaN.

use gridloom::prelude::*;
use gridloom::{Departure, Result};

use crate::common::each_device;
use crate::edges::{self, departs};
use crate::harness::{all_pairs, assert_same, if_supported, map_pairs, supports};

#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
struct Row<T: Element> {
    exact: [T; 24],
    cancelled: T,
    divided: [T; 3],
    fused: T,
    comparisons: [bool; 7],
}

#[device_fn]
fn row<T: Float>(a: T, b: T) -> Row<T> {
    let rounded = a * b;
    let exact = [
        a + b,
        a - b,
        rounded,
        // Contracting these would change their rounding.
        a * a + b,
        b - b * b,
        (a - T::ONE) * b,
        (a + T::ONE) * b,
        // Folding these would be wrong for an infinity, a NaN or a negative zero.
        a * T::ZERO,
        a + T::ZERO,
        rounded - a * b,
        T::ZERO - a,
        -a,
        a.abs(),
        a.floor(),
        a.ceil(),
        a.trunc(),
        a.round(),
        a.round_ties_even(),
        a.copysign(b),
        if a < b { a } else { b },
        // Either zero may come of two, so adding one hides which.
        a.min(b) + T::ZERO,
        a.max(b) + T::ZERO,
        a.minimum(b) + T::ZERO,
        a.maximum(b) + T::ZERO,
    ];
    let comparisons = [a == b, a != b, a < b, a <= b, a > b, a >= b, a.is_nan()];
    Row {
        exact,
        cancelled: (b + T::of(0.1)) - b,
        divided: [a / b, a % b, a.abs().sqrt()],
        fused: a.mul_add(b, -rounded),
        comparisons,
    }
}

fn check<T: Float>(device: &Device) -> Result<()> {
    let pairs = all_pairs(&edges::floats::<T>(device));
    let rows = map_pairs(device, &pairs, |a, b| row::map(a, b));
    for ((a, b), seen) in if_supported(supports::<T>(device), rows)?.unwrap_or_default() {
        let mut expected = row(a, b);
        if departs(device, Departure::InexactDivision) {
            expected.divided = seen.divided;
        }
        assert_same((a, b), seen, expected);
    }
    Ok(())
}

#[test]
fn single_precision() {
    each_device(check::<f32>);
}

#[test]
fn double_precision() {
    each_device(check::<f64>);
}

/// The results of [`runs_of_arithmetic`] that end in a division.
const QUOTIENTS: std::ops::Range<usize> = 5..7;

#[device_fn]
fn runs_of_arithmetic(a: f32, b: f32, c: f32, d: f32) -> [f32; 8] {
    let earlier = d * d;
    [
        earlier - c * c,
        {
            let earlier = a * a;
            b * b - earlier
        },
        a * b + c * d,
        (a * c + b) + d,
        c + a * d * b,
        (a + b) / c,
        d / (a - c),
        a - (b * d + c),
    ]
}

#[kernel]
fn each_run(x: &[f32], results: &mut [[f32; 8]]) {
    let i = global_id(0);
    results[i] = runs_of_arithmetic(x[i], x[i + 1], x[i + 2], x[i + 3]);
}

#[test]
fn a_run_of_operations_rounds_after_each() {
    each_device(|device| {
        let x: Vec<f32> = (1..104u8).map(|n| f32::from(n).sqrt().sin()).collect();
        let mut results = Array::zeros(device, [100])?;
        each_run(&Array::from_slice(device, &x)?, &mut results).launch(100)?;
        let results = results.to_vec()?;
        assert_eq!(results.len(), x.windows(4).len());
        for (x, seen) in x.windows(4).zip(results) {
            let mut expected = runs_of_arithmetic(x[0], x[1], x[2], x[3]);
            if departs(device, Departure::InexactDivision) {
                expected[QUOTIENTS].copy_from_slice(&seen[QUOTIENTS]);
            }
            assert_eq!(seen, expected, "on {x:?}");
        }
        Ok(())
    });
}
