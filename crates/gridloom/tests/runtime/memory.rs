//! The pool, and running out of memory.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::process::each_idle_device;
use crate::support::{add, assert_error, filled, fours};

#[test]
fn dropped_arrays_are_pooled_reused_and_trimmed() {
    each_idle_device(|device| {
        let usage = || (device.memory().in_use(), device.memory().pooled());
        let x = filled(device, 1024, 7)?;
        assert_eq!(usage(), (4096, 0));
        drop(x);
        assert_eq!(usage(), (0, 4096));
        let zeros = Array::<u32>::zeros(device, [1000])?;
        assert_eq!(usage(), (4000, 0));
        assert_eq!(zeros.to_vec()?, [0; 1000]);
        drop(zeros);
        device.trim_memory();
        assert_eq!(usage(), (0, 0));
        Ok(())
    });
}

#[test]
fn a_handle_that_is_out_of_memory_says_how_and_stays_usable() {
    each_device(|device| {
        let small = device.limited_to(&device.limits().with_memory_bytes(10_000));
        let mut x = filled(&small, 2000, 1)?;
        assert_error(filled(&small, 501, 0), ErrorKind::OutOfMemory, &["2004", "8000", "10000"]);
        filled(&small, 500, 0)?;

        // A write to shared storage needs room for a copy, and changes nothing without it.
        let shared = x.clone();
        assert_error(add(1, &mut x).launch(fours(2000)), ErrorKind::OutOfMemory, &[]);
        drop(shared);
        add(1, &mut x).launch(fours(2000))?;
        assert_eq!(x.to_vec()?, [2; 2000]);
        Ok(())
    });
}

#[test]
fn an_array_over_the_allocation_limit_is_refused_at_once() {
    each_device(|device| {
        let limit = device.limits().allocation_bytes();
        let numbers = [limit + 1, limit].map(|bytes| bytes.to_string());
        let refused = Array::<u8>::zeros(device, [limit + 1]);
        assert_error(refused, ErrorKind::Limit, &[&numbers[0], &numbers[1]]);
        assert!(Array::<u64>::zeros(device, [usize::MAX / 4]).is_err());
        Ok(())
    });
}

#[test]
fn memory_that_is_reused_while_work_is_in_flight_keeps_results_right() {
    each_device(|device| {
        let mut results = Vec::new();
        for value in 0..20 {
            let temporary = filled(device, 64, value)?;
            results.push((&temporary + 1).eval()?);
        }
        for (value, result) in (1..).zip(results) {
            assert_eq!(result.to_vec()?, [value; 64]);
        }
        Ok(())
    });
}

#[kernel(unchecked)]
unsafe fn copy_last(from: &[u32], to: &mut [u32]) {
    to[0] = from[from.len() - 1];
}

#[test]
fn a_window_that_cannot_be_put_back_is_a_fault_and_loses_nothing() {
    each_device(|device| {
        let small = device.limited_to(&device.limits().with_memory_bytes(6004));
        let mut x = filled(&small, 1000, 1)?;
        let escaped = std::mem::replace(&mut *x.window_mut(s![..2])?, filled(&small, 2, 7)?);
        assert_error(x.to_vec(), ErrorKind::OutOfMemory, &["4000"]);
        assert_eq!(escaped.to_vec()?, [1, 1]);
        assert!(x.take_fault().is_some() && x.to_vec().is_err());
        drop(escaped);
        assert_eq!(x.take_fault().map(|fault| fault.kind()), Some(ErrorKind::OutOfMemory));
        assert_eq!(x.slice(s![..3]).to_vec()?, [7, 7, 1]);
        Ok(())
    });
}

#[test]
fn a_write_under_a_live_expression_needs_no_room_for_a_copy() {
    each_device(|device| {
        let small = device.limited_to(&device.limits().with_memory_bytes(6000));
        let mut x = filled(&small, 1000, 1)?;
        let shared = x.clone();
        assert_error(
            x.assign_slice(s![0], shared.slice(s![1]) + 1),
            ErrorKind::OutOfMemory,
            &["4000"],
        );
        assert_eq!(x.slice(s![0]).item()?, 1);
        drop(shared);

        let held = x.slice(s![..2]).abs();
        x.assign_slice(s![..2], &held + 1)?;
        let mut last = filled(&small, 1, 0)?;
        // SAFETY: neither array is empty.
        unsafe { copy_last(&x, &mut last) }.launch(1)?;
        assert_eq!((last.item()?, held.to_vec()?), (1, vec![1, 1]));
        assert_eq!(x.slice(s![..3]).to_vec()?, [2, 2, 1]);
        Ok(())
    });
}
