//! Every operation on every scalar type, on edge values, against host Rust.
//!
//! A device function is also an ordinary function, so each test runs one that gives a row of
//! results both ways and compares the rows.

#[path = "../common/mod.rs"]
mod common;

mod atomics;
mod casts;
mod collectives;
mod edges;
mod floats;
mod harness;
mod integers;
mod maths;
