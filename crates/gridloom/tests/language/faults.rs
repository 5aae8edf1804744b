//! Checks, and what their faults say.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::support::{assert_error, output};

const TABLE: [i32; 3] = [1, 2, 3];

#[device_fn]
#[track_caller]
fn halve_exactly(n: i32) -> i32 {
    assert!(n % 2 == 0, "an odd number, 100% \"sure\"");
    n / 2
}

const FIRST_LINE: u32 = line!() + 7;

#[kernel]
fn misbehave(how: u32, n: i32, out: &mut [i32]) {
    let (i, private) = (n as usize, [n, 5]);
    let tile = local::<[i32; 4]>();
    match how {
        0 => out[i] = 1,
        1 => out[0] = TABLE[i],
        2 => out[0] = private[i],
        3 => tile[i] = 1,
        4 => out[1..i][0] = 1,
        5 => out[0] = 1 / (n - 9),
        6 => out[0] = i32::MIN % (8 - n),
        7 => out[0] = 1i32.rem_euclid(n - 9),
        8 => out[0] = n.clamp(n, 0),
        9 => assert!(n < 5),
        10 => assert_eq!(n, 3),
        11 => assert_ne!(n, 9, "not nine"),
        12 => out[0] = halve_exactly(n),
        13 => out[0] = if n > 0 { unreachable!() } else { n },
        14 => out[0] = Rng::new(0, 0).range(n, n),
        _ => out[0] = n,
    }
}

#[test]
fn a_fault_names_its_cause_and_its_line() {
    let causes = [
        "index 9 is out of bounds for `out` of length 2",
        "index 9 is out of bounds for `TABLE` of length 3",
        "index 9 is out of bounds for `private` of length 2",
        "index 9 is out of bounds for `tile` of length 4",
        "index 9 is out of bounds for `out` of length 2",
        "attempt to divide by zero",
        "attempt to calculate the remainder with overflow",
        "a divisor of zero",
        "`clamp` needs `min <= max`",
        "assertion failed: n < 5",
        "assertion failed: n == 3",
        "not nine",
        "an odd number, 100% \"sure\"",
        "reached `unreachable!`",
        "a random range needs `low < high`",
    ];
    each_device(|device| {
        for (how, cause) in (0..).zip(causes) {
            let line = format!("faults.rs:{}:", FIRST_LINE + how);
            let result = output(device, 2, 1, |out| misbehave(how, 9, out));
            assert_error(result, ErrorKind::Fault, &["misbehave", cause, &line]);
        }
        assert_eq!(output(device, 2, 1, |out| misbehave(99, 9, out))?, [9, 0]);
        Ok(())
    });
}

#[test]
fn a_faulted_item_does_not_hang() {
    #[kernel]
    fn search(step: usize, out: &mut [u32]) {
        for _ in (0..3).step_by(step) {
            let mut i = 0;
            while out[i] == 0 {
                i += 1;
            }
        }
    }
    each_device(|device| {
        assert_error(output(device, 4, 1, |out| search(1, out)), ErrorKind::Fault, &["index 4"]);
        assert_error(output(device, 4, 1, |out| search(0, out)), ErrorKind::Fault, &["step_by"]);
        Ok(())
    });
}

#[test]
fn unsafe_drops_the_checks() -> Result<()> {
    #[kernel]
    fn checked(at: usize, x: &mut [u32]) {
        x[at] = 12 / x[at];
    }
    /// # Safety
    /// `x[at]` must exist.
    #[kernel(unchecked)]
    unsafe fn unchecked(at: usize, x: &mut [u32]) {
        x[at] = 12 / x[at];
    }
    #[kernel]
    fn one_access(at: usize, x: &mut [u32]) {
        // SAFETY: the test passes a position in bounds.
        unsafe { *x.get_unchecked_mut(at) += *x.get_unchecked(at) };
    }
    let mut x = Array::from_slice(&Device::cpu(), &[1, 4])?;
    assert!(checked(1, &mut x).ir(1)?.contains("fault"));
    assert!(!one_access(1, &mut x).ir(1)?.contains("fault"));
    // SAFETY: the array has two elements.
    let call = unsafe { unchecked(1, &mut x) };
    assert!(!call.ir(1)?.contains("fault"));
    call.launch(1)?;
    one_access(1, &mut x).launch(1)?;
    assert_eq!(x.to_vec()?, [1, 6]);
    Ok(())
}

#[test]
fn a_backward_range_says_so() {
    #[kernel]
    fn backward(end: usize, out: &mut [u32]) {
        out[2..end].fill(1);
    }
    each_device(|device| {
        let result = output(device, 3, 1, |out| backward(1, out));
        assert_error(result, ErrorKind::Fault, &["a slice starts at 2 but ends at 1"]);
        Ok(())
    });
}
