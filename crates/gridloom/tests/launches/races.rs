//! A race on the ordinary CPU device gives unspecified values or a fault, and nothing worse.
//!
//! Items race in two ways there: the lanes of one group on one thread, and groups on different
//! threads. Each test repeats its kernel until groups have been seen to overlap in time. Arrays
//! that are written lie between two guard rows, which must come through unchanged.

use std::fmt::Debug;

use gridloom::prelude::*;
use gridloom::{Call, ErrorKind, Result};

const GROUP: usize = 64;
const GROUPS: usize = 64;
/// The elements of each array that is raced on.
const CELLS: usize = 256;
const STEPS: usize = 64;
const GUARD: u32 = 0xDEAD_BEEF;

/// Counts the groups that have started in `census[0]`, and gives this group's number among them.
#[device_fn]
fn enter(census: &[Atomic<u32>]) -> u32 {
    let number = if local_id(0) == 0 { census[0].fetch_add(1) + 1 } else { 0 };
    barrier();
    number
}

/// Sets `census[1]` if another group has started since [`enter`], which takes another thread.
#[device_fn]
fn leave(census: &[Atomic<u32>], number: u32) {
    barrier();
    if local_id(0) == 0 && census[0].load() != number {
        census[1].store(1);
    }
}

/// Calls `round`, which launches a kernel with a new census, until threads have raced in several.
fn race(mut round: impl FnMut(&mut Array<u32>) -> Result<()>) -> Result<()> {
    let (device, mut raced) = (Device::cpu(), 0);
    for _ in 0..5000 {
        let mut census = Array::zeros(&device, [2])?;
        round(&mut census)?;
        census.take_fault();
        let census = census.to_vec()?;
        assert_eq!(census[0] as usize, GROUPS);
        // With one core, the device has one thread, and only lanes can race.
        raced += u32::from(census[1] == 1 || device.info().compute_units() == 1);
        if raced == 8 {
            return Ok(());
        }
    }
    panic!("groups overlapped in only {raced} launches")
}

fn launch(call: Call<'_>) -> Result<()> {
    call.launch(Grid::new(GROUPS * GROUP).group(GROUP))
}

/// Lends `work` [`CELLS`] copies of `start`, with as many of `guard` on each side in the same
/// buffer. Checks the guards, and gives the cells and any fault.
fn guarded<T: Element + PartialEq + Debug>(
    start: T,
    guard: T,
    work: impl FnOnce(&mut Array<T>) -> Result<()>,
) -> Result<(Vec<T>, Option<gridloom::Error>)> {
    let rows = [guard, start, guard].map(|value| [value; CELLS]);
    let mut rows = Array::from_shape(&Device::cpu(), [3, CELLS], rows.as_flattened())?;
    work(&mut *rows.window_mut(s![1])?)?;
    let (fault, all) = (rows.take_fault(), rows.to_vec()?);
    assert_eq!([&all[..CELLS], &all[2 * CELLS..]], [[guard; CELLS]; 2], "a guard was overwritten");
    Ok((all[CELLS..2 * CELLS].to_vec(), fault))
}

/// As [`guarded`], for a kernel that cannot fault whatever it reads.
fn faultless<T: Element + PartialEq + Debug>(
    start: T,
    guard: T,
    work: impl FnOnce(&mut Array<T>) -> Result<()>,
) -> Result<Vec<T>> {
    let (cells, fault) = guarded(start, guard, work)?;
    fault.map_or(Ok(cells), Err)
}

#[kernel]
fn count_without_atomics(census: &[Atomic<u32>], cells: &mut [u32]) {
    let number = enter(census);
    for step in 0..STEPS {
        // Consecutive, reversed, shared and scattered indices each take another path to memory.
        cells[local_id(0) + step] += 1;
        cells[CELLS - 1 - local_id(0)] += 1;
        cells[step] += 1;
        cells[(global_id(0) * 37 + step) % CELLS] += 1;
    }
    leave(census, number);
}

#[test]
fn a_race_on_global_memory_stays_inside_its_array() -> Result<()> {
    race(|census| {
        let cells = faultless(0, GUARD, |cells| launch(count_without_atomics(census, cells)))?;
        assert!(cells.iter().any(|&count| count > 0));
        Ok(())
    })
}

/// Half of the values that this gives are indices into the guards, or far beyond them.
#[device_fn]
fn good_or_bad_index(step: usize) -> usize {
    let good = (global_id(0) + step) % CELLS;
    match (group_id(0) + local_id(0) + step) % 6 {
        0 => CELLS + good,
        1 => usize::MAX - good,
        2 => good << 40 | CELLS,
        _ => good,
    }
}

/// Tests each index itself, so its bounds checks are dropped. That is sound only if the index that
/// is used is the one that was tested, and is not loaded again.
#[kernel]
fn follow_tested_indices(census: &[Atomic<u32>], indices: &mut [usize], cells: &mut [u32]) {
    let number = enter(census);
    for step in 0..STEPS {
        let index = indices[local_id(0)];
        if index < cells.len() {
            indices[local_id(0)] = good_or_bad_index(step);
            cells[index] |= 1;
        }
        indices[(local_id(0) + step) % GROUP] = good_or_bad_index(step + 1);
        // No `u8` is out of bounds here.
        cells[indices[step] as u8 as usize] |= 2;
    }
    leave(census, number);
}

#[test]
fn a_raced_index_that_was_tested_stays_in_bounds() -> Result<()> {
    race(|census| {
        let mut indices = Array::zeros(&Device::cpu(), [GROUP])?;
        let cells =
            faultless(0, GUARD, |it| launch(follow_tested_indices(census, &mut indices, it)))?;
        // A guard that had been read would show in the higher bits.
        assert!(cells.iter().all(|&bits| bits < 4), "{cells:?}");
        assert!(cells.iter().any(|&bits| bits & 1 == 1));
        Ok(())
    })
}

#[kernel]
fn follow_any_indices(census: &[Atomic<u32>], indices: &mut [usize], cells: &mut [u32]) {
    let number = enter(census);
    for step in 0..STEPS {
        indices[(local_id(0) + step) % GROUP] = good_or_bad_index(step);
        cells[indices[local_id(0)]] |= 1;
        // The checks of this loop are made once, ahead of it.
        let first = indices[step];
        for next in 0..indices[local_id(0)] % 8 {
            cells[first + next] |= 2;
        }
    }
    leave(census, number);
}

#[test]
fn a_raced_index_out_of_bounds_is_a_fault() -> Result<()> {
    race(|census| {
        let mut indices = Array::zeros(&Device::cpu(), [GROUP])?;
        let (cells, fault) =
            guarded(0, GUARD, |cells| launch(follow_any_indices(census, &mut indices, cells)))?;
        let fault = fault.expect("half of the indices are out of bounds");
        assert_eq!(fault.kind(), ErrorKind::Fault);
        assert!(fault.to_string().contains("for `cells` of length 256"), "{fault}");
        assert!(cells.iter().all(|&bits| bits < 4), "{cells:?}");
        Ok(())
    })
}

/// Races on the middle one of three local arrays, with indices that it reads from that array.
#[kernel]
fn race_in_local_memory(census: &[Atomic<u32>], damage: &mut [u32]) {
    let (before, ring, after) =
        (local::<[u32; CELLS]>(), local::<[usize; CELLS]>(), local::<[u32; CELLS]>());
    for cell in (local_id(0)..CELLS).step_by(GROUP) {
        before[cell] = GUARD;
        after[cell] = GUARD;
    }
    let number = enter(census);
    for step in 0..STEPS {
        ring[(local_id(0) * step) % CELLS] = good_or_bad_index(step);
        let index = ring[(local_id(0) + step) % CELLS];
        if index < CELLS {
            ring[index] = good_or_bad_index(step + 1);
        }
    }
    ring[ring[local_id(0)]] = 0;
    leave(census, number);
    for cell in 0..CELLS / GROUP {
        let cell = cell * GROUP + local_id(0);
        if before[cell] != GUARD || after[cell] != GUARD {
            damage[cell] = 1;
        }
    }
}

#[test]
fn a_race_on_local_memory_stays_inside_its_array() -> Result<()> {
    race(|census| {
        let (damage, fault) = guarded(0, GUARD, |it| launch(race_in_local_memory(census, it)))?;
        let fault = fault.expect("half of the indices are out of bounds");
        assert!(fault.to_string().contains("for `ring` of length 256"), "{fault}");
        assert_eq!(damage, [0; CELLS]);
        Ok(())
    })
}

/// Leaves bytes that are no `bool` in the local memory of each thread.
#[kernel]
fn soil_local_memory(census: &[Atomic<u32>], seen: &mut [u32], bytes: &mut Local<[u8]>) {
    let number = enter(census);
    for byte in (local_id(0)..bytes.len()).step_by(GROUP) {
        bytes[byte] = 0xFE;
    }
    barrier();
    // Stores that nothing reads might be dropped.
    seen[local_id(0)] = bytes[local_id(0)] as u32;
    leave(census, number);
}

/// Sets bit `n` of an element of `seen` for each `bool` that it reads as the number `n`.
#[kernel]
fn read_raced_bools(
    census: &[Atomic<u32>],
    flags: &mut [bool],
    seen: &[Atomic<u32>],
    unwritten: &mut Local<[bool]>,
) {
    let number = enter(census);
    for step in 0..STEPS {
        flags[local_id(0) + step] = (group_id(0) + step) & 1 == 0;
        let (raced, stale) = (flags[CELLS / 2 - local_id(0)], unwritten[local_id(0) + step]);
        flags[CELLS - 1 - local_id(0)] = stale;
        seen[0].fetch_or(1 << (raced as u8).min(31) | 1 << (!raced as u8).min(31));
        seen[1].fetch_or(1 << (stale as u8).min(31) | 1 << (!stale as u8).min(31));
    }
    leave(census, number);
}

#[test]
fn raced_and_unwritten_bools_are_true_or_false() -> Result<()> {
    let device = Device::cpu();
    race(|census| {
        let (mut other, mut seen) = (Array::zeros(&device, [2])?, Array::zeros(&device, [GROUP])?);
        launch(soil_local_memory(&mut other, &mut seen, Local::elements(CELLS)))?;
        let mut seen = Array::zeros(&device, [2])?;
        let flags = faultless(false, true, |flags| {
            launch(read_raced_bools(census, flags, &mut seen, Local::elements(CELLS)))
        })?;
        assert_eq!(seen.to_vec()?, [0b11; 2]);
        // SAFETY: a `bool` is one initialised byte. Comparing `bool`s would assume the answer.
        let byte = |flag: &bool| unsafe { (&raw const *flag).cast::<u8>().read_volatile() };
        assert!(flags.iter().all(|flag| byte(flag) <= 1));
        Ok(())
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Record {
    is_odd: bool,
    index: usize,
    words: [u32; 5],
    writer: u8,
}

/// Every group writes whole records, and indexes with what it reads from those of others.
#[kernel]
fn tear_records(census: &[Atomic<u32>], records: &mut [Record], cells: &mut [u32]) {
    let (number, writer) = (enter(census), group_id(0) as u8);
    for step in 0..STEPS {
        let (index, words) = (good_or_bad_index(step), [writer as u32; 5]);
        records[(local_id(0) + step * 3) % CELLS] =
            Record { is_odd: writer % 2 == 1, index, words, writer };
        let other = records[CELLS - 1 - local_id(0) - step];
        if other.index < cells.len() {
            cells[other.index] |= [1, 2][other.is_odd as usize];
        }
    }
    leave(census, number);
}

#[test]
fn a_torn_struct_has_valid_fields() -> Result<()> {
    let start = Record { is_odd: false, index: 0, words: [0; 5], writer: 0 };
    let guard = Record { is_odd: true, index: usize::MAX, words: [GUARD; 5], writer: u8::MAX };
    race(|census| {
        let mut cells = Vec::new();
        let records = faultless(start, guard, |records| {
            cells = faultless(0, GUARD, |cells| launch(tear_records(census, records, cells)))?;
            Ok(())
        })?;
        // The fields of one record may come from different groups, but each is from some group.
        let is_written = |it: &Record| {
            usize::from(it.writer) < GROUPS && it.words.iter().all(|&word| word < GROUPS as u32)
        };
        assert!(records.iter().all(is_written), "{records:?}");
        assert!(cells.iter().all(|&bits| bits < 4) && cells.contains(&3), "{cells:?}");
        Ok(())
    })
}
