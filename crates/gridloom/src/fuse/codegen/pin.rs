//! Keeps a scan that rounds from stepping backwards where two of its parts meet.
//!
//! A part's results are its `start` plus its own running totals. The next part starts from `end`,
//! which was added up in another order, and so may lie an ULP below this part's last result.
//! Weights that are never negative would then have a `cumsum` that falls, or that moves at a zero.
//!
//! So each result is pinned: it becomes `end` once the part's own total is complete, and cannot
//! pass `end` before that. With start 10, own totals 0, 1, 3, 3 and end 12.99, the results are 10,
//! 11, 12.99 and 12.99.

use gridloom_ir::{BinaryOp, Builder, CompareOp, Scalar, UnaryOp, Value};

use super::Leaves;
use super::combine::{combine, float_like, is_finite, select_leaves};
use crate::node::Reducer;

/// How many ULP the two ways of reaching a part's end may differ by, for terms of one sign.
const MOST_DRIFT: f32 = 256.0;

/// One part of a sum of floats, or of a [`Reducer::ScaledProduct`].
pub(super) struct Pin {
    reducer: Reducer,
    start: Leaves,
    own_total: Leaves,
    end: Leaves,
    is_trusted: Value,
}

impl Pin {
    /// For a part whose `end` was computed from `own_total` itself.
    pub(super) fn new(
        b: &mut Builder,
        reducer: Reducer,
        [start, own_total, end]: [Leaves; 3],
    ) -> Self {
        Self { reducer, start, own_total, end, is_trusted: b.constant(true) }
    }

    /// For a part whose `end` comes from another pass over its elements. If those cancel, or hold a
    /// zero factor, `end` says nothing of the results before that, and they are left alone.
    pub(super) fn of_chunk(
        b: &mut Builder,
        reducer: Reducer,
        [start, own_total, end]: [Leaves; 3],
    ) -> Self {
        let size = b.unary(UnaryOp::Abs, end[0]);
        let is_sound = if reducer == Reducer::ScaledProduct {
            b.compare_with(CompareOp::Ne, size, 0)
        } else {
            let epsilon =
                if b.type_of(size) == Scalar::F64 { f64::EPSILON as f32 } else { f32::EPSILON };
            let tolerance = float_like(b, size, MOST_DRIFT * epsilon);
            let tolerance = b.binary(BinaryOp::Mul, size, tolerance);
            let reached = b.binary(BinaryOp::Add, start[0], own_total[0]);
            let drift = b.binary(BinaryOp::Sub, reached, end[0]);
            let drift = b.unary(UnaryOp::Abs, drift);
            b.compare(CompareOp::Le, drift, tolerance)
        };
        let is_finite = is_finite(b, size);
        let is_trusted = b.binary(BinaryOp::And, is_sound, is_finite);
        Self { reducer, start, own_total, end, is_trusted }
    }

    /// The result for one of the part's own running totals.
    pub(super) fn result(&self, b: &mut Builder, own: &[Value]) -> Leaves {
        let plain = combine(b, self.reducer, &self.start, own);
        let [rose_past, fell_past] =
            [[own, &self.own_total, &self.end, &plain], [&self.own_total, own, &plain, &self.end]]
                .map(|[w, x, y, z]| {
                    let (first, second) = (self.at_most(b, w, x), self.at_most(b, y, z));
                    b.binary(BinaryOp::And, first, second)
                });
        let has_passed = b.binary(BinaryOp::Or, rose_past, fell_past);
        let is_pinned = b.binary(BinaryOp::And, has_passed, self.is_trusted);
        let mut end = self.end.clone();
        if self.reducer == Reducer::ScaledProduct {
            end[0] = b.binary(BinaryOp::CopySign, end[0], plain[0]);
        }
        select_leaves(b, is_pinned, &end, &plain)
    }

    /// Products are compared by their magnitudes.
    fn at_most(&self, b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
        if self.reducer != Reducer::ScaledProduct {
            return b.compare(CompareOp::Le, x[0], y[0]);
        }
        let (size_x, size_y) = (b.unary(UnaryOp::Abs, x[0]), b.unary(UnaryOp::Abs, y[0]));
        let by_significand = b.compare(CompareOp::Le, size_x, size_y);
        let by_exponent = b.compare(CompareOp::Lt, x[1], y[1]);
        let is_tie = b.compare(CompareOp::Eq, x[1], y[1]);
        b.select(is_tie, by_significand, by_exponent)
    }
}
