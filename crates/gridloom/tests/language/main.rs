//! The kernel language, on every device.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/process.rs"]
#[allow(dead_code)]
mod process;

mod aggregates;
mod basics;
mod closures;
mod control_flow;
mod cooperation;
mod enums;
mod faults;
mod iterators;
mod methods;
mod printing;
mod random;
mod references;
mod refusals;
mod resolution;
mod standard;
mod structs;
mod support;
