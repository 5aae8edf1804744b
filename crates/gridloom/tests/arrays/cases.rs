//! Inputs of the kinds that have broken other array libraries.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits};

use crate::common::each_device;
use crate::runs_f64;

#[test]
fn assigning_a_transpose_to_its_own_source_sees_the_old_values() {
    each_device(|device| {
        let expected: Vec<i32> = (0..128 * 128).map(|n| 129 * (n / 128 + n % 128)).collect();
        for _ in 0..3 {
            let mut a = Expr::<i32>::arange(device, 128 * 128).reshape([128, 128]).eval()?;
            a.assign(&a + a.t())?;
            assert_eq!(a.to_vec()?, expected);
        }
        Ok(())
    });
}

#[test]
fn graphs_that_differ_only_in_wiring_get_different_kernels() {
    each_device(|device| {
        let [a, b, c] = [2, 4, 7].map(|value| Array::from_slice(device, &[value]).unwrap());
        let (p, q) = (&a + &b, &a + &c);
        assert_eq!((&p * &q - &q).item()?, 45);
        assert_eq!((&p * &q - &p).item()?, 48);
        Ok(())
    });
}

#[test]
fn graphs_that_differ_only_in_input_type_get_different_kernels() {
    fn doubled<T: Real>(device: &Device, values: [T; 2]) -> gridloom::Result<Vec<f32>> {
        (Array::from_slice(device, &values)?.cast::<f32>() * 2.0).to_vec()
    }
    each_device(|device| {
        assert_eq!(doubled(device, [3i32, 9])?, [6.0, 18.0]);
        assert_eq!(doubled(device, [3u16, 9])?, [6.0, 18.0]);
        assert_eq!(doubled(device, [3i8, -9])?, [6.0, -18.0]);
        Ok(())
    });
}

#[test]
fn scalars_keep_every_bit_and_never_compile() {
    fn check<T: Float>(device: &Device, awkward: T) -> gridloom::Result<()> {
        let ones = Array::from_slice(device, &[T::ONE; 3])?;
        let ((), first) = device.profile(|| {
            assert_eq!((&ones * awkward).to_vec()?, [awkward; 3]);
            Ok(())
        })?;
        let ((), rest) = device.profile(|| {
            for scalar in (0..1000).map(|n| T::of(n) * awkward) {
                assert_eq!((&ones * scalar).to_vec()?, [scalar; 3]);
            }
            Ok(())
        })?;
        // Another test may have compiled it already.
        assert!(first.compilations() <= 1);
        assert_eq!(rest.compilations(), 0);
        Ok(())
    }
    each_device(|device| {
        check(device, 1.0f32 / 3.0)?;
        if runs_f64(device) { check(device, 1.0 + f64::EPSILON) } else { Ok(()) }
    });
}

#[test]
fn one_unevaluated_node_can_be_both_a_row_and_a_column() {
    each_device(|device| {
        let c = Expr::<i32>::arange(device, 3) + 1;
        let table = c.insert_axis(1).square() + c.insert_axis(0).square();
        assert_eq!(table.to_vec()?, [2, 5, 10, 5, 8, 13, 10, 13, 18]);
        Ok(())
    });
}

#[test]
fn outputs_of_different_shapes_evaluate_together() {
    each_device(|device| {
        let (matrix, row) =
            eval((Expr::full(device, [3, 4], 1) * 2, Expr::full(device, [4], 1) * 5))?;
        assert_eq!((matrix.shape(), matrix.to_vec()?), (&[3, 4][..], vec![2; 12]));
        assert_eq!((row.shape(), row.to_vec()?), (&[4][..], vec![5; 4]));
        Ok(())
    });
}

#[test]
fn reversed_views_fuse_correctly() {
    each_device(|device| {
        let a = Array::from_slice(device, &[1, 2, 3, 4, 5])?;
        assert_eq!((a.slice(s![..;-1]) * 3).to_vec()?, [15, 12, 9, 6, 3]);
        let wider = Array::from_slice(device, &[0, 0, 1, 2, 3, 4, 5, 0, 0])?;
        assert_eq!((wider.slice(s![1..-1]).slice(s![1..6;-1]) * 3).to_vec()?, [15, 12, 9, 6, 3]);
        Ok(())
    });
}

#[test]
fn empty_reductions_give_identities_or_errors() {
    each_device(|device| {
        let nothing = Array::<f32>::zeros(device, [0])?;
        assert_eq!((nothing.sum().item()?, nothing.product().item()?), (0.0, 1.0));
        let no_rows = Array::<f32>::zeros(device, [0, 3])?;
        assert_eq!(no_rows.sum_axis(0).to_vec()?, [0.0; 3]);
        assert!(no_rows.max_axis(1).to_vec()?.is_empty());
        assert_eq!(nothing.max().item().unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(nothing.argmin().item().unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!((Array::from_slice(device, &[1, 2])? + 1).to_vec()?, [2, 3]);
        Ok(())
    });
}

#[test]
fn a_shape_that_overflows_is_refused_at_once() {
    each_device(|device| {
        let shape = [1 << 32, 1 << 32, 4];
        assert_eq!(Array::<u8>::zeros(device, shape).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(Expr::full(device, shape, 1u8).len().unwrap_err().kind(), ErrorKind::Limit);
        let (column, row) =
            (Expr::full(device, [1 << 40, 1], 1u8), Expr::full(device, [1 << 40], 1u8));
        assert_eq!((column + row).sum().item().unwrap_err().kind(), ErrorKind::Limit);
        Ok(())
    });
}

#[test]
#[ignore = "takes 2 GiB of each device"]
fn needs_memory_positions_beyond_32_bits_are_exact() {
    each_device(|device| {
        let mut ones = Expr::full(device, [(1 << 31) + 5], 1u8).eval()?;
        ones.assign_slice(s![-1], 2)?;
        assert_eq!((ones.sum().item()?, ones.argmax().item()?), (2_147_483_654, 2_147_483_652));
        Ok(())
    });
}

#[test]
fn thorough_a_very_long_chain_builds_drops_and_runs_on_a_small_stack() {
    each_device(|device| {
        let zero = Array::from_slice(device, &[0])?;
        let work = move || {
            let chain = || (0..200_000).fold(Expr::clone(&zero), |total, _| total + 1);
            drop(chain());
            chain().item()
        };
        let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(work)?;
        assert_eq!(thread.join().unwrap()?, 200_000);
        Ok(())
    });
}

#[test]
fn many_inputs_are_cut_to_fit_a_small_parameter_limit() {
    each_device(|device| {
        let device = device.limited_to(&Limits::profile("opencl-embedded")?);
        assert_eq!(device.limits().parameter_bytes(), 256);
        let mut total = Expr::full(&device, [5], 0);
        for _ in 0..600 {
            total += Array::from_slice(&device, &[1; 5])?;
        }
        assert_eq!(total.to_vec()?, [600; 5]);
        Ok(())
    });
}

#[test]
fn strides_that_overflow_the_parameters_still_reach_the_kernel() {
    each_device(|device| {
        let device = device.limited_to(&Limits::profile("opencl-embedded")?);
        let a = Expr::<u32>::arange(&device, 1 << 10).reshape([2; 10]).eval()?;
        let turned = |by: usize| {
            a.permuted_axes((0..10).map(|axis| (9 - axis + by) % 10).collect::<Vec<_>>())
        };
        let mut expected = vec![0; 1 << 10];
        for by in 0..6 {
            expected.iter_mut().zip(turned(by).to_vec()?).for_each(|(sum, term)| *sum += term);
        }
        assert_eq!((1..6).map(turned).fold(turned(0), |sum, next| sum + next).to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn extremes_take_the_first_nan_or_the_first_tie() {
    each_device(|device| {
        let with_nan = Array::from_slice(device, &[f32::NAN, 4.0, f32::NAN, -2.0, 7.0])?;
        assert!(with_nan.min().item()?.is_nan());
        assert_eq!(with_nan.argmin().item()?, 0);
        assert_eq!(Array::from_slice(device, &[1, 8, 9, 1])?.argmin().item()?, 0);

        // Long enough for several items, and for several groups, to hold a candidate each.
        let mut long = Expr::full(device, [70_001], f32::INFINITY).eval()?;
        assert_eq!(long.argmin().item()?, 0);
        long.assign_slice(s![333..;4099], -1.0)?;
        assert_eq!(long.argmin().item()?, 333);
        long.assign_slice(s![40_007..;257], f32::NAN)?;
        assert_eq!(long.argmin().item()?, 40_007);
        Ok(())
    });
}

#[test]
fn a_scan_keeps_each_total_past_the_next_collective() {
    each_device(|device| {
        let totals = Expr::<u32>::arange(device, 150).eval()?.cumsum(0);
        assert!(totals.to_vec()?.into_iter().eq((0..150).map(|n| n * (n + 1) / 2)));
        Ok(())
    });
}

#[test]
fn bad_integer_divisions_are_faults() {
    each_device(|device| {
        let (seven, zero) =
            (Array::from_slice(device, &[7u32])?, Array::from_slice(device, &[0u32])?);
        let (least, minus_one) =
            (Array::from_slice(device, &[i32::MIN])?, Array::from_slice(device, &[-1])?);
        let errors = [
            (&seven / &zero).item().unwrap_err(),
            (&seven % &zero).item().unwrap_err(),
            (&seven / 0).item().unwrap_err(),
            (&least / &minus_one).item().unwrap_err(),
            (&least / -1).item().unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Fault; 5]);
        assert_eq!((&seven / 2).item()?, 3);
        Ok(())
    });
}

#[test]
fn thorough_long_float_sums_do_not_stall() {
    each_device(|device| {
        let mut ones = Expr::full(device, [1 << 25, 2], 1.0f32);
        if device.limits().allocation_bytes() < 4 * ones.len()? {
            assert_eq!(ones.eval().unwrap_err().kind(), ErrorKind::Limit);
        } else {
            ones = ones.eval()?.into();
        }
        assert_eq!(ones.flatten().slice(s![..1 << 25]).sum().item()?, 33_554_432.0);
        assert_eq!(ones.sum_axis(0).to_vec()?, [33_554_432.0; 2]);
        Ok(())
    });
}

#[test]
fn thorough_summing_an_axis_of_one_keeps_every_element() {
    each_device(|device| {
        for (shape, axis) in [([1, 600_000], 0), ([600_000, 1], 1)] {
            let ones = Expr::full(device, shape, 1.0f32).eval()?;
            assert_eq!(ones.sum_axis(axis).to_vec()?, vec![1.0; 600_000]);
        }
        Ok(())
    });
}
