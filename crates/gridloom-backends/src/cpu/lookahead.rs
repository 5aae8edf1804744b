//! Fetches the next block's memory while this block computes.
//!
//! A block reads each array in a burst and then computes for a while, so the processor's own
//! prefetching would leave memory idle much of the time. Each access guesses where it will go
//! next, and the vector loops that follow fetch that a little at a time.

use std::ptr;

pub const CACHE_LINE: usize = 64;

/// The bytes that a loop fetches for each lane that it computes.
const BYTES_PER_LANE: usize = 4;

/// The most stretches that wait for a loop.
const BACKLOG: usize = 8;

/// Memory that will soon be needed, if any. It need not be valid.
#[derive(Clone, Copy)]
pub struct Upcoming(*const u8);

impl Upcoming {
    pub const NONE: Self = Self(ptr::null());

    /// Fetches the share of one of a loop's chunks of `LANES` lanes.
    #[inline(always)]
    pub fn fetch<const LANES: usize>(self, chunk: usize) {
        let share = LANES * BYTES_PER_LANE;
        if !self.0.is_null() {
            for line in 0..share / CACHE_LINE {
                prefetch(self.0.wrapping_add(chunk * share + line * CACHE_LINE));
            }
        }
    }
}

/// Starts to bring any address into the second-level cache.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// One thread's guesses.
#[derive(Default)]
pub struct Lookahead {
    /// Where each access of the kernel last began, and how far that was from the time before.
    history: Vec<(usize, usize)>,
    backlog: Vec<Upcoming>,
}

impl Lookahead {
    /// How far an access that now begins at `first` will move, if it moves steadily.
    #[inline]
    pub fn stride(&mut self, access: usize, first: *const u8) -> Option<usize> {
        if self.history.len() <= access {
            self.history.resize(access + 1, (0, 0));
        }
        let (last, last_stride) = self.history[access];
        let stride = first.addr().wrapping_sub(last);
        self.history[access] = (first.addr(), stride);
        (stride == last_stride && stride != 0).then_some(stride)
    }

    /// Asks for consecutive lanes of `size` bytes to be fetched.
    #[inline]
    pub fn expect(&mut self, first: *const u8, lanes: usize, size: usize) {
        for part in 0..size.div_ceil(BYTES_PER_LANE).min(BACKLOG - self.backlog.len()) {
            self.backlog.push(Upcoming(first.wrapping_add(part * lanes * BYTES_PER_LANE)));
        }
    }

    /// What the next loop should fetch.
    #[inline]
    pub fn next(&mut self) -> Upcoming {
        self.backlog.pop().unwrap_or(Upcoming::NONE)
    }
}
