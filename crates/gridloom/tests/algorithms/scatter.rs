//! Scattering, with and without addition.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::{assert_fails, below};

#[test]
fn the_last_value_for_an_index_wins() {
    each_device(|device| {
        let indices = below(90, 200);
        let mut expected = [-1; 90];
        (0..).zip(&indices).for_each(|(value, &index)| expected[index as usize] = value);
        let indices = Array::from_slice(device, &indices)?;
        let scattered =
            Expr::full(device, [9, 10], -1).scatter(&indices, Expr::arange(device, 200));
        assert_eq!(scattered.shape()?, [9, 10]);
        assert_eq!(scattered.to_vec()?, expected);
        Ok(())
    });
}

/// Half of the indices are the same one. The sums are small enough to be exact in any order.
fn check_sums<T: Real>(device: &Device, count: usize) -> Result<()> {
    let indices: Vec<u32> = below(120, count).into_iter().map(|index| index.min(60)).collect();
    let values = below(5, count);
    let mut expected = [3; 64];
    indices.iter().zip(&values).for_each(|(&index, value)| expected[index as usize] += value);

    let values: Vec<T> = values.into_iter().map(T::of).collect();
    let (indices, values) =
        (Array::from_slice(device, &indices)?, Array::from_slice(device, &values)?);
    let start = Array::from_slice(device, &[T::of(3); 64])?;
    assert_eq!(start.scatter_add(&indices, &values).to_vec()?, expected.map(T::of));
    assert_eq!(start.to_vec()?, [T::of(3); 64]);
    Ok(())
}

#[test]
fn every_value_for_an_index_is_added() {
    each_device(|device| {
        check_sums::<f32>(device, 300).and_then(|()| check_sums::<i32>(device, 300))
    });
}

#[test]
fn thorough_sums_of_other_sizes_and_types() {
    each_device(|device| {
        [1, 16, 17, 5000].into_iter().try_for_each(|count| check_sums::<f32>(device, count))?;
        check_sums::<u8>(device, 1000).and_then(|()| check_sums::<i64>(device, 1000))
    });
}

#[test]
fn thorough_whole_slices_scatter_along_an_axis() {
    each_device(|device| {
        let x = Expr::<i32>::arange(device, 6).reshape([2, 3]);
        let (columns, rows) =
            (Array::from_slice(device, &[2u8, 2])?, Array::from_slice(device, &[1u8; 2])?);
        let values = Array::from_shape(device, [2, 2], &[10, 20, 30, 40])?;
        assert_eq!(x.scatter_axis(1, &columns, &values).to_vec()?, [0, 1, 20, 3, 4, 40]);
        assert_eq!(x.scatter_add_axis(1, &columns, &values).to_vec()?, [0, 1, 32, 3, 4, 75]);
        assert_eq!(x.scatter_axis(0, &rows, 9).to_vec()?, [0, 1, 2, 9, 9, 9]);
        assert_eq!(x.scatter_add_axis(0, &rows, 9).to_vec()?, [0, 1, 2, 21, 22, 23]);
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_is_a_fault_that_names_it() {
    each_device(|device| {
        let x = Array::<i32>::zeros(device, [4])?;
        for (index, words) in [(4, "index 4 is out of bounds for `scatter`"), (-7, "index -7")] {
            let indices = Array::from_slice(device, &[1, index])?;
            for result in [x.scatter(&indices, 1), x.scatter_add(&indices, 1)] {
                let stored = result.eval()?;
                assert_fails(stored.to_vec(), ErrorKind::Fault, words);
                assert_fails(stored.to_vec(), ErrorKind::Fault, file!());
            }
        }
        Ok(())
    });
}

#[test]
fn shapes_are_checked_and_no_indices_change_nothing() -> Result<()> {
    let x = Array::from_slice(&Device::cpu(), &[1, 2, 0])?;
    let none = x.slice(s![..0]);
    assert_eq!(x.scatter(&none, 9).scatter_add(&none, 9).to_vec()?, [1, 2, 0]);
    assert_fails(none.scatter(&x, 9).eval(), ErrorKind::Shape, "nowhere");
    assert_fails(x.scatter_add(&x, x.slice(s![1..])).eval(), ErrorKind::Shape, "[2]");
    assert_fails(x.scatter_axis(1, &x, 9).eval(), ErrorKind::Shape, "no axis 1");
    Ok(())
}
