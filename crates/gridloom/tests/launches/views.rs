//! Strided parts of arrays as a kernel's views.

use std::sync::Mutex;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;

#[kernel]
fn add(from: &View<u32, 2>, to: &mut View<u32, 2>) {
    let at = [global_id(0), global_id(1)];
    to[at] += from[at];
}

fn numbers(device: &Device) -> Result<Array<u32>> {
    Expr::arange(device, 42).reshape([6, 7]).eval()
}

#[test]
fn a_view_reads_any_expression() {
    each_device(|device| {
        let x = numbers(device)?;
        let parts = [
            x.slice(s![1..-1, 1..-1]),
            x.slice(s![..;2, 1..;3]),
            x.flip(0).flip(1),
            x.t(),
            x.slice(s![2]).broadcast([3, 7]),
            (&x * 2).slice(s![1.., 2..]),
            x.slice(s![3..3]),
        ];
        for part in parts {
            let shape = part.eval()?.shape().to_vec();
            let mut copy = Array::zeros(device, &shape)?;
            add(&part, &mut copy).launch(&*shape)?;
            assert_eq!(copy.to_vec()?, part.to_vec()?);
        }
        Ok(())
    });
}

#[test]
fn a_part_is_written_in_place_and_clones_keep_their_values() {
    each_device(|device| {
        let x = numbers(device)?;
        for part in [s![1..-1, 1..-1], s![..;2, 1..;3]] {
            let (mut written, mut expected) = (x.clone(), x.clone());
            expected.assign_slice(part, x.slice(part) * 2)?;
            let mut target = written.slice_mut(part)?;
            let shape = target.shape().to_vec();
            add(&x.slice(part), &mut target).launch(&*shape)?;
            assert_eq!(written.to_vec()?, expected.to_vec()?);
            assert_eq!(x.to_vec()?, Vec::from_iter(0..42));
        }
        Ok(())
    });
}

#[test]
fn a_strided_view_is_not_copied() -> Result<()> {
    let device = Device::cpu();
    let (x, mut y) = (numbers(&device)?, numbers(&device)?);
    let launch = || add(&x.slice(s![1..3, 1..4]), &mut y.slice_mut(s![2..4, ..3])?).launch([2, 3]);
    let ((), profile) = device.profile(launch)?;
    assert_eq!(profile.commands().len(), 1, "{profile}");
    Ok(())
}

#[test]
fn an_index_is_checked_against_the_part() {
    each_device(|device| {
        let (x, mut y) = (numbers(device)?, numbers(device)?);
        add(&x, &mut y.slice_mut(s![1..3, 1..4])?).launch([2, 4])?;
        let fault = y.take_fault().expect("column 3 is outside").to_string();
        assert!(
            fault.contains("index 3 is out of bounds for `to (axis 1)` of length 3"),
            "{fault}"
        );
        assert_eq!(y.to_vec()?[7..14], [7, 8, 10, 12, 11, 12, 13]);
        Ok(())
    });
}

#[test]
fn mistakes_come_out_of_the_launch() -> Result<()> {
    let (x, mut y) = (numbers(&Device::cpu())?, numbers(&Device::cpu())?);
    let error = add(&x.slice(s![.., 1]), &mut y).launch([1, 1]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(error.to_string().contains("`from` with rank 2, but its shape is [6]"), "{error}");
    assert_eq!(add(&(&x + x.t()), &mut y).launch([1, 1]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(y.slice_mut(s![9]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn an_array_is_found_behind_pointers_and_guards() -> Result<()> {
    let (x, y) = (Box::new(numbers(&Device::cpu())?), Mutex::new(numbers(&Device::cpu())?));
    add(&&x, &mut y.lock().unwrap().window_mut(s![1..])?).launch([1, 2])?;
    add(&x, &mut y.lock().unwrap()).launch([1, 2])?;
    assert_eq!(y.into_inner().unwrap().to_vec()?[..9], [0, 2, 2, 3, 4, 5, 6, 7, 9]);
    Ok(())
}
