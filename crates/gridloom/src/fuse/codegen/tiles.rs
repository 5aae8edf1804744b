//! The positions that an item takes, from its place among those that it shares an axis with.

use gridloom_ir::{BinaryOp, CompareOp, GridQuery, Op, Scalar, SubgroupQuery, Value};

use super::Generator;
use super::loop_axes::Counter;
use crate::fuse::key::{Cooperators, Tile};

impl Generator<'_> {
    pub(super) fn place_among(&mut self, cooperators: Cooperators) -> Value {
        match cooperators {
            Cooperators::Group(_) => self.grid(GridQuery::LocalId, 0),
            Cooperators::Axis(axis) => self.grid(GridQuery::LocalId, axis),
            Cooperators::SubgroupSlice(1) => self.index_constant(0),
            Cooperators::SubgroupSlice(size) => {
                let item = self.grid(GridQuery::LocalId, 0);
                self.builder.binary_with(BinaryOp::And, item, size as i128 - 1)
            }
        }
    }

    /// The elements that `cooperators` cover when each takes `per_item`.
    pub(super) fn span(&mut self, per_item: usize, cooperators: Cooperators) -> Value {
        let items = match cooperators {
            Cooperators::Group(size) | Cooperators::SubgroupSlice(size) => {
                self.index_constant(size)
            }
            Cooperators::Axis(axis) => self.grid(GridQuery::LocalSize, axis),
        };
        self.builder.binary_with(BinaryOp::Mul, items, per_item as i128)
    }

    pub(super) fn first_in_tile(&mut self, tile: Tile, cooperators: Cooperators) -> Value {
        let item = self.place_among(cooperators);
        self.builder.binary_with(BinaryOp::Mul, item, tile.vector as i128)
    }

    pub(super) fn first_in_grid(&mut self, tile: Tile, axis: u8) -> Value {
        if tile.copies == tile.vector {
            let item = self.grid(GridQuery::GlobalId, axis);
            return self.builder.binary_with(BinaryOp::Mul, item, tile.vector as i128);
        }
        let cooperators = Cooperators::Axis(axis);
        let (group, span) =
            (self.grid(GridQuery::GroupId, axis), self.span(tile.copies, cooperators));
        let start = self.builder.binary(BinaryOp::Mul, group, span);
        let within = self.first_in_tile(tile, cooperators);
        self.builder.binary(BinaryOp::Add, start, within)
    }

    /// `first` and `end` are multiples of the vector's length. The first `real_runs` runs are
    /// known to come before the end.
    pub(super) fn tile_counter(
        &mut self,
        tile: Tile,
        cooperators: Cooperators,
        first: Value,
        end: Value,
        real_runs: usize,
    ) -> Counter {
        let mut counter = Counter::all_real(Vec::new());
        for run in 0..tile.copies / tile.vector {
            let skipped = self.span(run * tile.vector, cooperators);
            let (mut start, mut is_real) =
                (self.builder.binary(BinaryOp::Add, first, skipped), None);
            if run >= real_runs {
                let inside = self.builder.compare(CompareOp::Lt, start, end);
                (start, is_real) = (self.builder.select(inside, start, first), Some(inside));
            }
            for within in 0..tile.vector as i128 {
                counter.positions.push(self.builder.binary_with(BinaryOp::Add, start, within));
                counter.is_real.push(is_real);
            }
        }
        counter
    }

    /// A held row has no more runs than it needs, so only the last can overhang.
    pub(super) fn held_counter(
        &mut self,
        tile: Tile,
        cooperators: Cooperators,
        extent: Value,
    ) -> Counter {
        let (first, runs) = (self.first_in_tile(tile, cooperators), tile.copies / tile.vector);
        self.tile_counter(tile, cooperators, first, extent, (runs - 1).max(1))
    }

    /// Also gives whether the sub-group has any work. Its slices stay together for their shuffles,
    /// so one past the end repeats the first.
    pub(super) fn slice_counter(
        &mut self,
        size: usize,
        copies: usize,
        extent: Value,
    ) -> (Counter, Value) {
        let [subgroup, width] = [SubgroupQuery::Id, SubgroupQuery::Size].map(|query| {
            let answer = self.builder.define(Scalar::U64, Op::Subgroup(query));
            self.builder.cast(answer, self.index_type)
        });
        let leader = self.builder.binary(BinaryOp::Mul, subgroup, width);
        let [group, items, item] = [GridQuery::GroupId, GridQuery::LocalSize, GridQuery::LocalId]
            .map(|query| self.grid(query, 0));

        let builder = &mut self.builder;
        let [slices, own, leading] = [items, item, leader]
            .map(|items| builder.binary_with(BinaryOp::Shr, items, size.ilog2().into()));
        let first_round = builder.binary_with(BinaryOp::Mul, group, copies as i128);
        let mut position = |round: usize, slice| {
            let round = builder.binary_with(BinaryOp::Add, first_round, round as i128);
            let start = builder.binary(BinaryOp::Mul, round, slices);
            builder.binary(BinaryOp::Add, start, slice)
        };
        let first = position(0, leading);
        let wanted: Vec<Value> = (0..copies).map(|round| position(round, own)).collect();
        let is_busy = builder.compare(CompareOp::Lt, first, extent);
        (self.counter_within(&wanted, extent, first), is_busy)
    }

    fn counter_within(&mut self, wanted: &[Value], end: Value, spare: Value) -> Counter {
        let settle = |&position| {
            let is_real = self.builder.compare(CompareOp::Lt, position, end);
            (self.builder.select(is_real, position, spare), Some(is_real))
        };
        let (positions, is_real) = wanted.iter().map(settle).unzip();
        Counter { positions, is_real }
    }
}
