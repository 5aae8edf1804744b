//! Updates in place, sliding windows, segments and scans with the user's own operator.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::with_room_for;

/// Two steps of `y = a * y + b` as one.
#[device_fn]
fn compose(earlier: [f32; 2], later: [f32; 2]) -> [f32; 2] {
    [earlier[0] * later[0], earlier[1] * later[0] + later[1]]
}

#[test]
fn each_new_spelling_gives_its_result() {
    each_device(|device| {
        let at = Array::from_slice(device, &[3u32, 0, 3])?;
        let values = Array::from_slice(device, &[5.0f32, 6.0, 7.0])?;

        // Each costs as much as its indices, whatever the size of `a`.
        let mut a = Array::<f32>::zeros(device, [5])?;
        a.assign_at(&at, &values)?;
        a.add_at(&at, 1.0)?;
        a.min_at(&at, &values * 1.5)?;
        assert_eq!(a.to_vec()?, [7.0, 0.0, 0.0, 7.5, 0.0]);
        assert_eq!(a.scatter_max(&at, &values + 2.0).to_vec()?, [8.0, 0.0, 0.0, 9.0, 0.0]);

        // A view: the axis counts the windows, and a new last axis runs along each.
        let x = Expr::<i32>::arange(device, 7);
        let frames = x.windows(0, 3, 2);
        assert_eq!(frames.shape()?, [3, 3]);
        assert_eq!(frames.sum_axis(1).to_vec()?, [3, 9, 15]);
        assert_eq!(
            x.slice(s![..3]).pad([(2, 1)], Padding::Symmetric).to_vec()?,
            [1, 0, 0, 1, 2, 2]
        );

        let starts = Array::from_slice(device, &[0u32, 2, 2, 7])?;
        assert_eq!(x.sum_segments(&starts).to_vec()?, [1, 0, 20]);

        let steps = Array::from_slice(device, &[[0.5f32, 4.0], [0.5, 1.0], [2.0, 1.0]])?;
        assert_eq!(
            steps.scan_with(0, compose::map).to_vec()?,
            [[0.5, 4.0], [0.25, 3.0], [0.5, 7.0]]
        );
        Ok(())
    });
}

#[test]
fn an_update_leaves_other_holders_of_the_array_alone() {
    each_device(|device| {
        let mut a = Array::from_slice(device, &[1, 0, 3])?;
        let (clone, doubled) = (a.clone(), &a * 2);
        a.assign_at(a.slice(s![..2]), 9)?;
        assert_eq!(
            [a.to_vec()?, clone.to_vec()?, doubled.to_vec()?],
            [[9, 9, 3], [1, 0, 3], [2, 0, 6]]
        );

        let mut table = Array::<i32>::zeros(device, [2, 3])?;
        let mut row = table.window_mut(s![1])?;
        row.add_at(clone.minimum(2), 5)?;
        *row += 1;
        drop(row);
        assert_eq!(table.to_vec()?, [0, 0, 0, 6, 6, 6]);
        Ok(())
    });
}

#[test]
fn an_index_out_of_range_changes_no_other_element() {
    each_device(|device| {
        for count in [1, 100] {
            let mut a = Array::from_slice(device, &[1.0f32, 2.0])?;
            let beyond = Expr::full(device, [count], -1);
            a.assign_at(&beyond, 7.0)?;
            a.add_at(&beyond, 7.0)?;
            a.max_at(&beyond, 7.0)?;
            assert!(a.take_fault().unwrap().to_string().contains("index -1"));
            assert_eq!(a.to_vec()?, [1.0, 2.0]);
        }
        Ok(())
    });
}

#[test]
fn operators_assign_in_place() {
    each_device(|device| {
        let (mut a, b) = (Array::from_slice(device, &[6, 8])?, Array::from_slice(device, &[1, 2])?);
        let ((), profile) = device.profile(|| -> Result<()> {
            a += &b;
            a *= 3;
            a -= &b * 2;
            a >>= 1;
            Ok(())
        })?;
        assert_eq!((a.to_vec()?, profile.allocated_bytes()), (vec![9, 13], 0));
        Ok(())
    });
}

#[test]
fn an_operator_that_fails_leaves_a_fault_and_the_elements() {
    each_device(|device| {
        let device = &with_room_for(device, 20);
        let mut a = Array::from_slice(device, &[1, 2, 3])?;
        let clone = a.clone();
        a += Expr::ones(device, [2]);
        let error = a.to_vec().unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains(file!()), "{error}");
        assert_eq!(clone.to_vec()?, [1, 2, 3]);

        // There is no room for a copy, and the first fault stays.
        a += 1;
        assert_eq!(a.take_fault().map(|fault| fault.kind()), Some(ErrorKind::Shape));
        assert_eq!(a.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
fn a_stray_index_loses_only_its_own_value() {
    each_device(|device| {
        for (count, columns) in [(4, 1), (4, 2), (1000, 1)] {
            let indices = Expr::<i32>::arange(device, count).eq(1).select(-1, 0);
            let mut totals = Array::<i32>::zeros(device, [3, columns])?;
            totals.add_at_axis(0, indices, 1)?;
            assert!(totals.take_fault().is_some_and(|it| it.kind() == ErrorKind::Fault));
            assert_eq!(totals.to_vec()?[0], count as i32 - 1);
        }
        Ok(())
    });
}

#[test]
fn a_few_small_values_are_summed_before_they_meet_a_large_element() {
    each_device(|device| {
        let large = Array::from_slice(device, &[16_777_216.0f32, 5.0])?;
        let sums = large.scatter_add(Expr::<u32>::zeros(device, [32]), 1.0);
        assert_eq!(sums.to_vec()?, [16_777_248.0, 5.0]);
        Ok(())
    });
}
