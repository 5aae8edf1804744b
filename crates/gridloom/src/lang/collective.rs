//! What the items of a group or a sub-group do together. On the host, both have one item.

use gridloom_ir::Collective::{ExclusiveScan, InclusiveScan, Reduce};
use gridloom_ir::{BinaryOp, Collective, Op, Scalar, Scope, Stmt, Value};
use gridloom_macros::device_fn;

use super::builtin::{float, for_type_of, signum};
use super::element::{Element, for_tuples};
use super::grid::require_grid;
use super::number::{Number, Real, convert};
use super::trace::num::Num;
use super::trace::place;
use super::trace::term::Term;
use super::trace::tracer::{self, build};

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

/// What a collective can add: a number, or an array or a tuple of them, each part by itself.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, or an array or a tuple of numbers"
)]
pub trait Numbers: Combined + Copy {
    #[doc(hidden)]
    const ALL_ZERO: Self;
}

/// What a collective can multiply or compare: [`Numbers`] that are all [`Real`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer or a float, or an array or a tuple of them"
)]
pub trait Reals: Numbers {}

/// How the tracer combines a value of this type.
pub trait Combined {
    fn trace_collective(scope: Scope, kind: Kind, op: BinaryOp, value: Term) -> Term {
        combine(scope, kind, op, value)
    }
}

impl Combined for bool {}

/// Half types are combined as `f32`, and rounded once.
impl<T: Number> Combined for T {
    fn trace_collective(scope: Scope, kind: Kind, op: BinaryOp, value: Term) -> Term {
        convert::<T::Working, T>(combine(scope, kind, op, convert::<T, T::Working>(value)))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number> Numbers for T {
    const ALL_ZERO: Self = T::ZERO;
}

#[diagnostic::do_not_recommend]
impl<T: Real> Reals for T {}

impl<T: Numbers, const N: usize> Combined for [T; N] {
    fn trace_collective(scope: Scope, kind: Kind, op: BinaryOp, array: Term) -> Term {
        let combine = &mut |item: &Term| T::trace_collective(scope, kind, op, item.clone());
        array.map_parts(combine).unwrap_or(Term::NEVER)
    }
}

impl<T: Numbers, const N: usize> Numbers for [T; N] {
    const ALL_ZERO: Self = [T::ALL_ZERO; N];
}

impl<T: Reals, const N: usize> Reals for [T; N] {}

macro_rules! tuples {
    (() $(($($part:ident $position:tt),*))*) => {$(
        impl<$($part: Numbers),*> Combined for ($($part,)*) {
            fn trace_collective(scope: Scope, kind: Kind, op: BinaryOp, tuple: Term) -> Term {
                let part = |name| place::field(&tuple, name);
                Term::tuple([$($part::trace_collective(scope, kind, op, part(stringify!($position)))),*])
            }
        }

        impl<$($part: Numbers),*> Numbers for ($($part,)*) {
            const ALL_ZERO: Self = ($($part::ALL_ZERO,)*);
        }

        impl<$($part: Reals),*> Reals for ($($part,)*) {}
    )*};
}

for_tuples!(tuples);

macro_rules! collectives {
    ($(
        $doc:literal $group:ident, $subgroup:ident $(<T: $bound:ident>)? ($ty:ty):
            $kind:ident($op:ident), alone |$value:ident| $alone:expr;
    )*) => {$(
        #[doc = $doc]
        ///
        /// Every item of the group must make the same call.
        #[device_fn]
        #[traced(<$ty as Combined>::trace_collective(Scope::Group, $kind, BinaryOp::$op))]
        pub fn $group $(<T: $bound>)? ($value: $ty) -> $ty {
            let _ = $value;
            $alone
        }

        #[doc = $doc]
        ///
        /// Every item of the sub-group must make the same call.
        #[device_fn]
        #[traced(<$ty as Combined>::trace_collective(Scope::Subgroup, $kind, BinaryOp::$op))]
        pub fn $subgroup $(<T: $bound>)? ($value: $ty) -> $ty {
            let _ = $value;
            $alone
        }
    )*};
}

collectives! {
    "The sum of all the items' values."
    group_sum, subgroup_sum<T: Numbers>(T): Reduce(Add), alone |value| value;
    "The product of all the items' values."
    group_product, subgroup_product<T: Reals>(T): Reduce(Mul), alone |value| value;
    "The least of all the items' values, or NaN if one is NaN."
    group_min, subgroup_min<T: Reals>(T): Reduce(Minimum), alone |value| value;
    "The greatest of all the items' values, or NaN if one is NaN."
    group_max, subgroup_max<T: Reals>(T): Reduce(Maximum), alone |value| value;
    "Whether any item's value is true."
    group_any, subgroup_any(bool): Reduce(Or), alone |value| value;
    "Whether every item's value is true."
    group_all, subgroup_all(bool): Reduce(And), alone |value| value;
    "The sum of the values up to and including this item's, in row-major order."
    group_inclusive_sum, subgroup_inclusive_sum<T: Numbers>(T): InclusiveScan(Add), alone |value| value;
    "The sum of the values before this item's, in row-major order."
    group_exclusive_sum, subgroup_exclusive_sum<T: Numbers>(T): ExclusiveScan(Add), alone |value| T::ALL_ZERO;
    "The product of the values up to and including this item's, in row-major order."
    group_inclusive_product, subgroup_inclusive_product<T: Reals>(T): InclusiveScan(Mul), alone |value| value;
    "The least of the values up to and including this item's, or NaN if one is NaN."
    group_inclusive_min, subgroup_inclusive_min<T: Reals>(T): InclusiveScan(Minimum), alone |value| value;
    "The greatest of the values up to and including this item's, or NaN if one is NaN."
    group_inclusive_max, subgroup_inclusive_max<T: Reals>(T): InclusiveScan(Maximum), alone |value| value;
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
