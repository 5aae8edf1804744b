//! Works around a driver that crashes if it is called after its own thread-locals are destroyed.
//! That happens when a thread ends with an array or a device in one of the program's thread-locals.

use std::cell::Cell;
use std::thread;

struct Sentinel;

impl Drop for Sentinel {
    fn drop(&mut self) {}
}

thread_local! {
    /// Made right after the driver's, and so destroyed right before them.
    static SENTINEL: Sentinel = const { Sentinel };
    static HAS_CALLED: Cell<bool> = const { Cell::new(false) };
}

/// Makes a call on this thread, or on a new one if this one is ending. `None` if none could start.
///
/// # Safety
/// The call and its result may be moved to another thread.
pub(super) unsafe fn with_live_thread_locals<T>(call: impl FnOnce() -> T) -> Option<T> {
    struct Movable<T>(T);
    // SAFETY: the caller's promise.
    unsafe impl<T> Send for Movable<T> {}

    if !HAS_CALLED.replace(true) || SENTINEL.try_with(|_| ()).is_ok() {
        let result = call();
        SENTINEL.with(|_| ());
        return Some(result);
    }
    let call = Movable(call);
    let run = move || Movable({ call }.0());
    thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, run).ok()?.join().ok())
        .map(|result| result.0)
}
