use gridloom::lang::AtomicValue;
use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::assert_fails;
use crate::common::each_device;

#[kernel]
fn combine_integers<T: AtomicValue + Integer>(x: &[T], cells: &[Atomic<T>], tickets: &mut [T]) {
    let own = x[global_id(0)];
    tickets[global_id(0)] = cells[0].fetch_add(T::ONE);
    cells[1].fetch_sub(own);
    cells[2].fetch_min(own);
    cells[3].fetch_max(own);
    cells[4].fetch_and(own);
    cells[5].fetch_or(own);
    cells[6].fetch_xor(own);
    // Whatever is swapped out is counted, so nothing may be lost or seen twice.
    cells[8].fetch_add(cells[7].swap(own));
    if cells[9].compare_exchange(T::ZERO, T::ONE) == T::ZERO {
        cells[10].store(cells[10].load() + T::ONE);
    }
}

fn integers_agree_with_host<T>(device: &Device, values: impl Iterator<Item = i64>) -> Result<()>
where
    T: AtomicValue + Integer + Ord + std::fmt::Debug,
{
    let values: Vec<i64> = values.collect();
    let x: Vec<T> = values.iter().map(|&value| T::of(value)).collect();
    let mut cells = Array::from_slice(device, &[0, 0, 50, 0, -1, 0, 0, 0, 0, 0, 0].map(T::of))?;
    let mut tickets = Array::zeros(device, [x.len()])?;
    combine_integers(&Array::from_slice(device, &x)?, &mut cells, &mut tickets).launch(x.len())?;

    let (cells, mut tickets) = (cells.to_vec()?, tickets.to_vec()?);
    tickets.sort();
    assert!(tickets.into_iter().eq((0..x.len()).map(T::of)));
    let fold = |op: fn(T, T) -> T| x.iter().copied().reduce(op).unwrap();
    let sum: i64 = values.iter().sum();
    assert_eq!(cells[..4], [T::of(x.len()), T::of(-sum), fold(Ord::min), fold(Ord::max)]);
    assert_eq!(cells[4..7], [fold(|a, b| a & b), fold(|a, b| a | b), fold(|a, b| a ^ b)]);
    assert_eq!([cells[7] + cells[8], cells[9], cells[10]], [T::of(sum), T::ONE, T::ONE]);
    Ok(())
}

/// Asserts that a device without 64-bit atomics refuses them.
fn if_64_bits(device: &Device, outcome: Result<()>) -> Result<()> {
    if device.limits().has_atomics_64() {
        return outcome;
    }
    assert_fails(outcome, ErrorKind::Unsupported, &["does not support"]);
    Ok(())
}

#[test]
fn integer_atomics_agree_with_the_host() {
    each_device(|device| {
        let odd = || (0..300).map(|i| 2 * i + 1);
        integers_agree_with_host::<u32>(device, odd())?;
        integers_agree_with_host::<i32>(device, odd().map(|i| i - 200))?;
        let wide = |device| integers_agree_with_host::<i64>(device, odd().map(|i| (i - 200) << 33));
        if_64_bits(device, wide(device))?;
        let without = device.limited_to(&device.limits().with_atomics_64(false));
        if_64_bits(&without, wide(&without))
    });
}

#[kernel]
fn combine_floats<T: AtomicValue>(x: &[T], cells: &[Atomic<T>]) {
    let shared = local::<[Atomic<T>; 1]>();
    let own = x[global_id(0)];
    if local_id(0) == 0 {
        shared[0].store(T::ZERO);
    }
    barrier();
    shared[0].fetch_add(own);
    barrier();
    if local_id(0) == 0 {
        cells[0].fetch_add(shared[0].load());
    }
    cells[1].fetch_min(own);
    cells[2].fetch_max(own);
    cells[3].fetch_add(own);
}

fn floats_agree_with_host<T: AtomicValue + Float>(device: &Device) -> Result<()> {
    let x: Vec<T> = (0..64).map(|i| T::of(f64::from(i) / 2.0 - 10.0)).collect();
    let mut cells = Array::from_slice(device, &[0.0, 0.0, 0.0, f64::NAN].map(T::of))?;
    combine_floats(&Array::from_slice(device, &x)?, &mut cells).launch(Grid::new(64).group(8))?;
    let cells = cells.to_vec()?;
    assert_eq!(cells[..3], [368.0, -10.0, 21.5].map(T::of));
    assert!(cells[3].to_f64().is_nan());
    Ok(())
}

#[test]
fn float_atomics_agree_with_the_host() {
    each_device(|device| {
        floats_agree_with_host::<f32>(device)?;
        match floats_agree_with_host::<f64>(device) {
            outcome if device.limits().has_f64() => if_64_bits(device, outcome)?,
            outcome => assert_fails(outcome, ErrorKind::Unsupported, &["f64"]),
        }
        Ok(())
    });
}

#[kernel]
fn local_histogram(values: &[u8], totals: &[Atomic<u32>]) {
    let bins = local::<[Atomic<u32>; 4]>();
    for bin in (local_id(0)..4).step_by(local_size(0)) {
        bins[bin].store(0);
    }
    barrier();
    bins[values[global_id(0)] as usize].fetch_add(1);
    barrier();
    for bin in (local_id(0)..4).step_by(local_size(0)) {
        totals[bin].fetch_add(bins[bin].load());
    }
}

#[test]
fn equal_values_all_reach_one_local_bin() {
    each_device(|device| {
        let mut totals = Array::zeros(device, [4])?;
        local_histogram(&Array::from_slice(device, &[2; 1024])?, &mut totals).launch(1024)?;
        assert_eq!(totals.to_vec()?, [0, 0, 1024, 0]);
        Ok(())
    });
}
