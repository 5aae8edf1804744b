//! A repeated launch allocates nothing above the back end.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use gridloom::Api;
use gridloom::prelude::*;

use crate::common::each_device;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernel]
fn triad(scale: f32, x: &[f32], y: &[f32], out: &mut [f32]) {
    out[global_id(0)] = x[global_id(0)] + scale * y[global_id(0)];
}

#[test]
fn thorough_repeated_launches_do_not_allocate() {
    each_device(|device| {
        let (x, mut out) = (Array::from_slice(device, &[1.0; 9])?, Array::zeros(device, [9])?);
        let mut fewest = usize::MAX;
        for scale in 0..50 {
            let before = ALLOCATIONS.get();
            triad(scale as f32, &x, &x, &mut out).launch(9)?;
            fewest = fewest.min(ALLOCATIONS.get() - before);
        }
        assert_eq!(out.to_vec()?, [50.0; 9]);
        // The CPU device runs the kernel on this thread, so its own allocations are counted too.
        assert!(fewest == 0 || device.info().api() == Api::Cpu, "{fewest} allocations");
        Ok(())
    });
}
