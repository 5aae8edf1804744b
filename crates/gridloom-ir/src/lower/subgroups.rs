//! Builds sub-group queries and collectives from local ids and shuffles of `u32`s.

use crate::rewrite::{Edit, rewrite};
use crate::{
    BinaryOp, Builder, Collective, CompareOp, Kernel, NativeQuery, Op, Scalar, Scope, Stmt,
    SubgroupQuery, Value,
};

pub(super) fn run(kernel: &mut Kernel, width: usize) {
    rewrite(kernel, |b, statement| {
        let Stmt::Let(_, op) = *statement else { return Edit::Keep };
        Edit::Replace(match op {
            Op::Subgroup(query) => {
                let place = ItemPosition::find(b, width);
                let answer = match query {
                    SubgroupQuery::LaneId => place.lane,
                    SubgroupQuery::Id => place.subgroup,
                    SubgroupQuery::Size => place.lanes,
                    SubgroupQuery::Count => place.subgroups,
                };
                b.cast(answer, Scalar::U64)
            }
            Op::Ballot(vote) if width == 1 => b.cast(vote, Scalar::U64),
            Op::Shuffle(value, from) => {
                let place = ItemPosition::find(b, width);
                let exists = b.compare(CompareOp::Lt, from, place.lanes);
                place.shuffle_if(b, exists, value, from)
            }
            Op::Collective(Scope::Subgroup, collective, value) => {
                ItemPosition::find(b, width).collective(b, collective, value)
            }
            _ => return Edit::Keep,
        })
    });
}

/// An item's position in its group and sub-group. All are `u32`s.
#[derive(Clone, Copy)]
pub(super) struct ItemPosition {
    width: usize,
    /// The row-major position in the group.
    pub item: Value,
    pub items: Value,
    pub subgroup: Value,
    pub subgroups: Value,
    pub lane: Value,
    /// Fewer than the width in a partial sub-group.
    pub lanes: Value,
}

impl ItemPosition {
    pub(super) fn find(b: &mut Builder, width: usize) -> Self {
        let (mut item, mut items) = (b.constant(0u32), b.constant(1u32));
        for dimension in (0..3).rev() {
            let [id, size] = [NativeQuery::LocalId, NativeQuery::LocalSize].map(|query| {
                let wide = b.define(Scalar::U64, Op::Native(query, dimension));
                b.cast(wide, Scalar::U32)
            });
            let before = b.binary(BinaryOp::Mul, item, size);
            item = b.binary(BinaryOp::Add, before, id);
            items = b.binary(BinaryOp::Mul, items, size);
        }
        let full = b.constant(width as u32);
        let subgroup = b.binary(BinaryOp::Div, item, full);
        let subgroups = divide_up(b, items, width);
        let lane = b.binary(BinaryOp::Rem, item, full);
        let first = b.binary(BinaryOp::Sub, item, lane);
        let left = b.binary(BinaryOp::Sub, items, first);
        let required = b.kernel().required_group.as_ref().map(|group| group.iter().product());
        let are_all_full = required.unwrap_or(1usize).is_multiple_of(width);
        let lanes = if are_all_full { full } else { b.binary(BinaryOp::Min, left, full) };
        Self { width, item, items, subgroup, subgroups, lane, lanes }
    }

    pub(super) fn collective(self, b: &mut Builder, collective: Collective, own: Value) -> Value {
        match collective {
            Collective::Reduce(op) => {
                let (total, first) = (self.reduce_to_first(b, op, own), b.constant(0u32));
                self.shuffle(b, total, first)
            }
            Collective::InclusiveScan(op) => self.scan(b, op, own),
            Collective::ExclusiveScan(op) => {
                let inclusive = self.scan(b, op, own);
                self.exclude(b, op, inclusive)
            }
        }
    }

    /// Gives the first lane the sub-group's total.
    pub(super) fn reduce_to_first(self, b: &mut Builder, op: BinaryOp, own: Value) -> Value {
        self.distances().rev().fold(own, |total, distance| {
            let from = b.binary_with(BinaryOp::Add, self.lane, distance);
            let exists = b.compare(CompareOp::Lt, from, self.lanes);
            let other = self.shuffle_if(b, exists, total, from);
            let both = b.binary(op, total, other);
            b.select(exists, both, total)
        })
    }

    /// Sklansky's scan: the upper half of each block takes the lower half's last total. Neighbouring
    /// totals then share all but their last step, so sums of floats that are not negative never fall.
    pub(super) fn scan(self, b: &mut Builder, op: BinaryOp, own: Value) -> Value {
        self.distances().fold(own, |total, half| {
            let upper = b.binary_with(BinaryOp::And, self.lane, half);
            let is_upper = b.compare_with(CompareOp::Ne, upper, 0);
            let start = b.binary_with(BinaryOp::And, self.lane, !(half - 1) & 0xFFFF);
            let last_of_lower = b.binary_with(BinaryOp::Sub, start, 1);
            let other = self.shuffle_if(b, is_upper, total, last_of_lower);
            let both = b.binary(op, other, total);
            b.select(is_upper, both, total)
        })
    }

    /// Turns an inclusive scan of the sub-group into an exclusive one.
    pub(super) fn exclude(self, b: &mut Builder, op: BinaryOp, inclusive: Value) -> Value {
        let exists = b.compare_with(CompareOp::Ne, self.lane, 0);
        let from = b.binary_with(BinaryOp::Sub, self.lane, 1);
        let previous = self.shuffle_if(b, exists, inclusive, from);
        let nothing = b.constant(op.identity(b.type_of(inclusive)));
        b.select(exists, previous, nothing)
    }

    fn distances(self) -> impl DoubleEndedIterator<Item = i128> {
        (0..self.width.ilog2()).map(|step| 1 << step)
    }

    fn shuffle_if(self, b: &mut Builder, exists: Value, value: Value, from: Value) -> Value {
        let from = b.select(exists, from, self.lane);
        self.shuffle(b, value, from)
    }

    /// A value of any type from a lane that exists.
    fn shuffle(self, b: &mut Builder, value: Value, from: Value) -> Value {
        if self.width == 1 {
            return value;
        }
        let ty = b.type_of(value);
        let word = |b: &mut Builder, bits: Value| {
            let narrow = b.cast(bits, Scalar::U32);
            let moved = b.define(Scalar::U32, Op::Shuffle(narrow, from));
            b.cast(moved, b.type_of(bits))
        };
        let bits =
            if ty.is_float() || ty.is_signed() { b.bitcast(value, ty.unsigned()) } else { value };
        let mut moved = word(b, bits);
        if ty.size() == 8 {
            let high = b.binary_with(BinaryOp::Shr, bits, 32);
            let high = word(b, high);
            let high = b.binary_with(BinaryOp::Shl, high, 32);
            moved = b.binary(BinaryOp::Or, high, moved);
        }
        b.bitcast(moved, ty)
    }
}

pub(super) fn divide_up(b: &mut Builder, count: Value, divisor: usize) -> Value {
    let rounded = b.binary_with(BinaryOp::Add, count, divisor as i128 - 1);
    b.binary_with(BinaryOp::Div, rounded, divisor as i128)
}
