//! Threads that help the calling thread with a job.
//!
//! They are not rayon's: a caller that waited in rayon would run its user's other jobs, which may
//! want the lock that the caller holds.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};
use std::{hint, mem};

use crate::native::lock;

/// How long a thread stays awake for the next event. Waking one costs about as much.
const PATIENCE: Duration = Duration::from_micros(50);

/// A job takes the number of the thread that runs it (0 for the caller) and that thread's state.
type Job<'a, S> = &'a (dyn Fn(usize, &mut S) + Sync);

/// A pool in which each thread has a state `S` of its own. Threads start when first needed.
pub struct Workers<S: 'static> {
    shared: Arc<Shared<S>>,
    unstarted: usize,
    threads: Vec<JoinHandle<()>>,
}

struct Shared<S: 'static> {
    /// The job that may still be joined, and the thread that waits for it.
    offer: Mutex<Option<(Job<'static, S>, Thread)>>,
    /// Changes whenever there is news for the workers.
    round: AtomicUsize,
    /// The workers that are running the job.
    busy: AtomicUsize,
    /// Whether a worker has panicked in the latest job.
    panicked: AtomicBool,
    closing: AtomicBool,
}

impl<S> Workers<S> {
    pub fn new(count: usize) -> Self {
        let shared = Shared {
            offer: Mutex::new(None),
            round: AtomicUsize::new(0),
            busy: AtomicUsize::new(0),
            panicked: AtomicBool::new(false),
            closing: AtomicBool::new(false),
        };
        Self { shared: Arc::new(shared), unstarted: count, threads: Vec::new() }
    }

    /// Runs `job` on this thread, and on each of up to `helpers` workers that wakes before it ends.
    pub fn run(&mut self, helpers: usize, state: &mut S, job: Job<'_, S>)
    where
        S: Default,
    {
        while self.threads.len() < helpers && self.unstarted > 0 {
            self.unstarted -= 1;
            let (shared, number) = (Arc::clone(&self.shared), self.threads.len() + 1);
            let builder = thread::Builder::new().name("gridloom-cpu".into());
            // If the system refuses a thread, the others do its share.
            self.threads.extend(builder.spawn(move || shared.serve(number, S::default())));
        }
        // SAFETY: `Withdrawal` ends every use of the job before this returns or unwinds.
        let offered = unsafe { mem::transmute::<Job<'_, S>, Job<'static, S>>(job) };
        let withdrawal = Withdrawal(&self.shared);
        self.shared.panicked.store(false, Ordering::Relaxed);
        *lock(&self.shared.offer) = Some((offered, thread::current()));
        self.announce(helpers);
        job(0, state);
        drop(withdrawal);
        assert!(!self.shared.panicked.load(Ordering::Relaxed), "a CPU worker panicked");
    }

    fn announce(&self, helpers: usize) {
        self.shared.round.fetch_add(1, Ordering::Release);
        self.threads.iter().take(helpers).for_each(|handle| handle.thread().unpark());
    }
}

impl<S> Drop for Workers<S> {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Relaxed);
        self.announce(usize::MAX);
        // Workers catch their panics, so there is nothing to learn from joining.
        self.threads.drain(..).for_each(|handle| drop(handle.join()));
    }
}

impl<S> Shared<S> {
    fn serve(&self, number: usize, mut state: S) {
        loop {
            let round = self.round.load(Ordering::Acquire);
            if self.closing.load(Ordering::Relaxed) {
                return;
            }
            if let Some((job, caller)) = self.join() {
                if panic::catch_unwind(AssertUnwindSafe(|| job(number, &mut state))).is_err() {
                    self.panicked.store(true, Ordering::Relaxed);
                }
                if self.busy.fetch_sub(1, Ordering::Release) == 1 {
                    caller.unpark();
                }
            }
            wait_until(|| self.round.load(Ordering::Relaxed) != round);
        }
    }

    fn join(&self) -> Option<(Job<'static, S>, Thread)> {
        let offer = lock(&self.offer);
        // Counted under the lock, so that the caller cannot miss it.
        self.busy.fetch_add(offer.is_some().into(), Ordering::Relaxed);
        offer.clone()
    }
}

/// When dropped, closes the offer and waits for the workers that took it.
struct Withdrawal<'a, S: 'static>(&'a Shared<S>);

impl<S> Drop for Withdrawal<'_, S> {
    fn drop(&mut self) {
        *lock(&self.0.offer) = None;
        wait_until(|| self.0.busy.load(Ordering::Acquire) == 0);
    }
}

/// Spins for a while, then sleeps. Whoever makes `done` true unparks the thread.
fn wait_until(done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() {
        if start.elapsed() < PATIENCE { hint::spin_loop() } else { thread::park() }
    }
}
