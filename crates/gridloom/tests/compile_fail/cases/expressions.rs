use gridloom::prelude::*;

#[kernel]
fn values(x: &mut [u32]) {
    let _text = "text";
    let _pointer = &raw const x[0];
    let _future = async {};
    let _later = async || 1;
    let _list = vec![1];
}

#[kernel]
fn loops() {
    #[unroll(4)]
    for _ in 0..4 {}
    #[cfg(unix)]
    barrier();
}

#[kernel]
fn patterns(y: f32) {
    match y {
        0.5 => {}
        1.0..2.0 => {}
        _ => {}
    }
}

#[device_fn]
fn messages(n: u32) {
    println!("{n:>5}");
    assert!(n > 0, "bad count {n:x}");
}

// A caller has nothing more to report.
#[device_fn]
fn caller(n: u32) {
    messages(n);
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
