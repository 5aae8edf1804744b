//! An allocator that tests can measure, and can make refuse as a limit on the address space would.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The bytes in use.
pub static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Any larger block is refused.
pub static LARGEST_BLOCK: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Watched;

// SAFETY: each call either fails, or is passed on to the system's allocator.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_BLOCK.load(Relaxed) {
            return std::ptr::null_mut();
        }
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;
