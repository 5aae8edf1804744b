//! Index arithmetic, done on the host with the actual extents.
//!
//! The fuser asks each node for the element at a row-major position, written as an [`Affine`] sum
//! of variables. Views only change that sum, so they cost nothing on the device.

use std::ops::Index;

use smallvec::{SmallVec, smallvec};

use crate::node::shape::row_major_strides;

/// An index into [`Vars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Var(u32);

pub(crate) type VarList = SmallVec<[Var; 4]>;
pub(crate) type Terms = SmallVec<[(Var, i64); 3]>;
pub(crate) type Coordinates = SmallVec<[Affine; 4]>;

/// `offset + Σ variable × coefficient`, with terms sorted and none zero, so that equal sums match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Affine {
    pub(crate) offset: i64,
    pub(crate) terms: Terms,
}

impl Affine {
    pub(crate) fn constant(offset: i64) -> Self {
        Self { offset, terms: Terms::new() }
    }

    pub(crate) fn shifted(&self, by: i64) -> Self {
        Self { offset: self.offset + by, terms: self.terms.clone() }
    }

    pub(crate) fn coefficient(&self, var: Var) -> i64 {
        self.terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
    }

    pub(crate) fn add_term(&mut self, var: Var, coefficient: i64) {
        match self.terms.binary_search_by_key(&var, |term| term.0) {
            _ if coefficient == 0 => {}
            Ok(place) if self.terms[place].1 == -coefficient => drop(self.terms.remove(place)),
            Ok(place) => self.terms[place].1 += coefficient,
            Err(place) => self.terms.insert(place, (var, coefficient)),
        }
    }

    /// `offset + Σ coordinate × stride`.
    pub(crate) fn weighted(offset: i64, coordinates: &[Affine], strides: &[i64]) -> Self {
        let mut sum = Self::constant(offset);
        for (coordinate, &stride) in coordinates.iter().zip(strides) {
            sum.offset += coordinate.offset * stride;
            for &(var, coefficient) in &coordinate.terms {
                sum.add_term(var, coefficient * stride);
            }
        }
        sum
    }
}

impl From<Var> for Affine {
    fn from(var: Var) -> Self {
        Self { offset: 0, terms: smallvec![(var, 1)] }
    }
}

/// A variable takes values in `0..extent`.
pub(crate) struct Variable {
    pub(crate) extent: usize,
    pub(crate) origin: Origin,
    nesting: usize,
}

#[derive(PartialEq)]
pub(crate) enum Origin {
    /// An axis that a kernel runs over.
    Axis,
    /// `of / divisor % extent`, where a reshape leaves no simpler way to a coordinate.
    Digit { of: Affine, divisor: usize },
    /// `of` where that is in `0..limit`, and elsewhere `intercept + slope * of`.
    Folded { of: Affine, limit: i64, slope: i64, intercept: i64 },
    /// The element that this instance of the kernel being grown gives, at this index.
    ///
    /// A fault can end a kernel before it has stored every position, so one that comes from work
    /// that can fault may be anything, and is `clamped` to the extent.
    Gathered { instance: usize, at: Affine, clamped: bool },
}

impl Origin {
    /// The index that a variable is computed from, unless it is an axis or is read from memory.
    pub(crate) fn operand(&self) -> Option<&Affine> {
        match self {
            Self::Digit { of, .. } | Self::Folded { of, .. } => Some(of),
            Self::Axis | Self::Gathered { .. } => None,
        }
    }
}

/// The variables of one evaluation.
#[derive(Default)]
pub(crate) struct Vars(SmallVec<[Variable; 4]>);

impl Vars {
    pub(crate) fn fresh(&mut self, extent: usize, origin: Origin) -> Var {
        let nesting = origin.operand().map_or(0, |of| self.nesting(of) + 1);
        self.0.push(Variable { extent, origin, nesting });
        Var(self.0.len() as u32 - 1)
    }

    /// A variable that is computed from others. An equal one is reused, so that equal indices match.
    pub(super) fn derived(&mut self, extent: usize, origin: Origin) -> Affine {
        /// Only this many of the latest variables are looked at, to keep evaluation linear.
        const RECENT: usize = 256;

        if extent == 1 {
            return Affine::default();
        }
        let mut recent = self.0.iter().enumerate().rev().take(RECENT);
        match recent.find(|(_, known)| known.extent == extent && known.origin == origin) {
            Some((known, _)) => Var(known as u32).into(),
            None => self.fresh(extent, origin).into(),
        }
    }

    /// The longest chain of divisions and folds that `index` waits for.
    pub(crate) fn nesting(&self, index: &Affine) -> usize {
        index.terms.iter().map(|&(var, _)| self[var].nesting).max().unwrap_or(0)
    }

    /// The least and the greatest value of an index.
    pub(super) fn range(&self, index: &Affine) -> (i128, i128) {
        let (mut least, mut most) = (index.offset as i128, index.offset as i128);
        for &(var, coefficient) in &index.terms {
            let travel = coefficient as i128 * (self[var].extent as i128 - 1);
            *(if travel < 0 { &mut least } else { &mut most }) += travel;
        }
        (least, most)
    }

    /// How far `index` moves at each step along `axis`, but for the few steps where it folds.
    pub(crate) fn slope(&self, index: &Affine, axis: Var) -> i64 {
        let of_term = |&(var, coefficient): &(Var, i64)| match &self[var].origin {
            Origin::Folded { of, .. } => coefficient.saturating_mul(self.slope(of, axis)),
            _ => coefficient * i64::from(var == axis),
        };
        index.terms.iter().map(of_term).fold(0, i64::saturating_add)
    }

    /// A fresh axis for each extent above 1.
    pub(crate) fn axes(&mut self, shape: &[usize]) -> VarList {
        let moving = shape.iter().filter(|&&extent| extent > 1);
        moving.map(|&extent| self.fresh(extent, Origin::Axis)).collect()
    }

    pub(crate) fn volume(&self, vars: &[Var]) -> usize {
        vars.iter().fold(1, |volume, &var| volume.saturating_mul(self[var].extent))
    }

    /// The position that counts through `vars` in row-major order.
    pub(crate) fn row_major(&self, vars: &[Var]) -> Affine {
        let (mut position, mut stride) = (Affine::default(), 1);
        for &var in vars.iter().rev() {
            position.add_term(var, stride);
            stride *= self[var].extent as i64;
        }
        position
    }

    /// Whether `index` is a multiple of `width` but for its terms in the axes `within` a vector.
    pub(crate) fn is_aligned(&self, index: &Affine, within: &[Var], width: usize) -> bool {
        let follows = |var: Var| self.axes_of(&var.into()).iter().any(|it| within.contains(it));
        let keeps_alignment = |&(var, coefficient): &(Var, i64)| {
            within.contains(&var) || coefficient % width as i64 == 0 && !follows(var)
        };
        index.offset % width as i64 == 0 && index.terms.iter().all(keeps_alignment)
    }

    /// The axes that `index` depends on, through derived variables too, in order of creation.
    pub(crate) fn axes_of(&self, index: &Affine) -> VarList {
        let mut reached = self.reached_from([index]);
        reached.retain(|var| self[*var].origin == Origin::Axis);
        reached
    }

    /// The variables in `indices` and those that they are derived from, in order of creation.
    pub(crate) fn reached_from<'a>(
        &self,
        indices: impl IntoIterator<Item = &'a Affine>,
    ) -> VarList {
        // Each is derived from earlier ones, so taking the latest first meets none twice.
        let (mut pending, mut reached) = (VarList::new(), VarList::new());
        let note = |pending: &mut VarList, index: &Affine| {
            for (var, _) in &index.terms {
                if let Err(place) = pending.binary_search(var) {
                    pending.insert(place, *var);
                }
            }
        };
        indices.into_iter().for_each(|index| note(&mut pending, index));
        while let Some(var) = pending.pop() {
            if let Origin::Digit { of: from, .. }
            | Origin::Folded { of: from, .. }
            | Origin::Gathered { at: from, .. } = &self[var].origin
            {
                note(&mut pending, from);
            }
            reached.push(var);
        }
        reached.reverse();
        reached
    }

    /// The coordinates in `shape` of a row-major position.
    pub(crate) fn coordinates(&mut self, position: &Affine, shape: &[usize]) -> Coordinates {
        self.affine_coordinates(position, shape).unwrap_or_else(|| self.digits(position, shape))
    }

    /// Guesses each variable's effect from its first step, then proves that no coordinate can
    /// leave its axis, which makes the guess the only answer.
    fn affine_coordinates(&self, position: &Affine, shape: &[usize]) -> Option<Coordinates> {
        let start = unravel(position.offset, shape);
        let mut coordinates: Coordinates = start.iter().copied().map(Affine::constant).collect();
        for &(var, coefficient) in &position.terms {
            let next = unravel(position.offset + coefficient, shape);
            for (axis, coordinate) in coordinates.iter_mut().enumerate() {
                coordinate.add_term(var, next[axis] - start[axis]);
            }
        }
        let inside = |(coordinate, &extent): (&Affine, &usize)| {
            let (least, most) = self.range(coordinate);
            least >= 0 && most < extent as i128
        };
        coordinates.iter().zip(shape).all(inside).then_some(coordinates)
    }

    fn digits(&mut self, position: &Affine, shape: &[usize]) -> Coordinates {
        let digit = |(&extent, stride): (&usize, i64)| {
            self.derived(extent, Origin::Digit { of: position.clone(), divisor: stride as usize })
        };
        shape.iter().zip(row_major_strides(shape)).map(digit).collect()
    }
}

impl Index<Var> for Vars {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self.0[var.0 as usize]
    }
}

/// The first coordinate takes up whatever lies outside the shape.
fn unravel(mut position: i64, shape: &[usize]) -> SmallVec<[i64; 4]> {
    let mut coordinates = SmallVec::from_elem(0, shape.len());
    for axis in (1..shape.len()).rev() {
        coordinates[axis] = position.rem_euclid(shape[axis] as i64);
        position = position.div_euclid(shape[axis] as i64);
    }
    if let Some(first) = coordinates.first_mut() {
        *first = position;
    }
    coordinates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reversed_slice_has_affine_coordinates() {
        let mut vars = Vars::default();
        let axes = vars.axes(&[3, 2]);
        // Rows 3, 2, 1 and columns 1, 3 of a 4 x 5 array.
        let position = Affine { offset: 16, terms: smallvec![(axes[0], -5), (axes[1], 2)] };
        let row = Affine { offset: 3, terms: smallvec![(axes[0], -1)] };
        let column = Affine { offset: 1, terms: smallvec![(axes[1], 2)] };
        assert_eq!(vars.coordinates(&position, &[4, 5]).as_slice(), [row, column]);
    }

    #[test]
    fn a_run_that_crosses_rows_needs_division() {
        let mut vars = Vars::default();
        let run = Affine::from(vars.axes(&[6])[0]);
        let column = vars.coordinates(&run, &[4, 5])[1].terms[0].0;
        assert!(vars[column].origin == Origin::Digit { of: run, divisor: 1 });
    }
}
