//! A fault is never lost, and reaches only what it could have spoilt.

use std::thread;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::support::{add, assert_error, filled, fours, triple};

/// An array of `len`, a multiple of 4, that a launch has overrun.
fn overrun(device: &Device, len: usize) -> Result<Array<u32>> {
    let mut x = filled(device, len, 1)?;
    add(1, &mut x).launch(fours(len + 4))?;
    Ok(x)
}

#[track_caller]
fn assert_overrun<T>(outcome: Result<T>, len: usize) {
    let parts = ["kernel `add`", &format!("of length {len}"), "support.rs", "launched at"];
    assert_error(outcome, ErrorKind::Fault, &parts);
}

#[test]
fn a_fault_follows_the_data_through_kernels_expressions_and_copies() {
    each_device(|device| {
        let bad = overrun(device, 4)?;
        let (mut by_kernel, mut by_slice) = (filled(device, 4, 0)?, filled(device, 8, 0)?);
        triple(&bad, &mut by_kernel).launch(fours(4))?;
        by_slice.assign_slice(s![..4], &bad)?;
        let mut by_copy = bad.clone();
        add(1, &mut by_copy).launch(fours(4))?;
        let by_expression = (&by_kernel + 1).eval()?;
        drop(bad);
        for _ in 0..2 {
            for array in [&by_expression, &by_kernel, &by_slice, &by_copy] {
                assert_overrun(array.to_vec(), 4);
                assert_overrun(array.read_later()?.wait(), 4);
            }
        }
        Ok(())
    });
}

#[test]
fn inputs_earlier_clones_and_other_arrays_stay_usable() {
    each_device(|device| {
        let (input, mut output) = (filled(device, 4, 1)?, filled(device, 4, 2)?);
        let (clone, mut other) = (output.clone(), filled(device, 4, 3)?);
        triple(&input, &mut output).launch(fours(8))?;
        add(1, &mut other).launch(fours(4))?;
        assert_error(output.to_vec(), ErrorKind::Fault, &["`triple`"]);
        assert_eq!([input.to_vec()?, clone.to_vec()?, other.to_vec()?], [[1; 4], [2; 4], [4; 4]]);
        Ok(())
    });
}

#[test]
fn only_a_whole_assignment_or_take_fault_clears_it() {
    each_device(|device| {
        let (mut x, sound) = (overrun(device, 4)?, filled(device, 4, 5)?);
        x.assign_slice(s![..2], 0)?;
        x.assign(&x + 1)?;
        assert_overrun(x.to_vec(), 4);
        x.assign(&sound + 1)?;
        assert_eq!(x.to_vec()?, [6; 4]);

        let mut y = overrun(device, 4)?;
        assert_overrun(y.take_fault().map_or(Ok(()), Err), 4);
        assert!(y.take_fault().is_none());
        assert_eq!(y.to_vec()?, [2; 4]);
        Ok(())
    });
}

#[test]
fn sync_returns_the_earliest_fault_once_even_if_its_data_is_gone() {
    each_device(|device| {
        drop((overrun(device, 8)?, overrun(device, 4)?));
        assert_eq!(filled(device, 8, 1)?.to_vec()?, [1; 8]);
        assert_overrun(device.sync(), 8);
        device.sync()
    });
}

#[test]
fn sync_reports_to_the_thread_that_launched_and_reads_to_any() {
    each_device(|device| {
        let bad = overrun(device, 4)?;
        let elsewhere = || {
            let derived = (&bad + 1).eval()?;
            device.sync().map(|()| derived)
        };
        let derived = thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?;
        assert_overrun(derived.to_vec(), 4);
        assert_overrun(device.sync(), 4);
        Ok(())
    });
}

#[test]
fn thorough_a_fault_amid_many_launches_is_pinned_on_the_right_one() {
    each_device(|device| {
        let mut sound = filled(device, 4, 0)?;
        let mut spin = || (0..15_000).try_for_each(|_| add(1, &mut sound).launch(fours(4)));
        spin()?;
        let bad = overrun(device, 12)?;
        spin()?;
        assert_eq!(sound.to_vec()?, [30_000; 4]);
        assert_overrun(bad.to_vec(), 12);
        assert_overrun(device.sync(), 12);
        Ok(())
    });
}

#[test]
fn a_race_in_checked_mode_is_a_fault_of_the_data_and_not_of_the_launch() -> Result<()> {
    #[kernel]
    fn collide(x: &mut [u32]) {
        x[0] = global_id(0) as u32;
    }
    let device = Device::checked_cpu();
    let mut x = filled(&device, 1, 0)?;
    collide(&mut x).launch(8)?;
    assert_error((&x + 1).to_vec(), ErrorKind::Fault, &["collide"]);
    assert_error(device.sync(), ErrorKind::Fault, &["collide"]);
    Ok(())
}
