//! Matrix products against plain loops.

use gridloom::prelude::*;
use gridloom::{CommandKind, DeviceKind, ErrorKind, Limits, Result};

use crate::common::each_device;
use crate::numbers::{assert_shape_error, converted, each_device_also_as, faulty, small, with_f64};

fn matrices<T: Number>(device: &Device, shape: &[usize]) -> Result<Array<T>> {
    let len = shape.iter().product();
    Array::from_shape(device, shape, &converted(&small(len, (len + shape[0]) as u64)))
}

/// Compares with the products of copies of the operands, which are not vectors.
fn check<T: Number>(left: &Expr<T>, right: &Expr<T>) -> Result<()> {
    let product = left.matmul(right);
    let (batch, &[rows, columns]) = product.shape()?.split_last_chunk().unwrap();
    let depth = *left.shape()?.last().unwrap();
    let a = left.broadcast([batch, &[rows, depth]].concat()).to_vec()?;
    let b = right.broadcast([batch, &[depth, columns]].concat()).to_vec()?;
    let expected = (0..product.len()?).map(|index| {
        let (row, matrix) = (index / columns, index / columns / rows);
        let term = |k| a[row * depth + k] * b[(matrix * depth + k) * columns + index % columns];
        (0..depth).map(term).fold(T::ZERO, |sum, term| sum + term)
    });
    assert_eq!(product.to_vec()?, expected.collect::<Vec<_>>(), "{left:?} by {right:?}");
    Ok(())
}

fn check_shapes<T: Number>(device: &Device, left: &[usize], right: &[usize]) -> Result<()> {
    check::<T>(&*matrices(device, left)?, &*matrices(device, right)?)
}

fn names_of(device: &Device, expr: &Expr<f32>) -> Result<Vec<String>> {
    let (_, profile) = device.profile(|| expr.eval())?;
    assert!(profile.commands().iter().all(|command| command.kind() == CommandKind::Kernel));
    assert!(profile.commands().iter().all(|command| command.location().file() == file!()));
    Ok(profile.commands().iter().map(|command| command.name().to_owned()).collect())
}

#[test]
fn ragged_tiles_in_groups_of_twelve() {
    each_device_also_as("raspberry-pi-3", |device| {
        check_shapes::<f32>(device, &[2, 35, 19], &[2, 19, 13])?;
        check_shapes::<f32>(device, &[9, 2], &[2, 33])
    });
}

#[test]
fn thorough_every_kind_of_number_in_little_memory() {
    each_device_also_as("opencl-embedded", |device| {
        let (left, right) = (&[33, 21], &[21, 14]);
        check_shapes::<f32>(device, left, right)?;
        check_shapes::<i64>(device, left, right)?;
        check_shapes::<f16>(device, left, right)?;
        check_shapes::<bf16>(device, left, right)?;
        with_f64(device, check_shapes::<f64>(device, left, right))?;

        let parts = small(2 * 12 * 12, 5);
        let values = parts.chunks(2).map(|parts| Complex::new(parts[0] as f32, parts[1] as f32));
        let complex = Array::from_shape(device, [12, 12], &values.collect::<Vec<_>>())?;
        check(&complex, &complex.t())
    });
}

#[test]
fn thorough_integers_wrap_and_halves_accumulate_in_f32() {
    each_device(|device| {
        for side in [1, 9] {
            let bytes = Expr::full(device, [side, 3], 100u8);
            assert_eq!(bytes.matmul(bytes.t()).to_vec()?, vec![30000u32 as u8; side * side]);
            // In bf16, 256 + 1 is 256.
            let ones = Expr::full(device, [side, 512], bf16::ONE);
            assert_eq!(ones.matmul(ones.t()).to_vec()?, vec![bf16::from_f32(512.0); side * side]);
        }
        Ok(())
    });
}

#[test]
fn thorough_batches_broadcast_and_views_keep_their_meaning() {
    each_device_also_as("rtx-3050-laptop", |device| {
        check_shapes::<f32>(device, &[3, 10, 7], &[1, 7, 11])?;
        check_shapes::<f32>(device, &[1, 10, 7], &[3, 7, 11])?;
        check_shapes::<f32>(device, &[2, 1, 10, 7], &[1, 3, 7, 11])?;
        check_shapes::<f32>(device, &[50, 3, 3], &[50, 3, 3])?;

        let a = matrices::<f32>(device, &[3, 12, 12])?;
        let turned = a.permuted_axes([0, 2, 1]);
        check(&turned, &turned)?;
        check(&a.slice(s![1.., 2.., ..9]), &turned.slice(s![..;2, 3.., 1..]))?;
        check(&a.slice(s![..;-1, .., ..;2]), &a.slice(s![.., ..;-2, ..]))?;
        check(&a.permuted_axes([1, 2, 0]), &a.permuted_axes([1, 0, 2]))?;
        check(&(&a + 1.0).permuted_axes([0, 2, 1]), &a.matmul(&a))
    });
}

#[test]
fn thorough_large_and_deep_products() {
    each_device_also_as("rtx-3050-laptop", |device| {
        check_shapes::<f32>(device, &[150, 70], &[70, 131])?;
        check_shapes::<f32>(device, &[9, 70_001], &[70_001, 8])
    });
}

#[test]
fn thorough_many_tiles() {
    each_device_also_as("rtx-3050-laptop", |device| {
        // A GPU takes its largest tiles only for a product with many.
        let batch = if device.info().kind() == DeviceKind::Gpu { 70 } else { 1 };
        let a = matrices::<f32>(device, &[batch, 130, 35])?;
        check(&a, &a.permuted_axes([0, 2, 1]))
    });
}

#[test]
fn vectors_lose_their_axis() {
    each_device(|device| {
        let a = Array::from_shape(device, [2, 3], &[1, 2, 3, 4, 5, 6])?;
        let (two, three) = (Array::from_slice(device, &[1, -1])?, a.slice(s![0, ..]));
        for (product, shape, values) in [
            (a.matmul(&three), &[2][..], &[14, 32][..]),
            (two.matmul(&a), &[3], &[-3, -3, -3]),
            (three.matmul(&three), &[], &[14]),
        ] {
            assert_eq!((product.shape()?, &product.to_vec()?[..]), (shape, values));
        }
        assert_eq!(two.matmul(a.broadcast([4, 2, 3])).shape()?, [4, 3]);
        Ok(())
    });
}

#[test]
fn empty_axes() {
    each_device(|device| {
        check_shapes::<f32>(device, &[9, 0], &[0, 9])?;
        check_shapes::<f32>(device, &[0, 9, 9], &[1, 9, 9])
    });
}

#[test]
fn thorough_a_matrix_can_be_assigned_its_own_square() {
    each_device(|device| {
        let mut a = Expr::full(device, [300, 300], 1.0f32).eval()?;
        a.assign(a.matmul(&a))?;
        assert_eq!(a.to_vec()?, vec![300.0; 300 * 300]);
        Ok(())
    });
}

#[test]
fn a_nan_reaches_only_its_row() {
    each_device_also_as("raspberry-pi-3", |device| {
        let mut values = [1.0; 9 * 10];
        values[4 * 10] = f32::NAN;
        let ones = Array::from_shape(device, [10, 9], &[1.0; 90])?;
        let product = Array::from_shape(device, [9, 10], &values)?.matmul(ones).to_vec()?;
        for (index, value) in product.into_iter().enumerate() {
            assert!(if index / 9 == 4 { value.is_nan() } else { value == 10.0 }, "at {index}");
        }
        Ok(())
    });
}

#[test]
fn transposed_operands_are_not_copied() {
    each_device(|device| {
        let a = matrices::<f32>(device, &[12, 10])?;
        assert_eq!(names_of(device, &a.t().matmul(a.slice(s![.., 1..])))?.len(), 1);
        Ok(())
    });
}

#[test]
fn only_a_device_without_lowered_limits_uses_a_library() -> Result<()> {
    let limited = Device::cpu().limited_to(&Limits::profile("raspberry-pi-3")?);
    for (device, name) in [(Device::cpu(), "gemm"), (limited, "matmul")] {
        let a = matrices::<f32>(&device, &[9, 9])?;
        assert_eq!(names_of(&device, &a.matmul(&a))?, [name]);
    }
    Ok(())
}

#[test]
fn an_empty_axis_within_the_batch_gives_an_empty_product() -> Result<()> {
    let a = Array::<f32>::zeros(&Device::cpu(), [2, 0, 3, 9, 9])?;
    assert_eq!(a.matmul(&a).eval()?.shape(), [2, 0, 3, 9, 9]);
    Ok(())
}

#[test]
fn faults_follow_the_data() {
    each_device(|device| {
        let (good, bad) = (matrices::<f32>(device, &[9, 9])?, faulty(device, &[9, 9])?);
        assert_eq!(good.matmul(&bad).to_vec().unwrap_err().kind(), ErrorKind::Fault);
        check(&good, &good)
    });
}

#[test]
fn a_graph_keeps_the_order_of_kernels_and_products() {
    each_device(|device| {
        let (graph, ones) = (Graph::new(device), Array::from_shape(device, [9, 9], &[1.0f32; 81])?);
        for scale in [1.0, 2.0, 3.0] {
            let result = graph.run(|| ((&ones * scale).matmul(&ones) + 1.0).eval())?;
            assert_eq!(result.to_vec()?, [9.0 * scale + 1.0; 81]);
        }
        Ok(())
    });
}

#[test]
fn mistakes_name_the_shapes_and_the_line() {
    let of = |shape: &[usize]| Expr::full(&Device::cpu(), shape, 1.0f32);
    assert_shape_error(
        of(&[2, 3]).matmul(of(&[4, 2])),
        "[2, 3] and [4, 2]: the left has 3 columns",
    );
    assert_shape_error(of(&[2, 3, 3]).matmul(of(&[4, 3, 3])), "do not broadcast");
    assert_shape_error(of(&[3]).matmul(2.0), "a scalar is not a matrix");
    assert_shape_error(of(&[3]).matmul(of(&[3]).reshape([2])), "has 3 elements");
}

#[test]
fn thorough_batches_that_broadcast_against_each_other_are_not_copied() {
    each_device(|device| {
        let left = matrices::<f32>(device, &[12, 1, 9, 200])?;
        let right = matrices::<f32>(device, &[1, 12, 200, 9])?;
        let (inputs, output) = (4 * (left.len() + right.len()), 4 * 12 * 12 * 9 * 9);
        for left in [Expr::clone(&left), left.broadcast([12, 12, 9, 200])] {
            let (_, profile) = device.profile(|| left.matmul(&right).eval())?;
            assert!(profile.allocated_bytes() <= inputs + 2 * output, "{profile}");
            check(&left, &right)?;
        }
        let repeated = matrices::<f32>(device, &[2, 1, 1, 3, 9, 4])?.broadcast([2, 1, 2, 3, 9, 4]);
        check(&repeated, &matrices(device, &[2, 1, 3, 4, 10])?.into())
    });
}
