//! How a grid is divided into groups and passes.

use gridloom_ir::MAX_RANK;
use gridloom_ir::lower::Variant;

use super::grid::Axes;

/// A grid as the planner has divided it. Axes are row-major, and no product of extents overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GridLayout {
    pub range: Axes,
    pub offset: Axes,
    pub padded: bool,
    /// The items of a group.
    pub group: Axes,
    /// The groups of the whole grid.
    pub groups: Axes,
    /// The groups of a full pass, at least one on each axis.
    pub pass: Axes,
}

/// The part of a grid that one native launch runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pass {
    pub first_group: Axes,
    pub groups: Axes,
}

impl GridLayout {
    pub(super) fn rank(&self) -> usize {
        self.range.rank()
    }

    pub(super) fn group_items(&self) -> usize {
        self.group.iter().product()
    }

    /// The items that run, padding included.
    pub(super) fn items(&self) -> usize {
        let extent = |axis| match self.padded {
            true => self.groups[axis] * self.group[axis],
            false => self.range[axis],
        };
        Axes::from_fn(self.rank(), extent).product().unwrap_or(usize::MAX)
    }

    pub(super) fn pass_count(&self) -> usize {
        if self.groups == self.pass {
            return 1;
        }
        self.passes_by_axis().product().unwrap_or(usize::MAX)
    }

    pub(super) fn passes(&self) -> impl Iterator<Item = Pass> {
        (0..self.pass_count()).map(|number| self.pass_at(number))
    }

    fn passes_by_axis(&self) -> Axes {
        Axes::from_fn(self.rank(), |axis| self.groups[axis].div_ceil(self.pass[axis]))
    }

    fn pass_at(&self, mut number: usize) -> Pass {
        let mut first_group = Axes::from_fn(self.rank(), |_| 0);
        if number > 0 {
            for (axis, &count) in self.passes_by_axis().iter().enumerate().rev() {
                first_group[axis] = number % count * self.pass[axis];
                number /= count;
            }
        }
        let left = |axis: usize| self.pass[axis].min(self.groups[axis] - first_group[axis]);
        Pass { first_group, groups: Axes::from_fn(self.rank(), left) }
    }

    /// The variant with the fewest hidden parameters and tests that can run this layout.
    pub(super) fn variant(&self) -> Variant {
        let mut ragged = [false; MAX_RANK];
        for (axis, &range) in self.range.iter().enumerate() {
            ragged[axis] = self.groups[axis] * self.group[axis] != range;
        }
        Variant {
            rank: self.rank() as u8,
            ragged,
            padded: self.padded && ragged.contains(&true),
            offset: self.offset.iter().any(|&first| first != 0),
            several_passes: self.pass_count() > 1,
        }
    }
}
