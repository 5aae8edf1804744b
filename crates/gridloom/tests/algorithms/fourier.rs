//! Fourier transforms against their definition.

use std::f64::consts::TAU;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::numbers::{assert_shape_error, each_device_also_as, faulty, small, with_f64};

type Exact = Vec<Complex<f64>>;

fn signal(shape: &[usize]) -> Exact {
    let parts = small(2 * shape.iter().product::<usize>(), 1);
    parts.chunks(2).map(|parts| Complex::new(f64::from(parts[0]) + 0.5, parts[1].into())).collect()
}

fn upload<T: ComplexPart>(
    device: &Device,
    shape: &[usize],
    values: &Exact,
) -> Result<Array<Complex<T>>> {
    let rounded: Vec<_> = values.iter().map(|z| Complex::new(T::of(z.re), T::of(z.im))).collect();
    Array::from_shape(device, shape, &rounded)
}

fn by_definition(values: &Exact, shape: &[usize], axes: &[usize]) -> Exact {
    axes.iter().fold(values.clone(), |values, &axis| {
        let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let roots: Exact = (0..len).map(|k| Complex::cis(-TAU * k as f64 / len as f64)).collect();
        let sum = |index: usize| {
            let k = index / inner % len;
            (0..len).map(|j| values[index - k * inner + j * inner] * roots[j * k % len]).sum()
        };
        (0..values.len()).map(sum).collect()
    })
}

/// Requires the root-mean-square error to be a few roundings of `T`.
#[track_caller]
fn assert_close<T: ComplexPart>(got: &Expr<Complex<T>>, expected: &Exact) -> Result<()> {
    let values = got.to_vec()?;
    assert_eq!(values.len(), expected.len());
    let widened = values.iter().map(|z| Complex::new(z.re.to_f64(), z.im.to_f64()));
    let error: f64 = widened.zip(expected).map(|(got, exact)| (got - exact).norm_sqr()).sum();
    let size: f64 = expected.iter().map(Complex::norm_sqr).sum();
    let roundings = (error / size).sqrt() / T::EPSILON.to_f64();
    assert!(roundings < 8.0, "{got:?} is off by {roundings} roundings");
    Ok(())
}

fn check<T: ComplexPart>(device: &Device, shape: &[usize], axes: &[usize]) -> Result<()> {
    let values = signal(shape);
    let spectrum = upload::<T>(device, shape, &values)?.fftn(axes).eval()?;
    assert_eq!(spectrum.shape(), shape);
    assert_close(&spectrum, &by_definition(&values, shape, axes))?;
    assert_close(&spectrum.ifftn(axes), &values)
}

#[test]
fn a_smooth_length_in_groups_of_twelve() {
    each_device_also_as("raspberry-pi-3", |device| check::<f32>(device, &[2, 24], &[1]));
}

#[test]
fn thorough_every_kind_of_length() {
    each_device_also_as("opencl-embedded", |device| {
        (1..=17).chain([105, 121, 251, 512]).try_for_each(|len| check::<f32>(device, &[len], &[0]))
    });
}

#[test]
fn thorough_any_axes_in_both_precisions() {
    each_device_also_as("rtx-3050-laptop", |device| {
        for axes in [&[0][..], &[1], &[2, 0], &[0, 1, 2]] {
            check::<f32>(device, &[6, 11, 20], axes)?;
        }
        check::<f32>(device, &[20, 8, 3], &[1])?;
        with_f64(device, check::<f64>(device, &[8, 13], &[0, 1]))
    });
}

#[test]
fn thorough_long_transforms_stay_accurate() {
    each_device_also_as("rtx-3050-laptop", |device| {
        for len in [1 << 15, 10_007] {
            // The transform of an impulse is made of roots of unity.
            let (mut impulse, at) = (vec![Complex::ZERO; len], len / 3);
            impulse[at] = Complex::ONE;
            let roots = (0..len).map(|k| Complex::cis(-TAU * (k * at % len) as f64 / len as f64));
            assert_close(&upload::<f32>(device, &[len], &impulse)?.fft(), &roots.collect())?;
        }
        Ok(())
    });
}

#[test]
fn thorough_real_transforms_keep_half_the_frequencies() {
    each_device(|device| {
        for (shape, axes) in [([3, 8], &[1][..]), ([3, 9], &[0, 1]), ([2, 1], &[1])] {
            let values: Exact = signal(&shape).iter().map(|z| z.re.into()).collect();
            let spectrum = upload::<f32>(device, &shape, &values)?.cast::<f32>().rfftn(axes);
            let (whole, kept) = (by_definition(&values, &shape, axes), shape[1] / 2 + 1);
            assert_eq!(spectrum.shape()?, [shape[0], kept]);
            let half = whole.chunks(shape[1]).flat_map(|row| &row[..kept]).copied().collect();
            assert_close(&spectrum, &half)?;
            assert_close::<f32>(&spectrum.irfftn(axes, shape[1]).cast(), &values)?;
        }
        Ok(())
    });
}

#[test]
fn an_infinite_sample_gives_an_infinite_total() {
    each_device(|device| {
        let spectrum =
            Array::from_slice(device, &[f32::INFINITY, 2.0, 1.0, 1.0])?.rfft().to_vec()?;
        assert_eq!([spectrum[0], spectrum[2]], [Complex::new(f32::INFINITY, 0.0); 2]);
        Ok(())
    });
}

#[test]
fn thorough_irfft_cuts_or_pads_the_spectrum() {
    each_device(|device| {
        let spectrum =
            upload::<f32>(device, &[2], &vec![Complex::new(8.0, 5.0), Complex::new(0.0, 4.0)])?;
        let wave = |len: usize| {
            (0..len).map(move |j| (8.0 - 8.0 * (TAU * j as f64 / len as f64).sin()) / len as f64)
        };
        for len in [1, 2, 3, 8] {
            assert_close::<f32>(
                &spectrum.irfft(len).cast(),
                &wave(len).map(Complex::from).collect(),
            )?;
        }
        Ok(())
    });
}

#[test]
fn frequencies_are_in_the_order_of_the_results() {
    each_device(|device| {
        assert_eq!(Expr::<f32>::fftfreq(device, 4).to_vec()?, [0.0, 0.25, -0.5, -0.25]);
        let fifths =
            Expr::<f32>::fftfreq(device, 5).to_vec()?.into_iter().map(|f| (f * 5.0).round());
        assert_eq!(fifths.collect::<Vec<_>>(), [0.0, 1.0, 2.0, -2.0, -1.0]);
        Ok(())
    });
}

#[test]
fn thorough_faults_follow_the_data() {
    each_device_also_as("opencl-embedded", |device| {
        for len in [1, 8, 11] {
            assert_eq!(
                faulty(device, &[len])?.rfft().to_vec().unwrap_err().kind(),
                ErrorKind::Fault
            );
        }
        Ok(())
    });
}

#[test]
fn mistakes_name_the_axis_and_the_line() -> Result<()> {
    let real = |shape: &[usize]| Expr::full(&Device::cpu(), shape, 1.0f32);
    let complex = |shape: &[usize]| real(shape).cast::<Complex<f32>>();
    assert_shape_error(complex(&[]).fft(), "no axis 0");
    assert_shape_error(complex(&[4]).ifftn([1]), "no axis 1");
    assert_shape_error(complex(&[4, 4]).fftn([1, 1]), "named twice");
    assert_shape_error(real(&[3, 0]).rfft(), "nothing to transform");
    assert_shape_error(real(&[3]).rfftn([]), "needs an axis");
    assert_shape_error(complex(&[3]).irfft(0), "nothing to transform");
    assert_eq!(complex(&[0, 4]).ifft().to_vec()?, []);
    Ok(())
}

/// The library's own transform, compiled here, where it can reach only the public API.
#[path = "../../src/algorithms/fourier/transform/mod.rs"]
mod outside;

#[test]
fn the_transform_needs_nothing_private() {
    each_device_also_as("opencl-embedded", |device| {
        let (shape, values) = ([3, 11], signal(&[3, 11]));
        let rows = outside::transform(&*upload::<f32>(device, &shape, &values)?, 1, false);
        let both = outside::transform(&rows, 0, false);
        assert_close::<f32>(&both, &by_definition(&values, &shape, &[0, 1]))
    });
}
