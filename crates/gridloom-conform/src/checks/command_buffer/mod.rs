//! `cl_khr_command_buffer`. Each check applies the rule of the revision that the device reports.

mod commands;
mod errors;
mod events;
mod kernels;
mod kinds;
mod queries;
mod replay;
mod tally;

use super::prelude::*;

pub fn checks() -> impl Iterator<Item = Check> {
    let parts = [
        within("record", commands::checks()),
        within("kernel", kernels::checks()),
        within("replay", replay::written()),
        within("event", events::written()),
        within("query", queries::written()),
        within("error", errors::written()),
    ];
    parts.into_iter().flatten().map(|check| check.provided(|rig| rig.entries().map(drop)))
}
