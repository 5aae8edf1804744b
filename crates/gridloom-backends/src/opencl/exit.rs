//! Lets queued work end before the process does.
//!
//! A driver's threads go on running kernels, and compiling them, while `exit` destroys the driver's
//! static objects. Exit handlers run last in, first out, and a driver adds its own as it first uses
//! each part of itself. So ours is registered again after the first build and the first launch.

use std::sync::{Arc, Mutex, Weak};

use super::api::{Queue, gate};
use crate::native::lock;

static QUEUES: Mutex<Vec<Weak<Queue>>> = Mutex::new(Vec::new());

/// Has the process wait for `queue` when it exits.
pub fn watch(queue: Queue) -> Arc<Queue> {
    let queue = Arc::new(queue);
    let mut queues = lock(&QUEUES);
    queues.retain(|queue| queue.strong_count() > 0);
    queues.push(Arc::downgrade(&queue));
    precede_driver();
    queue
}

/// Puts the wait ahead of every exit handler that exists so far.
pub fn precede_driver() {
    // SAFETY: the handler may run any number of times, and does not unwind.
    unsafe { libc::atexit(at_exit) };
}

/// Waits for all the work that is queued so far.
pub fn finish_queues() {
    let queues = lock(&QUEUES).clone();
    finish(&queues);
}

extern "C" fn at_exit() {
    // Otherwise another thread could queue more behind the wait.
    gate::close();
    // The list is emptied, so that a later run of this handler calls no driver that has shut down.
    let queues = std::mem::take(&mut *lock(&QUEUES));
    finish(&queues);
}

fn finish(queues: &[Weak<Queue>]) {
    for queue in queues.iter().filter_map(Weak::upgrade) {
        // A failure is reported to whoever waits for the work itself.
        let _ = queue.finish();
    }
}
