//! When the host refuses memory, an operation gives an error and the process goes on.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::process::{is_child, passes, rerun};
use crate::support::assert_error;

static LARGEST: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Refuses any block above [`LARGEST`], as a limit on the address space would.
struct Scarce;

// SAFETY: each call either fails, or is passed on to the system's allocator.
unsafe impl GlobalAlloc for Scarce {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        if layout.size() > LARGEST.load(Relaxed) {
            std::ptr::null_mut()
        } else {
            unsafe { System.alloc(layout) }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        if layout.size() > LARGEST.load(Relaxed) {
            std::ptr::null_mut()
        } else {
            unsafe { System.alloc_zeroed(layout) }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Scarce = Scarce;

#[test]
fn thorough_tables_and_copies_that_the_host_refuses_are_errors() -> Result<()> {
    if !is_child() {
        passes(&mut rerun());
        return Ok(());
    }
    let (device, len) = (Device::cpu(), 1_000_003);
    let (signal, padded) = (Array::<Complex<f32>>::zeros(&device, [len])?, vec![(0u8, 0u64); len]);
    #[cfg(feature = "ndarray")]
    let matrix = gridloom::ndarray::Array2::<f32>::zeros([2000, 2000]);

    LARGEST.store(13 << 20, Relaxed);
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
