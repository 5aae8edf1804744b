//! The CPU device's checked mode.

use gridloom::prelude::*;
use gridloom::{Call, ErrorKind, Result};

use crate::assert_fails;

const WRITE_LINE: u32 = line!() + 5;
#[kernel]
fn pass_along(writers: usize, wait: bool, out: &mut [u32]) {
    let ring = local::<[u32; 8]>();
    if local_id(0) < writers {
        ring[local_id(0)] = 1;
    }
    if wait {
        barrier();
    }
    out[global_id(0)] = ring[(local_id(0) + 1) % 8];
}

#[kernel]
fn write_first(out: &mut [u32]) {
    if local_id(0) == 0 {
        out[0] = group_id(0) as u32;
    }
}

fn run_checked(kernel: impl FnOnce(&mut Array<u32>) -> Call<'_>) -> Result<Vec<u32>> {
    let mut out = Array::zeros(&Device::checked_cpu(), [16])?;
    kernel(&mut out).launch(Grid::new(16).group(8))?;
    out.to_vec()
}

#[test]
fn races_and_unwritten_reads_are_faults() -> Result<()> {
    assert_eq!(run_checked(|out| pass_along(8, true, out))?, [1; 16]);

    let [write, read] = [0, 5].map(|lines| format!("{}:{}", file!(), WRITE_LINE + lines));
    let racing = run_checked(|out| pass_along(8, false, out));
    assert_fails(racing, ErrorKind::Fault, &["data race on `ring[", "item ", &write, &read]);

    let unwritten = run_checked(|out| pass_along(7, true, out));
    assert_fails(unwritten, ErrorKind::Fault, &["`ring[7]` before anything writes it", &read]);

    assert_fails(run_checked(write_first), ErrorKind::Fault, &["data race on `out[0]`"]);
    Ok(())
}

#[test]
fn a_race_in_a_window_is_named_by_its_index_there() -> Result<()> {
    let mut rows = Array::zeros(&Device::checked_cpu(), [3, 16])?;
    let mut last = rows.window_mut(s![2])?;
    write_first(&mut last).launch(Grid::new(16).group(8))?;
    drop(last);
    assert_fails(rows.to_vec(), ErrorKind::Fault, &["data race on `out[0]`"]);
    Ok(())
}

#[kernel(unchecked)]
unsafe fn shift(by: usize, out: &mut [u32]) {
    out[global_id(0) + by] = 1;
}

#[test]
fn an_unchecked_access_beyond_the_storage_is_a_fault() -> Result<()> {
    // SAFETY: the checked device stops such an access before it happens.
    let shifted = |by| run_checked(|out| unsafe { shift(by, out) });
    assert_eq!(shifted(0)?, [1; 16]);
    assert_fails(shifted(1), ErrorKind::Fault, &["writes byte 64 of `out`, which has 64"]);
    assert_fails(shifted(1 << 40), ErrorKind::Fault, &["of `out`, which has 64"]);
    Ok(())
}
