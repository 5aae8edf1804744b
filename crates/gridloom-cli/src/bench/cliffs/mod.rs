//! The smallest kernels that show each way in which the CPU device can fall far behind plain Rust.

mod atomic_counter;
mod large_struct;
mod private_array;
mod serial_loop;
mod sparse_rows;

use super::twins::rows;
use super::workload::Workload;

pub fn workloads() -> Vec<Workload> {
    let rows = [
        rows("even_rows", sparse_rows::even),
        rows("uneven_rows", sparse_rows::uneven),
        rows("serial_loop_1", serial_loop::twins::<1>),
        rows("serial_loop_16", serial_loop::twins::<16>),
        rows("serial_loop_1024", serial_loop::twins::<1024>),
        rows("private_array", private_array::twins),
        rows("large_struct", large_struct::twins),
        rows("atomic_counter", atomic_counter::twins),
    ];
    rows.into_iter().flatten().collect()
}
