//! Real MPI on this machine's loopback, on every device under test. It needs Open MPI's `mpirun`.
//!
//! Starting ranks costs more than the checks do, so each test runs many of them.

#[path = "../../../gridloom/tests/common/mod.rs"]
mod common;

mod failures;
mod heat;
mod messages;
mod reductions;
mod shards;
mod support;

use support::on_ranks;

fn everything(ranks: usize) {
    on_ranks(ranks, |world, team| {
        messages::check(world, team)?;
        reductions::check(team)?;
        shards::check(world, team)?;
        failures::check(world, team)
    });
}

#[test]
fn one_rank() {
    everything(1);
}

#[test]
fn three_ranks() {
    everything(3);
}

#[test]
fn four_ranks() {
    everything(4);
}

#[test]
#[ignore = "needs 16 GB of memory"]
fn more_bytes_than_an_int_can_count() {
    on_ranks(2, |_, team| messages::long_arrays_arrive_whole(team, (1 << 29) + 3));
}
