//! Small whole numbers in every type, so that sums of products are exact in any order.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits, Result};

use crate::common::each_device;

/// Numbers from -3 to 3.
pub fn small(len: usize, seed: u64) -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.i32(-3..=3)).collect()
}

pub fn converted<T: Number>(values: &[i32]) -> Vec<T> {
    values.iter().map(|&value| T::of(value)).collect()
}

/// Runs a test on each device as it is, and held to a profile, which also rules libraries out.
pub fn each_device_also_as(profile: &str, mut test: impl FnMut(&Device) -> Result<()>) {
    each_device(|device| {
        test(device)?;
        test(&device.limited_to(&Limits::profile(profile)?))
    });
}

/// Requires a test that uses `f64` to pass, or to be refused if the device has none.
pub fn with_f64(device: &Device, outcome: Result<()>) -> Result<()> {
    if device.limits().has_f64() {
        return outcome;
    }
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[track_caller]
pub fn assert_shape_error<T: Element>(mistake: Expr<T>, cause: &str) {
    let error = mistake.shape().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    let (text, file) = (error.to_string(), std::panic::Location::caller().file());
    assert!(text.contains(cause) && text.contains(file), "{text}");
}

/// Zeros that have a fault.
pub fn faulty(device: &Device, shape: &[usize]) -> Result<Array<f32>> {
    let beyond = Expr::full(device, shape, 9u32);
    Array::<f32>::zeros(device, [2])?.take(&beyond).eval()
}
