//! How many kernels an expression takes, and how much memory.

use gridloom::prelude::*;
use gridloom::{CommandKind, Outputs};

use crate::common::each_device;
use crate::host::Host;
use crate::{count, varied};

/// The number of kernels, and the bytes that they needed.
fn cost_of(device: &Device, outputs: impl Outputs) -> gridloom::Result<(usize, usize)> {
    let (_, profile) = device.profile(|| eval(outputs))?;
    assert_eq!(count(&profile, CommandKind::Kernel), profile.commands().len());
    Ok((profile.commands().len(), profile.allocated_bytes()))
}

#[test]
fn triad_is_one_kernel() {
    each_device(|device| {
        let (b, c) = (varied(device, &[1000])?, varied(device, &[1000])?);
        assert_eq!(cost_of(device, &b + 3.0 * &c)?, (1, 4000));
        Ok(())
    });
}

#[test]
fn black_scholes_is_one_kernel_for_both_prices() {
    each_device(|device| {
        let [spot, strike, years] = [(); 3].map(|()| varied(device, &[1000]).unwrap());
        let spread = 0.3 * years.sqrt();
        let d1 = ((&spot / &strike).ln() + 0.065 * &years) / &spread;
        let cdf = |d: &Expr<f32>| 0.5 + 0.5 * (d * std::f32::consts::FRAC_1_SQRT_2).erf();
        let discounted = &strike * (-0.02f32 * &years).exp();
        let call = &spot * cdf(&d1) - &discounted * cdf(&(&d1 - spread));
        let put = &call - &spot + discounted;
        assert_eq!(cost_of(device, (call, put))?, (1, 8000));
        Ok(())
    });
}

#[test]
fn a_stencil_is_one_kernel() {
    each_device(|device| {
        let u = varied(device, &[42, 52])?;
        let vertical = u.slice(s![..-2, 1..-1]) + u.slice(s![2.., 1..-1]);
        let mean = 0.25 * (vertical + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]));
        assert_eq!(cost_of(device, mean)?, (1, 40 * 50 * 4));
        Ok(())
    });
}

#[test]
fn thorough_a_distance_stores_no_temporary() {
    each_device(|device| {
        let len = 1 << 20;
        let (x, y) = (varied(device, &[len])?, varied(device, &[len])?);
        let (kernels, bytes) = cost_of(device, (&x - &y).square().sum().sqrt())?;
        assert!(kernels <= 2, "{kernels} kernels");
        assert!(bytes < 4 * len / 100, "{bytes} bytes");
        Ok(())
    });
}

#[test]
fn rows_are_normalised_in_one_kernel() {
    each_device(|device| {
        for shape in [[300, 3], [20, 100], [8, 512]] {
            let x = varied(device, &shape)?;
            let e = (&x - x.max_axis(1).insert_axis(1)).exp();
            let softmax = &e / e.sum_axis(1).insert_axis(1);
            assert_eq!(cost_of(device, &softmax)?, (1, 4 * x.len()), "{shape:?}");
            assert!((softmax.sum().item()? / shape[0] as f32 - 1.0).abs() < 1e-5);

            let centred = &x - x.mean_axis(1).insert_axis(1);
            let spread = (centred.square().mean_axis(1).insert_axis(1) + 1e-5).sqrt();
            assert_eq!(cost_of(device, centred / spread)?, (1, 4 * x.len()), "{shape:?}");
        }
        Ok(())
    });
}

#[test]
fn a_short_reduction_inside_another_is_a_loop() {
    each_device(|device| {
        let (points, centres) = (varied(device, &[500, 3])?, varied(device, &[16, 3])?);
        let nearest = (points.insert_axis(1) - &centres).square().sum_axis(2).argmin_axis(1);
        assert_eq!(cost_of(device, nearest)?, (1, 500 * 8));
        Ok(())
    });
}

#[test]
fn thorough_reductions_of_one_input_share_their_kernels() {
    each_device(|device| {
        let x = varied(device, &[1 << 20])?.exp();
        let alone = cost_of(device, x.sum())?.0;
        assert_eq!(cost_of(device, (x.sum(), x.max(), x.argmin()))?.0, alone);
        Ok(())
    });
}

#[test]
fn repeated_stencils_are_stored_rather_than_multiplied() {
    each_device(|device| {
        let mut u = Expr::<i32>::arange(device, 100).eval()? * 2;
        for _ in 0..40 {
            u = (u.slice(s![..-1]) + u.slice(s![1..])) / 2;
        }
        // A kernel takes a few steps, until their overlap costs more than a store.
        assert_eq!(cost_of(device, &u)?, (6, 465 * 4));
        assert_eq!(u.to_vec()?, (0..60).map(|i| 2 * i + 40).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn bytes_that_are_loaded_as_vectors_keep_their_signs() {
    each_device(|device| {
        let [a, b] = [7, 90].map(|step| Vec::from_iter((0..1 << 16).map(|i| (i * step / 3) as i8)));
        let difference = Array::from_slice(device, &a)? - Array::from_slice(device, &b)?;
        let expected = a.iter().zip(b).map(|(a, b)| a.wrapping_sub(b).max(-7));
        assert!(difference.maximum(-7).to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}

#[test]
fn thorough_a_result_is_ready_for_an_earlier_kernel_that_starts_from_it() {
    each_device(|device| {
        let len = 1 << 20;
        let raised = Expr::<i32>::arange(device, len as usize).eval()? + 1;
        // This is cheap, so both the maximum's kernel and the last one compute it.
        let doubled = &raised * 2;
        let (raised, shifted) = eval((&raised, doubled.max() - &doubled))?;
        assert!(raised.to_vec()?.into_iter().eq(1..=len));
        assert!(shifted.to_vec()?.into_iter().eq((0..len).rev().map(|i| 2 * i)));
        Ok(())
    });
}

#[test]
fn thorough_a_long_reduction_is_finished_before_a_scan_of_the_same_rows_uses_it() {
    each_device(|device| {
        let small = device.limited_to(&device.limits().with_group_size(64).with_local_bytes(1024));
        for (device, len) in
            [device, &small].into_iter().flat_map(|it| [(it, 70_000), (it, 300_000)])
        {
            let x = Expr::<i64>::arange(device, 3 * len).reshape([3, len]).eval()?;
            let totals = (x.max_axis(1).insert_axis(1) - &x).cumsum(1);
            let triangle = (len * (len - 1) / 2) as i64;
            assert_eq!(totals.eval()?.slice(s![.., -1]).to_vec()?, [triangle; 3], "{len}");
        }
        Ok(())
    });
}

#[test]
fn thorough_a_scan_computes_its_input_as_it_goes() {
    each_device(|device| {
        let len = 1 << 20;
        let totals = (varied(device, &[len])? * 2.0).floor().cumsum(0);
        // There are two totals for each chunk that a group holds, so small groups take more.
        let percent = if device.limits().group_size() < 256 { 7 } else { 1 };
        assert!(cost_of(device, &totals)?.1 < 4 * len + 4 * len * percent / 100);
        let mut total = 0.0;
        let expected = varied(device, &[len])?.to_vec()?.into_iter().map(|x| {
            total += (2.0 * x).floor();
            total
        });
        assert!(totals.to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}

#[test]
fn thorough_patches_cover_transposes_and_stencils_of_any_size() {
    each_device(|device| {
        for shape in [[1, 260, 324], [2, 211, 167]] {
            let a = varied(device, &shape)?;
            let host = Host { shape: shape.to_vec(), values: a.to_vec()? };
            let turned = host.permute(&[0, 2, 1]);
            let sum = a.permuted_axes([0, 2, 1]) + a.reshape(&turned.shape);
            assert_eq!(
                sum.to_vec()?,
                turned.zip(&host.reshape(&turned.shape), |a, b| a + b).values
            );

            let rows = |from| host.take(1, &Vec::from_iter(from..from + shape[1] - 2));
            let rise = a.slice(s![.., 2..]) - a.slice(s![.., ..-2]);
            assert_eq!(rise.to_vec()?, rows(2).zip(&rows(0), |a, b| a - b).values);
        }
        Ok(())
    });
}

#[test]
fn new_lengths_and_offsets_reuse_a_kernel() {
    each_device(|device| {
        let a = varied(device, &[900])?;
        let shifted = |from: usize| (a.slice(s![from..]).sqrt() - a.slice(s![..900 - from])).eval();
        shifted(1)?;
        let (_, profile) =
            device.profile(|| (2..200).map(shifted).collect::<gridloom::Result<Vec<_>>>())?;
        assert_eq!((count(&profile, CommandKind::Kernel), profile.compilations()), (198, 0));
        Ok(())
    });
}
