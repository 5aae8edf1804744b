//! Running totals move as a loop's would.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::wide::Wide;
use crate::{Lines, Worst, in_both_precisions, seeds};

/// Runs of zeros of every length, between weights of many magnitudes.
fn weight(random: &mut fastrand::Rng, zeros_left: &mut u32) -> f64 {
    if *zeros_left == 0 && random.u8(..4) == 0 {
        *zeros_left = if random.u16(..2000) == 0 { random.u32(..9000) } else { random.u32(..4) };
    }
    let is_zero = *zeros_left > 0;
    *zeros_left -= u32::from(is_zero);
    if is_zero { 0.0 } else { (-40.0 * random.f64().powi(3)).exp() }
}

/// Each total is at or beyond the last in the direction of `sign`, and equal if the step is idle.
#[track_caller]
fn assert_steady(totals: &[f64], sign: f64, is_idle: impl Fn(usize) -> bool) {
    for i in 1..totals.len() {
        let step = sign * (totals[i] - totals[i - 1]);
        assert!(
            if is_idle(i) { step == 0.0 } else { step >= 0.0 },
            "{step} at {i} of {}",
            totals.len()
        );
    }
}

fn sums<T: Float>(device: &Device) -> Result<()> {
    let mut worst = Worst::new("cumsum", 128.0);
    for mut random in seeds(0..1) {
        for (layout, kind) in
            Lines::LAYOUTS.into_iter().flat_map(|it| [0, 1, 2, 3].map(|kind| (it, kind)))
        {
            let mut zeros_left = 0;
            let lines = Lines::new::<T>(layout, |i| match kind {
                0 => weight(&mut random, &mut zeros_left),
                1 => -weight(&mut random, &mut zeros_left),
                2 => 0.1,
                // Large terms that cancel must not disturb the small totals before them.
                _ => [1e12, -1e12]
                    .get(i % 5000 / 2 * 2 + i % 2)
                    .filter(|_| i > 9)
                    .map_or(random.f64() - 0.5, |&it| it),
            });
            let x = lines.upload::<T>(device, 0)?;
            let inclusive = lines.download(&x.cumsum(lines.axis))?;
            let exclusive = lines.download(&x.cumsum_exclusive(lines.axis))?;
            for ((line, totals), before) in lines.values.iter().zip(inclusive).zip(exclusive) {
                let (mut exact, mut size) = (Wide::default(), 0.0);
                for (i, &term) in line.iter().enumerate() {
                    let case = || format!("{i} of kind {kind} in {layout:?}");
                    worst.note::<T>(exact.error_of(before[i]), size, case);
                    (exact, size) = (exact + Wide::of(term), size + term.abs());
                    worst.note::<T>(exact.error_of(totals[i]), size, case);
                }
                if kind < 3 {
                    let sign = if kind == 1 { -1.0 } else { 1.0 };
                    assert_steady(&totals, sign, |i| line[i] == 0.0);
                    assert_steady(&before, sign, |i| line[i - 1] == 0.0);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn thorough_sums_of_one_sign_never_turn_back_or_move_at_a_zero() {
    in_both_precisions!(sums);
}

fn survival<T: Float>(device: &Device) -> Result<()> {
    for mut random in seeds(0..1) {
        for layout in Lines::LAYOUTS {
            let mut zeros_left = 0;
            let lines =
                Lines::new::<T>(layout, |_| 1.0 - 1e-4 * weight(&mut random, &mut zeros_left));
            let products = lines.download(&lines.upload::<T>(device, 0)?.cumprod(lines.axis))?;
            for (line, products) in lines.values.iter().zip(products) {
                assert_steady(&products, -1.0, |i| line[i] == 1.0);
            }
        }
    }
    Ok(())
}

#[test]
fn thorough_products_of_probabilities_never_rise_or_move_at_a_one() {
    in_both_precisions!(survival);
}

#[test]
fn an_item_of_no_weight_is_never_drawn() {
    each_device(|device| {
        let (mut generator, len) = (Generator::seeded(1), 50_000);
        let keep = generator.uniform::<f32>(device, [len]).lt(0.5);
        let weights = keep.select(generator.uniform::<f32>(device, [len]), 0.0).eval()?;
        let totals = weights.cumsum(0).eval()?;
        assert_eq!(totals.diff(0).lt(0.0).count().item()?, 0);
        // Each total is the draw that is likeliest to land on a step that should not be there.
        let drawn = totals.searchsorted_right(totals.slice(s![..len - 99]));
        assert_eq!(weights.take(drawn).eq(0.0).count().item()?, 0);
        Ok(())
    });
}

#[test]
fn a_nan_or_an_infinity_reaches_only_the_totals_after_it() {
    each_device(|device| {
        let positions = Expr::<u32>::arange(device, 140_000);
        for special in [f32::NAN, f32::INFINITY] {
            let totals = positions.eq(70_003).select(special, 1.0).eval()?.cumsum(0).to_vec()?;
            assert!(totals[..70_003].iter().copied().eq((1..70_004).map(|total| total as f32)));
            assert!(totals[70_003..].iter().all(|total| total.to_string() == special.to_string()));
        }
        Ok(())
    });
}

#[kernel]
fn running_in_groups(weights: &[f32], totals: &mut [f32]) {
    totals[global_id(0)] = group_inclusive_sum(weights[global_id(0)]);
}

#[test]
fn a_kernels_own_scan_of_weights_never_falls() {
    each_device(|device| {
        let (mut random, mut zeros_left) = (fastrand::Rng::with_seed(0), 0);
        let size = device.limits().group_size().min(device.limits().local_bytes() / 16).min(32);
        let weights =
            Vec::from_iter((0..200 * size).map(|_| weight(&mut random, &mut zeros_left) as f32));
        let mut totals = Array::zeros(device, [weights.len()])?;
        running_in_groups(&Array::from_slice(device, &weights)?, &mut totals)
            .launch(Grid::new(weights.len()).group(size))?;
        for (weights, totals) in weights.chunks(size).zip(totals.to_vec()?.chunks(size)) {
            assert_steady(&Vec::from_iter(totals.iter().map(|&it| it.into())), 1.0, |i| {
                weights[i] == 0.0
            });
        }
        Ok(())
    });
}

#[kernel]
fn products_in_a_group(factors: &[f32], products: &mut [[f32; 2]]) {
    let factor = factors[global_id(0)];
    products[global_id(0)] = [group_inclusive_product(factor), group_product(factor)];
}

#[test]
fn a_kernels_own_product_stays_zero_after_a_zero() {
    each_device(|device| {
        let factors = Array::from_slice(device, &[2.0, -3.0, 0.0, 1.0, 1e30, 1e30, 1e30, 1e30])?;
        let mut products = Array::zeros(device, [8])?;
        products_in_a_group(&factors, &mut products).launch(Grid::new(8).group(8))?;
        assert_eq!(
            products.to_vec()?,
            [2.0, -6.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].map(|it| [it, 0.0])
        );
        Ok(())
    });
}
