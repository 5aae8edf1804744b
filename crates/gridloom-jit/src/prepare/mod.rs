//! Passes over a lowered kernel, which do what a GPU's compiler would do by itself.

mod global_ids;
mod promote_arrays;
mod split_vectors;
mod unchanged_stores;
mod unroll;

use gridloom_ir::{Kernel, math, simplify};

pub use self::unroll::known_trip_count;

pub fn run(kernel: &mut Kernel) {
    split_vectors::run(kernel);
    if global_ids::run(kernel) | unroll::run(kernel) {
        simplify(kernel);
    }
    if promote_arrays::run(kernel) {
        simplify(kernel);
    }
    unchanged_stores::run(kernel);
    math::inline(kernel);
}
