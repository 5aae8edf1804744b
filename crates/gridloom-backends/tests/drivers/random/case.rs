//! A source kernel with all that it takes to run it.

use fastrand::Rng;
use gridloom_ir::{Constant, Kernel};

#[derive(Clone, PartialEq)]
pub struct Case {
    pub kernel: Kernel,
    pub grid: Grid,
    /// The elements of each parameter: one for a value, and placeholders for local memory.
    pub arguments: Vec<Vec<Constant>>,
}

/// Row-major, with an entry for each axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub range: Vec<usize>,
    pub group: Vec<usize>,
    pub offset: Vec<usize>,
    pub padded: bool,
    /// The axis along which the launch is cut into two passes.
    pub split: Option<usize>,
}

impl Grid {
    pub fn random(rng: &mut Rng, whole_groups: bool) -> Self {
        let shapes: [(&[usize], &[usize]); 12] = [
            (&[3], &[512]),
            (&[11], &[101]),
            (&[3], &[64]),
            (&[4], &[33]),
            (&[1], &[1]),
            (&[2, 2], &[16, 16]),
            (&[200, 1], &[1, 7]),
            (&[5, 1], &[40, 1]),
            (&[2, 3], &[3, 20]),
            (&[3, 2, 1], &[9, 2, 3]),
            (&[2, 1, 1], &[4, 4, 8]),
            (&[1, 2, 2], &[2, 1, 2]),
        ];
        let (groups, group) = pick(rng, &shapes);
        Self::of_shape(rng, groups, group, whole_groups)
    }

    /// A grid whose rows have 30 to 200 items in each group: several vectors, and a ragged end.
    pub fn with_long_rows(rng: &mut Rng, whole_groups: bool) -> Self {
        let width = if rng.u8(..4) == 0 { pick(rng, &[32, 64, 128]) } else { rng.usize(30..=200) };
        let (groups, group) = ([rng.usize(1..=2), rng.usize(1..=3)], [rng.usize(1..=3), width]);
        let first = rng.usize(..2);
        Self::of_shape(rng, &groups[first..], &group[first..], whole_groups)
    }

    fn of_shape(rng: &mut Rng, groups: &[usize], group: &[usize], whole_groups: bool) -> Self {
        let (ragged, offset) = (rng.bool(), rng.u8(..3) == 0);
        let extent = |(groups, &size)| groups * size - if ragged { rng.usize(..size) } else { 0 };
        let range = groups.iter().zip(group).map(extent).collect();
        let firsts = if offset { &[0, 1, 250, (1 << 31) - 2, (1 << 32) - 2][..] } else { &[0] };
        Self {
            range,
            group: group.to_vec(),
            offset: group.iter().map(|_| pick(rng, firsts)).collect(),
            padded: ragged && (whole_groups || rng.bool()),
            split: Some(rng.usize(..8)).filter(|&axis| groups.get(axis).is_some_and(|&n| n > 1)),
        }
    }

    pub fn groups(&self) -> Vec<usize> {
        self.range.iter().zip(&self.group).map(|(range, size)| range.div_ceil(*size)).collect()
    }

    /// The range, rounded up to whole groups.
    pub fn extents(&self) -> Vec<usize> {
        self.groups().iter().zip(&self.group).map(|(groups, size)| groups * size).collect()
    }

    pub fn group_items(&self) -> usize {
        self.group.iter().product()
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
