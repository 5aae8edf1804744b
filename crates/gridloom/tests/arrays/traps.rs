//! Natural code that could cost far more than its result needs.

use std::collections::BTreeMap;

use gridloom::prelude::*;
use gridloom::{Profile, Result};

use crate::common::each_device;
use crate::{varied, with_room_for};

fn names(profile: &Profile) -> Vec<&str> {
    profile.commands().iter().map(|command| command.name()).collect()
}

fn cholesky(a: &Array<f32>) -> Result<Array<f32>> {
    let mut l = Array::zeros(a.device(), a.shape())?;
    for j in 0..a.shape()[0] {
        let column = a.slice(s![j.., j]) - l.slice(s![j.., ..j]).matmul(l.slice(s![j, ..j]));
        let column = column.eval()?;
        l.assign_slice(s![j.., j], &column / column.slice(s![0]).sqrt())?;
    }
    Ok(l)
}

#[test]
fn thorough_a_loop_over_shrinking_slices_takes_few_kernels() {
    each_device(|device| {
        // A handle of its own has met no other sizes.
        let device = &with_room_for(device, (64 << 20) + 17);
        let inputs = [128, 200].map(|n| {
            let x = varied(device, &[n, n])? - 1.0;
            (x.matmul(x.t()) + Expr::eye(device, n) * n as f32).eval()
        });
        let inputs = inputs.into_iter().collect::<Result<Vec<_>>>()?;
        let (factors, profile) =
            device.profile(|| inputs.iter().map(cholesky).collect::<Result<Vec<_>>>())?;
        assert!(profile.compilations() <= 15, "{} compilations", profile.compilations());
        for (a, l) in inputs.iter().zip(factors) {
            assert!((l.matmul(l.t()) - a).abs().max().item()? < 1e-3);
        }
        Ok(())
    });
}

#[test]
fn thorough_the_bits_of_a_sum_do_not_depend_on_the_sizes_met_before() {
    each_device(|device| {
        let sums = |handle: usize, widths: &mut dyn Iterator<Item = usize>| {
            let device = &with_room_for(device, (64 << 20) + handle);
            let both = |width| {
                let x = (varied(device, &[6, width])? / 3.0).eval()?;
                Ok((width, (x.sum_axis(1).to_vec()?, x.slice(s![.., 1..]).sum_axis(1).to_vec()?)))
            };
            widths.map(both).collect::<Result<BTreeMap<_, _>>>()
        };
        let widths = [7, 13, 40, 100, 333].into_iter();
        assert_eq!(sums(18, &mut widths.clone())?, sums(19, &mut widths.rev())?);
        Ok(())
    });
}

#[test]
fn a_scatter_that_is_assigned_to_its_own_array_costs_as_its_indices() {
    each_device(|device| {
        let mut a = Array::<f32>::zeros(device, [300, 100])?;
        let at = Array::from_slice(device, &[7, 29_999, 7])?;
        let (_, profile) = device.profile(|| {
            a.assign(a.scatter(&at, 1.0))?;
            a.assign(a.scatter_add(&at, a.take(&at)))
        })?;
        assert!(profile.allocated_bytes() <= 24, "{} bytes", profile.allocated_bytes());
        assert_eq!(profile.commands().len(), 4, "{:?}", names(&profile));
        assert_eq!((a.take(&at).to_vec()?, a.sum().item()?), (vec![3.0, 2.0, 3.0], 5.0));
        Ok(())
    });
}

#[test]
fn swapping_two_rows_costs_as_the_rows() {
    each_device(|device| {
        let mut a = Expr::<u32>::arange(device, 200 * 50).reshape([200, 50]).eval()?;
        let (_, profile) = device.profile(|| {
            let (top, bottom) = (a.slice(s![3]), a.slice(s![150]));
            a.assign_slice(s![3], &bottom)?;
            a.assign_slice(s![150], &top)
        })?;
        assert!(profile.allocated_bytes() <= 4 * 50 * 4, "{} bytes", profile.allocated_bytes());
        assert_eq!(a.slice(s![3..151;147, 0]).to_vec()?, [7500, 150]);
        Ok(())
    });
}

#[test]
fn a_narrow_gram_matrix_is_computed_as_a_wider_one_is() {
    each_device(|device| {
        let gram = |columns| {
            let x = varied(device, &[500, columns])?;
            device.profile(|| x.t().matmul(&x).eval()).map(|(_, profile)| profile)
        };
        assert_eq!(names(&gram(8)?), names(&gram(9)?));
        Ok(())
    });
}

#[test]
fn a_complex_product_runs_where_a_real_one_does() {
    each_device(|device| {
        let x = varied(device, &[20, 20])?;
        let z = Expr::complex(&x, x.t()).eval()?;
        let (_, real) = device.profile(|| x.matmul(&x).eval())?;
        let (_, complex) = device.profile(|| z.matmul(&z).eval())?;
        assert_eq!(names(&complex).last(), names(&real).last());
        assert!(complex.commands().len() <= 2);
        Ok(())
    });
}
