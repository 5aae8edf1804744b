//! What each [`Reducer`] does to two elements.

use gridloom_ir::{BinaryOp, Builder, CompareOp, Constant, Scalar, UnaryOp, Value};

use super::Leaves;
use crate::node::{Extreme, Reducer};

pub(super) fn name_of(reducer: Reducer) -> &'static str {
    match reducer {
        Reducer::Fold(BinaryOp::Add) => "sum",
        Reducer::Fold(BinaryOp::Mul) | Reducer::ScaledProduct => "product",
        Reducer::Fold(BinaryOp::And) => "all",
        Reducer::Fold(BinaryOp::Or) => "any",
        Reducer::Fold(BinaryOp::Min | BinaryOp::Minimum) => "min",
        Reducer::Fold(_) => "max",
        Reducer::First(Extreme::Least) => "argmin",
        Reducer::First(Extreme::Greatest) => "argmax",
    }
}

/// The identity of `argmin` and `argmax` has position 0. It wins only if every value equals it, and
/// then 0 is the right answer.
pub(super) fn identity(
    b: &mut Builder,
    reducer: Reducer,
    scalars: impl IntoIterator<Item = Scalar>,
) -> Leaves {
    let of = |(leaf, scalar)| match (reducer, leaf) {
        (Reducer::Fold(op), _) => op.identity(scalar),
        (Reducer::First(Extreme::Least), 0) => Constant::highest(scalar),
        (Reducer::First(Extreme::Greatest), 0) => Constant::lowest(scalar),
        (Reducer::ScaledProduct, 0) => Constant::of(scalar, 1),
        _ => Constant::of(scalar, 0),
    };
    scalars.into_iter().enumerate().map(|leaf| b.constant(of(leaf))).collect()
}

/// Integers have no NaN to propagate.
pub(super) fn operator_for(op: BinaryOp, scalar: Scalar) -> BinaryOp {
    match op {
        BinaryOp::Minimum if !scalar.is_float() => BinaryOp::Min,
        BinaryOp::Maximum if !scalar.is_float() => BinaryOp::Max,
        _ => op,
    }
}

/// `later` comes after everything in `earlier`, so a tie needs no look at positions.
pub(super) fn combine(
    b: &mut Builder,
    reducer: Reducer,
    earlier: &[Value],
    later: &[Value],
) -> Leaves {
    match reducer {
        Reducer::Fold(op) => {
            let fold = |(&x, &y)| b.binary(operator_for(op, b.type_of(x)), x, y);
            earlier.iter().zip(later).map(fold).collect()
        }
        Reducer::First(extreme) => {
            let (best, next) = (earlier[0], later[0]);
            let mut stays = match extreme {
                Extreme::Least => b.compare(CompareOp::Le, best, next),
                Extreme::Greatest => b.compare(CompareOp::Le, next, best),
            };
            if b.type_of(best).is_float() {
                let is_nan = b.compare(CompareOp::Ne, best, best);
                stays = b.binary(BinaryOp::Or, stays, is_nan);
            }
            select_leaves(b, stays, earlier, later)
        }
        Reducer::ScaledProduct => {
            let product = b.binary(BinaryOp::Mul, earlier[0], later[0]);
            let (size, half) = (b.unary(UnaryOp::Abs, product), float_like(b, product, 0.5));
            let is_normal = b.compare_with(CompareOp::Lt, size, 2);
            let halved = b.binary(BinaryOp::Mul, product, half);
            let exponent = b.binary(BinaryOp::Add, earlier[1], later[1]);
            let raised = b.binary_with(BinaryOp::Add, exponent, 1);
            select_leaves(b, is_normal, &[product, exponent], &[halved, raised])
        }
    }
}

/// Combines one or more elements in a balanced tree, which rounds less than a chain.
pub(super) fn combine_all(b: &mut Builder, reducer: Reducer, elements: &[Leaves]) -> Leaves {
    if let [only] = elements {
        return only.clone();
    }
    let (earlier, later) = elements.split_at(elements.len().div_ceil(2));
    let (earlier, later) = (combine_all(b, reducer, earlier), combine_all(b, reducer, later));
    combine(b, reducer, &earlier, &later)
}

pub(super) fn select_leaves(b: &mut Builder, condition: Value, x: &[Value], y: &[Value]) -> Leaves {
    x.iter().zip(y).map(|(&x, &y)| b.select(condition, x, y)).collect()
}

/// A constant of the same float type as `like`.
pub(super) fn float_like(b: &mut Builder, like: Value, number: f32) -> Value {
    match b.type_of(like) {
        Scalar::F64 => b.constant(f64::from(number)),
        _ => b.constant(number),
    }
}

pub(super) fn is_finite(b: &mut Builder, float: Value) -> Value {
    let (size, infinity) = (b.unary(UnaryOp::Abs, float), float_like(b, float, f32::INFINITY));
    b.compare(CompareOp::Lt, size, infinity)
}
