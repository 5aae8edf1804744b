use gridloom::prelude::*;

#[kernel]
fn values(x: &mut [u32]) {
    let double = |n: u32| 2 * n;
    x[0] = double(1);
    let _text = "text";
    let _range = 0..3;
    let _option = Some(1);
    let _pointer = &raw const x[0];
    let _future = async {};
    let _list = vec![1];
}

#[device_fn]
fn question(n: u32) -> Option<u32> {
    n.checked_add(1)?.checked_add(1)
}

#[kernel]
fn loops(x: &mut [u32]) {
    for value in x.iter_mut() {
        *value = 1;
    }
    #[unroll(4)]
    for _ in 0..4 {}
    #[cfg(unix)]
    barrier();
}

#[kernel]
fn patterns(x: &mut [u32], y: f32) {
    if let 1 = x[0] {}
    let 1 = x[0] else { return };
    let ref _first = x[0];
    let [.., _last] = [1, 2, 3];
    match (x[0], x[1]) {
        (_n, 0) | (0, _n) => {}
        _ => {}
    }
    match y {
        0.5 => {}
        _ => {}
    }
}

#[kernel]
fn messages(n: u32) {
    println!("{n:>5}");
    assert!(n > 0, "bad count {n}");
}

// A caller has nothing more to report.
#[device_fn]
fn caller(n: u32) {
    question(n);
}

#[derive(Clone, Copy, Element)]
struct Id(u32);

#[kernel]
fn assignment_to_a_struct(id: Id, x: &mut [u32]) {
    let n;
    Id(n) = id;
    x[0] = n;
}

fn main() {}
