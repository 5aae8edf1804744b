//! Results whose size depends on the data.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::{assert_fails, assert_same, below, nan_last};

#[test]
fn a_mask_selects_in_order() {
    each_device(|device| {
        let values = below(3, 150);
        let x = Array::from_shape(device, [10, 15], &values)?;
        let positions: Vec<u64> = (0..150).filter(|&i| values[i as usize] != 0).collect();
        assert_eq!(x.nonzero()?.to_vec()?, positions);
        let kept: Vec<u32> = values.iter().copied().filter(|&value| value != 1).collect();
        assert_eq!(x.extract(x.ne(1))?.to_vec()?, kept);
        Ok(())
    });
}

#[test]
fn thorough_masks_of_slices_of_nothing_and_of_everything() {
    each_device(|device| {
        let x = Expr::<u32>::arange(device, 6).reshape([2, 3]);
        let ends = Array::from_slice(device, &[true, false, true])?;
        let columns = x.compress(1, &ends)?;
        assert_eq!((columns.shape(), columns.to_vec()?), (&[2, 2][..], vec![0, 2, 3, 5]));
        assert_eq!(x.extract(&ends)?.to_vec()?, [0, 2, 3, 5]);
        assert_eq!(x.extract(x.gt(9))?.shape(), [0]);
        assert_eq!(x.slice(s![..0]).nonzero()?.shape(), [0]);
        let all = Expr::full(device, [70_001], true).nonzero()?;
        assert_eq!(all.to_vec()?, (0..70_001).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn thorough_unique_values_are_sorted_and_counted() {
    each_device(|device| {
        let mut values: Vec<f32> = below(40, 900).into_iter().map(|a| a as f32 - 20.0).collect();
        values.splice(..0, [-0.0, f32::NAN, f32::INFINITY, -f32::NAN]);
        let x = Array::from_slice(device, &values)?;
        values.sort_by(nan_last);
        let (distinct, counts): (Vec<f32>, Vec<u64>) = values
            .chunk_by(|a, b| nan_last(a, b).is_eq())
            .map(|run| (run[0], run.len() as u64))
            .unzip();
        assert_same(&x.unique()?.to_vec()?, &distinct);
        let found = x.unique_counts()?;
        assert_same(&found.0.to_vec()?, &distinct);
        assert_eq!(found.1.to_vec()?, counts);
        assert_eq!(x.slice(s![..0]).unique_counts()?.1.shape(), [0]);
        Ok(())
    });
}

#[test]
fn a_wrong_or_faulty_mask_is_an_error() -> Result<()> {
    let x = Array::from_slice(&Device::cpu(), &[1, 0, 2])?;
    let short = x.slice(s![1..]).gt(0);
    assert_fails(x.extract(&short), ErrorKind::Shape, "[2]");
    assert_fails(x.compress(0, &short), ErrorKind::Shape, "does not match axis 0");
    assert_fails(x.extract((&x / &x).gt(0)), ErrorKind::Fault, "zero");
    Ok(())
}

#[test]
fn a_scalar_is_an_operand_with_no_axes() {
    each_device(|device| {
        let x = Array::from_slice(device, &[5, 7, 6])?;
        assert_eq!(x.take(1).item()?, 7);
        assert_eq!(x.scatter(2, 0).scatter_add(0, 4).to_vec()?, [9, 7, 0]);
        assert_eq!(x.extract(true)?.to_vec()?, [5, 7, 6]);
        assert_eq!(x.extract(false)?.shape(), [0]);
        assert_eq!(x.sort_by_key(0, 1u32).to_vec()?, [5, 7, 6]);
        assert_fails(x.take(3).item(), ErrorKind::Fault, "index 3");
        assert_fails(x.take_along_axis(0, 1).eval(), ErrorKind::Shape, "shape []");
        assert_fails(x.compress(0, true), ErrorKind::Shape, "shape []");
        assert_fails(x.sum_by_key(1), ErrorKind::Shape, "shape []");
        assert_fails(x.histogram_with_edges(1).eval(), ErrorKind::Shape, "shape []");
        Ok(())
    });
}
