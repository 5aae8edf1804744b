//! Kernels and assertions that several topics share.

use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::common::devices;

/// The CUDA and OpenCL devices under test. Fails if there are none.
#[track_caller]
pub fn drivers() -> Vec<&'static Device> {
    let drivers: Vec<_> = devices().iter().filter(|it| it.info().api() != Api::Cpu).collect();
    assert!(!drivers.is_empty(), "this test needs a CUDA or OpenCL device");
    drivers
}

/// Faults if the range is longer than `x`.
#[kernel]
pub fn add(amount: u32, x: &mut [u32]) {
    x[global_id(0)] += amount;
}

/// Faults if the range is longer than either array.
#[kernel]
pub fn triple(from: &[u32], to: &mut [u32]) {
    let i = global_id(0);
    to[i] = from[i] * 3;
}

pub fn filled(device: &Device, len: usize, value: u32) -> Result<Array<u32>> {
    Array::from_slice(device, &vec![value; len])
}

/// A range in groups of 4. Some drivers compile again for every size of group.
pub fn fours(items: usize) -> Grid {
    Grid::new(items).group(4)
}

#[track_caller]
pub fn assert_error<T>(outcome: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = outcome else { panic!("expected an error of kind {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{parts:?} in: {error}");
}
