//! Gives each level's counter its values: from the grid, from constants, or from a loop.

use gridloom_ir::{BinaryOp, CompareOp, GridQuery, Op, Scalar, Stmt, Value};

use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{Level, Role, Sharers, StepId};

#[derive(Clone, Copy, Default)]
pub(super) struct LevelSet(u32);

impl LevelSet {
    pub(super) fn only(level: usize) -> Self {
        Self(1 << level)
    }

    pub(super) fn matching<T>(levels: &[T], belongs: impl Fn(&T) -> bool) -> Self {
        Self(levels.iter().rev().fold(0, |set, level| set << 1 | u32::from(belongs(level))))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn without(self, level: usize) -> Self {
        Self(self.0 & !(1 << level))
    }

    pub(super) fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    fn iter(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..32).filter(move |level| self.0 >> level & 1 == 1)
    }
}

/// For each level, which copy of it is meant.
pub(super) type Copies = Vec<usize>;

/// The values that an item has of one counter.
#[derive(Clone)]
pub(super) struct Counter {
    pub(super) positions: Vec<Value>,
    /// Where this is false the copy lies past the end. It then repeats a real position, the
    /// item's own if it has one, so that it neither races nor faults anew. Its results are dropped.
    pub(super) is_real: Vec<Option<Value>>,
}

/// Which items of a group run a step of a shared loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attendance {
    /// Those with an element in it.
    Busy,
    /// All, as a collective needs.
    Everyone,
}

impl Counter {
    pub(super) fn all_real(positions: Vec<Value>) -> Self {
        Self { is_real: vec![None; positions.len()], positions }
    }
}

impl Generator<'_> {
    /// Every combination of the copies of `levels`, in the order that values are kept in.
    pub(super) fn copies(&self, levels: LevelSet) -> std::vec::IntoIter<Copies> {
        let mut all = vec![vec![0; self.recipe.levels.len()]];
        for level in levels.iter() {
            let count = self.recipe.levels[level].role.copies();
            let vary = |copy: Copies| {
                (0..count).map(move |which| {
                    let mut copy = copy.clone();
                    copy[level] = which;
                    copy
                })
            };
            all = all.into_iter().flat_map(vary).collect();
        }
        all.into_iter()
    }

    pub(super) fn place_of(&self, levels: LevelSet, copy: &Copies) -> usize {
        levels
            .iter()
            .fold(0, |place, level| place * self.recipe.levels[level].role.copies() + copy[level])
    }

    pub(super) fn value(&self, step: StepId, copy: &Copies) -> Leaves {
        let copies = self.values[step].as_ref().expect("a step comes after its inputs");
        copies[self.place_of(self.order.levels[step], copy)].clone()
    }

    pub(super) fn counter(&self, level: usize) -> &Counter {
        self.counters[level].as_ref().expect("a step is computed inside its levels")
    }

    pub(super) fn grid(&mut self, query: GridQuery, axis: u8) -> Value {
        let value = self.builder.define(Scalar::U64, Op::Grid(query, axis));
        self.builder.cast(value, self.index_type)
    }

    /// Runs `body` with every level in scope that needs no loop.
    pub(super) fn within_grid(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut has_work = None;
        for (number, level) in self.recipe.levels.iter().enumerate() {
            let extent = self.number(level.extent);
            self.counters[number] = match level.role {
                Role::Groups => Some(Counter::all_real(vec![self.grid(GridQuery::GroupId, 0)])),
                Role::Unrolled(copies) => Some(Counter::all_real(
                    (0..copies).map(|copy| self.index_constant(copy)).collect(),
                )),
                Role::Teams { size, copies } => {
                    let (counter, is_busy) = self.team_counter(size, copies, extent);
                    has_work = Some(is_busy);
                    Some(counter)
                }
                Role::Lines { axis } => Some(self.line_counter(axis, extent)),
                Role::Shared { by, tile, held: true } => Some(self.held_counter(tile, by, extent)),
                Role::Items { tile, axis } => {
                    let first = self.first_in_grid(tile, axis);
                    let inside = self.builder.compare(CompareOp::Lt, first, extent);
                    let both = |earlier| self.builder.binary(BinaryOp::And, earlier, inside);
                    has_work = Some(has_work.map_or(inside, both));
                    Some(self.tile_counter(tile, Sharers::Axis(axis), first, extent, 1))
                }
                Role::Shared { .. } | Role::Loop => None,
            };
        }
        match has_work {
            Some(has_work) => self.when(has_work, body),
            None => body(self),
        }
    }

    /// Runs `body` so that it sees every value of a level's counter: once, or in a loop.
    pub(super) fn sweep(
        &mut self,
        number: usize,
        attendance: Attendance,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let level = self.recipe.levels[number];
        if !level.role.is_loop() {
            return body(self);
        }
        let (start, end) = self.bounds(level)?;
        let shared = level.role.tile().zip(level.role.sharers());
        let step = match shared {
            Some((tile, by)) => self.span(tile.copies, by),
            None => self.index_constant(1),
        };
        let (label, counter) =
            (self.builder.fresh_label(), self.builder.fresh_value(self.index_type));
        let body = self.nested(|generator| {
            let Some((tile, by)) = shared else {
                generator.counters[number] = Some(Counter::all_real(vec![counter]));
                return body(generator);
            };
            let within = generator.first_in_tile(tile, by);
            let first = generator.builder.binary(BinaryOp::Add, counter, within);
            let has_work = generator.builder.compare(CompareOp::Lt, first, end);
            let mut tiled = generator.tile_counter(tile, by, first, end, 1);
            if attendance == Attendance::Everyone {
                generator.redirect_idle(&mut tiled, has_work, counter);
            }
            generator.counters[number] = Some(tiled);
            match attendance {
                Attendance::Everyone => body(generator),
                Attendance::Busy => generator.when(has_work, body),
            }
        })?;
        self.builder.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
        Ok(())
    }

    fn bounds(&mut self, level: Level) -> Result<(Value, Value)> {
        let extent = self.number(level.extent);
        let Some((length, which)) = level.chunk else {
            return Ok((self.index_constant(0), extent));
        };
        self.compute(&[which])?;
        let (length, which) =
            (self.number(length), self.index(which, &vec![0; self.counters.len()]));
        let start = self.builder.binary(BinaryOp::Mul, which, length);
        let end = self.builder.binary(BinaryOp::Add, start, length);
        Ok((start, self.builder.binary(BinaryOp::Min, end, extent)))
    }

    /// Points every copy of an item with no work at the valid position `spare`, as unreal.
    fn redirect_idle(&mut self, counter: &mut Counter, has_work: Value, spare: Value) {
        for (position, is_real) in counter.positions.iter_mut().zip(&mut counter.is_real) {
            *position = self.builder.select(has_work, *position, spare);
            is_real.get_or_insert(has_work);
        }
    }
}
