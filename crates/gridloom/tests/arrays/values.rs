//! Arrays are values: what is written where, and when storage is reused.

use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind};

use crate::common::each_device;
use crate::count;

#[kernel]
fn increment(x: &mut [i32]) {
    x[global_id(0)] += 1;
}

fn counting(device: &Device, shape: &[usize]) -> gridloom::Result<Array<i32>> {
    Expr::arange(device, shape.iter().product()).reshape(shape).eval()
}

#[test]
fn an_update_that_nobody_can_see_reuses_the_storage() {
    each_device(|device| {
        let mut a = counting(device, &[2, 20])?;
        let ((), profile) = device.profile(|| {
            a.assign(&a * 2)?;
            let centred = &a - a.max_axis(1).insert_axis(1);
            a.assign(centred)
        })?;
        assert_eq!((profile.commands().len(), profile.allocated_bytes()), (2, 0));
        assert_eq!(a.to_vec()?, (0..40).map(|i| i % 20 * 2 - 38).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn clones_expressions_and_windows_keep_their_values() {
    type Write = fn(&mut Array<i32>) -> gridloom::Result<()>;
    type Holder = fn(&Array<i32>) -> Expr<i32>;
    each_device(|device| {
        let writes: [Write; 4] = [
            |a| a.assign(&*a + 1),
            |a| a.assign_slice(s![..], &*a + 1),
            |a| increment(a).launch(4),
            |a| increment(&mut *a.window_mut(s![..])?).launch(4),
        ];
        let holders: [Holder; 4] = [
            |a| a.clone().into(),
            |a| a * 1,
            |a| a.window(s![..]).unwrap().into(),
            |a| a.reshape([2, 2]),
        ];
        for (write, hold) in writes.iter().flat_map(|write| holders.map(|hold| (write, hold))) {
            let mut a = counting(device, &[4])?;
            let held = hold(&a);
            write(&mut a)?;
            assert_eq!((a.to_vec()?, held.to_vec()?), (vec![1, 2, 3, 4], vec![0, 1, 2, 3]));
        }
        Ok(())
    });
}

#[test]
fn an_expression_assigned_by_reference_can_be_used_again() {
    each_device(|device| {
        let mut a = counting(device, &[3])?;
        let doubled = &a * 2;
        a.assign(&doubled + 0)?;
        a.assign(&doubled)?;
        assert_eq!((a.to_vec()?, doubled.to_vec()?), (vec![0, 2, 4], vec![0, 2, 4]));
        Ok(())
    });
}

#[test]
fn assignment_broadcasts() {
    each_device(|device| {
        let mut a = counting(device, &[2, 3])?;
        a.assign(counting(device, &[3])?)?;
        assert_eq!(a.to_vec()?, [0, 1, 2, 0, 1, 2]);
        a.assign_slice(s![.., ..;-2], counting(device, &[2])? + 7)?;
        assert_eq!(a.to_vec()?, [8, 1, 7, 8, 1, 7]);
        a.assign(5)?;
        assert_eq!(a.to_vec()?, [5; 6]);
        Ok(())
    });
}

#[test]
fn assigning_a_slice_costs_only_the_slice() {
    each_device(|device| {
        let mut a = counting(device, &[100, 4])?;
        let ((), profile) = device.profile(|| {
            a.assign_slice(s![0, ..], a.slice(s![0, ..;-1]) + a.slice(s![99]))?;
            a.assign_slice(s![1], a.window(s![2])?)
        })?;
        assert!(profile.allocated_bytes() <= 2 * 16, "{} bytes", profile.allocated_bytes());
        assert_eq!(a.slice(s![..3]).to_vec()?, [399, 399, 399, 399, 8, 9, 10, 11, 8, 9, 10, 11]);
        Ok(())
    });
}

#[test]
fn temporaries_in_the_statement_cause_no_copy_of_the_whole() {
    each_device(|device| {
        let mut a = counting(device, &[100, 2])?;
        let (last, profile) = device.profile(|| {
            for row in 1..4 {
                a.assign_slice(s![row], a.slice(s![row - 1]).square() + 1)?;
            }
            a.window(s![3])?.to_vec()
        })?;
        assert_eq!((last, count(&profile, CommandKind::Copy)), (vec![5, 26], 0));

        // One that really lives on keeps its value.
        let first = a.slice(s![0]);
        a.assign_slice(s![0], &first + 7)?;
        assert_eq!((a.slice(s![0]).to_vec()?, first.to_vec()?), (vec![7, 8], vec![0, 1]));
        Ok(())
    });
}

#[test]
fn temporaries_as_large_as_the_array_cause_no_copy_of_it() {
    each_device(|device| {
        let mut a = counting(device, &[50, 50])?;
        let ((), profile) = device.profile(|| {
            a.assign_slice(s![0], (&a * 2).t().slice(s![1]))?;
            a.assign_slice(s![1, ..2], a.flatten().slice(s![..2]).abs())
        })?;
        assert!(profile.allocated_bytes() <= 2 * (200 + 8), "{} bytes", profile.allocated_bytes());
        assert_eq!(a.slice(s![..2, ..3]).to_vec()?, [2, 102, 202, 2, 102, 52]);
        Ok(())
    });
}

#[test]
fn swapping_rows_through_named_slices_costs_the_rows() {
    each_device(|device| {
        let mut a = counting(device, &[200, 4])?;
        let (upper, lower) = (a.slice(s![3]), a.slice(s![150]));
        let ((), profile) = device.profile(|| {
            a.assign_slice(s![3], &lower)?;
            a.assign_slice(s![150], &upper)
        })?;
        assert_eq!(
            (count(&profile, CommandKind::Copy), count(&profile, CommandKind::Kernel)),
            (0, 6)
        );
        assert_eq!(profile.allocated_bytes(), 4 * 16);
        assert_eq!(
            (a.slice(s![3]).to_vec()?, a.slice(s![150]).to_vec()?),
            (lower.to_vec()?, upper.to_vec()?)
        );
        assert_eq!(
            (upper.to_vec()?, lower.to_vec()?),
            (vec![12, 13, 14, 15], vec![600, 601, 602, 603])
        );
        Ok(())
    });
}

#[test]
fn a_small_expression_that_outlives_many_writes_causes_no_copy() {
    each_device(|device| {
        let mut a = counting(device, &[100, 100])?;
        let first = a.slice(s![0]);
        let ((), profile) =
            device.profile(|| (0..30).try_for_each(|row| a.assign_slice(s![row], &first + row)))?;
        assert!(profile.allocated_bytes() <= 10 * 400, "{} bytes", profile.allocated_bytes());
        assert_eq!(a.slice(s![28..31, 1]).to_vec()?, [29, 30, 3001]);
        Ok(())
    });
}

#[test]
fn an_expression_keeps_the_faults_of_when_it_was_built() {
    each_device(|device| {
        let mut a = counting(device, &[10, 2])?;
        let (before, zero) = (a.slice(s![1..3]), Array::<i32>::zeros(device, [])?);
        a.assign_slice(s![2], 1 / &zero)?;
        let after = a.slice(s![1..3]);
        a.assign_slice(s![1], 0)?;
        assert_eq!(before.to_vec()?, [2, 3, 4, 5]);
        assert_eq!(after.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn windows_are_read_and_written_without_copies() {
    each_device(|device| {
        let mut a = counting(device, &[3, 2])?;
        let ((), profile) = device.profile(|| {
            let mut rows = a.window_mut(s![1..])?;
            increment(&mut *rows.window_mut(s![1])?).launch(2)?;
            increment(&mut rows).launch(1)?;
            rows.assign_slice(s![0, 1], -3)
        })?;
        assert_eq!((count(&profile, CommandKind::Copy), profile.allocated_bytes()), (0, 0));
        assert_eq!(a.to_vec()?, [0, 1, 3, -3, 5, 6]);
        assert_eq!((a.window(s![2])? * 2).to_vec()?, [10, 12]);
        assert_eq!(a.window(s![.., 0]).unwrap_err().kind(), ErrorKind::Shape);
        Ok(())
    });
}

#[test]
fn whatever_a_window_ends_up_holding_reaches_its_array() {
    each_device(|device| {
        let mut a = counting(device, &[3, 2])?;
        let mut row = a.window_mut(s![0])?;
        let before = row.clone();
        increment(&mut row).launch(2)?;
        drop(row);

        let escaped =
            std::mem::replace(&mut *a.window_mut(s![1])?, Array::from_slice(device, &[8, 9])?);
        let mut row = a.window_mut(s![2])?;
        let reversed = row.slice(s![..;-1]);
        row.assign(reversed)?;
        drop(row);

        assert_eq!(a.to_vec()?, [1, 2, 8, 9, 5, 4]);
        assert_eq!((before.to_vec()?, escaped.to_vec()?), (vec![0, 1], vec![2, 3]));
        Ok(())
    });
}

#[test]
fn a_read_that_does_not_block_sees_the_values_at_its_start() {
    each_device(|device| {
        let mut a = counting(device, &[3])?;
        let pending = a.read_later()?;
        increment(&mut a).launch(3)?;
        assert_eq!(std::thread::spawn(|| pending.wait()).join().unwrap()?, [0, 1, 2]);

        let mut pending = std::pin::pin!((&a * 2).read_later()?);
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        loop {
            if let std::task::Poll::Ready(values) = pending.as_mut().poll(&mut context) {
                assert_eq!(values?, [2, 4, 6]);
                return Ok(());
            }
            std::thread::yield_now();
        }
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Reading {
    valid: bool,
    level: f32,
    channel: u16,
}

#[device_fn]
fn amplified(reading: Reading, gain: f32) -> Reading {
    Reading { valid: !reading.valid, level: reading.level * gain, channel: reading.channel + 1 }
}

#[test]
fn structs_with_padding_pass_through_views_and_functions() {
    each_device(|device| {
        let readings = [0, 1, 2].map(|n| Reading { valid: n == 1, level: n.into(), channel: n });
        let reversed = Array::from_slice(device, &readings)?.slice(s![..;-1]);
        let expected: Vec<_> =
            readings.iter().rev().map(|&reading| amplified(reading, 2.5)).collect();
        assert_eq!(amplified::map(reversed, 2.5).to_vec()?, expected);
        Ok(())
    });
}
