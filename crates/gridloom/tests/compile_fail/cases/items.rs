use gridloom::prelude::*;

#[kernel]
fn returns() -> u32 {
    1
}

#[kernel]
fn borrows(n: &u32) {}

#[kernel(unchecked)]
fn not_unsafe() {}

#[kernel(quick)]
fn unknown_option() {}

#[device_fn]
fn opaque(_n: impl Number) {}

#[device_fn]
async fn later() {}

#[device_fn]
struct NotAFunction;

#[derive(Clone, Copy, Element)]
enum Colour {
    Red,
}

#[derive(Clone, Copy, Element)]
struct Empty;

#[derive(Clone, Copy, Element)]
#[repr(C, packed)]
struct Packed(u8, u32);

impl Packed {
    #[device_fn]
    fn first(self) -> u8 {
        self.0
    }
}

#[device_fn]
trait Shape {
    fn sides() -> u32 {
        4
    }
}

impl Shape for Empty {
    fn sides() -> u32 {
        0
    }
}

fn main() {}
