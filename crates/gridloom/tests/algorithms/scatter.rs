//! Scattering, with and without addition.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::numbers::with_f64;
use crate::{assert_fails, awkward, below, nan_last};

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
        [1, 32, 33, 5000, 70_001]
            .into_iter()
            .try_for_each(|count| check_sums::<f32>(device, count))?;
        check_sums::<u8>(device, 1000).and_then(|()| check_sums::<i64>(device, 70_001))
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

#[test]
fn thorough_extremes_and_free_sums_take_every_value() {
    fn check<T: Real>(device: &Device, count: usize) -> Result<()> {
        let (at, values, start) = (below(50, count), awkward::<T>(count), awkward::<T>(60));
        let (mut least, mut greatest, mut counts) = (start.clone(), start.clone(), [T::ZERO; 60]);
        for (&i, &value) in at.iter().zip(&values) {
            least[i as usize] = least[i as usize].minimum(value);
            greatest[i as usize] = greatest[i as usize].maximum(value);
            counts[i as usize] += T::ONE;
        }
        let (at, values) = (Array::from_slice(device, &at)?, Array::from_slice(device, &values)?);
        let mut arrays = [
            Array::from_slice(device, &start)?,
            Array::from_slice(device, &start)?,
            Array::zeros(device, [60])?,
        ];
        arrays[0].min_at(&at, &values)?;
        arrays[1].max_at(&at, &values)?;
        arrays[2].add_at(&at, T::ONE)?;
        for (array, expected) in arrays.iter().zip([&least[..], &greatest, &counts]) {
            assert!(
                array.to_vec()?.iter().zip(expected).all(|(a, b)| nan_last(a, b).is_eq()),
                "{array}"
            );
        }
        Ok(())
    }
    each_device(|device| {
        for count in [20, 150] {
            check::<f32>(device, count)?;
            check::<i64>(device, count)?;
            check::<f16>(device, count)?;
        }
        Ok(())
    });
}

#[test]
fn thorough_repeatable_sums_keep_small_terms_and_special_values() {
    fn check<T: Float>(device: &Device, places: usize) -> Result<()> {
        let (big, tiny, count) = (T::MAX / T::of(4), T::EPSILON / T::of(4096), 1 << 16);
        let groups = [
            ([vec![T::ONE], vec![tiny; count]].concat(), T::ONE + T::of(count) * tiny),
            (vec![big, big, -big], big),
            (vec![T::MIN_POSITIVE; 4], T::MIN_POSITIVE * T::of(4)),
            (vec![T::ONE, T::INFINITY], T::INFINITY),
            (vec![T::NEG_INFINITY, big], T::NEG_INFINITY),
            (vec![T::INFINITY, T::NEG_INFINITY], T::NAN),
            (vec![T::NAN, T::ONE], T::NAN),
            (vec![T::ZERO], T::ZERO),
        ];
        let pairs =
            (0u32..).zip(&groups).flat_map(|(i, group)| group.0.iter().map(move |&it| (i, it)));
        let (at, values): (Vec<_>, Vec<_>) = pairs.unzip();
        let (at, values) = (Array::from_slice(device, &at)?, Array::from_slice(device, &values)?);
        let sums = Expr::zeros(device, [places]).scatter_add(at, values).slice(s![..8]).to_vec()?;
        for (sum, (_, exact)) in sums.into_iter().zip(groups) {
            let is_close = (sum - exact).abs() <= T::of(4) * T::EPSILON * exact.abs();
            assert!(
                is_close && exact.is_finite() || nan_last(&sum, &exact).is_eq(),
                "{sum} for {exact}"
            );
        }
        Ok(())
    }
    each_device(|device| {
        check::<f32>(device, 8)?;
        check::<f32>(device, 1 << 20)?;
        with_f64(device, check::<f64>(device, 8))
    });
}

#[test]
fn thorough_a_sum_is_the_same_on_every_run_and_threads_share_its_places() {
    each_device(|device| {
        let (at, values) =
            (Array::from_slice(device, &below(333, 9000))?, below(1 << 20, 9000 * 8));
        let mut expected = vec![0.0; 333 * 8];
        for (row, &i) in values.chunks(8).zip(&below(333, 9000)) {
            expected[8 * i as usize..]
                .iter_mut()
                .zip(row)
                .for_each(|(sum, &x)| *sum += f64::from(x));
        }
        let values = Array::from_shape(device, [9000, 8], &values)?.cast::<f32>();
        let sums = || Expr::zeros(device, [333, 8]).scatter_add_axis(0, &at, &values).to_vec();
        let first = sums()?;
        assert!(first.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() <= 3e-7 * b));
        assert_eq!(sums()?, first);
        Ok(())
    });
}

#[test]
fn zeros_that_no_index_names_keep_their_signs() {
    each_device(|device| {
        let a = Array::from_slice(device, &[Complex::new(-0.0f32, -0.0), Complex::ZERO])?;
        let sums = a.scatter_add(Expr::<u8>::ones(device, [100]), Complex::ONE).to_vec()?;
        assert!(sums[0].re.is_sign_negative() && sums[0].im.is_sign_negative(), "{}", sums[0]);
        assert_eq!(sums[1].re, 100.0);
        Ok(())
    });
}
