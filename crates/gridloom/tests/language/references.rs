//! References that are chosen or reassigned at run time, compared with their originals on the host.

// These forms are what is under test.
#![allow(clippy::needless_late_init)]

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{Log, agrees_with_host, assert_error, output};

agrees_with_host! {
    a_branch_chooses_within_a_buffer: within_a_buffer;
    a_branch_chooses_between_locals: between_locals;
    a_branch_chooses_between_structs_of_spilled_arrays: between_spilled;
    slices_are_reassigned_and_swapped: walking;
}

#[device_fn]
fn greater<'a>(a: &'a u32, b: &'a u32) -> &'a u32 {
    if a > b {
        return a;
    }
    b
}

#[device_fn]
fn within_a_buffer(x: &[u32], n: u32, log: &mut Log<'_>) {
    let [first, ..] = x else { return };
    let mut best = first;
    for value in x {
        best = greater(best, value);
        log.put(*best);
    }
    let (low, high) = x.split_at(x.len() / 2);
    let half;
    if n.is_multiple_of(2) {
        half = low;
    } else {
        half = high;
    }
    log.put_all(half.iter().copied());
    *if n > 5 { &mut log.entries[40] } else { &mut log.entries[41] } = n;
}

#[derive(Clone, Copy, Element)]
struct Account {
    balance: u32,
    history: [u32; 3],
}

#[device_fn]
fn between_locals(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut even, mut odd) = (0, 0);
    let mut accounts =
        (Account { balance: n, history: [0; 3] }, Account { balance: 1, history: [n; 3] });
    let mut previous = &n;
    for value in x {
        *if value % 2 == 0 { &mut even } else { &mut odd } += value * previous;
        let account = if *value > n { &mut accounts.0 } else { &mut accounts.1 };
        account.balance += value;
        account.history[*value as usize % 3] += 1;
        previous = if *value == 5 { &7 } else { value };
    }
    log.put(even * 1000 + odd);
    for account in [accounts.0, accounts.1] {
        log.put(account.balance);
        log.put_all(account.history.into_iter());
    }
    log.put(*[&even, &odd, previous][n as usize % 3]);
}

#[device_fn]
fn pop(rest: &mut &[u32]) -> Option<u32> {
    let (first, others) = rest.split_first()?;
    *rest = others;
    Some(*first)
}

#[device_fn]
fn walking(mut x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut a, mut b) = ([n; 6], [1; 6]);
    let (mut from, mut to) = (&mut a[..], &mut b[..]);
    while let Some(value) = pop(&mut x) {
        for i in 0..6 {
            to[i] = from[i] % 100 + from[(i + value as usize) % 6];
        }
        std::mem::swap(&mut from, &mut to);
        x = &x[x.len().min(value as usize / 8)..];
    }
    log.put_all(from.iter().copied());
    let mut rest = &a[1..];
    while let [first, _, others @ ..] = rest {
        log.put(*first);
        rest = others;
    }
}

#[test]
fn a_branch_chooses_between_buffers_and_atomics() {
    #[kernel]
    fn route(x: &[u32], y: &[u32], low: &[Atomic<u32>], high: &[Atomic<u32>]) {
        let i = global_id(0);
        let value = if i.is_multiple_of(2) { x } else { y }[i / 2];
        let counts = if value < 10 { low } else { high };
        counts[value as usize % 2].fetch_add(value);
    }
    each_device(|device| {
        let (x, y) =
            (Array::from_slice(device, &[1, 12, 3])?, Array::from_slice(device, &[15, 4])?);
        let (mut low, mut high) = (Array::zeros(device, [2])?, Array::zeros(device, [2])?);
        route(&x, &y, &mut low, &mut high).launch(5)?;
        assert_eq!([low.to_vec()?, high.to_vec()?], [[4, 4], [12, 15]]);
        route(&x, &y, &mut low, &mut high).launch(6)?;
        assert_error(low.to_vec(), ErrorKind::Fault, &["index 2 is out of bounds for `y`"]);
        Ok(())
    });
}

#[test]
fn a_kept_slice_that_is_out_of_bounds_is_never_touched() {
    #[kernel]
    fn overrun(out: &mut [u32]) {
        let mut rest = &mut out[..];
        for _ in 0..3 {
            rest = &mut rest[1 << 40..];
            rest[..2].fill(1);
        }
    }
    each_device(|device| {
        assert_error(output(device, 2, 1, overrun), ErrorKind::Fault, &["out of bounds for `out`"]);
        Ok(())
    });
}

#[device_fn]
fn between_spilled(x: &[u32], n: u32, log: &mut Log<'_>) {
    struct Bins {
        counts: [u32; 4],
    }
    let (mut even, mut odd) = (Bins { counts: [0; 4] }, Bins { counts: [0; 4] });
    for &value in x {
        let bins = if value.is_multiple_of(2) { &mut even } else { &mut odd };
        bins.counts[(value / 2) as usize % 4] += 1;
    }
    log.put(even.counts[n as usize % 4]);
    log.put(odd.counts[n as usize % 4]);
}
