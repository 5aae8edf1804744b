//! Fills half of a hash table with linear probing, then looks up keys of which half are in it.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

/// The key of an empty slot.
const EMPTY: u32 = 0;
const NOT_FOUND: u32 = u32::MAX;

/// MurmurHash3's finaliser. No two keys have the same hash, and only 0 has the hash 0.
#[device_fn]
fn hash(mut key: u32) -> u32 {
    key = (key ^ (key >> 16)).wrapping_mul(0x85eb_ca6b);
    key = (key ^ (key >> 13)).wrapping_mul(0xc2b2_ae35);
    key ^ (key >> 16)
}

/// Gives each key its position in `keys` as its value. The number of slots is a power of two.
#[kernel]
fn insert(keys: &[u32], slot_keys: &[Atomic<u32>], slot_values: &mut [u32]) {
    let (key, mask) = (keys[global_id(0)], slot_keys.len() - 1);
    let mut slot = hash(key) as usize & mask;
    loop {
        let previous = slot_keys[slot].compare_exchange(EMPTY, key);
        if previous == EMPTY || previous == key {
            slot_values[slot] = global_id(0) as u32;
            break;
        }
        slot = (slot + 1) & mask;
    }
}

#[device_fn]
fn value_of(key: u32, slot_keys: &[u32], slot_values: &[u32]) -> u32 {
    let mask = slot_keys.len() - 1;
    let mut slot = hash(key) as usize & mask;
    loop {
        let found = slot_keys[slot];
        if found == key {
            return slot_values[slot];
        }
        if found == EMPTY {
            return NOT_FOUND;
        }
        slot = (slot + 1) & mask;
    }
}

#[kernel]
fn look_up(queries: &[u32], slot_keys: &[u32], slot_values: &[u32], answers: &mut [u32]) {
    answers[global_id(0)] = value_of(queries[global_id(0)], slot_keys, slot_values);
}

fn with_kernels(keys: &Array<u32>, queries: &Array<u32>, answers: &mut Array<u32>) -> Result<()> {
    let slots = || Array::<u32>::zeros(keys.device(), [2 * keys.len()]);
    let (mut slot_keys, mut slot_values) = (slots()?, slots()?);
    insert(keys, &mut slot_keys, &mut slot_values).launch(keys.len())?;
    look_up(queries, &slot_keys, &slot_values, answers).launch(queries.len())
}

fn plain(keys: &[u32], queries: &[u32]) -> Vec<u32> {
    let slots = 2 * keys.len();
    let (mut slot_keys, mut slot_values) = (vec![EMPTY; slots], vec![0; slots]);
    for (value, &key) in (0..).zip(keys) {
        let mut slot = hash(key) as usize & (slots - 1);
        while slot_keys[slot] != EMPTY && slot_keys[slot] != key {
            slot = (slot + 1) & (slots - 1);
        }
        (slot_keys[slot], slot_values[slot]) = (key, value);
    }
    queries.iter().map(|&key| value_of(key, &slot_keys, &slot_values)).collect()
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<u32>> {
    let (len, mut rng) = (scale.choose(1 << 8, 1 << 18, 1 << 23), fastrand::Rng::with_seed(9));
    // The keys all differ, so the answers do not depend on the order of insertion.
    let keys: Vec<_> = (1..=len as u32).map(hash).collect();
    let queries: Vec<_> = (0..len).map(|_| hash(rng.u32(1..=2 * len as u32))).collect();
    let inputs = (Array::from_slice(device, &keys)?, Array::from_slice(device, &queries)?);
    Ok(Twins::new(
        size_of_val(&*keys) + size_of_val(&*queries),
        Array::zeros(device, [len])?,
        move |answers| with_kernels(&inputs.0, &inputs.1, answers),
        move |answers| *answers = plain(&keys, &queries),
    ))
}
