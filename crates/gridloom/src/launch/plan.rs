//! What a launch would do, for users to read.

use std::fmt;

use super::layout::GridLayout;
use super::local::{LocalOrigin, place};
use super::parameters::ParameterSize;
use super::planner::Needs;

/// What a launch would do, from [`Call::plan`](crate::Call::plan). It is within every limit of
/// the device, and prints as a summary.
#[derive(Clone, Debug)]
pub struct Plan {
    kernel: String,
    layout: GridLayout,
    local_parts: Vec<LocalPart>,
    local_bytes: usize,
    parameters: ParameterSize,
}

/// One part of a group's local memory: an array, or what alignment or the driver takes.
#[derive(Clone, Debug)]
pub struct LocalPart {
    name: String,
    bytes: usize,
    is_argument: bool,
}

impl Plan {
    pub(super) fn new(
        layout: &GridLayout,
        needs: &Needs<'_>,
        parameters: ParameterSize,
        subgroup_width: usize,
    ) -> Self {
        let items = layout.group_items();
        let part = |name: &str, bytes: u128, is_argument| LocalPart {
            name: name.into(),
            bytes: bytes as usize,
            is_argument,
        };
        let arrays = place(needs.local, items, subgroup_width)
            .map(|at| part(at.array.name, at.bytes, at.array.origin == LocalOrigin::Argument));
        let overhead = needs.local_overhead(items, subgroup_width);
        let local_parts = arrays.chain(overhead.map(|(name, bytes)| part(name, bytes, false)));
        Self {
            kernel: needs.name.into(),
            layout: *layout,
            local_parts: local_parts.collect(),
            local_bytes: needs.local_bytes(items, subgroup_width) as usize,
            parameters,
        }
    }

    /// The items of a group along each axis.
    pub fn group(&self) -> &[usize] {
        &self.layout.group
    }

    /// The number of groups along each axis.
    pub fn group_counts(&self) -> &[usize] {
        &self.layout.groups
    }

    /// The number of native launches: 1, unless the range is empty or too large for one.
    pub fn passes(&self) -> usize {
        self.layout.pass_count()
    }

    /// All the local memory of a group, which is the sum of its [parts](Self::local_parts).
    pub fn local_bytes(&self) -> usize {
        self.local_bytes
    }

    /// The local memory of the arguments that are sized at launch.
    pub fn local_argument_bytes(&self) -> usize {
        self.local_parts.iter().filter(|part| part.is_argument).map(LocalPart::bytes).sum()
    }

    /// What the kernel declares, then its arguments, then what gridloom and the driver add.
    pub fn local_parts(&self) -> &[LocalPart] {
        &self.local_parts
    }

    /// The bytes of all parameters, hidden ones included.
    pub fn parameter_bytes(&self) -> usize {
        self.parameters.bytes
    }

    /// The number of parameters, hidden ones included.
    pub fn parameter_count(&self) -> usize {
        self.parameters.count
    }
}

impl LocalPart {
    /// The array's name in the kernel. What is not the user's has a name in parentheses.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let GridLayout { groups, group, .. } = self.layout;
        writeln!(f, "kernel `{}`: {groups:?} groups of {group:?} items", self.kernel)?;
        writeln!(f, "  passes: {}", self.passes())?;
        writeln!(f, "  parameters: {} in {} bytes", self.parameters.count, self.parameters.bytes)?;
        write!(f, "  local memory: {} bytes", self.local_bytes)?;
        self.local_parts
            .iter()
            .try_for_each(|part| write!(f, "\n    {}: {}", part.name, part.bytes))
    }
}
