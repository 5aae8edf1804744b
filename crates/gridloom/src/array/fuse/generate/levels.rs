//! Gives each level's counter its values: from the grid, from constants, or from a loop.

use gridloom_ir::{BinaryOp, CompareOp, GridQuery, Op, Scalar, Stmt, Value};

use super::{Generator, Leaves};
use crate::Result;
use crate::array::fuse::recipe::{Level, Role, StepId, Tile};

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
    fn all_real(positions: Vec<Value>) -> Self {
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
                Role::Shared { tile, held: true } => {
                    let first = self.first_in_tile(tile, 0);
                    Some(self.tile_counter(tile, 0, first, extent))
                }
                Role::Items { tile, axis } => {
                    let first = self.first_in_grid(tile, axis);
                    let inside = self.builder.compare(CompareOp::Lt, first, extent);
                    let both = |earlier| self.builder.binary(BinaryOp::And, earlier, inside);
                    has_work = Some(has_work.map_or(inside, both));
                    Some(self.tile_counter(tile, axis, first, extent))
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
        let step = match level.role.tile() {
            Some(tile) => self.span(tile.copies, 0),
            None => self.index_constant(1),
        };
        let (label, counter) =
            (self.builder.fresh_label(), self.builder.fresh_value(self.index_type));
        let body = self.nested(|generator| {
            let Some(tile) = level.role.tile() else {
                generator.counters[number] = Some(Counter::all_real(vec![counter]));
                return body(generator);
            };
            let within = generator.first_in_tile(tile, 0);
            let first = generator.builder.binary(BinaryOp::Add, counter, within);
            let has_work = generator.builder.compare(CompareOp::Lt, first, end);
            let mut tiled = generator.tile_counter(tile, 0, first, end);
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

    fn first_in_grid(&mut self, tile: Tile, axis: u8) -> Value {
        if tile.copies == tile.vector {
            let item = self.grid(GridQuery::GlobalId, axis);
            return self.builder.binary_with(BinaryOp::Mul, item, tile.vector as i128);
        }
        let (group, span) = (self.grid(GridQuery::GroupId, axis), self.span(tile.copies, axis));
        let start = self.builder.binary(BinaryOp::Mul, group, span);
        let within = self.first_in_tile(tile, axis);
        self.builder.binary(BinaryOp::Add, start, within)
    }

    /// The elements that a group covers when each item takes `per_item`.
    fn span(&mut self, per_item: usize, axis: u8) -> Value {
        let items = self.grid(GridQuery::LocalSize, axis);
        self.builder.binary_with(BinaryOp::Mul, items, per_item as i128)
    }

    fn first_in_tile(&mut self, tile: Tile, axis: u8) -> Value {
        let item = self.grid(GridQuery::LocalId, axis);
        self.builder.binary_with(BinaryOp::Mul, item, tile.vector as i128)
    }

    /// `first` and `end` are multiples of the vector's length.
    fn tile_counter(&mut self, tile: Tile, axis: u8, first: Value, end: Value) -> Counter {
        let mut counter = Counter::all_real(Vec::new());
        for run in (0..tile.copies).step_by(tile.vector) {
            let (mut start, mut is_real) = (first, None);
            if run > 0 {
                let skipped = self.span(run, axis);
                let wanted = self.builder.binary(BinaryOp::Add, first, skipped);
                let inside = self.builder.compare(CompareOp::Lt, wanted, end);
                (start, is_real) = (self.builder.select(inside, wanted, first), Some(inside));
            }
            for within in 0..tile.vector {
                counter.positions.push(self.builder.binary_with(
                    BinaryOp::Add,
                    start,
                    within as i128,
                ));
                counter.is_real.push(is_real);
            }
        }
        counter
    }
}
