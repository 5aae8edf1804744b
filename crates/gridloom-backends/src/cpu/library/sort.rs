//! Stable sorting: by radix for long rows, and by comparison for short ones.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{mem, slice};

use bytemuck::{Pod, Zeroable};

use super::element;
use crate::cpu::allocation::Scratch;
use crate::cpu::engine::Engine;
use crate::native::lock;
use crate::{Error, Place, Result, Sort};

const DIGITS: usize = 256;
/// Up to this length, comparing is quicker than going through the digits' counters.
const SHORT_ROW: usize = 128;
/// The fewest elements that are worth a thread.
const WORTH_SHARING: usize = 1 << 15;

/// # Safety
/// As for [`Backend::call_library`](crate::Backend::call_library).
pub unsafe fn run(engine: &mut Engine, task: &Sort, places: &[Place]) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match task.element_size {
            1 => sort_rows::<u8>(engine, task, places),
            2 => sort_rows::<u16>(engine, task, places),
            4 => sort_rows::<u32>(engine, task, places),
            _ => sort_rows::<u64>(engine, task, places),
        }
    }
}

/// The bits of an element.
trait Bits: Pod + Send + Sync + Into<u64> {
    fn key(self, task: &Sort) -> Self;
}

macro_rules! bits {
    ($($bits:ty),*) => {$(
        impl Bits for $bits {
            #[inline(always)]
            fn key(self, task: &Sort) -> Self {
                let is_negative = self & task.float_sign as Self != 0;
                let key = if is_negative { self.wrapping_neg() } else { self ^ task.sign as Self };
                if self & task.magnitude as Self > task.infinity as Self { Self::MAX } else { key }
            }
        }
    )*};
}

bits!(u8, u16, u32, u64);

/// # Safety
/// As for [`run`], and `B` has the size of the elements.
unsafe fn sort_rows<B: Bits>(engine: &mut Engine, task: &Sort, places: &[Place]) -> Result<()> {
    let Sort { rows, len, .. } = *task;
    let sort = |rows: Range<usize>, mut helpers: Option<&mut Engine>| {
        let mut sorter = Sorter::default();
        rows.into_iter().try_for_each(|row| {
            let (input, output, helpers) = (&places[0], &places[1], helpers.as_deref_mut());
            // SAFETY: the row is inside both places, which are apart, and one thread takes it.
            unsafe {
                let values = slice::from_raw_parts(element::<B>(input, row * len), len);
                if task.gives_positions {
                    let positions = slice::from_raw_parts_mut(element(output, row * len), len);
                    sorter.give_positions(task, values, positions, helpers)
                } else {
                    let sorted = slice::from_raw_parts_mut(element(output, row * len), len);
                    sorter.give_values(task, values, sorted, helpers)
                }
            }
        })
    };
    if len >= 2 * WORTH_SHARING && rows < 4 * engine.threads() {
        return sort(0..rows, Some(engine));
    }
    let ran_out = AtomicBool::new(false);
    engine.share_items(rows, WORTH_SHARING.div_ceil(len), &|rows| {
        ran_out.fetch_or(sort(rows, None).is_err(), Relaxed);
    });
    if ran_out.into_inner() { Err(Error::OutOfMemory) } else { Ok(()) }
}

/// The working memory for one row after another.
#[derive(Default)]
struct Sorter {
    /// A key above a position, so that no two are equal and any sort is stable.
    packed: Vec<u128>,
    records: Scratch,
}

impl Sorter {
    fn give_values<B: Bits>(
        &mut self,
        task: &Sort,
        values: &[B],
        sorted: &mut [B],
        helpers: Option<&mut Engine>,
    ) -> Result<()> {
        if values.len() <= SHORT_ROW {
            let order = self.compare(task, values);
            sorted.iter_mut().zip(order).for_each(|(to, from)| *to = values[from as usize]);
            return Ok(());
        }
        sorted.copy_from_slice(values);
        let task = *task;
        radix_sort(sorted, self.room(values.len())?, move |bits| bits.key(&task), helpers);
        Ok(())
    }

    fn give_positions<B: Bits>(
        &mut self,
        task: &Sort,
        values: &[B],
        positions: &mut [u32],
        helpers: Option<&mut Engine>,
    ) -> Result<()> {
        if values.len() <= SHORT_ROW {
            positions.iter_mut().zip(self.compare(task, values)).for_each(|(to, from)| *to = from);
            return Ok(());
        }
        let (pairs, spare) = self.room::<(B, u32)>(2 * values.len())?.split_at_mut(values.len());
        for (position, (pair, bits)) in pairs.iter_mut().zip(values).enumerate() {
            *pair = (bits.key(task), position as u32);
        }
        radix_sort(pairs, spare, |(key, _)| key, helpers);
        positions.iter_mut().zip(pairs).for_each(|(to, (_, from))| *to = *from);
        Ok(())
    }

    /// The positions of `values` in sorted order.
    fn compare<B: Bits>(&mut self, task: &Sort, values: &[B]) -> impl Iterator<Item = u32> {
        let pack =
            |(bits, position): (&B, u128)| u128::from(bits.key(task).into()) << 64 | position;
        self.packed.clear();
        self.packed.extend(values.iter().zip(0..).map(pack));
        self.packed.sort_unstable();
        self.packed.iter().map(|&packed| packed as u32)
    }

    /// Working memory for `len` records, whose values are unspecified.
    fn room<R: Zeroable>(&mut self, len: usize) -> Result<&mut [R]> {
        let start = self.records.at_least(len * size_of::<R>())?;
        // SAFETY: the memory is aligned to a cache line. A sorter serves one task, and so one type
        // `R`, so the memory holds zeros or the `R`s of an earlier row.
        Ok(unsafe { slice::from_raw_parts_mut(start.cast(), len) })
    }
}

/// Sorts by one byte of the key at a time, least significant first. Each thread takes a chunk.
fn radix_sort<R: Copy + Send + Sync, B: Bits>(
    records: &mut [R],
    spare: &mut [R],
    key: impl Fn(R) -> B + Copy + Sync,
    mut helpers: Option<&mut Engine>,
) {
    let len = records.len();
    let threads = helpers.as_ref().map_or(1, |engine| engine.threads());
    let chunk_len = len.div_ceil(threads).max(WORTH_SHARING);
    let mut counters: Vec<_> =
        (0..len.div_ceil(chunk_len)).map(|_| Mutex::new([0u32; DIGITS])).collect();
    let mut each_chunk =
        |counters: &[Mutex<_>], work: &(dyn Fn(usize, &mut [u32; DIGITS]) + Sync)| {
            let batch = |chunks: Range<usize>| {
                for chunk in chunks {
                    work(chunk, &mut lock(&counters[chunk]));
                }
            };
            match &mut helpers {
                Some(engine) => engine.share_items(counters.len(), 1, &batch),
                None => batch(0..counters.len()),
            }
        };

    let (mut from, mut to, mut is_in_spare) = (records, spare, false);
    for shift in (0..8 * size_of::<B>()).step_by(8) {
        let digit = move |record: R| (key(record).into() >> shift) as usize % DIGITS;
        let source = &*from;
        let records_of =
            |chunk: usize| &source[chunk * chunk_len..len.min((chunk + 1) * chunk_len)];
        each_chunk(&counters, &|chunk, counts| count(records_of(chunk), digit, counts));
        if !turn_into_starts(&mut counters, len) {
            continue;
        }
        let destination = Destination(to.as_mut_ptr());
        // SAFETY: the starts give each chunk's share of each digit a range of its own in `to`.
        each_chunk(&counters, &|chunk, starts| unsafe {
            destination.scatter(records_of(chunk), digit, *starts);
        });
        mem::swap(&mut from, &mut to);
        is_in_spare = !is_in_spare;
    }
    if is_in_spare {
        to.copy_from_slice(from);
    }
}

fn count<R: Copy>(records: &[R], digit: impl Fn(R) -> usize, counts: &mut [u32; DIGITS]) {
    *counts = [0; DIGITS];
    in_batches(records, digit, |_, digit| counts[digit] += 1);
}

/// Gives false if all `len` records have one digit, so that the pass would move nothing.
fn turn_into_starts(counters: &mut [Mutex<[u32; DIGITS]>], len: usize) -> bool {
    let mut start = 0;
    for digit in 0..DIGITS {
        let first = start;
        for chunk in &mut *counters {
            let counter = &mut chunk.get_mut().unwrap_or_else(PoisonError::into_inner)[digit];
            start += mem::replace(counter, start);
        }
        if (start - first) as usize == len {
            return false;
        }
    }
    true
}

/// Finds digits ahead of their use, in a loop that vectorises and so has no branch to mispredict.
#[inline(always)]
fn in_batches<R: Copy>(records: &[R], digit: impl Fn(R) -> usize, mut visit: impl FnMut(R, usize)) {
    let mut digits = [0u8; 128];
    for batch in records.chunks(digits.len()) {
        digits.iter_mut().zip(batch).for_each(|(to, &record)| *to = digit(record) as u8);
        batch.iter().zip(&digits).for_each(|(&record, &digit)| visit(record, digit.into()));
    }
}

/// Memory of which several threads each write different parts.
struct Destination<R>(*mut R);

// SAFETY: it gives access only through `scatter`, whose callers keep to different parts.
unsafe impl<R: Send> Sync for Destination<R> {}

impl<R: Copy> Destination<R> {
    /// # Safety
    /// From each start there is room for all the records of that digit, which nothing else uses.
    unsafe fn scatter(&self, records: &[R], digit: impl Fn(R) -> usize, mut next: [u32; DIGITS]) {
        let to = self.0;
        in_batches(records, digit, |record, digit| {
            // SAFETY: the caller's promise.
            unsafe { to.add(next[digit] as usize).write(record) };
            next[digit] += 1;
        });
    }
}
