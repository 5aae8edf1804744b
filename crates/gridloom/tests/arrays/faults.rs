//! Whether an expression faults never depends on how it is fused.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;

/// `12 / [0, 1, 2, 3, 4, 6]`, made expensive enough that the fuser would rather store it.
fn faulting_first(device: &Device) -> gridloom::Result<Expr<i32>> {
    let divisors = Array::from_slice(device, &[0, 1, 2, 3, 4, 6])?;
    Ok((0..40).fold(12 / divisors, |same, _| same + 0))
}

#[test]
fn a_fault_names_the_line_of_the_operator() {
    each_device(|device| {
        let zero = Array::from_slice(device, &[0i32])?;
        let (quotient, line) = (1 / &zero, line!());
        let message = quotient.item().unwrap_err().to_string();
        assert!(message.contains(&format!("faults.rs:{line}")), "{message}");
        Ok(())
    });
}

#[test]
fn a_fault_in_a_method_names_the_line_that_called_it() {
    each_device(|device| {
        let (zero, below) = (Array::from_slice(device, &[0])?, Array::from_slice(device, &[-1])?);
        for (faulty, line) in [
            (&below % &zero, line!()),
            (i32::MIN / &below, line!()),
            (below.div_euclid(&zero), line!()),
            (below.rem_euclid(&zero), line!()),
            (below.wrapping_div(&zero), line!()),
            (below.wrapping_rem(&zero), line!()),
            (below.isqrt(), line!()),
            (zero.ilog2().cast(), line!()),
            (zero.ilog10().cast(), line!()),
            (zero.take(&below), line!()),
            (zero.scatter(&below, 1), line!()),
            (below.bincount(2).cast(), line!()),
        ] {
            let message = faulty.to_vec().unwrap_err().to_string();
            assert!(message.contains(&format!("faults.rs:{line}:")), "{message}");
            assert!(!message.contains("gridloom/src"), "{message}");
        }
        Ok(())
    });
}

#[test]
fn elements_that_a_view_discards_never_fault() {
    each_device(|device| {
        let q = faulting_first(device)?;
        assert_eq!((q.slice(s![1..-1]) + q.slice(s![2..])).to_vec()?, [18, 10, 7, 5]);
        assert_eq!(q.reshape([2, 3]).sum_axis(1).slice(s![1]).item()?, 9);
        assert_eq!(q.reshape([2, 3]).t().flatten().slice(s![1..]).to_vec()?, [4, 12, 3, 6, 2]);
        assert!((q.insert_axis(0) + Array::zeros(device, [0, 1])?).to_vec()?.is_empty());
        assert_eq!(q.slice(s![..2]).to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn elements_that_a_gather_or_a_join_leaves_out_never_fault() {
    each_device(|device| {
        let (q, sound) = (faulting_first(device)?, Array::from_slice(device, &[7, 8])?);
        let picks = Array::from_slice(device, &[5, 1, 0])?;
        let square = q.slice(s![..4]).reshape([2, 2]);
        // Each has its fault, and nothing else, in the part that the slice cuts off.
        let cases = [
            (q.take(&picks), s![..2], vec![2, 12]),
            (Expr::concatenate(0, [&sound, &q]), s![..2], vec![7, 8]),
            (Expr::concatenate(0, [&q, &sound]), s![5..], vec![2, 7, 8]),
            (Expr::concatenate(0, [&q, &sound, &sound, &sound, &sound]), s![5..7], vec![2, 7]),
            (square.pad([(1, 0), (0, 0)], Padding::Constant(9)).flatten(), s![..2], vec![9, 9]),
            (q.pad([(2, 1)], Padding::Reflect), s![..2], vec![6, 12]),
            (square.sum_axis(1).cast().take(&(&picks % 2)), s![..2], vec![10, 10]),
        ];
        for (whole, part, expected) in cases {
            assert_eq!(whole.slice(part).to_vec()?, expected);
            assert!(whole.to_vec().unwrap_err().to_string().contains("by zero"));
        }
        assert_eq!(square.triu(1).to_vec()?, [0, 12, 0, 0]);
        assert_eq!(square.tril(0).to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn a_fault_keeps_its_message_through_gathers_and_reductions() {
    each_device(|device| {
        let table = Array::from_slice(device, &[5i32, 0, 7])?;
        let mut indices = vec![0; 3 * 700];
        (indices[1000], indices[2000]) = (57, 1);
        let indices = Array::from_slice(device, &indices)?;
        let (taken, taken_on) = (table.take(&indices), line!());
        let (divided, divided_on) = (35 / taken, line!());
        let rows = divided.reshape([3, 700]).max_axis(1).pad([(1, 1)], Padding::Edge);
        let row = |row: u32| rows.take(Expr::full(device, [], row + 1)).item();
        assert_eq!(row(0)?, 7);
        for (faulty, words, line) in [
            (1, "index 57 is out of bounds for `take` of length 3", taken_on),
            (2, "by zero", divided_on),
        ] {
            let message = row(faulty).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
            assert!(message.contains(&format!("faults.rs:{line}")), "{message}");
        }
        Ok(())
    });
}

#[test]
fn a_loop_ends_after_a_fault_that_is_left_out() {
    #[device_fn]
    fn steps_to_100(divisor: u32) -> u32 {
        let (mut total, mut steps) = (0, 0);
        while total < 100 {
            total += 50 / divisor;
            steps += 1;
        }
        steps
    }
    each_device(|device| {
        let steps = steps_to_100::map(Array::from_slice(device, &[0, 5])?);
        let picks = Array::from_slice(device, &[1; 9])?;
        assert_eq!(steps.take(&picks).to_vec()?, [10; 9]);
        Ok(())
    });
}

#[test]
fn thorough_a_stencil_that_can_fault_grows_with_its_steps_alone() {
    each_device(|device| {
        let mut heat: Expr<i32> = Array::from_slice(device, &[300; 8])?.into();
        for _ in 0..24 {
            let padded = heat.pad([(1, 1)], Padding::Edge);
            heat = (padded.slice(s![..-2]) + padded.slice(s![2..]) + heat) / 3;
        }
        assert_eq!(heat.to_vec()?, [300; 8]);
        Ok(())
    });
}

#[test]
fn thorough_discarded_elements_stay_discarded_across_a_cut() {
    each_device(|device| {
        let long = (0..3000).fold(faulting_first(device)?, |total, _| total + 1);
        assert_eq!(long.slice(s![1..;2]).to_vec()?, [3012, 3004, 3002]);
        Ok(())
    });
}

#[test]
fn the_end_of_a_ragged_tile_invents_no_fault() {
    each_device(|device| {
        for len in [77, 1031] {
            let ones = Array::from_slice(device, &vec![1u32; len])?;
            assert_eq!((5 / &ones).sum().item()?, 5 * len as u64);
        }
        Ok(())
    });
}

#[test]
fn select_computes_both_arms() {
    each_device(|device| {
        let divisors = Array::from_slice(device, &[0i32, 2])?;
        let guarded = divisors.ne(0).select(4 / &divisors, 0);
        assert_eq!(guarded.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}

#[test]
fn a_fault_stays_with_its_data_until_taken_or_overwritten() {
    each_device(|device| {
        let divisors = Array::from_slice(device, &[0i32, 2])?;
        let (mut taken, mut overwritten) = ((4 / &divisors).eval()?, (4 / &divisors).eval()?);
        assert_eq!((&taken + 1).to_vec().unwrap_err().kind(), ErrorKind::Fault);
        assert_eq!(taken.take_fault().map(|error| error.kind()), Some(ErrorKind::Fault));
        assert_eq!(taken.to_vec()?, [0, 2]);

        overwritten.assign(&overwritten * 2)?;
        overwritten.assign_slice(s![0], 1)?;
        assert_eq!(overwritten.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        overwritten.assign(&divisors + 1)?;
        assert_eq!(overwritten.to_vec()?, [1, 3]);
        Ok(())
    });
}

#[test]
fn take_faults_on_an_index_out_of_range_and_names_it() {
    each_device(|device| {
        let indices = Array::from_slice(device, &[2, 57])?;
        for source in [Array::from_slice(device, &[5, 6, 7])?.into(), Expr::full(device, [3], 5)] {
            let error = source.take(&indices).to_vec().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Fault);
            assert!(error.to_string().contains("57"), "{error}");
            assert!(source.take(&indices).slice(s![0]).item().is_ok());
            assert!(source.take(&-&indices).to_vec().unwrap_err().to_string().contains("negative"));
        }
        Ok(())
    });
}

#[test]
fn thorough_take_stays_in_bounds_when_a_fault_cuts_its_indices_short() {
    each_device(|device| {
        // Dear, repeated indices are stored, by a kernel that leaves its row at the fault.
        let shape = [2, 9000];
        let mut divisors = Expr::<i32>::ones(device, shape).eval()?;
        divisors.assign_slice(s![0, 0], 0)?;
        let indices = divisors.max_axis(1).insert_axis(1) / &divisors;
        let indices = (0..300).fold(indices, |same, _| same + 0);
        let table = Array::from_shape(device, [16, 2], &[7u8; 32])?;

        // This is what the pool's memory holds where no index is stored.
        drop(Expr::full(device, shape, 0x5fff_fff0u64).eval()?);
        let mut taken = table.take_axis(1, &indices).eval()?;
        assert_eq!(taken.take_fault().map(|error| error.kind()), Some(ErrorKind::Fault));
        assert_eq!(taken.slice(s![.., 1]).ne(7).count().item()?, 0);
        Ok(())
    });
}
