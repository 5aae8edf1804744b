//! Whole programs, written as they would be for a GPU, with no thought for the CPU device.

mod attention;
mod breadth_first;
mod hash_table;
mod hotspot;
mod needleman_wunsch;
mod neighbours;
mod path_tracer;
mod sha256;
mod vector;

use super::twins::rows;
use super::workload::Workload;

pub fn workloads() -> Vec<Workload> {
    let rows = [
        rows("path_tracer", path_tracer::twins),
        rows("hotspot", hotspot::untiled),
        rows("hotspot_tiled", hotspot::tiled),
        rows("breadth_first", breadth_first::twins),
        rows("needleman_wunsch", needleman_wunsch::twins),
        rows("neighbours", neighbours::twins),
        rows("attention", attention::twins),
        rows("hash_table", hash_table::twins),
        rows("sha256", sha256::twins),
    ];
    rows.into_iter().flatten().collect()
}
