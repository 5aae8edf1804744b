//! Integers and `bool`s give exactly what release Rust gives.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::edges;
use crate::harness::{all_pairs, assert_same, map_pairs};

#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
struct Row<T: Element> {
    arithmetic: [T; 18],
    counts: [u32; 3],
    comparisons: [bool; 7],
}

#[device_fn]
fn row<T: Integer>(a: T, b: T) -> Row<T> {
    let divisor = if b == T::ZERO { T::ONE } else { b };
    let amount = u32::of(b);
    let arithmetic = [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        a.wrapping_div(divisor),
        a.wrapping_rem(divisor),
        a / T::of(7),
        a % T::of(7),
        a / T::of(16),
        a.wrapping_neg(),
        a.abs(),
        a & b,
        a | b,
        a ^ b,
        !a,
        a.wrapping_shl(amount),
        a.wrapping_shr(amount),
        a.min(b),
        a.max(b),
    ];
    let counts = [a.count_ones(), a.leading_zeros(), a.trailing_zeros()];
    let comparisons = [a == b, a != b, a < b, a <= b, a > b, a >= b, a.overflowing_mul(b).1];
    Row { arithmetic, counts, comparisons }
}

fn check<T: Integer>(device: &Device) -> Result<()> {
    let pairs = all_pairs(&edges::integers::<T>());
    for ((a, b), seen) in map_pairs(device, &pairs, |a, b| row::map(a, b))? {
        assert_same((a, b), seen, row(a, b));
    }
    Ok(())
}

#[test]
fn unsigned_words() {
    each_device(|device| {
        check::<u32>(device)?;
        check::<u64>(device)
    });
}

#[test]
fn the_narrowest_and_widest_signed_integers() {
    each_device(|device| {
        check::<i8>(device)?;
        check::<i64>(device)
    });
}

#[test]
fn the_other_integers_thorough() {
    each_device(|device| {
        check::<u8>(device)?;
        check::<u16>(device)?;
        check::<i16>(device)?;
        check::<i32>(device)
    });
}

#[device_fn]
fn divide<T: Integer>(a: T, b: T) -> [T; 2] {
    [a.wrapping_div(b), a.wrapping_rem(b)]
}

/// A device may turn division by one value for all items into multiplication.
fn check_scalar_divisors<T: Integer>(device: &Device) -> Result<()> {
    let values = edges::integers::<T>();
    let dividends = Array::from_slice(device, &values)?;
    for &b in values.iter().filter(|&&b| b != T::ZERO) {
        let expected: Vec<_> = values.iter().map(|&a| divide(a, b)).collect();
        assert_same(b, divide::map(&dividends, b).to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn division_by_a_scalar_thorough() {
    each_device(|device| {
        check_scalar_divisors::<u8>(device)?;
        check_scalar_divisors::<i32>(device)?;
        check_scalar_divisors::<u32>(device)?;
        check_scalar_divisors::<u64>(device)
    });
}

#[device_fn]
fn logic(a: bool, b: bool) -> [bool; 8] {
    [a & b, a | b, a ^ b, !a, a == b, a != b, a <= b, a >= b]
}

#[test]
fn bools() {
    each_device(|device| {
        let pairs = all_pairs(&[false, true]);
        for ((a, b), seen) in map_pairs(device, &pairs, |a, b| logic::map(a, b))? {
            assert_same((a, b), seen, logic(a, b));
        }
        Ok(())
    });
}
