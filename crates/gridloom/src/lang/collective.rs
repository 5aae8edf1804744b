//! What the items of a group or a sub-group do together. On the host, both have one item.

use gridloom_ir::Collective::{ExclusiveScan, InclusiveScan, Reduce};
use gridloom_ir::{BinaryOp, Collective, Op, Scalar, Scope, Stmt, Value};
use gridloom_macros::device_fn;

use super::builtin::{float, for_type_of, signum};
use super::element::Element;
use super::grid::require_grid;
use super::number::{Number, Real};
use super::trace::num::Num;
use super::trace::term::Term;
use super::trace::tracer::{self, build};
use super::trace::{Id, Twin, witness};

fn mark() {
    require_grid();
    tracer::push(Stmt::Mark(tracer::here()));
}

/// Defines an operation right after its mark.
fn together<const N: usize>(
    scalar: Scalar,
    operands: [Num; N],
    op: impl Fn([Value; N]) -> Op,
) -> Num {
    Num::values(operands).map_or(Num::Never, |values| {
        mark();
        Num::Value(build(|builder| builder.define(scalar, op(values))))
    })
}

fn wait() {
    mark();
    tracer::push(Stmt::Barrier);
}

/// Waits for every item of the group, and makes their writes to local and global memory visible
/// within it. All of the group must reach the same barrier, or the launch is refused.
#[device_fn]
#[traced(wait)]
pub fn barrier() {}

type Kind = fn(BinaryOp) -> Collective;

fn combine(scope: Scope, kind: Kind, op: BinaryOp, value: Term) -> Term {
    value.map(&mut |leaf| {
        let leaf = Num::from(leaf.clone());
        let collective = kind(for_type_of(leaf, op));
        let of = |num| together(leaf.scalar(), [num], |[it]| Op::Collective(scope, collective, it));
        if op == BinaryOp::Mul && leaf.scalar().is_float() { product(leaf, of) } else { of(leaf) }
            .into()
    })
}

/// In a tree, a zero could meet a part that has overflowed, and give NaN. So the zeros, infinities
/// and NaNs are also multiplied apart, with only the signs of the other factors.
fn product(factor: Num, multiply: impl Fn(Num) -> Num) -> Num {
    let is_ordinary = |num: Num| float::is_finite(num) & num.differs(0);
    let special = multiply(is_ordinary(factor).select(signum(factor), factor));
    is_ordinary(special).select(multiply(factor), special)
}

/// A type that a collective operation takes.
trait Combined {
    fn combine(scope: Scope, kind: Kind, op: BinaryOp, value: Term) -> Term {
        combine(scope, kind, op, value)
    }
}

impl Combined for bool {}

/// Half types are combined as `f32`, and rounded once.
impl<T: Number> Combined for T {
    fn combine(scope: Scope, kind: Kind, op: BinaryOp, value: Term) -> Term {
        convert::<T::Working, T>(combine(scope, kind, op, convert::<T, T::Working>(value)))
    }
}

fn convert<A: Number, B: Number>(value: Term) -> Term {
    let twin = if false { witness::<A>().converted_on_device::<B>() } else { Twin::inferred() };
    twin.call(&[Id::of(value)]).0.term()
}

macro_rules! collectives {
    ($(
        $doc:literal $group:ident, $subgroup:ident $(<T: $bound:ident>)? ($ty:ty):
            $kind:ident($op:ident), alone |$value:ident| $alone:expr;
    )*) => {$(
        #[doc = $doc]
        ///
        /// Every item of the group must make the same call.
        #[device_fn]
        #[traced(<$ty as Combined>::combine(Scope::Group, $kind, BinaryOp::$op))]
        pub fn $group $(<T: $bound>)? ($value: $ty) -> $ty {
            let _ = $value;
            $alone
        }

        #[doc = $doc]
        ///
        /// Every item of the sub-group must make the same call.
        #[device_fn]
        #[traced(<$ty as Combined>::combine(Scope::Subgroup, $kind, BinaryOp::$op))]
        pub fn $subgroup $(<T: $bound>)? ($value: $ty) -> $ty {
            let _ = $value;
            $alone
        }
    )*};
}

collectives! {
    "The sum of all the items' values."
    group_sum, subgroup_sum<T: Number>(T): Reduce(Add), alone |value| value;
    "The product of all the items' values."
    group_product, subgroup_product<T: Real>(T): Reduce(Mul), alone |value| value;
    "The least of all the items' values, or NaN if one is NaN."
    group_min, subgroup_min<T: Real>(T): Reduce(Minimum), alone |value| value;
    "The greatest of all the items' values, or NaN if one is NaN."
    group_max, subgroup_max<T: Real>(T): Reduce(Maximum), alone |value| value;
    "Whether any item's value is true."
    group_any, subgroup_any(bool): Reduce(Or), alone |value| value;
    "Whether every item's value is true."
    group_all, subgroup_all(bool): Reduce(And), alone |value| value;
    "The sum of the values up to and including this item's, in row-major order."
    group_inclusive_sum, subgroup_inclusive_sum<T: Number>(T): InclusiveScan(Add), alone |value| value;
    "The sum of the values before this item's, in row-major order."
    group_exclusive_sum, subgroup_exclusive_sum<T: Number>(T): ExclusiveScan(Add), alone |value| T::ZERO;
    "The product of the values up to and including this item's, in row-major order."
    group_inclusive_product, subgroup_inclusive_product<T: Real>(T): InclusiveScan(Mul), alone |value| value;
    "The least of the values up to and including this item's, or NaN if one is NaN."
    group_inclusive_min, subgroup_inclusive_min<T: Real>(T): InclusiveScan(Minimum), alone |value| value;
    "The greatest of the values up to and including this item's, or NaN if one is NaN."
    group_inclusive_max, subgroup_inclusive_max<T: Real>(T): InclusiveScan(Maximum), alone |value| value;
}

/// Moves each scalar of `value` from the item that `from` names.
fn exchange(op: fn(Value, Value) -> Op, value: Term, from: Num) -> Term {
    value.map(&mut |leaf| {
        let leaf = Num::from(leaf.clone());
        together(leaf.scalar(), [leaf, from], |[leaf, from]| op(leaf, from)).into()
    })
}

/// The value of the item at row-major position `item` in the group, modulo the group's size.
///
/// Every item of the group must make the same call, with the same `item`.
#[device_fn]
#[traced(exchange(Op::Broadcast))]
pub fn group_broadcast<T: Element>(value: T, item: usize) -> T {
    let _ = item;
    value
}

fn from_lane(value: Term, lane: Num) -> Term {
    exchange(Op::Shuffle, value, lane.binary(BinaryOp::Min, i128::from(u32::MAX)).cast(Scalar::U32))
}

/// The value of the item at `lane` in the sub-group, or this item's own if there is no such lane.
///
/// Every item of the sub-group must make the same call. Each may name a different lane.
#[device_fn]
#[traced(from_lane)]
pub fn shuffle<T: Element>(value: T, lane: usize) -> T {
    let _ = lane;
    value
}

fn vote(value: Num) -> Num {
    together(Scalar::U64, [value], |[value]| Op::Ballot(value))
}

/// A bit for each lane of the sub-group whose value is true, with lane 0 lowest.
///
/// Every item of the sub-group must make the same call.
#[device_fn]
#[traced(vote)]
pub fn ballot(value: bool) -> u64 {
    value.into()
}
