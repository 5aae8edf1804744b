//! The pieces of std that devices have, compared with their originals on the host.

use std::cmp::{self, Ordering, min};
use std::{array, mem};

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{
    Log, agrees_with_host, assert_error, assert_matches_host, integer_pairs, output, pairs,
};

agrees_with_host! {
    free_functions_are_stds: free_functions;
    slices_have_their_methods: slice_methods;
    operators_take_references: borrowed_operands;
    slices_are_compared_and_searched: slice_searches;
    bytes_have_their_ascii_methods: ascii;
}

#[device_fn]
fn slice_searches(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (front, back) = x.split_at(x.len() / 2);
    log.put(
        u32::from(front == back) + 2 * u32::from(x[..x.len().min(1)] != back[..back.len().min(1)]),
    );
    log.put_all(x.windows(2).map(|pair| u32::from(pair == [4, 1].as_slice() || *pair == [n, 9])));
    log.put_all(front.iter().zip(back).map(|(a, b)| a.max(b) + 10 * a.min(b)));
    let mut sums = [0; 12];
    for (i, value) in x.iter().enumerate() {
        sums[i + 1] = sums[i] + value;
    }
    log.put(sums[..x.len()].partition_point(|&sum| sum < 3 * n) as u32);
    log.put([1, 4, 4, 9].partition_point(|&value| value <= n) as u32);
}

#[device_fn]
fn ascii(x: &[u32], n: u32, log: &mut Log<'_>) {
    let byte = (12 * n + x.len() as u32) as u8;
    let classes = [
        byte.is_ascii(),
        byte.is_ascii_digit(),
        byte.is_ascii_hexdigit(),
        byte.is_ascii_uppercase(),
        byte.is_ascii_lowercase(),
        byte.is_ascii_alphabetic(),
        byte.is_ascii_alphanumeric(),
        byte.is_ascii_punctuation(),
        byte.is_ascii_whitespace(),
    ];
    log.put_all(classes.into_iter().map(u32::from));
    log.put(u32::from_le_bytes([byte.to_ascii_lowercase(), byte.to_ascii_uppercase(), 0, 0]));
}

#[device_fn]
fn free_functions(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut len = x.len() as u32;
    log.put(min(len, n) + 10 * cmp::max((len, 1), (n, 2)).1 + 100 * cmp::min(&len, &n));
    log.put(mem::replace(&mut len, n) + mem::take(&mut len));
    let squares: [u32; 5] = array::from_fn(|i| {
        len += n;
        i as u32 * len
    });
    log.put_all(squares.map(|square| square + mem::replace(&mut len, square)).into_iter());
    log.put(squares.map(|square| [square; 2])[n as usize % 5][1] + u32::default());
}

#[device_fn]
fn slice_methods(x: &[u32], n: u32, log: &mut Log<'_>) {
    let k = n as usize;
    let mut copy = [0; 12];
    copy[..x.len()].copy_from_slice(x);
    let (front, back) = copy.split_at_mut(k);
    front.reverse();
    back.iter_mut().skip(3).for_each(|value| *value += 1);
    if let Some((last, others)) = back.split_last_mut() {
        *last = others.len() as u32;
    }
    if let Some(first) = front.first_mut() {
        *first = 99;
    }
    log.put_all(copy.as_slice().iter().copied());
    copy[k / 2..].fill(n);
    log.put_all(copy.into_iter());
    log.put(x.contains(&n).into());
    log.put_some(x.get(2..k).map(|part| part.len() as u32));
    log.put_some(x.get(..=k).and_then(|part| part.last()).copied());
    let range = 1..x.len().max(1);
    log.put_some(x.get(range.clone()).map(|_| x[range].iter().sum()));
    let pair: Option<[u32; 2]> = x.try_into().ok();
    log.put_some(pair.map(|[a, b]| a * b));
    log.put_some(<&[u32; 3]>::try_from(x).ok().map(|three| three[2]));
}

#[device_fn]
fn borrowed_operands(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut sum, mut z) = (0, Complex::new(1.0f32, 0.0));
    for value in x {
        sum += value;
        log.put(value * value + (n ^ value) + (!value >> 28) + u32::from(value < &n));
        let w = &Complex::new(*value as f32, 1.0);
        z += w * w - z;
    }
    log.put(sum + z.im as u32);
}

#[test]
fn checked_arithmetic_agrees_with_the_host() {
    #[device_fn]
    fn checked<T: Integer>(a: T, b: T) -> [Option<T>; 9] {
        let by = u32::of(b) % 70;
        [
            a.checked_add(b),
            a.checked_sub(b),
            a.checked_mul(b),
            a.checked_div(b),
            a.checked_rem(b),
            a.checked_neg(),
            a.checked_shl(by),
            a.checked_shr(by),
            a.checked_pow(by % 9),
        ]
    }
    #[device_fn]
    fn concrete(a: i32, b: i32) -> [Option<i64>; 9] {
        let (c, d) = (a as u32, b as u32);
        [
            a.checked_abs().map(i64::from),
            a.checked_add_unsigned(d).map(i64::from),
            a.checked_div_euclid(b).map(i64::from),
            a.checked_rem_euclid(b).map(i64::from),
            a.checked_ilog2().map(i64::from),
            c.checked_add_signed(b).map(i64::from),
            c.checked_next_power_of_two().map(i64::from),
            i8::try_from(c).ok().map(i64::from),
            u64::try_from(a).ok().map(|wide| wide as i64),
        ]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), checked::<i8>, checked::map, PartialEq::eq)?;
        assert_matches_host(device, &integer_pairs(), checked::<u32>, checked::map, PartialEq::eq)?;
        assert_matches_host(device, &integer_pairs(), checked::<i64>, checked::map, PartialEq::eq)?;
        assert_matches_host(device, &integer_pairs(), concrete, concrete::map, PartialEq::eq)
    });
}

#[test]
fn bytes_and_orderings_agree_with_the_host() {
    #[device_fn]
    fn bytes(a: u64, b: u64) -> ([u8; 8], [u8; 2], i32, u32) {
        let middle = b.to_le_bytes()[2..6].try_into().unwrap();
        let float = f32::from_be_bytes((a as f32).to_ne_bytes().map(|byte| byte & 0x7e));
        (a.to_be_bytes(), (b as i16).to_le_bytes(), i32::from_be_bytes(middle), float.to_bits())
    }
    #[device_fn]
    fn orderings(a: f32, b: f32) -> ([Ordering; 3], Option<Ordering>, [bool; 4]) {
        let total = a.total_cmp(&b);
        let then = total.then_with(|| (a as i32, 1).cmp(&(b as i32, 2)));
        let tests = [total.is_lt(), total.is_ge(), total.is_ne(), total == Ordering::Greater];
        ([total, total.reverse(), then], a.partial_cmp(&b), tests)
    }
    let floats = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    let floats = pairs(&floats, |rng| rng.uniform::<f32>() - 0.5);
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), bytes, bytes::map, PartialEq::eq)?;
        assert_matches_host(device, &floats, orderings, orderings::map, PartialEq::eq)
    });
}

#[test]
fn a_message_shows_its_values() {
    #[kernel]
    fn picky(out: &mut [u32]) {
        let (i, half) = (global_id(0), -0.5f32);
        assert!(i != 1, "item {i} of {}: {:.2} {half:?} {} {}", out.len(), half, -3i8, i == 1);
        assert_eq!(i / 2, 0, "{} is past the end", out[i]);
    }
    #[device_fn]
    fn positive(a: i32, b: u64) -> i32 {
        if a < 0 {
            panic!("{a} is negative, beside {b}");
        }
        a
    }
    each_device(|device| {
        assert!(
            output(device, 0, 1, picky)?.is_empty(),
            "the values are evaluated only on failure"
        );
        assert_error(
            output(device, 2, 2, picky),
            ErrorKind::Fault,
            &["item 1 of 2: -0.50 -0.5 -3 true"],
        );
        let numbers = Array::from_slice(device, &[1, -7, 2])?;
        let checked = positive::map(&numbers, u64::MAX);
        assert_error(
            checked.to_vec(),
            ErrorKind::Fault,
            &["-7 is negative, beside 18446744073709551615"],
        );
        assert_error(
            checked.slice(s![1..]).to_vec(),
            ErrorKind::Fault,
            &["-7 is negative, beside "],
        );
        Ok(())
    });
}

#[test]
fn slices_of_different_lengths_are_not_copied() {
    #[kernel]
    fn copy(out: &mut [u32]) {
        out.copy_from_slice(&[1, 2, 3]);
    }
    each_device(|device| {
        assert_eq!(output(device, 3, 1, copy)?, [1, 2, 3]);
        assert_error(output(device, 2, 1, copy), ErrorKind::Fault, &["same length", "standard.rs"]);
        Ok(())
    });
}
