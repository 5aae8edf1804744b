//! `print!` and `println!`. They go past the test harness, so a child process runs them.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::{devices, each_device};
use crate::process::{is_child, passes, rerun};
use crate::support::{assert_error, output};

/// Checks that `launch` prints each of `lines` once on every device.
#[track_caller]
fn assert_prints(lines: &[String], launch: impl FnMut(&Device) -> Result<()>) {
    if is_child() {
        return each_device(launch);
    }
    let printed = passes(&mut rerun());
    for line in lines {
        assert_eq!(printed.matches(line).count(), devices().len(), "{line} in:\n{printed}");
    }
}

#[test]
fn printing_reaches_standard_output() {
    #[kernel]
    fn report(x: f32) {
        let i = global_id(0);
        print!("{{{i}}} ");
        println!("100% {1} {:.2} \"{late}\"", x, -7i64, late = i == 0);
    }
    assert_prints(&["{0} 100% -7 1.50 \"true\"\n".into()], |device| {
        report(1.5).on(device).launch(1)
    });
}

#[test]
fn numbers_print_as_on_the_host() {
    #[kernel]
    fn show(values: &[f32]) {
        let (x, n) = (values[global_id(0)], -(global_id(0) as i8));
        println!("<{n:?} {x} {x:?} {x:.3} {:.2} {}>", x > 0.0, n as u64);
    }
    let values = [1.0, 0.1, -0.0, 2.5e-7, 1e16, f32::MAX, 0.0625, f32::NAN, f32::NEG_INFINITY];
    let line =
        |(n, x): (i8, f32)| format!("<{:?} {x} {x:?} {x:.3} {:.2} {}>\n", -n, x > 0.0, -n as u64);
    let lines: Vec<_> = (0..).zip(values).map(line).collect();
    assert_prints(&lines, |device| show(&Array::from_slice(device, &values)?).launch(values.len()));
}

#[test]
fn a_mapped_function_prints_and_so_does_a_launch_that_faults() {
    #[device_fn]
    fn noisy(x: f32) -> f32 {
        println!("mapped {x:?}");
        x
    }
    #[kernel]
    fn stray(out: &mut [u32]) {
        println!("about to write {}", out.len());
        out[out.len()] = 1;
    }
    assert_prints(&["mapped 3.0\n".into(), "about to write 2\n".into()], |device| {
        assert_eq!(noisy::map(Array::from_slice(device, &[3.0])?).to_vec()?, [3.0]);
        assert_error(output(device, 2, 1, stray), ErrorKind::Fault, &["index 2"]);
        Ok(())
    });
}
