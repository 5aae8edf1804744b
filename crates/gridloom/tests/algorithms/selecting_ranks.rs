//! `top_k` and quantiles of rows that are long enough to be selected from, against a sort.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::numbers::with_f64;
use crate::{assert_same, awkward, below, nan_last};

fn check_top<T: Real>(device: &Device, rows: &[T], len: usize, k: usize) -> Result<()> {
    let mut expected = Vec::new();
    for row in rows.chunks(len) {
        let mut order = Vec::from_iter(0..len);
        order.sort_by(|&a, &b| nan_last(&row[b], &row[a]));
        expected.extend(order[..k].iter().map(|&i| (row[i], i as u64)));
    }
    let (values, positions): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
    let (best, places) =
        eval(Array::from_shape(device, [rows.len() / len, len], rows)?.top_k(1, k))?;
    assert_eq!(places.to_vec()?, positions);
    assert_same(&best.to_vec()?, &values);
    Ok(())
}

#[test]
fn thorough_the_top_of_a_long_row_keeps_the_order_of_ties_and_nan() {
    each_device(|device| {
        check_top(device, &awkward::<f32>(3 * 701), 701, 7)?;
        check_top(device, &below(40, 2 * 9001), 9001, 2)?;
        check_top(device, &Vec::from_iter(0..1000u32), 1000, 12)
    });
}

fn check_quantiles<T: Float>(device: &Device, len: usize) -> Result<()> {
    let mut values = awkward::<T>(3 * len);
    // Only the last row keeps its NaNs.
    values[..2 * len].iter_mut().filter(|it| it.is_nan()).for_each(|it| *it = T::of(-2));
    let x = Array::from_shape(device, [3, len], &values)?;
    // More fractions than can be selected are read off sorted rows.
    let fractions = [0.0, 0.1, 0.5, 0.73, 0.999, 1.0];
    let sorted = x.quantiles_axis(1, fractions).to_vec()?;
    assert!(sorted[2].is_nan() && !sorted[1].is_nan());
    for (fraction, expected) in fractions.into_iter().zip(sorted.chunks(3)) {
        let got = x.t().quantile_axis(0, fraction).to_vec()?;
        assert!(
            got.iter().zip(expected).all(|(a, b)| nan_last(a, b).is_eq()),
            "{got:?} at {fraction}"
        );
    }
    Ok(())
}

#[test]
fn thorough_selected_quantiles_equal_sorted_ones() {
    each_device(|device| {
        check_quantiles::<f32>(device, 20_002)?;
        check_quantiles::<f16>(device, 1025)?;
        with_f64(device, check_quantiles::<f64>(device, 1500))
    });
}

#[test]
fn thorough_selection_needs_little_memory() {
    each_device(|device| {
        let x = Array::from_slice(device, &below(1 << 20, 100_000))?.cast::<f32>().eval()?;
        let (_, top) = device.profile(|| eval(x.top_k(0, 3)))?;
        assert!(top.allocated_bytes() < x.len(), "{} bytes", top.allocated_bytes());
        let (_, median) = device.profile(|| x.median().eval())?;
        assert!(median.allocated_bytes() < x.len() || device.limits().local_bytes() < 2048);
        Ok(())
    });
}
