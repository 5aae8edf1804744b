//! Closures and functions as values, compared with their originals on the host.

use gridloom::prelude::*;

use crate::support::{Log, agrees_with_host};

agrees_with_host! {
    closures_borrow_and_change_their_surroundings: borrowing;
    a_move_closure_has_state_of_its_own: moving;
    a_closure_keeps_what_it_captured: reassigned_after_capture;
    a_closure_leaves_other_fields_free: other_fields;
    a_branch_may_reset_what_another_lends_to_a_closure: reset_in_a_branch;
    helpers_take_closures_and_names: passing;
    return_leaves_only_the_closure: returning;
}

#[device_fn]
fn borrowing(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut total, mut counts) = (0, [0u32; 4]);
    let scaled = |value| value * n;
    let mut add = |value: u32| {
        total += scaled(value);
        counts[value as usize % 4] += 1;
        let nested = |k: u32| total + k + value;
        log.put(nested(2));
    };
    for &value in x {
        if value != n {
            add(value);
        }
    }
    add(1);
    log.put(total);
    log.put_all(counts.into_iter());
}

#[device_fn]
fn moving(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut state = n;
    let mut next = move |by: u32| {
        state = state * 3 + by;
        state
    };
    state = 1000;
    log.put(next(1));
    let mut copy = next;
    log.put(next(2) + 7 * copy(3));
    log.put_all(x.iter().copied().map(next));
    log.put(next(state));
    let mut table = [n, 1, 2];
    let lookup = move |at: usize| table[at % 3];
    table[0] = 77;
    log.put(lookup(x.len()) + table[n as usize % 3]);
}

struct Pair<'a> {
    numbers: &'a [u32],
    count: u32,
}

#[device_fn]
fn reassigned_after_capture(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut rest = x;
    let sum = || rest.iter().sum::<u32>();
    rest = &x[x.len() / 2..];
    log.put(sum() * 100 + rest.len() as u32);

    let mut steps = 0..n;
    let total = || steps.sum::<u32>();
    steps = 5..6;
    log.put(total() + steps.start);

    let mut pair = Pair { numbers: x, count: 0 };
    let mut skip = |seen: &u32| {
        pair.numbers = pair.numbers.get(1..).unwrap_or(&[]);
        pair.numbers.len() as u32 + seen
    };
    for _ in 0..n {
        pair.count += 10;
        log.put(skip(&pair.count));
    }
    log.put(pair.numbers.len() as u32);
}

#[device_fn]
fn twice(value: u32, mut f: impl FnMut(u32) -> u32) -> u32 {
    let once = f(value);
    f(once)
}

#[device_fn]
fn combine<const N: usize, T: Number, F>(items: [T; N], by: &F, finish: impl FnOnce(T) -> T) -> T
where
    F: Fn(T, T) -> T,
{
    finish(items.into_iter().fold(T::ONE, by))
}

#[device_fn]
fn visit(x: &[u32], f: &mut impl FnMut(usize, &u32)) {
    for (position, value) in x.iter().enumerate() {
        f(position, value);
    }
}

#[device_fn]
fn square<T: Number>(value: T) -> T {
    value * value
}

#[derive(Clone, Copy, Element)]
struct Scale(u32);

#[device_fn]
impl Scale {
    fn apply(self, value: u32, then: impl Fn(u32) -> u32) -> u32 {
        then(self.0 * value)
    }

    fn factor(&self) -> u32 {
        self.0
    }
}

struct Holder<F> {
    f: F,
}

#[allow(non_upper_case_globals)]
const offset: u32 = 5;

#[device_fn]
fn passing(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut calls = 0;
    log.put(twice(n, |value| {
        calls += 1;
        value.pow(2) + calls
    }));
    log.put(
        twice(n, square) + twice(offset, u32::isqrt) + twice(n, |k| twice(k, square::<u32>) % 7),
    );
    log.put(combine::<3, _, _>([n, 2, 3], &|a, b| a.wrapping_mul(b) + 1, square));
    log.put(combine([n, 4], &std::cmp::max, u32::count_ones));
    visit(x, &mut |position, value| calls += position as u32 * value);
    log.put(Scale(n).apply(calls, |value| value.rotate_left(3)));
    log.put_all([Scale(n), Scale(2)].iter().map(Scale::factor));
    let holder = Holder { f: |value: u32| value + n };
    log.put((holder.f)(1) + twice(2, &holder.f));
}

#[device_fn]
fn returning(x: &[u32], n: u32, log: &mut Log<'_>) {
    let search = |wanted: u32| -> Option<u32> {
        let first = x.first()?;
        for (position, &value) in x.iter().enumerate() {
            if value == wanted {
                return Some(position as u32 + first);
            }
        }
        None
    };
    log.put_some(search(n));
    log.put_some(search(5));
}

#[device_fn]
fn other_fields(x: &[u32], n: u32, log: &mut Log<'_>) {
    struct State {
        counts: [u32; 4],
        best: Option<u32>,
        pair: [u32; 2],
        history: [u32; 4],
    }
    let mut state = State { counts: [0; 4], best: None, pair: [0; 2], history: [0; 4] };
    let mut count = |pair: &[u32; 2]| state.counts[(pair[0] + pair[1]) as usize % 4] += 1;
    for &value in x {
        state.best = Some(value);
        state.pair = [value % 7, n % 7];
        count(&state.pair);
        state.history = [value; 4];
        count(&[state.history[n as usize % 4] % 7, 1]);
    }
    log.put(state.counts[n as usize % 4] + state.best.unwrap_or(0));
}

#[device_fn]
fn reset_in_a_branch(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut counts, mut best) = ([0u32; 4], None);
    for &value in x {
        let mut count = |value: u32| counts[value as usize % 4] += 1;
        match value {
            5 => counts = [0; 4],
            _ => count(value),
        }
        let beats = |value| best.is_none_or(|best| value > best);
        if value == 9 {
            best = None;
        } else if beats(value) {
            best = Some(value);
        }
    }
    log.put(counts[n as usize % 4] + best.unwrap_or(0));
}
