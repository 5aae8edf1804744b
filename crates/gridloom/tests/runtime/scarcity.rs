//! When the host refuses memory, an operation gives an error and the process goes on.

use std::sync::atomic::Ordering::Relaxed;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::heap::LARGEST_BLOCK;
use crate::process::{is_child, passes, rerun};
use crate::support::assert_error;

#[derive(Clone, Copy, Element)]
struct Padded(u8, u64);

#[test]
fn thorough_tables_and_copies_that_the_host_refuses_are_errors() -> Result<()> {
    if !is_child() {
        passes(&mut rerun());
        return Ok(());
    }
    let (device, len) = (Device::cpu(), 1_000_003);
    let (signal, padded) = (Array::<Complex<f32>>::zeros(&device, [len])?, vec![Padded(0, 0); len]);
    #[cfg(feature = "ndarray")]
    let matrix = gridloom::ndarray::Array2::<f32>::zeros([2000, 2000]);

    LARGEST_BLOCK.store(13 << 20, Relaxed);
    assert_error(signal.fft().eval().map(drop), ErrorKind::OutOfMemory, &["FFT"]);
    assert_error(Array::from_slice(&device, &padded).map(drop), ErrorKind::OutOfMemory, &["host"]);
    let counts = Expr::<f32>::arange(&device, 9).histogram(25_000_000, 0.0..=9.0);
    assert_error(counts.eval().map(drop), ErrorKind::OutOfMemory, &[]);
    #[cfg(feature = "ndarray")]
    assert_error(
        Array::from_ndarray(&device, &matrix.t()).map(drop),
        ErrorKind::OutOfMemory,
        &["host"],
    );
    Ok(())
}
