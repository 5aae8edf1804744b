//! Each atomic operation gives what was there and leaves the right value, on every type.

use gridloom::prelude::*;
use gridloom::{Call, Result};

use crate::common::each_device;
use crate::edges;
use crate::harness::{all_pairs, assert_same, if_supported, supports};

const OPERATIONS: usize = 5;

#[kernel]
fn arithmetic<T: AtomicValue>(cells: &[Atomic<T>], operands: &[T], found: &mut [[T; OPERATIONS]]) {
    let (first, b) = (global_id(0) * OPERATIONS, operands[global_id(0)]);
    found[global_id(0)] = [
        cells[first].fetch_add(b),
        cells[first + 1].fetch_sub(b),
        cells[first + 2].fetch_min(b),
        cells[first + 3].fetch_max(b),
        cells[first + 4].swap(b),
    ];
}

#[kernel]
fn bitwise<T: AtomicValue + Integer>(
    cells: &[Atomic<T>],
    operands: &[T],
    found: &mut [[T; OPERATIONS]],
) {
    let (first, b) = (global_id(0) * OPERATIONS, operands[global_id(0)]);
    found[global_id(0)] = [
        cells[first].fetch_and(b),
        cells[first + 1].fetch_or(b),
        cells[first + 2].fetch_xor(b),
        cells[first + 3].compare_exchange(b, !b),
        cells[first + 4].load(),
    ];
}

type Kernel<T> =
    for<'a> fn(&'a mut Array<T>, &'a Array<T>, &'a mut Array<[T; OPERATIONS]>) -> Call<'a>;

fn check<T: AtomicValue>(
    device: &Device,
    values: &[T],
    kernel: Kernel<T>,
    on_host: fn(T, T) -> [T; OPERATIONS],
) -> Result<()> {
    let pairs = all_pairs(values);
    let (held, operands): (Vec<_>, Vec<_>) =
        pairs.iter().map(|&(a, b)| ([a; OPERATIONS], b)).unzip();
    let outcome = (|| {
        let mut cells = Array::from_slice(device, held.as_flattened())?;
        let mut found = Array::zeros(device, [pairs.len()])?;
        kernel(&mut cells, &Array::from_slice(device, &operands)?, &mut found)
            .launch(pairs.len())?;
        Ok((found.to_vec()?, cells.to_vec()?))
    })();
    let supported =
        supports::<T>(device) && (size_of::<T>() < 8 || device.limits().has_atomics_64());
    let Some((found, left)) = if_supported(supported, outcome)? else { return Ok(()) };
    for (((a, b), found), left) in pairs.into_iter().zip(found).zip(left.as_chunks().0) {
        assert_same((a, b), found, [a; OPERATIONS]);
        // Adding zero hides which zero `min` and `max` chose.
        assert_same((a, b), left.map(|cell| cell + T::ZERO), on_host(a, b).map(|a| a + T::ZERO));
    }
    Ok(())
}

fn check_integers<T: AtomicValue + Integer>(device: &Device) -> Result<()> {
    let values = edges::integers::<T>();
    check(
        device,
        &values,
        |cells, b, found| arithmetic(cells, b, found),
        |a, b| [a.wrapping_add(b), a.wrapping_sub(b), a.minimum(b), a.maximum(b), b],
    )?;
    check(
        device,
        &values,
        |cells, b, found| bitwise(cells, b, found),
        |a, b| [a & b, a | b, a ^ b, if a == b { !b } else { a }, a],
    )
}

fn check_floats<T: AtomicValue + Float>(device: &Device) -> Result<()> {
    check(
        device,
        &edges::floats::<T>(device),
        |cells, b, found| arithmetic(cells, b, found),
        |a, b| [a + b, a - b, a.min(b), a.max(b), b],
    )
}

#[test]
fn every_atomic_type_thorough() {
    each_device(|device| {
        check_integers::<i32>(device)?;
        check_integers::<u32>(device)?;
        check_integers::<i64>(device)?;
        check_integers::<u64>(device)?;
        check_floats::<f32>(device)?;
        check_floats::<f64>(device)
    });
}
