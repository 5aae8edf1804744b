//! Deals out numbered pieces of work to threads.
//!
//! Each thread starts on a stretch of its own, and then helps with the others. So in a loop of
//! launches, a core meets the same part of the arrays each time, and finds it in its cache.

use std::iter;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Dealer(Vec<Stretch>);

/// The pieces that are left of one thread's share. The alignment prevents false sharing.
#[repr(align(128))]
struct Stretch {
    next: AtomicUsize,
    end: usize,
}

impl Dealer {
    /// Splits `0..pieces.end` evenly, and then leaves out the finished pieces before `pieces.start`.
    /// A thread's stretch therefore does not move with the number that are finished.
    pub fn new(pieces: Range<usize>, threads: usize) -> Self {
        let count = threads.min(pieces.end);
        let bound =
            |at: usize| (pieces.end / count * at + at.min(pieces.end % count)).max(pieces.start);
        Self((0..count).map(|at| Stretch { next: bound(at).into(), end: bound(at + 1) }).collect())
    }

    /// Batches for a thread: from its own stretch, and then from the others until none is left.
    pub fn batches(&self, thread: usize) -> impl Iterator<Item = Range<usize>> {
        let (earlier, own_and_later) = self.0.split_at(thread.min(self.0.len()));
        own_and_later.iter().chain(earlier).flat_map(|stretch| iter::from_fn(|| stretch.take()))
    }
}

impl Stretch {
    /// Batches shrink, so that threads finish together.
    fn take(&self) -> Option<Range<usize>> {
        let left = self.end.saturating_sub(self.next.load(Relaxed));
        if left == 0 {
            return None;
        }
        let size = left.div_ceil(8);
        let start = self.next.fetch_add(size, Relaxed);
        (start < self.end).then(|| start..self.end.min(start + size))
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn each_thread_starts_in_the_same_place_whatever_is_done() {
        for done in [0, 1, 8] {
            let dealer = Dealer::new(done..102, 4);
            let starts = [0, 1, 2, 3].map(|thread| dealer.batches(thread).next().unwrap().start);
            assert_eq!(starts, [done, 26, 52, 77]);
        }
    }

    #[test]
    fn every_piece_is_dealt_once_whichever_threads_come() {
        for pieces in [0..0, 0..1, 0..3, 2..3, 8..1000, 900..1000] {
            for threads in [&[0][..], &[4], &[0, 3], &[0, 1, 2, 3, 4]] {
                let dealer = &Dealer::new(pieces.clone(), 5);
                let mut dealt: Vec<usize> = thread::scope(|scope| {
                    let take_all = |thread| dealer.batches(thread).flatten().collect::<Vec<_>>();
                    let running: Vec<_> =
                        threads.iter().map(|&it| scope.spawn(move || take_all(it))).collect();
                    running.into_iter().flat_map(|it| it.join().unwrap()).collect()
                });
                dealt.sort_unstable();
                assert!(dealt.into_iter().eq(pieces.clone()), "{pieces:?} by {threads:?}");
            }
        }
    }
}
