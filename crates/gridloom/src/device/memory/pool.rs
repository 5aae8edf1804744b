//! Freed buffers, kept for reuse. Sizes are rounded up to a *class*, so that similar requests
//! match.
//!
//! A buffer may be returned while queued commands still use it. That is harmless: the queue runs in
//! order, so the commands of the buffer's next owner run after them.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use gridloom_backends::{self as backend, Buffer};
use rustc_hash::FxHashMap;

use crate::device::lock;

const SMALLEST_CLASS: usize = 256;

/// From this size on, classes are under 1% apart.
const LARGE: usize = 1 << 20;

/// The pool may keep this many bytes even if the program's peak use is far lower.
const ALLOWANCE: usize = 64 << 20;

pub(in crate::device) struct Pool {
    rounds_up: bool,
    largest_buffer: usize,
    max_pooled: usize,
    state: Mutex<PoolState>,
}

#[derive(Default)]
struct PoolState {
    by_class: FxHashMap<usize, FreeList>,
    pooled: usize,
    /// Bytes of the buffers that are in use.
    lent: usize,
    peak_lent: usize,
    /// How many buffers have been returned, which serves as a clock.
    returns: u64,
}

#[derive(Default)]
struct FreeList {
    buffers: BinaryHeap<OldestFirst>,
    last_return: u64,
}

/// Orders a free list by the buffers' age, and not by when they were freed. Each run of a loop then
/// gets the same buffers as an earlier run, so a graph can replay its recording unchanged.
struct OldestFirst(Buffer);

impl Pool {
    pub fn new(limits: &backend::Limits, rounds_up: bool) -> Self {
        Self {
            rounds_up,
            largest_buffer: limits.allocation_bytes,
            max_pooled: limits.memory_bytes / 2,
            state: Mutex::default(),
        }
    }

    /// The size of the buffer that serves a request.
    pub fn class_of(&self, bytes: usize) -> usize {
        if !self.rounds_up {
            return bytes.max(1);
        }
        let bytes = bytes.max(SMALLEST_CLASS);
        let classes_per_doubling: usize = if bytes < LARGE { 8 } else { 128 };
        let spacing = 1 << (bytes.ilog2() - classes_per_doubling.ilog2());
        (bytes.saturating_add(spacing - 1) & !(spacing - 1)).min(self.largest_buffer)
    }

    /// Lends a pooled buffer, or else a new one.
    pub fn take<E>(
        &self,
        class: usize,
        allocate: impl FnOnce() -> Result<Buffer, E>,
    ) -> Result<Buffer, E> {
        if let Some(buffer) = lock(&self.state).reuse(class) {
            return Ok(buffer);
        }
        let buffer = allocate()?;
        lock(&self.state).lend(class);
        Ok(buffer)
    }

    pub fn give_back(&self, class: usize, buffer: Buffer) {
        let mut state = lock(&self.state);
        state.take_back(class, buffer);
        let bound = state.peak_lent.saturating_mul(2).max(ALLOWANCE).min(self.max_pooled);
        if state.pooled > bound {
            let evicted = state.evict_down_to(bound);
            // Freeing may wait for the device.
            drop(state);
            drop(evicted);
        }
    }

    pub fn pooled_bytes(&self) -> usize {
        lock(&self.state).pooled
    }

    pub fn trim(&self) {
        let mut state = lock(&self.state);
        let evicted = std::mem::take(&mut state.by_class);
        (state.pooled, state.peak_lent) = (0, state.lent);
        drop(state);
        drop(evicted);
    }
}

impl PoolState {
    fn reuse(&mut self, class: usize) -> Option<Buffer> {
        let OldestFirst(buffer) = self.by_class.get_mut(&class)?.buffers.pop()?;
        self.pooled -= class;
        self.lend(class);
        Some(buffer)
    }

    fn lend(&mut self, class: usize) {
        self.lent += class;
        self.peak_lent = self.peak_lent.max(self.lent);
    }

    fn take_back(&mut self, class: usize, buffer: Buffer) {
        self.lent -= class;
        self.pooled += class;
        self.returns += 1;
        let free = self.by_class.entry(class).or_default();
        free.buffers.push(OldestFirst(buffer));
        free.last_return = self.returns;
    }

    /// Removes buffers until `bound` bytes are left, starting with the class that has gone longest
    /// without a return.
    fn evict_down_to(&mut self, bound: usize) -> Vec<OldestFirst> {
        let mut evicted = Vec::new();
        while self.pooled > bound
            && let Some((&class, free)) =
                self.by_class.iter_mut().min_by_key(|(_, free)| free.last_return)
        {
            while self.pooled > bound
                && let Some(buffer) = free.buffers.pop()
            {
                self.pooled -= class;
                evicted.push(buffer);
            }
            if free.buffers.is_empty() {
                self.by_class.remove(&class);
            }
        }
        evicted
    }
}

impl Ord for OldestFirst {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.id().cmp(&self.0.id())
    }
}

impl PartialOrd for OldestFirst {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for OldestFirst {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for OldestFirst {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    fn pool(allocation_bytes: usize) -> Pool {
        let limits =
            Limits::profile("opencl-full").unwrap().with_allocation_bytes(allocation_bytes);
        Pool::new(limits.values(), true)
    }

    fn take(pool: &Pool, class: usize) -> Buffer {
        pool.take(class, || Ok::<_, ()>(Buffer::new(()))).unwrap()
    }

    #[test]
    fn large_classes_waste_under_one_percent() {
        let pool = pool(usize::MAX);
        for bytes in (20..63).flat_map(|bits| [1 << bits, (1 << bits) + 1, (3 << (bits - 1)) - 1]) {
            assert!(pool.class_of(bytes) - bytes < bytes / 100, "{bytes}");
        }
    }

    #[test]
    fn no_class_exceeds_the_largest_buffer() {
        assert_eq!(pool(1_000_003).class_of(1_000_002), 1_000_003);
    }

    #[test]
    fn the_order_of_frees_does_not_change_what_is_lent() {
        let pool = pool(usize::MAX);
        let buffers = [(); 3].map(|()| take(&pool, 256));
        for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
            order.into_iter().for_each(|i| pool.give_back(256, buffers[i].clone()));
            assert!(buffers.iter().all(|buffer| take(&pool, 256).id() == buffer.id()));
        }
    }

    #[test]
    fn sizes_that_never_recur_do_not_pile_up() {
        let pool = pool(usize::MAX);
        let steady = take(&pool, LARGE);
        pool.give_back(LARGE, steady.clone());
        for class in (1..1000).map(|step| 2 * LARGE + step * 4096) {
            pool.give_back(class, take(&pool, class));
            assert!(pool.pooled_bytes() <= ALLOWANCE);
            let again = take(&pool, LARGE);
            assert_eq!(again.id(), steady.id());
            pool.give_back(LARGE, again);
        }
    }
}
