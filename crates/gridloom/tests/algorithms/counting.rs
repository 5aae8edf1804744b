//! Searches, histograms and counts.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::{assert_fails, awkward, below, nan_last};

#[test]
fn a_search_finds_both_ends_of_a_tie() {
    each_device(|device| {
        let values = awkward::<f32>(100);
        let needles = Array::from_shape(device, [4, 25], &values)?;
        for len in [0, 1, 2, 63, 100] {
            let mut sorted = values[..len].to_vec();
            sorted.sort_by(nan_last);
            let count = |test: fn(_) -> bool| -> Vec<u64> {
                let place = |value| sorted.partition_point(|a| test(nan_last(a, value))) as u64;
                values.iter().map(place).collect()
            };
            let haystack = Array::from_slice(device, &sorted)?;
            assert_eq!(haystack.searchsorted(&needles).to_vec()?, count(|order| order.is_lt()));
            assert_eq!(
                haystack.searchsorted_right(&needles).to_vec()?,
                count(|order| order.is_le())
            );
        }
        Ok(())
    });
}

#[test]
fn few_bins_and_many_count_every_element() {
    each_device(|device| {
        for (bins, len) in [(7, 1000), (5000, 300), (3, 0)] {
            let labels = below(bins, len);
            let mut expected = vec![0; bins as usize];
            labels.iter().for_each(|&label| expected[label as usize] += 1);
            let labels = Array::from_slice(device, &labels)?;
            assert_eq!(labels.bincount(bins as usize).to_vec()?, expected);
        }
        let beyond = Array::from_slice(device, &[1u32, 9])?.bincount(9).to_vec();
        assert_fails(beyond, ErrorKind::Fault, "index 9 is out of bounds for `bincount`");
        Ok(())
    });
}

#[test]
fn thorough_a_bin_holds_its_lower_edge_and_the_last_its_upper() {
    each_device(|device| {
        let values = [-0.0, 0.24, 0.25, 0.5, 1.0, 1.0, 1.01, -0.01, f32::NAN, f32::INFINITY];
        let x = Array::from_slice(device, &values)?;
        assert_eq!(x.histogram(4, 0.0..=1.0).to_vec()?, [2, 1, 1, 2]);
        let edges = Array::from_slice(device, &[f32::NEG_INFINITY, 0.0, 0.0, 0.5])?;
        assert_eq!(x.histogram_with_edges(&edges).to_vec()?, [1, 0, 4]);

        // The edges are -5, -1.67, 1.67 and 5.
        let integers = Expr::<i16>::arange(device, 21) - 10;
        assert_eq!(integers.histogram(3, -5..=5).to_vec()?, [4, 3, 4]);
        let many = Expr::<f32>::arange(device, 100_000).histogram(10, 0.0..=100_000.0);
        assert_eq!(many.to_vec()?, [10_000; 10]);
        Ok(())
    });
}

#[test]
fn bins_that_make_no_sense_are_refused() -> Result<()> {
    let x = Array::from_shape(&Device::cpu(), [1, 2], &[1.0f32, 2.0])?;
    for (bins, range) in [(0, 0.0..=1.0), (2, 1.0..=1.0), (2, 0.0..=f32::INFINITY)] {
        assert_fails(x.histogram(bins, range).eval(), ErrorKind::InvalidInput, "histogram");
    }
    assert_fails(x.histogram(usize::MAX, 0.0..=1.0).eval(), ErrorKind::Limit, "bins");
    assert_fails(x.histogram_with_edges(&x).eval(), ErrorKind::Shape, "[1, 2]");
    assert_fails(x.searchsorted(1.0).eval(), ErrorKind::Shape, "[1, 2]");
    assert_fails(x.cast::<u32>().bincount(0).eval(), ErrorKind::Shape, "no bins");
    Ok(())
}

#[test]
fn thorough_even_bins_agree_with_their_edges_on_both_sides_of_each() {
    each_device(|device| {
        let ranges = [
            (256, 0.0, 1.0),
            (1000, -3.3, 7.1),
            (77, 1e6, 1.0001e6),
            (9, -1e-20, 3e-20),
            (70_000, -1.0, 1.0),
        ];
        for (bins, low, high) in ranges {
            let edges = Expr::<f32>::linspace(device, low, high, bins + 1).eval()?;
            let near =
                edges.to_vec()?.into_iter().flat_map(|it| [it.next_down(), it, it.next_up()]);
            let values =
                near.filter(|it| !it.is_subnormal()).chain([f32::NAN, f32::INFINITY, f32::MIN]);
            let x = Array::from_slice(device, &Vec::from_iter(values))?;
            assert!(
                x.histogram(bins, low..=high).to_vec()?
                    == x.histogram_with_edges(&edges).to_vec()?,
                "{bins} bins"
            );
        }
        Ok(())
    });
}
