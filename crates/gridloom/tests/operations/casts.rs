//! `as` between every pair of types: it wraps, rounds to nearest and saturates.

use std::fmt::Debug;

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::edges;
use crate::harness::{assert_same, if_supported, supports};

#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
struct Row<F: Element> {
    integers: [i64; 9],
    single: f32,
    widest: F,
}

#[device_fn]
fn casts<T: Cast, F: Float>(a: T) -> Row<F> {
    let widest = F::of(a);
    let bits = (if widest.is_nan() { F::ZERO } else { widest }).to_bits();
    let integers = [
        i8::of(a) as i64,
        i16::of(a) as i64,
        i32::of(a) as i64,
        i64::of(a),
        u8::of(a) as i64,
        u16::of(a) as i64,
        u32::of(a) as i64,
        u64::of(a) as i64,
        i64::of(bits),
    ];
    Row { integers, single: f32::of(a), widest: F::from_bits(widest.to_bits()) }
}

fn check_with<T: Cast + Debug, F: Float>(device: &Device, values: &[T]) -> Result<()> {
    let rows = Array::from_slice(device, values).and_then(|a| casts::map::<T, F>(&a).to_vec());
    let rows = if_supported(supports::<T>(device), rows)?;
    for (&a, seen) in values.iter().zip(rows.unwrap_or_default()) {
        assert_same(a, seen, casts::<T, F>(a));
    }
    Ok(())
}

fn check<T: Cast + Debug>(device: &Device, values: &[T]) -> Result<()> {
    if supports::<f64>(device) {
        check_with::<T, f64>(device, values)
    } else {
        check_with::<T, f32>(device, values)
    }
}

#[test]
fn from_floats_and_wide_integers() {
    each_device(|device| {
        check(device, &edges::floats::<f32>(device))?;
        check(device, &edges::floats::<f64>(device))?;
        check(device, &edges::integers::<u64>())
    });
}

#[test]
fn from_the_other_types_thorough() {
    each_device(|device| {
        check(device, &[false, true])?;
        check(device, &edges::integers::<i8>())?;
        check(device, &edges::integers::<u8>())?;
        check(device, &edges::integers::<i16>())?;
        check(device, &edges::integers::<u16>())?;
        check(device, &edges::integers::<i32>())?;
        check(device, &edges::integers::<u32>())?;
        check(device, &edges::integers::<i64>())
    });
}
