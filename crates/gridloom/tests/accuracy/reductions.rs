//! Sums, means, spreads, norms and products.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::wide::Wide;
use crate::{Lines, Worst, in_both_precisions, range_of, seeds, times_two_to};

/// Makes a number of up to about 1 from a uniform one and the type's epsilon.
type Draw = fn(f64, f64) -> f64;

const KINDS: [(&str, Draw); 5] = [
    ("equal numbers", |_, _| 0.1),
    ("uniform numbers", |u, _| u),
    ("both signs", |u, _| 2.0 * u - 1.0),
    ("a large offset", |u, epsilon| 0.77 + 20.0 * epsilon * u),
    ("many magnitudes", |u, _| (-12.0 * u).exp()),
];

fn statistics<T: Float>(device: &Device) -> Result<()> {
    let bounds = [("sum", 4.0), ("mean", 4.0), ("norm", 4.0), ("std", 4.0), ("var", 8.0)];
    let mut worst = bounds.map(|(name, bound)| Worst::new(name, bound));
    let (range, epsilon) = (range_of::<T>(), T::EPSILON.to_f64());
    for mut random in seeds(0..1) {
        for (layout, (kind, draw)) in
            Lines::LAYOUTS.into_iter().flat_map(|it| KINDS.map(|kind| (it, kind)))
        {
            let lines = Lines::new::<T>(layout, |_| draw(random.f64(), epsilon));
            let (n, axis) = (layout.1 as f64, lines.axis);
            // Each exact value, the size that its error is measured by, and its power of the scale.
            let exact = Vec::from_iter(lines.values.iter().map(|line| {
                let terms = || line.iter().map(|&x| Wide::of(x));
                let (sum, size) =
                    (terms().sum::<Wide>(), line.iter().map(|x| x.abs()).sum::<f64>());
                let norm = terms().map(|x| x * x).sum::<Wide>().sqrt();
                let var = terms().map(|x| (x - sum / n) * (x - sum / n)).sum::<Wide>() / n;
                // No spread that is far below the spacing of the numbers can be told from none.
                let spread = var.sqrt().high.max(epsilon * size / n);
                let spreads = [(var.sqrt(), spread, 1), (var, spread * spread, 2)];
                [
                    [(sum, size, 1), (sum / n, size / n, 1), (norm, norm.high, 1)].as_slice(),
                    &spreads,
                ]
                .concat()
            }));
            for exponent in [0, range - 1, range / 2 - 5, 30 - range, -range * 5 / 8] {
                let x = lines.upload::<T>(device, exponent)?;
                let results = [
                    x.sum_axis(axis),
                    x.mean_axis(axis),
                    x.norm_axis(axis),
                    x.std_axis(axis, 0),
                    x.var_axis(axis, 0),
                ];
                for (which, result) in results.iter().enumerate() {
                    for (got, exact) in result.to_vec()?.into_iter().zip(&exact) {
                        let (exact, size, power) = exact[which];
                        let scaled_size = times_two_to(size, power * exponent);
                        if (T::MIN_POSITIVE.to_f64() * 8.0..T::MAX.to_f64()).contains(&scaled_size)
                        {
                            let error =
                                exact.error_of(times_two_to(got.to_f64(), -power * exponent));
                            worst[which].note::<T>(error, size, || {
                                format!("{kind} {layout:?} at 2^{exponent}")
                            });
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
fn thorough_statistics_keep_their_bounds_at_any_offset_size_and_length() {
    in_both_precisions!(statistics);
}

#[test]
fn the_spread_of_air_pressures_and_the_mean_of_equal_numbers_are_right() {
    each_device(|device| {
        let pressures = Generator::seeded(1).normal::<f32>(device, [1 << 14]) * 0.1 + 101_325.0;
        let spread = pressures.eval()?.std(0).item()?;
        assert!((spread - 0.1).abs() < 2e-3, "{spread}");
        let mean = Expr::full(device, [1 << 16], 0.1f32).eval()?.mean().item()?;
        assert!(mean.to_bits().abs_diff(0.1f32.to_bits()) <= 4, "{mean}");
        Ok(())
    });
}

#[test]
fn infinities_and_nan_pass_through_long_sums() {
    each_device(|device| {
        let with = |special: f32| {
            let x = Expr::<u32>::arange(device, 40_000).eq(77).select(special, 1.0).eval()?;
            Expr::stack(0, [x.sum(), x.mean(), x.norm(), x.std(0)]).to_vec()
        };
        assert_eq!(format!("{:?}", with(f32::NEG_INFINITY)?), "[-inf, -inf, inf, NaN]");
        assert_eq!(format!("{:?}", with(f32::NAN)?), "[NaN, NaN, NaN, NaN]");
        Ok(())
    });
}

#[test]
fn complex_and_half_statistics_stay_in_range() {
    each_device(|device| {
        let z =
            Array::from_slice(device, &[Complex::new(3e30f32, 0.0), Complex::new(-3e30, 8e30)])?;
        let (norm, spread) = (z.norm().item()?, z.std(0).item()?);
        assert!((norm / 9.055_385e30 - 1.0).abs() < 1e-6 && (spread / 5e30 - 1.0).abs() < 1e-6);
        let large = Array::from_slice(device, &[bf16::MAX; 3])?;
        assert_eq!(
            (large.mean().item()?, (large / bf16::from(2u8)).norm().item()?.is_finite()),
            (bf16::MAX, true)
        );
        Ok(())
    });
}

fn products<T: Float>(device: &Device) -> Result<()> {
    let (mut whole, mut running) = (Worst::new("product", 1.0), Worst::new("cumprod", 1.0));
    for mut random in seeds(0..1) {
        for layout in Lines::LAYOUTS {
            // Neighbours nearly cancel, so a tree that skips every other one overflows at once.
            let (large, mut last) = (times_two_to(1.0, range_of::<T>() - 20), 1.0);
            let lines = Lines::new::<T>(layout, |i| {
                last = if i % 2 == 0 { large * (random.f64() - 1.5) } else { 1.0 / last };
                last
            });
            let x = lines.upload::<T>(device, 0)?;
            let totals = x.product_axis(lines.axis).to_vec()?;
            for ((line, got), total) in
                lines.values.iter().zip(lines.download(&x.cumprod(lines.axis))?).zip(totals)
            {
                let (mut exact, mut size) = (Wide::of(1.0), 0.0);
                for (i, (&factor, got)) in line.iter().zip(got).enumerate() {
                    exact = exact * Wide::of(factor);
                    // A result may be pinned to the end of its chunk, and share that one's error.
                    size = exact.high.abs() * line.len().min(i + 1024) as f64 / 2.0;
                    running.note::<T>(exact.error_of(got), size, || format!("{i} of {layout:?}"));
                }
                whole.note::<T>(exact.error_of(total.to_f64()), size, || format!("{layout:?}"));
            }
        }
    }
    Ok(())
}

#[test]
fn thorough_products_overflow_only_where_the_exact_value_does() {
    in_both_precisions!(products);
}

#[test]
fn a_product_stays_zero_after_a_zero() {
    each_device(|device| {
        let x = Expr::<u32>::arange(device, 1000).eq(0).select(0.0f32, 50.0).eval()?;
        assert_eq!((x.product().item()?, x.cumprod(0).to_vec()?), (0.0, vec![0.0; 1000]));
        assert_eq!(x.product_by_key(Expr::<u8>::zeros(device, [1000]))?.1.to_vec()?, [0.0]);
        assert_eq!(x.slice(s![1..]).product().item()?, f32::INFINITY);
        let small = Array::from_slice(device, &[2.0f32, -3.0, 4.0, f32::INFINITY, 0.0])?;
        assert_eq!(format!("{:?}", small.cumprod(0).to_vec()?), "[2.0, -6.0, -24.0, -inf, NaN]");
        Ok(())
    });
}
