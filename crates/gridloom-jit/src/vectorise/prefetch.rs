//! Software prefetching, for buffers that will not be in the cache.
//!
//! A processor's own prefetching follows few streams, stops at each page, and misses long strides.
//! Generated code knows where an access goes next: it computes the same index for a later iteration of
//! its loop, or for a later tile.

use gridloom_ir::BinaryOp::{Add, And, Mul};
use gridloom_ir::{Address, NativeQuery, Op, Scalar, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Strip;
use crate::machine::{Parts, Pointer, Reg, Ty};
use crate::shape::Blocks;
use crate::tree::{Form, Node, is_pure, walk};

const CACHE_LINE: usize = 64;

/// The prefetch distance, if there are few streams.
const STREAM_BYTES: usize = 2048;

/// The most that the prefetch distances of all streams add up to.
const BYTES_IN_FLIGHT: usize = 32 << 10;

/// The longest chain of operations that is computed again.
const LONGEST_CHAIN: u32 = 8;

impl Strip<'_> {
    /// A loop's induction variables, each with its step.
    pub(super) fn counters_of(&mut self, carried: &[Value], body: &[Node]) -> Vec<(Value, Reg)> {
        let Some(Node::Jump(_, passed)) = body.last() else { return Vec::new() };
        let mut inside = FxHashSet::from_iter(carried.iter().copied());
        walk(body, &mut |node| inside.extend(node.results()));
        let counter = |(&value, &next): (&Value, &Value)| match self.forms.definitions.get(next)? {
            Op::Binary(Add, from, step)
                if from == value
                    && self.form(value) != Form::Varying
                    && self.tree.type_of(value).is_integer() =>
            {
                Some((value, self.before_loop(step, &inside, LONGEST_CHAIN)?))
            }
            _ => None,
        };
        carried.iter().zip(passed).filter_map(counter).collect()
    }

    /// A uniform value, if it can be had before a loop that defines those `inside`.
    fn before_loop(&mut self, value: Value, inside: &FxHashSet<Value>, chain: u32) -> Option<Reg> {
        if self.form(value) != Form::Uniform {
            return None;
        }
        if inside.contains(&value) {
            let op = self.forms.definitions.get(value).filter(|&op| is_pure(op) && chain > 0)?;
            op.operands()
                .into_iter()
                .try_for_each(|it| self.before_loop(it, inside, chain - 1).map(drop))?;
            self.define(value, op);
        }
        Some(self.first(value))
    }

    /// For an access with a `step`, whose first lane is `at`.
    pub(super) fn prefetch_strided(
        &mut self,
        address: Address,
        lane: Scalar,
        at: Pointer,
        step: i64,
    ) {
        let (shape, bytes) =
            (self.context.shape, self.lanes * lane.size() * step.unsigned_abs() as usize);
        if bytes == 0 || !shape.is_uncached(address.memory) {
            return;
        }
        let distance = match shape.blocks {
            Blocks::Tiles { is_tall: true, .. } if shape.row <= self.lanes => {
                2 * bytes.max(CACHE_LINE)
            }
            _ => STREAM_BYTES.min(BYTES_IN_FLIGHT / shape.streams).max(bytes),
        };
        let later_turn = |this: &mut Self, value| {
            let (ty, &(_, step)) =
                (this.scalar_type(value), this.counters.iter().find(|it| it.0 == value)?);
            let iterations = this.out.b.binary_with(Mul, ty, step, distance.div_ceil(bytes));
            Some(this.out.b.binary(Add, ty, this.first(value), iterations))
        };
        let ahead = match self.recompute(address.index, LONGEST_CHAIN, &later_turn) {
            Some((index, true)) => {
                let start = self.out.start_of(address.memory);
                self.out.b.indexed(start, index, lane.size())
            }
            _ => at.plus(distance as i64 * step.signum()),
        };
        (0..bytes)
            .step_by(CACHE_LINE)
            .for_each(|line| self.out.b.prefetch(ahead.plus(line as i64 * step.signum())));
    }

    /// For a gather in a tall tile, such as a transposed read. The tile's rows share each lane's
    /// cache line, so each row prefetches the line of one lane of the next tile.
    pub(super) fn prefetch_lanes(&mut self, address: Address, lane: Scalar) {
        if !matches!(self.context.shape.blocks, Blocks::Tiles { is_tall: true, .. })
            || !self.context.shape.is_uncached(address.memory)
        {
            return;
        }
        let next_tile = |this: &mut Self, value| {
            (this.forms.definitions.get(value)? == Op::Native(NativeQuery::GlobalId, 0)).then(
                || {
                    let ([x, y, _], b) =
                        (this.ids[NativeQuery::GlobalId as usize], &mut this.out.b);
                    let own = b.binary_with(And, Ty::U64, y, this.lanes - 1);
                    let ahead = b.binary_with(Add, Ty::U64, own, this.context.shape.row);
                    b.binary(Add, Ty::U64, x, ahead)
                },
            )
        };
        if let Some((index, true)) = self.recompute(address.index, LONGEST_CHAIN, &next_tile) {
            let start = self.out.start_of(address.memory);
            let at = self.out.b.indexed(start, index, lane.size());
            self.out.b.prefetch(at);
        }
    }

    /// The first lane of an integer, with a `substitute` for some values that it depends on. Also
    /// tells whether there were any.
    fn recompute(
        &mut self,
        value: Value,
        chain: u32,
        substitute: &impl Fn(&mut Self, Value) -> Option<Reg>,
    ) -> Option<(Reg, bool)> {
        if let Some(reg) = substitute(self, value) {
            return Some((reg, true));
        }
        let (ty, unchanged) = (
            self.scalar_type(value),
            self.known[value.0 as usize].first.map(|first| (first, false)),
        );
        let is_simple = |&op: &Op| chain > 0 && is_pure(op) && !ty.lane.is_float();
        let Some(op) = self.forms.definitions.get(value).filter(is_simple) else {
            return unchanged;
        };
        let operands =
            op.operands().into_iter().map(|it| self.recompute(it, chain - 1, substitute));
        let operands: SmallVec<[_; 3]> = operands.collect::<Option<_>>()?;
        if !operands.iter().any(|&(_, is_changed)| is_changed) {
            return unchanged;
        }
        let operands: SmallVec<[Parts; 3]> =
            operands.into_iter().map(|(reg, _)| smallvec![reg]).collect();
        Some((self.apply(ty, op, &operands)[0], true))
    }
}
