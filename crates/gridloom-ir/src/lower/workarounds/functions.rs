//! Replaces the float functions that a driver computes wrongly or slowly.

use crate::rewrite::{Edit, rewrite};
use crate::{
    BinaryOp, Builder, CompareOp, DriverBug, DriverBugs, Kernel, Op, Scalar, Stmt, UnaryOp, Value,
    math,
};

pub(in crate::lower) fn run(kernel: &mut Kernel, bugs: DriverBugs) {
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Unary(op, x)) => match own_function(op) {
            Some((bug, function)) if bugs.has(bug) => Edit::Replace(function(b, x)),
            _ => Edit::Keep,
        },
        Stmt::Let(_, Op::Binary(BinaryOp::Hypot, x, y))
            if bugs.has(DriverBug::HypotOverflows) && b.type_of(x) == Scalar::F64 =>
        {
            Edit::Replace(hypot_without_overflow(b, x, y))
        }
        Stmt::Let(_, Op::MulAdd(x, y, z)) if bugs.has(DriverBug::MulAddOfZero) => {
            let [x_is_zero, y_is_zero] = [x, y].map(|it| b.compare_with(CompareOp::Eq, it, 0));
            let is_exact = b.binary(BinaryOp::Or, x_is_zero, y_is_zero);
            let (apart, fused) = (unfused(b, x, y, z), b.define(b.type_of(x), Op::MulAdd(x, y, z)));
            Edit::Replace(b.select(is_exact, apart, fused))
        }
        Stmt::Let(_, Op::FastMulAdd(x, y, z)) => {
            let scalar = b.type_of(x);
            Edit::Replace(if scalar == Scalar::F32 && bugs.has(DriverBug::SlowMulAdd) {
                unfused(b, x, y, z)
            } else {
                b.define(scalar, Op::MulAdd(x, y, z))
            })
        }
        _ => Edit::Keep,
    });
}

/// A side that is 2²⁷ times the other is the correctly rounded result by itself.
fn hypot_without_overflow(b: &mut Builder, x: Value, y: Value) -> Value {
    let usual = b.binary(BinaryOp::Hypot, x, y);
    let [x, y] = [x, y].map(|side| b.unary(UnaryOp::Abs, side));
    [(x, y), (y, x)].into_iter().fold(usual, |result, (long, short)| {
        let scaled = b.binary_with(BinaryOp::Mul, short, 1 << 27);
        let dominates = b.compare(CompareOp::Lt, scaled, long);
        b.select(dominates, long, result)
    })
}

fn unfused(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let product = b.binary(BinaryOp::Mul, x, y);
    b.binary(BinaryOp::Add, product, z)
}

type Function = fn(&mut Builder, Value) -> Value;

fn own_function(op: UnaryOp) -> Option<(DriverBug, Function)> {
    Some(match op {
        UnaryOp::Cbrt => (DriverBug::InexactCbrt, math::cbrt),
        UnaryOp::Erfc => (DriverBug::InexactErfc, math::erfc),
        UnaryOp::Gamma => (DriverBug::InexactGamma, math::gamma),
        UnaryOp::LnGamma => (DriverBug::InexactLnGamma, math::ln_gamma),
        _ => return None,
    })
}
