//! Devices, memory, faults, graphs, profiles and caches, through the public API.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/heap.rs"]
mod heap;
#[path = "../common/process.rs"]
mod process;
#[path = "../common/stress.rs"]
mod stress;

mod absurd;
mod caches;
mod devices;
mod faults;
mod graphs;
mod memory;
mod operations;
mod other_machines;
mod profiles;
mod scarcity;
mod sequences;
mod several_devices;
mod soak;
mod support;
mod threads;
