//! `gridloom conform`, as a user runs it.
//!
//! The tests that need the drivers of `scripts/install-drivers` run with `--include-ignored`.

mod command;
mod drivers;
mod faults;
mod usage;
