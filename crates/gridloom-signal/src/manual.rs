//! This crate's page, so that `cargo test` runs the programs in it.

#[doc = include_str!("../../../docs/signals.md")]
mod signals {}
