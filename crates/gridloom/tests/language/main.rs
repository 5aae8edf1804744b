//! The kernel language, on every device.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/process.rs"]
#[allow(dead_code)]
mod process;

mod aggregates;
mod basics;
mod control_flow;
mod cooperation;
mod faults;
mod methods;
mod printing;
mod random;
mod refusals;
mod resolution;
mod support;
