//! A mistake is an error that says what and where, and changes nothing.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Limits};

#[track_caller]
fn assert_refused(expr: Expr<i32>, kind: ErrorKind, words: &str) {
    let line = std::panic::Location::caller().line();
    let error = (expr.t() + 1).sum().item().unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(message.contains(words), "{message}");
    assert!(message.contains(&format!("mistakes.rs:{line}:")), "{message}");
    assert_eq!(message.matches("written at").count(), 1, "{message}");
}

#[test]
fn each_mistake_names_its_cause_and_its_line() -> gridloom::Result<()> {
    use ErrorKind::{Limit, Shape};
    let a = Array::<i32>::zeros(&Device::cpu(), [2, 3])?;
    assert_refused(&a + a.t(), Shape, "[2, 3] and [3, 2]");
    assert_refused(a.slice(s![2]), Shape, "2 is out of range for axis 0");
    assert_refused(a.slice(s![.., -4..]), Shape, "-4 is out of range for axis 1");
    assert_refused(a.slice(s![..=usize::MAX]), Shape, "out of range");
    assert_refused(a.slice(s![..;0]), Shape, "step on axis 0 is zero");
    assert_refused(a.slice(s![0, 0, 0]), Shape, "3 slices");
    assert_refused(a.reshape([4]), Shape, "has 6 elements");
    assert_refused(a.reshape([1; 100]), Limit, "100 axes");
    assert_refused(a.broadcast([3]), Shape, "does not broadcast");
    assert_refused(a.permuted_axes([0, 0]), Shape, "twice");
    assert_refused(a.permuted_axes([1]), Shape, "leaves out");
    assert_refused(a.insert_axis(3), Shape, "no axis 3");
    assert_refused(a.remove_axis(0), Shape, "not of length 1");
    assert_refused(a.max_axis(usize::MAX), Shape, "no axis");
    assert_refused(a.argmin_axis(2).cast(), Shape, "no axis 2");
    assert_refused(a.take_axis(2, &a), Shape, "no axis 2");
    assert_refused(a.slice(s![..0]).take(&a), Shape, "nothing to take");
    Ok(())
}

#[test]
fn huge_steps_pick_one_element() -> gridloom::Result<()> {
    let a = Expr::<i32>::arange(&Device::cpu(), 6).reshape([2, 3]);
    assert_eq!(a.slice(s![..;isize::MAX, ..;isize::MIN]).item()?, 2);
    Ok(())
}

#[test]
fn arrays_of_two_devices_do_not_mix() -> gridloom::Result<()> {
    let mut a = Array::<i32>::zeros(&Device::cpu(), [2])?;
    let b =
        Array::<i32>::zeros(&Device::cpu().limited_to(&Limits::profile("opencl-embedded")?), [2])?;
    assert_refused(&a + &b, ErrorKind::Device, "opencl-embedded");
    assert_eq!(eval((&a + 1, &b + 1)).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(a.assign(&b).unwrap_err().kind(), ErrorKind::Device);
    Ok(())
}

#[test]
fn a_refused_assignment_changes_nothing() -> gridloom::Result<()> {
    let mut a = Array::from_slice(&Device::cpu(), &[1, 2, 3])?;
    assert_eq!(a.assign(a.slice(s![1..])).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(a.assign_slice(s![..4], 0).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(a.item().unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(a.to_vec()?, [1, 2, 3]);
    assert_eq!(Array::from_shape(a.device(), [2, 2], &[1]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[device_fn]
fn plus_id(x: usize) -> usize {
    x + global_id(0)
}

#[device_fn]
fn twice(x: usize) -> usize {
    2 * x
}

#[test]
fn map_refuses_what_has_no_meaning_in_an_expression() {
    let error = plus_id::map(Expr::arange(&Device::cpu(), 3)).to_vec().unwrap_err();
    assert!(error.to_string().contains("only a kernel has ids"), "{error}");
    assert_eq!(twice::map(1).item().unwrap_err().kind(), ErrorKind::InvalidInput);
}
