//! Sets of lanes.

use std::ops::Range;
use std::{array, iter};

use super::simd::CHUNK;

/// The most lanes in a block, and so the most items in a group.
pub const MAX_LANES: usize = 1024;

const WORDS: usize = MAX_LANES / 64;

/// The lanes `start..end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn lanes(self) -> Range<usize> {
        self.start..self.end
    }

    /// Where the lanes lie, if each has `size` bytes.
    pub fn bytes(self, size: usize) -> Range<usize> {
        self.start * size..self.end * size
    }

    pub fn intersection(self, other: Self) -> Self {
        let start = self.start.max(other.start);
        Self { start, end: self.end.min(other.end).max(start) }
    }

    /// The whole chunks that hold these lanes.
    pub fn chunks(self) -> Self {
        Self { start: self.start / CHUNK * CHUNK, end: self.end.next_multiple_of(CHUNK) }
    }

    /// Which of the 64 lanes of a word are in the span.
    fn word(self, word: usize) -> u64 {
        let from = |lane: usize| u64::MAX.unbounded_shl(lane.saturating_sub(word * 64) as u32);
        from(self.start) & !from(self.end)
    }
}

/// A set of lanes. One without gaps, the usual kind, costs the same whatever its size.
#[derive(Clone, Copy, Default)]
pub struct Mask {
    span: Span,
    count: usize,
    /// A bit for each lane, if there are gaps.
    words: [u64; WORDS],
}

impl Mask {
    pub fn dense(span: Span) -> Self {
        Self { span, count: span.len(), words: [0; WORDS] }
    }

    fn of_words(words: [u64; WORDS]) -> Self {
        let occupied = |word: &u64| *word != 0;
        let (Some(first), Some(last)) =
            (words.iter().position(occupied), words.iter().rposition(occupied))
        else {
            return Self::default();
        };
        let start = first * 64 + words[first].trailing_zeros() as usize;
        let end = last * 64 + 64 - words[last].leading_zeros() as usize;
        let count = words.iter().map(|word| word.count_ones() as usize).sum();
        Self { span: Span { start, end }, count, words }
    }

    /// From the first lane to the last.
    pub fn span(&self) -> Span {
        self.span
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_dense(&self) -> bool {
        self.count == self.span.len()
    }

    pub fn clear(&mut self) {
        (self.span, self.count) = (Span::default(), 0);
    }

    #[inline(always)]
    fn word(&self, word: usize) -> u64 {
        if self.is_dense() { self.span.word(word) } else { self.words[word] }
    }

    /// A bit for each lane of a chunk.
    #[inline(always)]
    pub fn chunk(&self, chunk: usize) -> u32 {
        (self.word(chunk / 2) >> (chunk % 2 * CHUNK)) as u32
    }

    pub fn within(&self, span: Span) -> Self {
        if self.is_dense() {
            return Self::dense(self.span.intersection(span));
        }
        Self::of_words(array::from_fn(|word| self.words[word] & span.word(word)))
    }

    /// The lanes whose flag is set. `flags` covers the chunks of the span.
    pub fn flagged(&self, flags: &[u8]) -> Self {
        let mut words = [0; WORDS];
        for (chunk, flags) in (self.span.start / CHUNK..).zip(flags.as_chunks().0) {
            words[chunk / 2] |= u64::from(pack(flags)) << (chunk % 2 * CHUNK);
        }
        Self::of_words(array::from_fn(|word| words[word] & self.word(word)))
    }

    /// The lanes that are not in `part`, which is a subset.
    pub fn without(&self, part: &Self) -> Self {
        let (whole, gone) = (self.span, part.span);
        match self.is_dense() && part.is_dense() {
            true if gone.start == whole.start => Self::dense(Span { start: gone.end, ..whole }),
            true if gone.end == whole.end => Self::dense(Span { end: gone.start, ..whole }),
            _ => Self::of_words(array::from_fn(|word| self.word(word) & !part.word(word))),
        }
    }

    /// Adds the lanes of `other`, none of which is here yet.
    pub fn absorb(&mut self, other: &Self) {
        if self.is_empty() {
            *self = *other;
        } else if !other.is_empty() {
            let start = self.span.start.min(other.span.start);
            let span = Span { start, end: self.span.end.max(other.span.end) };
            let count = self.count + other.count;
            if count != span.len() {
                self.words = array::from_fn(|word| self.word(word) | other.word(word));
            }
            (self.span, self.count) = (span, count);
        }
    }

    /// The stretches of consecutive lanes, in order.
    pub fn runs(&self) -> impl Iterator<Item = Span> {
        let mut rest = self.span;
        iter::from_fn(move || {
            if rest.len() == 0 {
                return None;
            }
            let mut run = rest;
            if !self.is_dense() {
                run.start = self.find(rest.start, true);
                run.end = self.find(run.start, false);
            }
            rest.start = run.end;
            Some(run)
        })
    }

    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.runs().flat_map(Span::lanes)
    }

    /// The first lane at or after `lane` that is present, or that is absent.
    fn find(&self, mut lane: usize, present: bool) -> usize {
        while lane < MAX_LANES {
            let word = self.words[lane / 64];
            let ahead = (if present { word } else { !word }) >> (lane % 64);
            if ahead != 0 {
                return lane + ahead.trailing_zeros() as usize;
            }
            lane = (lane / 64 + 1) * 64;
        }
        MAX_LANES
    }
}

/// The low bit of each byte.
#[cfg(target_arch = "x86_64")]
fn pack(flags: &[u8; CHUNK]) -> u32 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8, _mm_slli_epi16};
    let halves = flags.as_chunks::<16>().0.iter().map(|half| {
        // SAFETY: every x86-64 processor has SSE2, and `half` is 16 bytes.
        unsafe { _mm_movemask_epi8(_mm_slli_epi16::<7>(_mm_loadu_si128(half.as_ptr().cast()))) }
    });
    halves.rev().fold(0, |bits, half| (bits << 16) | half as u32)
}

#[cfg(not(target_arch = "x86_64"))]
use self::pack_portably as pack;

/// The low bit of each byte, on any processor.
#[cfg(any(test, not(target_arch = "x86_64")))]
fn pack_portably(flags: &[u8; CHUNK]) -> u32 {
    let quarters = flags.as_chunks::<8>().0.iter().map(|quarter| {
        let low_bits = u64::from_le_bytes(*quarter) & 0x0101_0101_0101_0101;
        // The product lines them up in the top byte.
        low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56
    });
    quarters.rev().fold(0, |bits, quarter| (bits << 8) | quarter as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_pack_alike_on_every_processor() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            // Inactive lanes hold any byte.
            let flags: [u8; CHUNK] = array::from_fn(|_| rng.u8(..));
            let expected = (0..CHUNK).map(|lane| u32::from(flags[lane] & 1) << lane).sum::<u32>();
            assert_eq!([pack(&flags), pack_portably(&flags)], [expected; 2]);
        }
    }
}
