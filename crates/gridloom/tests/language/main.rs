//! The kernel language, on every device.

#[path = "../common/mod.rs"]
mod common;

mod aggregates;
mod basics;
mod control_flow;
mod cooperation;
mod faults;
mod methods;
mod random;
mod refusals;
mod support;
