//! Freed buffers, kept for reuse.
//!
//! A buffer may come back while queued work still uses it. That is harmless, because whatever its
//! next owner queues runs later.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use gridloom_backends::{self as backend, Buffer};
use rustc_hash::FxHashMap;

use super::lock;

const SMALLEST_CLASS: usize = 256;

/// From this size on, classes are under 1% apart.
const LARGE: usize = 1 << 20;

/// The pool may always keep this much, however little the program has used at once.
const ALLOWANCE: usize = 64 << 20;

pub(super) struct Pool {
    largest_buffer: usize,
    max_pooled: usize,
    shelves: Mutex<Shelves>,
}

#[derive(Default)]
struct Shelves {
    by_class: FxHashMap<usize, Shelf>,
    pooled: usize,
    lent: usize,
    peak_lent: usize,
    returns: u64,
}

#[derive(Default)]
struct Shelf {
    buffers: BinaryHeap<OldestFirst>,
    last_return: u64,
}

/// Makes the choice of buffer independent of the order of frees, so that each run of a loop gets
/// the buffers of an earlier run, and a graph finds its recording again.
struct OldestFirst(Buffer);

impl Pool {
    pub(super) fn new(limits: &backend::Limits) -> Self {
        Self {
            largest_buffer: limits.allocation_bytes,
            max_pooled: limits.memory_bytes / 2,
            shelves: Mutex::default(),
        }
    }

    /// The size of the buffer that serves a request.
    pub(super) fn class_of(&self, bytes: usize) -> usize {
        let bytes = bytes.max(SMALLEST_CLASS);
        let classes_per_doubling: usize = if bytes < LARGE { 8 } else { 128 };
        let spacing = 1 << (bytes.ilog2() - classes_per_doubling.ilog2());
        (bytes.saturating_add(spacing - 1) & !(spacing - 1)).min(self.largest_buffer)
    }

    /// Lends a pooled buffer, or else a new one.
    pub(super) fn take<E>(
        &self,
        class: usize,
        allocate: impl FnOnce() -> Result<Buffer, E>,
    ) -> Result<Buffer, E> {
        if let Some(buffer) = lock(&self.shelves).reuse(class) {
            return Ok(buffer);
        }
        let buffer = allocate()?;
        lock(&self.shelves).lend(class);
        Ok(buffer)
    }

    pub(super) fn give_back(&self, class: usize, buffer: Buffer) {
        let mut shelves = lock(&self.shelves);
        shelves.shelve(class, buffer);
        let bound = shelves.peak_lent.saturating_mul(2).max(ALLOWANCE).min(self.max_pooled);
        if shelves.pooled > bound {
            let evicted = shelves.evict_down_to(bound);
            // Freeing may wait for the device.
            drop(shelves);
            drop(evicted);
        }
    }

    pub(super) fn pooled_bytes(&self) -> usize {
        lock(&self.shelves).pooled
    }

    pub(super) fn trim(&self) {
        let mut shelves = lock(&self.shelves);
        let evicted = std::mem::take(&mut shelves.by_class);
        (shelves.pooled, shelves.peak_lent) = (0, shelves.lent);
        drop(shelves);
        drop(evicted);
    }
}

impl Shelves {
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

    fn shelve(&mut self, class: usize, buffer: Buffer) {
        self.lent -= class;
        self.pooled += class;
        self.returns += 1;
        let shelf = self.by_class.entry(class).or_default();
        shelf.buffers.push(OldestFirst(buffer));
        shelf.last_return = self.returns;
    }

    /// Takes from the classes that have gone longest unused.
    fn evict_down_to(&mut self, bound: usize) -> Vec<OldestFirst> {
        let mut evicted = Vec::new();
        while self.pooled > bound
            && let Some((&class, shelf)) =
                self.by_class.iter_mut().min_by_key(|(_, shelf)| shelf.last_return)
        {
            while self.pooled > bound
                && let Some(buffer) = shelf.buffers.pop()
            {
                self.pooled -= class;
                evicted.push(buffer);
            }
            if shelf.buffers.is_empty() {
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
