//! Complex functions of expressions, at every magnitude, and real FFTs.

use std::f64::consts::LN_2;

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::wide::Wide;
use crate::{Worst, in_both_precisions, range_of, seeds, times_two_to};

type Exact = Complex<f64>;

fn scaled(z: Exact, exponent: i32) -> Exact {
    Exact::new(times_two_to(z.re, exponent), times_two_to(z.im, exponent))
}

fn widened<T: ComplexPart>(z: Complex<T>) -> Exact {
    Exact::new(z.re.to_f64(), z.im.to_f64())
}

fn upload<T: ComplexPart>(
    device: &Device,
    numbers: impl Iterator<Item = Exact>,
) -> Result<Array<Complex<T>>> {
    Array::from_slice(
        device,
        &Vec::from_iter(numbers.map(|z| Complex::new(T::of(z.re), T::of(z.im)))),
    )
}

/// Numbers with parts from 1/64 to 1 in size, each with an even exponent to scale it by.
fn draw<T: ComplexPart>(random: &mut fastrand::Rng) -> Vec<(Exact, i32)> {
    let range = range_of::<T>();
    let mut one = |_| {
        let mut part =
            || T::of((1.0 - random.f64() * 0.98) * [1.0, -1.0][random.usize(..2)] * 0.999).to_f64();
        let z = Exact::new(part(), part());
        (z, [0, range, 8 - range, random.i32(8 - range..range) / 2 * 2][random.usize(..4)])
    };
    (0..2000).map(&mut one).collect()
}

fn functions<T: ComplexPart>(device: &Device) -> Result<()> {
    let bounds = [("/", 4.0), ("sqrt", 4.0), ("ln", 8.0), ("powf", 24.0), ("exp", 12.0)];
    let mut worst = bounds.map(|(name, bound)| Worst::new(name, bound));
    for mut random in seeds(0..1) {
        let (a, b) = (draw::<T>(&mut random), draw::<T>(&mut random));
        let [x, y] = [&a, &b].map(|it| upload::<T>(device, it.iter().map(|&(z, k)| scaled(z, k))));
        let (x, y, edge) = (x?, y?, f64::from(range_of::<T>()) * LN_2);
        // Each exponential overflows, and each result lies in range only for a tiny angle or none.
        let power_of =
            |z: Exact| widened(Complex::new(T::of(edge + 0.3 * z.re), T::of(z.im * 3.0)));
        let powers = upload::<T>(device, a.iter().map(|&(z, _)| power_of(z)))?;
        let results = [&x / &y, x.sqrt(), x.ln(), x.powf(T::of(-0.5)), powers.exp()];
        for (which, result) in results.iter().enumerate() {
            for ((got, &(z, k)), &(w, l)) in result.to_vec()?.into_iter().zip(&a).zip(&b) {
                let Exact { re, im } = power_of(z);
                let (exact, exponent) = match which {
                    0 => (z / w, k - l),
                    1 => (z.sqrt(), k / 2),
                    2 => (z.ln() + f64::from(k) * LN_2, 0),
                    3 => (z.sqrt().inv(), -k / 2),
                    _ => (Exact::cis(im) * (re - 8.0).exp() * (8f64.exp() / 4096.0), 12),
                };
                let size = times_two_to(exact.re.abs().max(exact.im.abs()), exponent);
                if (T::MIN_POSITIVE.to_f64() * 1e8..T::MAX.to_f64() * 0.999).contains(&size) {
                    let error = (scaled(widened(got), -exponent) - exact).norm();
                    worst[which].note::<T>(error, exact.norm().max(f64::from(which == 2)), || {
                        format!("{z} at 2^{k}")
                    });
                }
            }
        }
    }
    Ok(())
}

#[test]
fn thorough_complex_functions_stay_in_range() {
    in_both_precisions!(functions);
}

fn logarithms<T: ComplexPart>(device: &Device) -> Result<()> {
    let mut worst = Worst::new("ln, near the unit circle", 8.0);
    let z = upload::<T>(device, (1..2000).map(|step| Exact::cis(f64::from(step) * 0.003)))?;
    for (z, got) in z.to_vec()?.into_iter().map(widened).zip(z.ln().re().to_vec()?) {
        let [re, im] = [z.re, z.im].map(Wide::of);
        let exact = (re * re - Wide::of(1.0) + im * im).high.ln_1p() / 2.0;
        let size = exact.abs().max(T::EPSILON.to_f64());
        worst.note::<T>(got.to_f64() - exact, size, || z.to_string());
    }
    Ok(())
}

#[test]
fn thorough_the_logarithm_keeps_its_precision_near_the_unit_circle() {
    in_both_precisions!(logarithms);
}

#[test]
fn extreme_quotients_and_roots_are_numpys() {
    each_device(|device| {
        let of = |re: f32, im| Array::from_slice(device, &[Complex::new(re, im)]);
        for (got, re, im) in [
            (of(3e-25, 4e-25)? / of(1e-25, 2e-25)?, 2.2, -0.4),
            (Complex::new(6e20f32, 8e20) / of(3e20, 4e20)?, 2.0, 0.0),
            (of(1e30, 1e-30)? / of(2.0, 0.0)?, 5e29, 5e-31),
            (of(1.0, 2.0)? / of(f32::INFINITY, 1.0)?, 0.0, 0.0),
            (of(1.0, -2.0)? / of(0.0, 0.0)?, f32::INFINITY, f32::NEG_INFINITY),
            (of(3e38, 3e38)?.sqrt(), 1.902_976_7e19, 7.882_388e18),
            (of(1.0, 1e-4)?.ln(), 5e-9, 1e-4),
            (of(100.0, 1e-10)?.exp(), f32::INFINITY, 2.688_117e33),
        ] {
            let (got, near) =
                (got.item()?, |a: f32, b: f32| a == b || (a - b).abs() <= 1e-5 * b.abs());
            assert!(near(got.re, re) && near(got.im, im), "{got}, not {re} + {im}i");
        }
        Ok(())
    });
}

#[test]
fn irfft_ignores_imaginary_parts_that_no_real_signal_has() {
    each_device(|device| {
        for (len, im) in [(16, 1e9), (22, f32::NAN), (15, 1e9)] {
            let mut flat = vec![Complex::new(1.0f32, 0.0); len / 2 + 1];
            flat[0].im = im;
            flat[len / 2].im = if len % 2 == 0 { im } else { 0.0 };
            let impulse = Expr::<u32>::arange(device, len).eq(0).cast::<f32>();
            let error =
                (Array::from_slice(device, &flat)?.irfft(len) - impulse).abs().max().item()?;
            assert!(error < 1e-5, "{error} at a length of {len}");
        }
        Ok(())
    });
}
