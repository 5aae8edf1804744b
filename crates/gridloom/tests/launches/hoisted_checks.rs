//! Checks that are made ahead of a loop fault exactly when they would have inside it.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::assert_fails;
use crate::common::each_device;

#[kernel]
fn strided_sums(x: &[u32], end: usize, stride: usize, stop: u32, sums: &mut [u32]) {
    let mut sum = 0;
    for step in (0..end).step_by(2) {
        sum += x[global_id(0) + step * stride];
        if sum > stop {
            break;
        }
    }
    sums[global_id(0)] = sum;
}

fn sums(device: &Device, end: usize, stride: usize, stop: u32) -> gridloom::Result<Vec<u32>> {
    let x = Array::from_slice(device, &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10])?;
    let mut sums = Array::zeros(device, [2])?;
    strided_sums(&x, end, stride, stop, &mut sums).launch(2)?;
    sums.to_vec()
}

#[test]
fn a_loop_may_reach_the_last_element_or_leave_before_the_end() {
    each_device(|device| {
        assert_eq!(sums(device, 6, 2, 99)?, [15, 18]);
        assert_eq!(sums(device, 0, 99, 99)?, [0, 0]);
        assert_eq!(sums(device, 99, 2, 5)?, [6, 8]);
        Ok(())
    });
}

#[test]
fn a_loop_that_goes_too_far_faults_at_its_first_bad_index() {
    each_device(|device| {
        assert_fails(sums(device, 7, 2, 99), ErrorKind::Fault, &["`x` of length 10"]);
        // Only the middle one of three indices is out of bounds, as the last wraps round.
        assert_fails(sums(device, 5, 1 << 62, 99), ErrorKind::Fault, &["922337203685477580"]);
        Ok(())
    });
}
