//! A repeated launch makes no allocation in Rust code, and a helper frees its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use gridloom::prelude::*;

use crate::process::each_idle_device;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static FREES: Cell<usize> = const { Cell::new(0) };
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
        FREES.set(FREES.get() + 1);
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
    // Another test's reads would end the fault log's epochs at any point, which can allocate.
    each_idle_device(|device| {
        let (x, mut out) = (Array::from_slice(device, &[1.0; 9])?, Array::zeros(device, [9])?);
        let mut allocations = Vec::new();
        for _ in 0..4 {
            let before = ALLOCATIONS.get();
            (0..50).try_for_each(|scale| triad(scale as f32, &x, &x, &mut out).launch(9))?;
            let made = ALLOCATIONS.get() - before;
            allocations.push(made);
            assert_eq!(out.to_vec()?, [50.0; 9]);
        }
        // The first round compiles. The fault log uses two epochs in turn, and each grows once.
        assert!(allocations[0] > 0, "the allocator counts nothing");
        assert_eq!(allocations[2..], [0, 0], "allocations in each round: {allocations:?}");
        Ok(())
    });
}

#[test]
fn a_helper_on_the_host_frees_its_local_memory() {
    #[device_fn]
    fn staged(n: u32) -> u32 {
        let total = local::<u32>();
        *total = 0;
        for i in 0..n {
            let tile: &mut [u32; 8] = local();
            tile[1] = i;
            *total += tile[1];
        }
        *total
    }
    let before = (ALLOCATIONS.get(), FREES.get());
    assert_eq!(staged(5), 10);
    assert_eq!(ALLOCATIONS.get() - before.0, FREES.get() - before.1);
}
