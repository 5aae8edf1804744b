//! Sorts, and what is read off them.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits, Result};

use crate::common::each_device;
use crate::{assert_fails, assert_same, awkward, below, nan_last};

/// The stable order of each row.
fn argsort_rows<T: Real>(values: &[T], len: usize) -> Vec<u64> {
    let sort = |row: &[T]| {
        let mut order: Vec<u64> = (0..len as u64).collect();
        order.sort_by(|&a, &b| nan_last(&row[a as usize], &row[b as usize]));
        order
    };
    values.chunks(len).flat_map(sort).collect()
}

fn check_rows<T: Real>(device: &Device, rows: usize, len: usize) -> Result<()> {
    let values = awkward::<T>(rows * len);
    let order = argsort_rows(&values, len);
    let pick = |(i, &from): (usize, &u64)| values[i - i % len + from as usize];
    let sorted: Vec<T> = order.iter().enumerate().map(pick).collect();

    let x = Array::from_shape(device, [rows, len], &values)?;
    assert_same(&x.sort(1).to_vec()?, &sorted);
    assert_same(&x.argsort(1).to_vec()?, &order);
    assert_same(&x.to_vec()?, &values);
    Ok(())
}

fn held_to(device: &Device, profile: &str) -> Result<Device> {
    Ok(device.limited_to(&Limits::profile(profile)?))
}

#[test]
fn short_rows_sort_stably_with_nan_last() {
    each_device(|device| {
        [(1, 1), (70, 2), (5, 9), (31, 10), (2, 301)]
            .into_iter()
            .try_for_each(|(rows, len)| check_rows::<f32>(device, rows, len))
    });
}

#[test]
fn thorough_rows_beyond_the_smallest_local_memory_are_merged() {
    each_device(|device| {
        for profile in ["opencl-embedded", "raspberry-pi-3"] {
            let device = held_to(device, profile)?;
            for (rows, len) in [(13, 20), (2, 109), (1, 577)] {
                check_rows::<f32>(&device, rows, len)?;
            }
        }
        Ok(())
    });
}

#[test]
fn thorough_every_size_and_kind_of_number_sorts() {
    each_device(|device| {
        for device in [device, &held_to(device, "rtx-4070-laptop")?] {
            check_rows::<u8>(device, 2, 5003)?;
            check_rows::<f16>(device, 2, 5003)?;
            check_rows::<bf16>(device, 9, 100)?;
            check_rows::<i64>(device, 1, 4700)?;
            // Sorting needs no arithmetic, so this works on devices that have no `f64` too.
            check_rows::<f64>(device, 3, 50)?;
        }
        Ok(())
    });
}

#[test]
fn thorough_lengths_around_each_change_of_method() {
    each_device(|device| {
        for device in [device, &held_to(device, "rtx-4070-laptop")?] {
            for (rows, len) in [(300, 128), (3, 129), (1, 4608), (3, 4609), (1, 12288), (2, 70_001)]
            {
                check_rows::<f32>(device, rows, len)?;
            }
        }
        Ok(())
    });
}

#[test]
fn thorough_the_kernels_have_no_races() -> Result<()> {
    let device = held_to(&Device::checked_cpu(), "rtx-4070-laptop")?;
    for (rows, len, kernel) in [(7, 100, "sort_pieces"), (1, 5000, "scatter_by_digit")] {
        let ((), profile) = device.profile(|| check_rows::<f32>(&device, rows, len))?;
        assert!(profile.commands().iter().any(|command| command.name() == kernel), "{profile}");
    }
    Ok(())
}

#[test]
fn thorough_any_axis_of_any_view_sorts() {
    each_device(|device| {
        let values: Vec<f32> = below(9, 60).into_iter().map(f32::of).collect();
        let x = Array::from_shape(device, [3, 4, 5], &values)?.slice(s![..;-1, .., 1..]);
        for (axis, last) in [(0, [2, 1, 0]), (1, [0, 2, 1]), (2, [0, 1, 2])] {
            let order = argsort_rows(&x.permuted_axes(last).to_vec()?, x.shape()?[axis]);
            assert_eq!(x.argsort(axis).permuted_axes(last).to_vec()?, order);
            assert_eq!(x.sort_by_key(axis, &x).to_vec()?, x.sort(axis).to_vec()?);
        }
        let window = Array::from_shape(device, [2, 2], &[0.0f32, 1.0, 9.0, 8.0])?.window(s![1])?;
        assert_eq!(window.sort(0).to_vec()?, [8.0, 9.0]);
        let flags = Array::from_slice(device, &[true, false, true, false])?;
        assert_eq!(flags.sort(0).to_vec()?, [false, false, true, true]);
        assert_eq!(flags.argsort(0).to_vec()?, [1, 3, 0, 2]);
        Ok(())
    });
}

#[test]
fn thorough_keys_broadcast_and_carry_any_element() {
    each_device(|device| {
        let pairs = Array::from_shape(device, [2, 3], &[0u8, 1, 2, 3, 4, 5].map(|a| [a, 9 - a]))?;
        let keys = Array::from_slice(device, &[2.0f32, f32::NAN, -1.0])?;
        let expected = [2u8, 0, 1, 5, 3, 4].map(|a| [a, 9 - a]);
        assert_eq!(pairs.sort_by_key(1, &keys).to_vec()?, expected);
        assert_eq!(pairs.sort_by_key(0, &keys).to_vec()?, pairs.to_vec()?);
        Ok(())
    });
}

#[test]
fn thorough_top_k_prefers_nan_and_then_the_earlier_tie() {
    each_device(|device| {
        let values = [1.0f32, 5.0, 5.0, 7.0, f32::NAN, 5.0, 5.0, 0.0];
        let x = Array::from_shape(device, [4, 2], &values)?;
        let (best, places) = eval(x.top_k(0, 2))?;
        assert_same(&best.to_vec()?, &[f32::NAN, 7.0, 5.0, 5.0]);
        assert_eq!(places.to_vec()?, [2, 1, 1, 0]);
        assert_eq!(x.top_k(1, 0).0.eval()?.shape(), [4, 0]);
        Ok(())
    });
}

#[test]
fn thorough_quantiles_interpolate_and_propagate_nan() {
    each_device(|device| {
        let (nan, max, infinity) = (f32::NAN, f32::MAX, f32::INFINITY);
        let rows =
            [[9.0, 1.0, 3.0, 5.0], [1.0, nan, 2.0, 3.0], [max, max, -max, -max], [infinity; 4]];
        let x = Array::from_shape(device, [4, 4], rows.as_flattened())?;
        let medians = x.median_axis(1).to_vec()?;
        assert!(medians[1].is_nan());
        assert_eq!([medians[0], medians[2], medians[3]], [4.0, 0.0, infinity]);
        let quartiles = x.slice(s![0]).quantiles([0.0, 0.25, 0.75, 1.0]);
        assert_eq!(quartiles.to_vec()?, [1.0, 2.5, 6.0, 9.0]);
        Ok(())
    });
}

#[test]
fn a_fault_follows_the_data_through_a_sort() {
    each_device(|device| {
        let faulty = Expr::<f32>::arange(device, 3).take(Array::from_slice(device, &[1u32, 7])?);
        let sorted = faulty.sort(0).eval()?;
        assert_fails(sorted.to_vec(), ErrorKind::Fault, "index 7");
        Ok(())
    });
}

#[test]
fn mistakes_name_their_cause_and_their_line() -> Result<()> {
    let x = Array::<f32>::zeros(&Device::cpu(), [2, 0])?;
    assert_eq!(x.sort(0).eval()?.shape(), [2, 0]);
    assert_eq!(x.sort_by_key(1, &x).eval()?.shape(), [2, 0]);
    assert_fails(x.sort(2).eval(), ErrorKind::Shape, "no axis 2");
    assert_fails(x.argsort(2).eval(), ErrorKind::Shape, file!());
    assert_fails(x.top_k(0, 3).0.eval(), ErrorKind::Shape, "no top 3");
    assert_fails(x.quantiles([]).eval(), ErrorKind::InvalidInput, "one fraction");
    assert_fails(x.sort_by_key(0, x.t()).eval(), ErrorKind::Shape, "[0, 2]");
    assert_fails(x.median().eval(), ErrorKind::Shape, "empty");
    assert_fails(x.quantile_axis(0, f64::NAN).eval(), ErrorKind::InvalidInput, "NaN");
    let endless = Expr::<f32>::arange(&Device::cpu(), 1 << 32);
    assert_fails(endless.sort(0).eval(), ErrorKind::Limit, "4294967296");
    Ok(())
}
