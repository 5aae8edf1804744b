//! This crate's pages, so that `cargo test` runs the programs in them.

#[doc = include_str!("../../../docs/solvers.md")]
mod solvers {}

#[doc = include_str!("../../../docs/sparse.md")]
mod sparse {}
