//! Compares a device's results with the host's.

use std::any::{TypeId, type_name};
use std::fmt::Debug;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

/// Whether a device can compute with a type.
pub fn supports<T: 'static>(device: &Device) -> bool {
    TypeId::of::<T>() != TypeId::of::<f64>() || device.limits().has_f64()
}

/// The outcome of some work, or `None` if the device lacks a feature and rightly refused it.
#[track_caller]
pub fn if_supported<R>(supported: bool, outcome: Result<R>) -> Result<Option<R>> {
    if supported {
        return outcome.map(Some);
    }
    assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::Unsupported));
    Ok(None)
}

/// Maps pairs on the device, and gives each pair with its result.
pub fn map_pairs<T: Element, R: Element>(
    device: &Device,
    pairs: &[(T, T)],
    map: impl FnOnce(&Array<T>, &Array<T>) -> Expr<R>,
) -> Result<Vec<((T, T), R)>> {
    let (a, b): (Vec<T>, Vec<T>) = pairs.iter().copied().unzip();
    let results = map(&Array::from_slice(device, &a)?, &Array::from_slice(device, &b)?).to_vec()?;
    assert_eq!(results.len(), pairs.len());
    Ok(pairs.iter().copied().zip(results).collect())
}

pub fn all_pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// Equality of bits, but for those of a NaN: `Debug` prints distinct numbers differently.
#[track_caller]
pub fn assert_same<T: Debug, R: Debug>(input: T, on_device: R, on_host: R) {
    let (on_device, on_host) = (format!("{on_device:?}"), format!("{on_host:?}"));
    assert_eq!(on_device, on_host, "device, then host, on {input:?} of {}", type_name::<T>());
}
