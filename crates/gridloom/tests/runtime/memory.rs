//! The pool, and running out of memory.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::process::each_idle_device;
use crate::support::{add, assert_error, filled, fours, triple};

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

#[test]
fn a_deferred_write_that_runs_out_of_memory_waits_for_room() {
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

        // An expression that lives on cannot be told from one that ends with the statement.
        let held = x.slice(s![1]) + 1;
        x.assign_slice(s![0], &held)?;
        assert_error(x.eval(), ErrorKind::OutOfMemory, &["4000"]);
        let mut tripled = filled(&small, 4, 0)?;
        triple(&x, &mut tripled).launch(fours(4))?;
        assert_error(tripled.to_vec(), ErrorKind::OutOfMemory, &["4000"]);
        drop(held);
        assert_eq!(x.slice(s![..3]).to_vec()?, [2, 1, 1]);
        Ok(())
    });
}
