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

#[kernel]
fn opaque(_n: impl Number) {}

#[device_fn]
fn dynamic(_f: &dyn Fn(u32), _g: fn(u32)) {}

#[device_fn]
fn hidden_result(n: u32) -> impl Iterator<Item = u32> {
    0..n
}

#[device_fn]
async fn later() {}

#[device_fn]
const NOT_A_FUNCTION: u32 = 0;

#[derive(Clone, Copy, Element)]
union Bits {
    word: u32,
}

#[derive(KernelArgs)]
struct Arguments<'a> {
    count: &'a u32,
}

#[derive(KernelArgs)]
struct Scratch<'a> {
    tile: &'a mut Local<[f32]>,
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
