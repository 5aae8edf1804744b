//! Divides a graph into jobs, from its results back to its data.

pub(super) mod budget;
mod draft;
pub(super) mod expand;
mod fold;
pub(super) mod index;
mod jobs;
pub(super) mod kernel;
mod piece;
mod scheduler;

pub(super) use self::jobs::*;
use self::scheduler::Scheduler;
use super::key::cache::{Compile, compile_together};
use super::lower::{LoweredGraph, split_faults};
use crate::Result;
use crate::device::Device;

/// Schedules a graph and compiles its kernels. Nothing runs.
pub(super) fn schedule(
    graph: &LoweredGraph,
    device: &Device,
    target: Target<'_>,
) -> Result<Schedule> {
    let attempt = |compile| {
        if !graph.chooses_between_faults()
            && let Some(schedule) = Scheduler::new(graph, device, compile).run(target)?
        {
            return Ok(schedule);
        }
        let schedule = Scheduler::new(&split_faults(graph)?, device, compile).run(target);
        schedule.map(|schedule| schedule.expect("after the split, no node may fault unseen"))
    };
    let schedule = attempt(Compile::Later)?;
    match compile_together(device, &schedule.launches().collect::<Vec<_>>())? {
        true => Ok(schedule),
        false => attempt(Compile::Now),
    }
}
