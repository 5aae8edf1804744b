//! Iterators, compared with their originals on the host. Closures log their calls, so that the
//! order and number of those are compared too, where std does not leave them open.

// These forms are what is under test.
#![allow(clippy::manual_contains, clippy::double_ended_iterator_last)]

use gridloom::prelude::*;

use crate::support::{Log, agrees_with_host};

agrees_with_host! {
    adaptors_of_slices_compose: over_slices;
    adaptors_of_ranges_compose: over_ranges;
    chunks_and_windows_cover_a_slice: parts;
    arrays_are_iterated_in_registers_or_in_memory: over_arrays;
    adaptors_call_closures_as_std_does: effects;
    adaptors_call_closures_as_std_does_backwards: effects_backwards;
    an_iterator_goes_on_where_it_stopped: resuming;
    consumers_give_what_std_gives: consumers;
    loops_over_iterators_leave_early: leaving;
}

#[device_fn]
fn over_slices(x: &[u32], n: u32, log: &mut Log<'_>) {
    let k = n as usize;
    log.put_all(x.iter().rev().skip(k % 4).step_by(k + 1).copied());
    log.put_all(x.iter().step_by(3).rev().take(k).cloned());
    log.put_all(x.iter().skip(k).zip(x).map(|(a, b)| a * b + 1));
    log.put_all(x.iter().enumerate().skip(1).rev().map(|(i, v)| i as u32 * v));
    log.put_all(x.iter().take(k).rev().enumerate().map(|(i, &v)| i as u32 + 10 * v));
    log.put_all(std::iter::zip(x, 3..n).rev().map(|(a, b)| a << b));
    log.put_all(x.iter().chain(&x[x.len() / 2..]).copied().chain(0..n % 3));
    log.put(x.iter().skip(k).step_by(2).len() as u32);
}

#[device_fn]
fn over_ranges(x: &[u32], n: u32, log: &mut Log<'_>) {
    let len = x.len() as i32;
    let span = -len..n as i32;
    log.put_all(span.clone().rev().step_by(3).skip(1).map(|i| i as u32));
    log.put_all((len..=n as i32).enumerate().map(|(k, i)| k as u32 * i as u32));
    log.put_all((250u8..=255).skip(n as usize).zip(x).map(|(a, b)| u32::from(a) + b));
    log.put_all((n..).zip(x).map(|(a, b)| a * b));
    log.put_all(
        (0..=u64::MAX).rev().step_by(1 << 62).take(n as usize).map(|i| (i >> 60) as u32 ^ i as u32),
    );
    log.put(span.len() as u32 + u32::from(span.contains(&3)) + 2 * u32::from((n..=4).is_empty()));
    log.put_all((0..n).flat_map(|row| (0..row % 3).map(move |column| row * 10 + column)));
}

#[device_fn]
fn parts(x: &[u32], n: u32, log: &mut Log<'_>) {
    let size = n as usize % 5 + 1;
    log.put_all(x.chunks_exact(size).map(|chunk| chunk.iter().sum()));
    log.put_all(x.chunks(size).rev().map(|chunk| chunk.len() as u32 * chunk[0]));
    log.put_all(x.windows(size).map(|window| window[0] * window[size - 1]));
    log.put(x.windows(2).filter(|pair| pair[0] < pair[1]).count() as u32);
    let mut copy = [n; 12];
    for (to, from) in copy.chunks_exact_mut(2).zip(x.chunks(3)) {
        to.fill(from[0]);
    }
    copy.chunks_mut(size).for_each(|chunk| chunk.reverse());
    log.put_all(copy.into_iter());
}

const OFFSETS: [(i32, i32); 3] = [(0, 1), (-1, 0), (2, 2)];

#[device_fn]
fn over_arrays(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut short, mut long) = ([n, 1, 2], [n; 40]);
    for (to, from) in short.iter_mut().zip([5, 6, 7]) {
        *to *= from;
    }
    for (to, from) in long.iter_mut().rev().zip(x) {
        *to += from;
    }
    for item in &mut short {
        *item += 1;
    }
    log.put_all(long.iter().chain(&short).copied());
    *short.iter_mut().max().unwrap() = 0;
    log.put_all(short.into_iter().rev());
    for (row, column) in OFFSETS {
        log.put((row * n as i32 + column) as u32);
    }
    for slice in [x, &short, &long[38..]] {
        log.put(slice.len() as u32 + slice.last().unwrap_or(&0));
    }
    #[unroll]
    for (position, value) in long.iter().enumerate().skip(36) {
        log.put(position as u32 * value);
    }
}

#[device_fn]
fn effects(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (k, mut calls) = (n as usize, 0u32);
    let mut seen = |&value: &u32| {
        calls = calls.wrapping_mul(5) + value + 1;
        value
    };
    log.put_all(x.iter().rev().map(&mut seen).skip(k % 4).take(k));
    log.put_all(x.iter().map(&mut seen).step_by(k % 3 + 1).enumerate().map(|(i, v)| i as u32 + v));
    log.put_all(x.iter().map(&mut seen).zip(0..n).map(|(a, b)| a + b));
    log.put_all(x.iter().filter(|v| seen(v) > 2).zip(0..n).map(|(a, b)| a + b));
    log.put_all((0..n).zip(x.iter().filter_map(|v| seen(v).checked_sub(3))).map(|(a, b)| a * b));
    log.put_all(x.iter().skip_while(|v| seen(v) < n).take_while(|&&v| v != 0).copied());
    log.put(x.iter().map(&mut seen).count() as u32);
    log.put_some(x.iter().map(&mut seen).nth(k));
    log.put(calls);
}

#[device_fn]
fn effects_backwards(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (k, mut calls) = (n as usize, 0u32);
    let mut seen = |&value: &u32| {
        calls = calls.wrapping_mul(5).wrapping_add(value + 1);
        value
    };
    log.put_all(x.iter().map(&mut seen).rev().skip(1));
    log.put_all(x.iter().map(&mut seen).enumerate().rev().map(|(i, v)| i as u32 * v));
    log.put_all(x.iter().map(&mut seen).take(k).rev());
    log.put_all(x.iter().map(&mut seen).skip(k % 5).rev());
    log.put_all(x.iter().map(&mut seen).step_by(k % 4 + 1).rev());
    log.put_all(x.iter().map(&mut seen).zip(0..n).rev().map(|(a, b)| a + b));
    log.put_all(x.iter().filter(|v| seen(v) > 2).chain(x).rev().copied());
    log.put(calls);
}

#[device_fn]
fn two_more(items: &mut impl Iterator<Item = u32>) -> Option<u32> {
    Some(items.next()? * 10 + items.next()?)
}

#[device_fn]
fn resuming(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut items = x.iter().copied();
    log.put_some(items.next());
    log.put_some(items.next_back());
    log.put_some(items.find(|&value| value > n));
    log.put_all(items.by_ref().take(2));
    for (value, _) in items.by_ref().zip(0..1) {
        log.put(value);
    }
    log.put(items.len() as u32);
    while let Some(value) = items.next() {
        log.put(value);
        items.nth(value as usize % 2);
    }
    let mut odd = x.iter().enumerate().filter(|(_, v)| *v % 2 == 1).map(|(i, v)| i as u32 + v);
    log.put_some(two_more(&mut odd));
    log.put_some(odd.position(|value| value > 10).map(|at| at as u32));
    log.put_all(odd);
    let mut steps = 2..=n;
    for step in &mut steps {
        if step == x.len() as u32 {
            break;
        }
    }
    log.put_some(steps.next_back());
    log.put_some(two_more(&mut steps));
    log.put_all(steps.step_by(2));
    let mut strides = (0..n).map(|k| k * k).step_by(2).skip(1).take(3);
    log.put_some(strides.next());
    log.put(strides.len() as u32);
    log.put_all(strides.rev());
}

#[device_fn]
fn mean<T: Float>(values: &[T]) -> T {
    values.iter().sum::<T>() / T::of(values.len().max(1))
}

#[device_fn]
fn consumers(x: &[u32], n: u32, log: &mut Log<'_>) {
    let floats = || x.iter().map(|&value| value as f32 - 4.5);
    log.put(x.iter().sum::<u32>() + x.iter().take(4).product::<u32>());
    log.put(floats().sum::<f32>().to_bits());
    log.put(floats().product::<f32>().to_bits());
    log.put(floats().map(|v| f16::from_f32(v * 100.1)).sum::<f16>().to_bits().into());
    log.put(mean(&[n as f32, 0.25, 3.0]).to_bits());
    log.put_some(x.iter().min().copied());
    log.put_some(x.iter().copied().max());
    let numbered = || x.iter().zip(0u32..);
    log.put_some(numbered().min().map(|(_, at)| at));
    log.put_some(numbered().min_by_key(|(value, _)| value.abs_diff(n)).map(|(_, at)| at));
    log.put_some(numbered().max_by_key(|&(value, _)| value % 3).map(|(_, at)| at));
    log.put_some(numbered().max_by(|a, b| a.0.cmp(b.0)).map(|(_, at)| at));
    log.put_some(floats().min_by(|a, b| a.abs().total_cmp(&b.abs())).map(f32::to_bits));
    log.put_some(floats().max_by(|a, b| a.partial_cmp(b).unwrap()).map(f32::to_bits));
    log.put_some(floats().reduce(f32::max).map(f32::to_bits));
    log.put(x.iter().any(|&value| value == n).into());
    log.put(x.iter().all(|value| *value != n).into());
    log.put_some(x.iter().position(|&value| value > n).map(|at| at as u32));
    log.put_some(x.iter().rev().find(|&&value| value < n).copied());
    log.put_some(x.iter().find_map(|value| value.checked_sub(n)));
    log.put_some(x.iter().filter(|&&value| value < n).last().copied());
    log.put_some((0..n).last());
    let (low, high) = x.iter().fold((u32::MAX, 0), |(low, high), &v| (low.min(v), high.max(v)));
    log.put(low ^ high);
}

#[device_fn]
fn leaving(x: &[u32], n: u32, log: &mut Log<'_>) {
    'rows: for (row, &a) in x.iter().filter(|&&a| a != 1).take(5).enumerate() {
        for b in x.iter().chain(&[7, 8]).skip(row) {
            if *b == n {
                continue 'rows;
            } else if a + b == 17 {
                break 'rows;
            } else if a * b == 30 {
                return;
            } else if *b == 0 {
                break;
            }
            log.put(a * b);
        }
        log.put(100);
    }
    log.put(200);
}

#[test]
fn a_loop_over_slices_is_counted_and_has_no_check() -> gridloom::Result<()> {
    #[kernel]
    fn update(x: &[f32], y: &mut [f32]) {
        for (y, x) in y.iter_mut().zip(x).skip(global_id(0)).step_by(2) {
            *y += [1.0, 2.0, *x].iter().map(|v| v * v).sum::<f32>();
        }
    }
    let x = Array::from_slice(&Device::cpu(), &[1.0, 2.0, 3.0])?;
    let mut y = Array::zeros(&Device::cpu(), [4])?;
    let ir = update(&x, &mut y).ir(2)?;
    assert_eq!(ir.matches(": for ").count(), 1, "{ir}");
    assert!(!ir.contains("faults") && !ir.contains("private"), "{ir}");
    update(&x, &mut y).launch(2)?;
    assert_eq!(y.to_vec()?, [6.0, 9.0, 14.0, 0.0]);
    Ok(())
}
