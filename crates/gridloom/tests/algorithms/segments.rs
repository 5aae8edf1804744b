//! Sums of segments, and scans with the user's own operator.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::{assert_fails, below};

#[test]
fn segments_of_very_different_lengths_are_summed() {
    each_device(|device| {
        let (values, starts) = (below(1000, 2 * 3000), [5, 5, 6, 31, 32, 64, 97, 1024, 2999, 3000]);
        let sums = |row: &[u32]| {
            Vec::from_iter(starts.windows(2).map(|it| row[it[0]..it[1]].iter().sum::<u32>().into()))
        };
        let expected: Vec<u64> = values.chunks(3000).flat_map(sums).collect();
        let x = Array::from_shape(device, [2, 3000], &values)?;
        assert_eq!(x.sum_segments(Array::from_slice(device, &starts)?).to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn starts_out_of_order_or_range_are_a_fault() {
    each_device(|device| {
        let x = Array::from_slice(device, &[1.0f32; 4])?;
        for starts in [[0, 3, 2], [0, 2, 5], [-1, 2, 4]] {
            let sums = x.sum_segments(Array::from_slice(device, &starts)?);
            assert_fails(sums.to_vec(), ErrorKind::Fault, "must be in order");
        }
        Ok(())
    });
}

/// Composes two functions `x -> a * x + b`, which does not commute.
#[device_fn]
fn and_then(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [second[0].wrapping_mul(first[0]), second[0].wrapping_mul(first[1]).wrapping_add(second[1])]
}

#[test]
fn thorough_a_scan_keeps_the_order_of_its_operands() {
    each_device(|device| {
        for len in [1, 7, 64, 601] {
            let steps = Vec::from_iter(below(1000, 2 * len).iter().map(|&it| [2 * it + 1, it]));
            let mut expected = steps.clone();
            (2..2 * len).for_each(|i| expected[i] = and_then(expected[i - 2], steps[i]));
            let scanned = Array::from_shape(device, [len, 2], &steps)?.scan_with(0, and_then::map);
            assert_eq!(scanned.to_vec()?, expected, "{len}");
        }
        Ok(())
    });
}

#[test]
fn a_scan_by_key_does_not_fault_across_runs() {
    #[device_fn]
    fn exact_sum(a: i32, b: i32) -> i32 {
        a.checked_add(b).expect("the sum overflows")
    }
    each_device(|device| {
        let values = Array::from_slice(device, &[i32::MAX, 1, 2])?;
        let sums = |keys: &[u8]| {
            values.scan_by_key_with(0, Array::from_slice(device, keys)?, exact_sum::map).to_vec()
        };
        assert_eq!(sums(&[0, 1, 1])?, [i32::MAX, 1, 3]);
        assert_eq!(sums(&[0, 0, 1]).unwrap_err().kind(), gridloom::ErrorKind::Fault);
        Ok(())
    });
}
