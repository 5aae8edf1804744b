//! This crate's page, so that `cargo test` compiles the programs in it.

#[doc = include_str!("../../../docs/mpi.md")]
mod mpi {}
