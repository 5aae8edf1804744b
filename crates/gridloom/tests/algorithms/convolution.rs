//! Convolutions against plain loops.

use gridloom::ConvolveMode::{Full, Same, Valid};
use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::numbers::{assert_shape_error, converted, each_device_also_as, faulty, small};

fn check_full<T: Number>(device: &Device, n: [usize; 2], k: [usize; 2]) -> Result<()> {
    let (signal, filter) = (small(n[0] * n[1], 1), small(k[0] * k[1], 2));
    let shape = [n[0] + k[0] - 1, n[1] + k[1] - 1];
    let mut expected = vec![0; shape[0] * shape[1]];
    for (i, a) in signal.iter().enumerate() {
        for (j, b) in filter.iter().enumerate() {
            expected[(i / n[1] + j / k[1]) * shape[1] + i % n[1] + j % k[1]] += a * b;
        }
    }
    let filter = Array::from_shape(device, k, &converted::<T>(&filter))?;
    let result = Array::from_shape(device, n, &converted::<T>(&signal))?.convolve(filter, Full);
    assert_eq!((result.shape()?, result.to_vec()?), (&shape[..], converted(&expected)));
    Ok(())
}

#[test]
fn either_matrix_may_be_the_larger() {
    each_device_also_as("raspberry-pi-3", |device| {
        check_full::<f32>(device, [9, 14], [3, 4])?;
        check_full::<f32>(device, [2, 5], [7, 3])
    });
}

#[test]
fn modes_keep_the_parts_that_scipy_does() {
    each_device(|device| {
        let long = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0, 5.0])?;
        let short = Array::from_slice(device, &[1.0, 10.0])?;
        assert_eq!(long.convolve(&short, Full).to_vec()?, [1.0, 12.0, 23.0, 34.0, 45.0, 50.0]);
        assert_eq!(long.convolve(&short, Same).to_vec()?, [1.0, 12.0, 23.0, 34.0, 45.0]);
        assert_eq!(short.convolve(&long, Same).to_vec()?, [23.0, 34.0]);
        assert_eq!(short.convolve(&long, Valid).to_vec()?, [12.0, 23.0, 34.0, 45.0]);
        let columns = long.insert_axis(1).convolve(short.insert_axis(1), Valid);
        assert_eq!(
            (columns.shape()?, columns.to_vec()?),
            (&[4, 1][..], vec![12.0, 23.0, 34.0, 45.0])
        );
        Ok(())
    });
}

#[test]
fn a_nan_in_a_short_signal_reaches_only_the_results_that_overlap_it() {
    each_device(|device| {
        for (samples, taps) in [(2, 4), (70, 71)] {
            let signal = Expr::<i32>::arange(device, samples).eq(0).select(f32::NAN, 1.0);
            let result = signal.convolve(Expr::ones(device, [taps]), Full).to_vec()?;
            assert!(result[..taps].iter().all(|it| it.is_nan()));
            assert_eq!(result[taps..], Vec::from_iter((1..samples).rev().map(|it| it as f32)));
        }
        Ok(())
    });
}

#[test]
fn an_infinite_tap_gives_what_it_does_in_scipy() {
    each_device(|device| {
        let (x, infinity) = (Array::from_slice(device, &[1.0f32, 2.0, 3.0])?, f32::INFINITY);
        let filter = Array::from_slice(device, &[infinity, 1.0])?;
        assert_eq!(x.convolve(&filter, Full).to_vec()?, [infinity, infinity, infinity, 3.0]);
        let row = x.insert_axis(0).convolve(filter.insert_axis(0), Full).to_vec()?;
        assert!(row[..3] == [infinity; 3] && row[3].is_nan(), "{row:?}");
        Ok(())
    });
}

#[test]
fn taps_that_meet_no_kept_result_cost_nothing() {
    each_device(|device| {
        let row = Expr::<i32>::arange(device, 400).reshape([1, 400]).eval()?;
        let column = Expr::<i32>::arange(device, 201).reshape([201, 1]).eval()?;
        let (result, profile) = device.profile(|| row.convolve(&column, Same).to_vec())?;
        assert_eq!(result, Vec::from_iter((0..400).map(|it| it * 100)));
        assert!(profile.allocated_bytes() <= 400 * 4, "{} bytes", profile.allocated_bytes());
        Ok(())
    });
}

#[test]
fn thorough_other_kinds_of_number() {
    each_device(|device| {
        check_full::<u8>(device, [5, 6], [3, 3])?;
        check_full::<f16>(device, [5, 6], [3, 3])?;
        check_full::<Complex<f32>>(device, [5, 6], [3, 3])
    });
}

#[test]
fn thorough_filters_too_long_for_one_loop() {
    each_device(|device| {
        for [rows, columns] in [[2, 35_001], [270, 260]] {
            let (signal, filter) = (small((rows + 1) * columns, 1), small(rows * columns, 2));
            let at = |row: usize| {
                signal[row * columns..]
                    .iter()
                    .zip(filter.iter().rev())
                    .map(|(a, b)| a * b)
                    .sum::<i32>()
            };
            let result = Array::from_shape(device, [rows + 1, columns], &signal)?
                .convolve(Array::from_shape(device, [rows, columns], &filter)?, Valid);
            assert_eq!(result.to_vec()?, [at(0), at(1)]);
        }
        Ok(())
    });
}

#[test]
fn faults_follow_the_data() {
    each_device(|device| {
        let result = Array::zeros(device, [9, 9])?.convolve(faulty(device, &[9, 9])?, Valid);
        assert_eq!(result.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn mistakes_name_the_shapes_and_the_line() {
    let of = |shape: &[usize]| Expr::full(&Device::cpu(), shape, 1.0f32);
    assert_shape_error(of(&[4]).convolve(of(&[3, 3]), Full), "no more axes than the signal");
    assert_shape_error(of(&[4]).convolve(of(&[0]), Same), "[4] and [0]: one is empty");
    assert_shape_error(of(&[4, 2]).convolve(of(&[3, 3]), Valid), "neither fits");
}
