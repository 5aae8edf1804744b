//! The array operations that do not fuse, against plain Rust, on every device under test.

#[path = "../common/mod.rs"]
mod common;
mod convolution;
mod counting;
#[cfg(target_os = "linux")]
mod cufft;
mod fourier;
mod matmul;
mod numbers;
mod reductions;
mod scatter;
mod segments;
mod selecting_ranks;
mod selection;
mod sorting;

use std::cmp::Ordering;
use std::fmt::Debug;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

/// The same numbers in `0..bound` on every run.
fn below(bound: u32, len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..bound)).collect()
}

/// Numbers of every size, many ties, and the special values that `T` has.
fn awkward<T: Real>(len: usize) -> Vec<T> {
    let special = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-40, -1e-40];
    let mut random = fastrand::Rng::with_seed(len as u64);
    let draw = |_| match random.u8(..8) {
        0 => T::of(special[random.usize(..special.len())]),
        1 => T::of(random.i8(-3..4)),
        2 | 3 => T::of((random.f64() - 0.5) * 2f64.powi(random.i32(-20..20))),
        _ => T::of(random.i64(..) >> random.u32(..64)),
    };
    (0..len).map(draw).collect()
}

fn nan_last<T: Real>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// Compares so that NaN equals NaN of the same sign, and -0.0 differs from 0.0.
#[track_caller]
fn assert_same<T: Real>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len());
    for (i, (a, b)) in got.iter().zip(expected).enumerate() {
        let same_sign = a.to_f64().is_sign_negative() == b.to_f64().is_sign_negative();
        assert!(nan_last(a, b).is_eq() && same_sign, "[{i}] of {} is {a}, not {b}", got.len());
    }
}

#[track_caller]
fn assert_fails(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}
