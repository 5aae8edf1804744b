//! Gives each loop axis's counter its values: from the grid, from constants, or from a loop.

use gridloom_ir::{BinaryOp, Builder, CompareOp, GridQuery, Op, Scalar, Stmt, Value};

use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{AxisMapping, Cooperators, LoopAxis, StepId};

#[derive(Clone, Copy, Default)]
pub(super) struct LoopAxisSet(u32);

impl LoopAxisSet {
    pub(super) fn only(loop_axis: usize) -> Self {
        Self(1 << loop_axis)
    }

    pub(super) fn matching<T>(loop_axes: &[T], belongs: impl Fn(&T) -> bool) -> Self {
        Self(
            loop_axes
                .iter()
                .rev()
                .fold(0, |set, loop_axis| set << 1 | u32::from(belongs(loop_axis))),
        )
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn without(self, loop_axis: usize) -> Self {
        Self(self.0 & !(1 << loop_axis))
    }

    pub(super) fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    fn iter(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..32).filter(move |loop_axis| self.0 >> loop_axis & 1 == 1)
    }
}

/// For each loop axis, which copy of it is meant.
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
pub(super) enum Participation {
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
    /// Every combination of the copies of `loop_axes`, in the order that values are kept in.
    pub(super) fn copies(&self, loop_axes: LoopAxisSet) -> std::vec::IntoIter<Copies> {
        let mut all = vec![vec![0; self.key.loop_axes.len()]];
        for loop_axis in loop_axes.iter() {
            let count = self.key.loop_axes[loop_axis].mapping.copies();
            let vary = |copy: Copies| {
                (0..count).map(move |which| {
                    let mut copy = copy.clone();
                    copy[loop_axis] = which;
                    copy
                })
            };
            all = all.into_iter().flat_map(vary).collect();
        }
        all.into_iter()
    }

    pub(super) fn place_of(&self, loop_axes: LoopAxisSet, copy: &Copies) -> usize {
        loop_axes.iter().fold(0, |place, loop_axis| {
            place * self.key.loop_axes[loop_axis].mapping.copies() + copy[loop_axis]
        })
    }

    pub(super) fn value(&self, step: StepId, copy: &Copies) -> Leaves {
        let copies = self.values[step].as_ref().expect("a step comes after its inputs");
        copies[self.place_of(self.order.loop_axes[step], copy)].clone()
    }

    pub(super) fn counter(&self, loop_axis: usize) -> &Counter {
        self.counters[loop_axis].as_ref().expect("a step is computed inside its loop axes")
    }

    pub(super) fn grid(&mut self, query: GridQuery, axis: u8) -> Value {
        let value = self.builder.define(Scalar::U64, Op::Grid(query, axis));
        self.builder.cast(value, self.index_type)
    }

    /// Runs `body` with every loop axis in scope that needs no loop.
    pub(super) fn within_grid(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut has_work = None;
        for (number, loop_axis) in self.key.loop_axes.iter().enumerate() {
            let extent = self.index_param(loop_axis.extent);
            self.counters[number] = match loop_axis.mapping {
                AxisMapping::Groups => {
                    Some(Counter::all_real(vec![self.grid(GridQuery::GroupId, 0)]))
                }
                AxisMapping::Unrolled(copies) => Some(Counter::all_real(
                    (0..copies).map(|copy| self.index_constant(copy)).collect(),
                )),
                AxisMapping::SubgroupSlices { size, copies } => {
                    let (counter, is_busy) = self.slice_counter(size, copies, extent);
                    has_work = Some(is_busy);
                    Some(counter)
                }
                AxisMapping::Shared { by, tile, held: true } => {
                    Some(self.held_counter(tile, by, extent))
                }
                AxisMapping::Items { tile, axis } => {
                    let first = self.first_in_grid(tile, axis);
                    let inside = self.builder.compare(CompareOp::Lt, first, extent);
                    let both = |earlier| self.builder.binary(BinaryOp::And, earlier, inside);
                    has_work = Some(has_work.map_or(inside, both));
                    Some(self.tile_counter(tile, Cooperators::Axis(axis), first, extent, 1))
                }
                AxisMapping::Shared { .. } | AxisMapping::Loop => None,
            };
        }
        match has_work {
            Some(has_work) => self.when(has_work, body),
            None => body(self),
        }
    }

    /// Runs `body` so that it sees every value of a loop axis's counter: once, or in a loop.
    pub(super) fn for_each_position(
        &mut self,
        number: usize,
        participation: Participation,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let loop_axis = self.key.loop_axes[number];
        if !loop_axis.mapping.is_loop() {
            return body(self);
        }
        let bounds = self.bounds(loop_axis)?;
        self.loop_between(number, bounds, participation, body)
    }

    /// As [`for_each_position`](Self::for_each_position) for the busy items of a loop, which runs
    /// `after_block` whenever it has made this many `turns`, and at its end.
    pub(super) fn for_each_position_in_blocks(
        &mut self,
        number: usize,
        turns: usize,
        body: impl FnOnce(&mut Self) -> Result<()>,
        after_block: impl FnOnce(&mut Builder),
    ) -> Result<()> {
        let ((start, end), step) = (self.bounds(self.key.loop_axes[number])?, self.step_of(number));
        let step = self.builder.binary_with(BinaryOp::Mul, step, turns as i128);
        let (label, counter) =
            (self.builder.fresh_label(), self.builder.fresh_value(self.index_type));
        let body = self.nested(|generator| {
            let next = generator.builder.binary(BinaryOp::Add, counter, step);
            let bounds = (counter, generator.builder.binary(BinaryOp::Min, next, end));
            generator.loop_between(number, bounds, Participation::Busy, body)?;
            after_block(&mut generator.builder);
            Ok(())
        })?;
        self.builder.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
        Ok(())
    }

    /// How far one turn of a loop goes.
    fn step_of(&mut self, number: usize) -> Value {
        match self.key.loop_axes[number].mapping {
            AxisMapping::Shared { by, tile, .. } => self.span(tile.copies, by),
            _ => self.index_constant(1),
        }
    }

    fn loop_between(
        &mut self,
        number: usize,
        (start, end): (Value, Value),
        participation: Participation,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (mapping, step) = (self.key.loop_axes[number].mapping, self.step_of(number));
        let shared = mapping.tile().zip(mapping.cooperators());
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
            if participation == Participation::Everyone {
                generator.redirect_idle(&mut tiled, has_work, counter);
            }
            generator.counters[number] = Some(tiled);
            match participation {
                Participation::Everyone => body(generator),
                Participation::Busy => generator.when(has_work, body),
            }
        })?;
        self.builder.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
        Ok(())
    }

    fn bounds(&mut self, loop_axis: LoopAxis) -> Result<(Value, Value)> {
        let extent = self.index_param(loop_axis.extent);
        let Some((length, which)) = loop_axis.chunk else {
            return Ok((self.index_constant(0), extent));
        };
        self.compute(&[which])?;
        let (length, which) =
            (self.index_param(length), self.index(which, &vec![0; self.counters.len()]));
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
