//! This crate's pages, so that `cargo test` runs the programs in them.

#[doc = include_str!("../../../docs/from-arrayfire.md")]
mod from_arrayfire {}

#[doc = include_str!("../../../docs/pictures.md")]
mod pictures {}
