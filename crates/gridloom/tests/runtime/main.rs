//! Devices, memory, faults, graphs, profiles and caches, through the public API.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/process.rs"]
mod process;

mod absurd;
mod caches;
mod devices;
mod faults;
mod graphs;
mod heap;
mod memory;
mod other_machines;
mod profiles;
mod scarcity;
mod sequences;
mod several_devices;
mod soak;
mod support;
mod threads;
