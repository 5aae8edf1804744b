//! Reductions by key, and with the user's own operator.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::{assert_fails, below};

/// Composes the functions `x -> a * x + b`, which is associative and does not commute.
#[device_fn]
fn and_then(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [second[0].wrapping_mul(first[0]), second[0].wrapping_mul(first[1]).wrapping_add(second[1])]
}

/// Odd factors, so that a long product does not end at zero.
fn steps(len: usize) -> Vec<[u32; 2]> {
    below(1 << 20, len).into_iter().map(|bits| [bits | 1, bits >> 3]).collect()
}

#[test]
fn an_operator_sees_its_operands_in_order() {
    each_device(|device| {
        let steps = steps(75);
        let composed = Array::from_slice(device, &steps)?.reduce_with(and_then::map).item()?;
        assert_eq!(Some(composed), steps.into_iter().reduce(and_then));
        Ok(())
    });
}

#[test]
fn thorough_an_operator_reduces_any_axes() {
    each_device(|device| {
        let (shape, steps) = ([3, 130, 11], steps(3 * 130 * 11));
        let x = Array::from_shape(device, shape, &steps)?;
        for axes in [&[1][..], &[2], &[2, 0], &[0, 1, 2], &[]] {
            let mut expected = std::collections::BTreeMap::new();
            for (i, &step) in steps.iter().enumerate() {
                let mut place = [i / 11 / 130, i / 11 % 130, i % 11];
                axes.iter().for_each(|&axis| place[axis] = 0);
                expected.entry(place).and_modify(|all| *all = and_then(*all, step)).or_insert(step);
            }
            let reduced = x.reduce_axes_with(axes, and_then::map);
            assert_eq!(reduced.shape()?.len(), 3 - axes.len());
            assert_eq!(reduced.to_vec()?, expected.into_values().collect::<Vec<_>>(), "{axes:?}");
        }
        Ok(())
    });
}

#[test]
fn thorough_each_run_of_a_key_is_reduced() {
    each_device(|device| {
        let lengths = [1, 15, 16, 17, 1, 1, 3000, 2, 256, 1];
        let runs: Vec<Vec<i32>> =
            lengths.map(|len| below(200, len).iter().map(|&a| 2 * a as i32 - 99).collect()).into();
        let run_keys: Vec<u8> = (0..10).map(|run| run % 3).collect();
        let keys: Vec<u8> =
            run_keys.iter().zip(lengths).flat_map(|(&key, len)| vec![key; len]).collect();
        let (keys, x) =
            (Array::from_slice(device, &keys)?, Array::from_slice(device, &runs.concat())?);
        let expected = |fold: fn(i64, i64) -> i64| -> Vec<i64> {
            runs.iter().filter_map(|run| run.iter().map(|&a| a.into()).reduce(fold)).collect()
        };

        let (distinct, sums) = x.sum_by_key(&keys)?;
        assert_eq!((distinct.to_vec()?, sums.to_vec()?), (run_keys, expected(|a, b| a + b)));
        assert_eq!(x.product_by_key(&keys)?.1.to_vec()?, expected(i64::wrapping_mul));
        assert_eq!(x.min_by_key(&keys)?.1.cast::<i64>().to_vec()?, expected(Ord::min));
        assert_eq!(x.max_by_key(&keys)?.1.cast::<i64>().to_vec()?, expected(Ord::max));
        Ok(())
    });
}

#[test]
fn empty_and_mismatched_inputs() -> Result<()> {
    let x = Array::from_slice(&Device::cpu(), &[1, 2, 3])?;
    let none = x.slice(s![..0]);
    assert_eq!(none.min_by_key(&none)?.1.shape(), [0]);
    assert_fails(x.min_by_key(&none), ErrorKind::Shape, "does not match");
    assert_fails(x.insert_axis(1).min_by_key(&x), ErrorKind::Shape, "needs one axis");
    assert_fails(none.reduce_with(|a, b| a + b).eval(), ErrorKind::Shape, "nothing to reduce");
    assert_fails(x.reduce_axes_with([0, 0], |a, b| a + b).eval(), ErrorKind::Shape, "twice");
    Ok(())
}
