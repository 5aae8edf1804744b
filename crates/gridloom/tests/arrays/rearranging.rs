//! What rearrangements cost, and how they fault. Their values are tested against NumPy.

use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind, Result};

use crate::common::each_device;
use crate::{count, varied};

#[test]
fn thorough_rearrangements_fuse_with_the_work_around_them() {
    each_device(|device| {
        let a = varied(device, &[6, 7])? * 2.0;
        let rearranged = [
            a.flip(0).roll(1, 3).tile([2, 1]).diff(0),
            a.triu(1).diagonal(2),
            a.pad([(1, 1), (2, 2)], Padding::Reflect),
            a.pad([(1, 1), (2, 2)], Padding::Constant(0.0)),
            Expr::concatenate(1, [&a, &a.slice(s![.., ..2])]),
            Expr::stack(0, [&a, &a.flip(1)]),
        ];
        for (number, expr) in rearranged.into_iter().enumerate() {
            let (_, profile) = device.profile(|| (expr + 1.0).eval())?;
            assert_eq!(count(&profile, CommandKind::Kernel), 1, "expression {number}");
        }
        Ok(())
    });
}

#[test]
fn thorough_many_parts_are_copied_several_at_a_time() {
    each_device(|device| {
        let parts =
            (0..500).map(|i| Array::from_slice(device, &[i, -i])).collect::<Result<Vec<_>>>()?;
        for axis in [0, 1] {
            let (joined, profile) = device.profile(|| Expr::stack(axis, &parts).eval())?;
            assert!(profile.commands().len() <= 500 / 2);
            assert!(profile.compilations() <= 2);
            let halves = if axis == 0 { joined.t() } else { joined.into() };
            assert!(halves.to_vec()?.into_iter().eq((0..500).chain((-499..=0).rev())));
        }
        Ok(())
    });
}

#[test]
fn thorough_rearrangements_keep_the_faults_of_what_they_use_and_invent_none() {
    each_device(|device| {
        let q = 12 / Array::from_shape(device, [2, 2], &[1i32, 0, 3, 4])?;
        let row = q.slice(s![1..]);
        assert_eq!(q.diagonal(0).to_vec()?, [12, 3]);
        assert_eq!(q.flatten().roll(0, 2).slice(s![..3]).to_vec()?, [4, 3, 12]);
        assert_eq!(q.tile([2, 1]).slice(s![1..;2]).to_vec()?, [4, 3, 4, 3]);
        assert_eq!(row.pad([(0, 0), (1, 1)], Padding::Constant(0)).to_vec()?, [0, 4, 3, 0]);
        assert_eq!(Expr::concatenate(1, [&row, &row]).to_vec()?, [4, 3, 4, 3]);
        let faulting = [
            q.roll(1, 1),
            q.triu(0),
            q.pad([(1, 0), (0, 0)], Padding::Edge),
            Expr::concatenate(0, [&row, &q]),
            Expr::concatenate(0, [&q, &row, &row, &row, &row]),
            Expr::concatenate(1, [&q, &q, &q, &q, &q]),
            row.take_along_axis(1, Expr::full(device, [1, 1], 2)),
        ];
        for (number, expr) in faulting.into_iter().enumerate() {
            assert_eq!(expr.to_vec().unwrap_err().kind(), ErrorKind::Fault, "expression {number}");
        }
        Ok(())
    });
}

#[test]
fn a_bad_rearrangement_is_an_error_that_names_its_line() {
    let a = Expr::<f32>::ones(&Device::cpu(), [2, 3]);
    let mistakes = [
        a.flip(2),
        a.roll(2, 1),
        a.diff(2),
        a.windows(2, 1, 1),
        a.windows(1, 4, 1),
        a.windows(1, 2, 0),
        a.scan_with(2, |a, b| a + b),
        a.sum_segments(a.cast::<u32>()),
        a.tile([usize::MAX, 2]),
        a.flatten().triu(0),
        a.pad([(1, 1)], Padding::Edge),
        a.pad([(usize::MAX, 1), (0, 0)], Padding::Wrap),
        Expr::concatenate(0, [&a, &a.t()]),
        Expr::stack(3, [&a]),
        Expr::concatenate(0, [&a, &a.slice(s![..0]).flip(2)]),
        a.take_along_axis(0, a.t().cast::<u32>()),
        a.var_axis(2, 0),
        a.dot(&a),
    ];
    for (number, mistake) in mistakes.into_iter().enumerate() {
        let message = mistake.eval().unwrap_err().to_string();
        assert_eq!(message.matches("written at").count(), 1, "{number}: {message}");
        assert!(message.contains("rearranging.rs"), "{number}: {message}");
    }
}

#[test]
fn thorough_a_long_chain_of_rearrangements_is_cut_into_kernels() {
    each_device(|device| {
        let quotients = Array::from_slice(device, &[2, 4, 6, 8, 10, 12])? / 2;
        let rolled = (0..6001).fold(quotients.clone(), |x, _| x.roll(0, 1));
        assert_eq!(rolled.to_vec()?, [6, 1, 2, 3, 4, 5]);
        let shuffled = (0..4000).fold(quotients, |x, _| x.reshape([2, 3]).t().flatten());
        assert_eq!(shuffled.to_vec()?, [1, 2, 3, 4, 5, 6]);
        Ok(())
    });
}

#[test]
fn thorough_rolled_work_that_can_fault_is_shared_and_faults_only_where_shown() {
    each_device(|device| {
        let made_expensive = |cheap: Expr<i32>| (0..40).fold(cheap, |same, _| same + 0);
        let mut x = Expr::from(Array::from_slice(device, &[8; 7])?);
        for _ in 0..30 {
            x = made_expensive((x.roll(0, 1) + x.roll(0, -1)) / 2);
        }
        assert_eq!(x.to_vec()?, [8; 7]);

        let expensive = made_expensive(6 / Array::from_slice(device, &[0i32, 1, 2, 3])?);
        let (part, rolled) = (expensive.slice(s![1..]), expensive.roll(0, -1).slice(s![..3]));
        assert_eq!((part.roll(0, 1) + part.roll(0, 0) + rolled).to_vec()?, [14, 12, 7]);
        assert_eq!(expensive.roll(0, 1).to_vec().unwrap_err().kind(), ErrorKind::Fault);
        Ok(())
    });
}
