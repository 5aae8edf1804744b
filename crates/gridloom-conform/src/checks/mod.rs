//! The checks, each under the rule of the specification that it tests.

mod check;
mod command_buffer;
mod execution;
mod limits;
mod mutable;
mod profiling;

pub use self::check::Check;
use self::check::within;

pub fn all() -> Vec<Check> {
    let families = [
        within("limits", limits::checks()),
        within("profiling", profiling::checks()),
        within("execution", execution::checks()),
        within("command_buffer", command_buffer::checks()),
        within("mutable_dispatch", mutable::checks()),
    ];
    families.into_iter().flatten().collect()
}

/// What every file of checks uses.
mod prelude {
    pub use cl3::error_codes::*;
    pub use gridloom_backends::opencl::api::entries::*;
    pub use gridloom_backends::opencl::api::{Event, Kernel, Memory};

    pub(crate) use super::check::written;
    pub use super::check::{Check, scrambled, within};
    pub use crate::finding::*;
    pub use crate::rig::Argument::*;
    pub use crate::rig::{Grid, Rig};

    /// A number that names no query, property, type or sync point.
    pub const UNKNOWN: u32 = 0x7FFF_FFF0;
    /// The property of a command that lists its updatable fields.
    pub const UPDATABLE_FIELDS: u64 = 0x12B1;
}

#[test]
fn names_are_unique_and_rules_are_sentences() {
    let mut names = std::collections::HashSet::new();
    for Check { name, rule, .. } in all() {
        assert!(rule.ends_with('.') && !rule.contains("  "), "{name}: {rule}");
        assert!(names.insert(name.clone()), "{name} is there twice");
    }
}
