use gridloom::prelude::*;

#[derive(Clone, Copy, PartialEq, Element)]
struct Point(f32, f32);

impl Point {
    fn length(self) -> f32 {
        self.0.hypot(self.1)
    }
}

fn on_the_host(n: u32) -> u32 {
    n
}

#[kernel]
fn plain_function(x: &mut [u32]) {
    x[0] = on_the_host(1);
}

#[kernel]
fn plain_method(x: &mut [f32], point: Point) {
    x[0] = point.length();
}

#[kernel]
fn derived_operator(x: &mut [bool], point: Point) {
    x[0] = point == point;
}

#[kernel]
fn mismatch(x: &mut [f32], n: u32) {
    x[0] = n;
}

#[kernel]
fn read_only(x: &[u32]) {
    x[0] = 1;
}

#[kernel]
fn fill(x: &mut [f32]) {
    x[0] = 1.0;
}

fn wrong_argument(x: &mut Array<u32>) {
    let _ = fill(x);
}

#[derive(Clone, Copy, Element)]
struct Force {
    x: f32,
}

fn Force(x: f32) -> Force {
    Force { x }
}

#[kernel]
fn capitalised_function(x: &mut [Force]) {
    x[0] = Force(1.0);
}

mod namesakes {
    type Atomic<T> = [T; 4];
    struct Rng;

    #[gridloom::lang::kernel]
    fn wider_than_its_array(x: &[Atomic<u32>]) {}

    #[gridloom::lang::kernel]
    fn not_a_stream(rng: &mut Rng) {}
}

fn main() {}
