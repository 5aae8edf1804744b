//! Branches and loops, compared with their own originals on the host.

use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{assert_matches_host, integer_pairs};

/// Compares a device function of two integers with its original, exactly.
macro_rules! compare {
    ($function:ident) => {
        each_device(|device| {
            assert_matches_host(device, &integer_pairs(), $function, $function::map, PartialEq::eq)
        })
    };
}

#[device_fn]
fn mix(hash: u32, value: u32) -> u32 {
    hash.wrapping_mul(31).wrapping_add(value).wrapping_add(1)
}

#[device_fn]
fn bump(counter: &mut u32) -> u32 {
    *counter = counter.wrapping_mul(3).wrapping_add(1);
    *counter
}

#[test]
fn matches_agree_with_the_host() {
    const TEN: i32 = 10;
    #[device_fn]
    fn classify(a: i32, b: i32) -> [i32; 4] {
        let single = match a {
            ..=-1_000_000 => 1,
            -100..-1 | 1_000_000.. => 2,
            -1 | 1 | TEN => 3,
            n @ (2..=3 | 100) if n != b => n,
            0..50 if b < 0 => return [0; 4],
            n if n % 2 == 0 => n / 2,
            _ => 4,
        };
        let both = match (a & 3, b > 0) {
            (0, true) | (3, false) => 5,
            (1, _) => 6,
            (low, true) => low,
            (_, false) => 7,
        };
        let tested = i32::from(matches!(b, 1..=3 | -2 if a != 0));
        [single, both, tested, i32::from((-1..3).contains(&a) && !(2..=10).contains(&b))]
    }
    compare!(classify);
}

#[test]
fn ranges_agree_with_the_host_up_to_the_ends_of_their_type() {
    #[device_fn]
    fn walk<T: Integer>(hash: u32, value: T) -> u32 {
        mix(hash, u32::of(value))
    }
    #[device_fn]
    fn ranges(a: i8, b: i8) -> [u32; 7] {
        let mut hashes = [0; 7];
        let step = 1 + usize::from(a.cast_unsigned() % 7) * 50;
        for i in a..b {
            hashes[0] = walk(hashes[0], i);
        }
        for i in a..=b {
            hashes[1] = walk(hashes[1], i);
        }
        for i in (a..b).rev() {
            hashes[2] = walk(hashes[2], i);
        }
        for i in (a..b).step_by(step) {
            hashes[3] = walk(hashes[3], i);
        }
        for i in (a..=b).rev().step_by(3) {
            hashes[4] = walk(hashes[4], i);
        }
        for i in (a..b).step_by(5).rev().step_by(2) {
            hashes[5] = walk(hashes[5], i);
        }
        for i in (a.cast_unsigned()..=u8::MAX).step_by(step).rev() {
            hashes[6] = walk(hashes[6], i);
        }
        hashes
    }
    compare!(ranges);
}

#[test]
fn wide_ranges_agree_with_the_host() {
    #[device_fn]
    fn first_steps(a: u64, b: u64) -> [u64; 3] {
        let mut hashes = [0u64; 3];
        let mut taken = 0;
        for i in (a..=b).rev() {
            hashes[0] = hashes[0].rotate_left(1) ^ i;
            taken += 1;
            if taken == 3 {
                break;
            }
        }
        for i in (a..b).step_by(usize::MAX / 3) {
            hashes[1] = hashes[1].rotate_left(1) ^ i;
        }
        for i in (a as u32..=b as u32).step_by(1 << 30) {
            hashes[2] = hashes[2].rotate_left(1) ^ u64::from(i);
        }
        hashes
    }
    compare!(first_steps);
}

#[test]
fn jumps_agree_with_the_host() {
    #[device_fn]
    fn jumps(a: u8, b: u8) -> [u32; 4] {
        let (a, b) = (u32::from(a), u32::from(b));
        let mut hash = 0;
        'rows: for row in 0..a % 9 {
            let mut column = 0;
            while column < b % 11 {
                column += 1;
                match (row + column) % 7 {
                    0 => continue,
                    1 if row > 2 => continue 'rows,
                    2 if a > 200 => break 'rows,
                    3 if b == 100 => return [hash, row, column, 0],
                    4 => break,
                    _ => {}
                }
                hash = mix(hash, row * column);
            }
            hash = mix(hash, column);
        }
        let mut n = a;
        let (steps, last) = 'search: loop {
            for step in 0..4 {
                n += b + 1;
                if n % 5 == 0 || n > 600 {
                    break 'search (step, n);
                }
            }
        };
        let chosen = 'choice: {
            if a < b {
                break 'choice 1;
            }
            let late;
            if a == b {
                late = 2;
                hash += late;
            } else {
                late = a - b;
            }
            late * 2
        };
        [hash, steps, last, chosen]
    }
    compare!(jumps);
}

#[test]
fn unrolled_loops_agree_with_the_host() {
    #[device_fn]
    fn unrolled(a: u16, b: u16) -> [u32; 4] {
        let mut sums = [0; 4];
        #[unroll]
        for i in (0..8).rev() {
            if i == usize::from(a % 16) {
                continue;
            } else if i == usize::from(b % 16) {
                break;
            }
            if i < 4 {
                sums[i] += 1;
            }
            sums[i / 2] += u32::from(a >> i);
        }
        #[unroll]
        for i in 0..b % 5 {
            sums[0] = mix(sums[0], i.into());
        }
        sums
    }
    compare!(unrolled);
}

#[test]
#[allow(unreachable_patterns, clippy::manual_range_patterns)]
fn a_guard_runs_for_each_alternative_that_matches() {
    #[device_fn]
    fn tries(a: u32, b: u32) -> [u32; 2] {
        let mut count = 0;
        let arm = match (a % 3, (b % 3, a < b)) {
            (1, _) | (_, (2, _)) if bump(&mut count) == 4 => 1,
            (0 | 0..=1, (1, _) | (_, true)) if bump(&mut count) > 30 => 2,
            _ => 3,
        };
        let also = matches!(b % 2, 0 | 0..2 if bump(&mut count).is_multiple_of(4));
        [arm + 10 * u32::from(also), count]
    }
    compare!(tries);
}

#[test]
fn side_effects_happen_in_the_hosts_order() {
    #[device_fn]
    fn effects(mut a: u32, mut b: u32) -> [u32; 6] {
        let sum = a.wrapping_add(bump(&mut a));
        let xor = b ^ bump(&mut b);
        let before = a;
        let skipped = a > b && bump(&mut a) > 7 || bump(&mut b).is_multiple_of(2);
        (a, b) = (b, a);
        a ^= bump(&mut 5);
        std::mem::swap(&mut a, &mut b);
        [sum, xor, before, skipped.into(), a, b]
    }
    compare!(effects);
}

/// Rust takes the right side first between primitives, and otherwise the left.
#[test]
fn a_compound_assignment_takes_its_sides_in_the_hosts_order() {
    #[device_fn]
    fn add_generic<T: Integer>(sums: &mut [T], mut n: u32) {
        sums[n as usize % 4] ^= T::of(bump(&mut n));
        sums[bump(&mut n) as usize % 4] ^= T::of(n);
    }
    #[device_fn]
    fn both(mut a: u32, b: u32) -> [[u32; 4]; 2] {
        let mut sums = [[0; 4]; 2];
        sums[0][a as usize % 4] ^= bump(&mut a);
        sums[0][bump(&mut a) as usize % 4] ^= a;
        add_generic(&mut sums[1], b);
        sums
    }
    compare!(both);
}

#[test]
fn a_receiver_in_memory_is_copied_before_the_arguments_run() {
    #[device_fn]
    trait First {
        fn first_xor(self, other: u32) -> u32;
    }
    #[device_fn]
    impl First for [u32; 2] {
        fn first_xor(self, other: u32) -> u32 {
            self[0] ^ other
        }
    }
    #[device_fn]
    fn through_bound<T: First + Copy>(pairs: &mut [T; 2], at: usize) -> u32 {
        pairs[0].first_xor({
            pairs[at] = pairs[1];
            1
        })
    }
    #[device_fn]
    fn stale(a: u32, b: u32) -> u32 {
        through_bound(&mut [[a, b], [b, a]], b as usize % 2)
    }
    compare!(stale);
}

#[test]
fn a_macros_label_is_not_its_callers() {
    macro_rules! nest {
        ($outer:lifetime) => {
            #[device_fn]
            fn nested(a: u32, b: u32) -> u32 {
                $outer: {
                    let inner = 'same: {
                        if a < b {
                            break $outer 1;
                        } else if a == b {
                            break 'same 2;
                        }
                        3
                    };
                    inner * 10
                }
            }
        };
    }
    nest!('same);
    compare!(nested);
}

#[test]
#[allow(clippy::needless_borrow, clippy::mut_mut)]
fn a_reference_to_a_reference_coerces_as_on_the_host() {
    #[device_fn]
    fn replace(place: &mut u32) -> u32 {
        let old = *place;
        *place ^= 1;
        old
    }
    #[device_fn]
    fn copy(&value: &u32) -> u32 {
        value
    }
    #[device_fn]
    fn coerced(mut a: u32, mut b: u32) -> [u32; 4] {
        let (mut unique, shared) = (&mut a, &b);
        let (old, copied) = (replace(&mut unique), copy(&shared));
        b ^= 2;
        [old, copied, a, b]
    }
    compare!(coerced);
}

#[test]
fn a_reference_can_be_a_receiver_by_value() {
    #[device_fn]
    trait Flip {
        fn flip(self) -> u32;
    }
    #[device_fn]
    impl Flip for &(u32, u32) {
        fn flip(self) -> u32 {
            self.0 ^ self.1
        }
    }
    #[device_fn]
    fn through_bound<T: Flip + Copy>(pair: T) -> u32 {
        pair.flip()
    }
    #[device_fn]
    fn flipped(a: u32, b: u32) -> u32 {
        through_bound(&(a, b))
    }
    compare!(flipped);
}

#[test]
#[allow(clippy::useless_conversion)]
fn a_conversion_settles_the_type_of_a_literal() {
    #[device_fn]
    fn settled(a: u8, b: u8) -> [u32; 3] {
        let (from, into) = (1, 2);
        let converted: u8 = into.into();
        [(u8::from(from) ^ converted ^ a ^ b).into(), !from as u32, !into as u32]
    }
    compare!(settled);
}

#[test]
#[allow(clippy::partialeq_ne_impl)]
fn an_impl_may_have_its_own_ne() {
    #[derive(Clone, Copy, Element)]
    struct Roughly(u32);
    #[device_fn]
    impl PartialEq for Roughly {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }

        fn ne(&self, other: &Self) -> bool {
            self.0.abs_diff(other.0) > 1
        }
    }
    #[device_fn]
    fn compared(a: u32, b: u32) -> [bool; 2] {
        [Roughly(a) == Roughly(b), Roughly(a) != Roughly(b)]
    }
    compare!(compared);
}
