//! `cl_khr_command_buffer_mutable_dispatch`.

mod errors;
mod probe;
mod queries;
mod updates;

use super::prelude::*;

pub fn checks() -> impl Iterator<Item = Check> {
    let parts = [
        within("update", updates::checks()),
        within("query", queries::written()),
        within("error", errors::checks()),
    ];
    parts.into_iter().flatten().map(|check| check.provided(|rig| rig.mutable_fields().map(drop)))
}
