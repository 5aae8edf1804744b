//! Keeps other threads out of the drivers while the process exits.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The passes that this thread holds. The thread that closes the gate keeps one for good.
    static PASSES: Cell<usize> = const { Cell::new(0) };
}

/// To be held during a call, and dropped on the same thread.
pub struct Pass(());

impl Pass {
    /// Never returns if another thread has closed the gate. An error would do harm: its caller
    /// might panic, and so abort a process that was ending well.
    pub fn take() -> Self {
        if PASSES.replace(PASSES.get() + 1) == 0 {
            THREADS_INSIDE.fetch_add(1, SeqCst);
            if IS_CLOSED.load(SeqCst) {
                THREADS_INSIDE.fetch_sub(1, SeqCst);
                loop {
                    thread::sleep(Duration::from_secs(3600));
                }
            }
        }
        Self(())
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if PASSES.replace(PASSES.get() - 1) == 1 {
            THREADS_INSIDE.fetch_sub(1, SeqCst);
        }
    }
}

/// Waits for the calls of other threads to end, and lets only this thread make any more.
pub fn close() {
    std::mem::forget(Pass::take());
    IS_CLOSED.store(true, SeqCst);
    while THREADS_INSIDE.load(SeqCst) > 1 {
        thread::sleep(Duration::from_micros(100));
    }
}
