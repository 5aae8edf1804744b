//! Operations on floats that follow one another and are computed in one loop. Each still rounds.

use gridloom_ir::BinaryOp::{self, Add, Div, Mul, Sub};
use gridloom_ir::{Op, Scalar, Stmt, Value};
use smallvec::{SmallVec, smallvec};

use super::functions::by_float;
use super::simd::{Function, quaternary, ternary};

/// Several statements as one function, which gives the value of the last.
pub struct Joined {
    pub statements: usize,
    pub function: Box<dyn Function>,
    pub operands: SmallVec<[Value; 4]>,
}

/// Whether an operation and one that uses its result can be joined.
pub fn can_pair(inner: BinaryOp, outer: BinaryOp) -> bool {
    matches!((inner, outer), (Add | Sub | Mul, Add | Sub | Mul | Div))
}

/// Joins the first statements of a block, if only the last of them gives a value that is needed.
pub fn join(
    block: &[Stmt],
    scalar: Scalar,
    is_used_once: impl Fn(Value) -> bool,
) -> Option<Joined> {
    let binary = |position: usize| match *block.get(position)? {
        Stmt::Let(value, Op::Binary(op, a, b)) => Some((value, op, [a, b])),
        _ => None,
    };
    let ((first, inner, [a, b]), (second, middle, operands)) = (binary(0)?, binary(1)?);
    if !scalar.is_float() || !is_used_once(first) {
        return None;
    }
    let third = binary(2).filter(|_| inner == Mul && is_used_once(second));
    let third = third.and_then(|(_, outer, operands)| Some((outer, beside(second, operands)?)));
    let three =
        |function, c, d| Joined { statements: 3, function, operands: smallvec![a, b, c, d] };
    Some(match (middle, beside(first, operands), third) {
        (Add | Mul, Some((c, _)), Some((Add, (d, _)))) => three(then_add(middle, scalar), c, d),
        (Mul, None, Some((outer @ (Add | Sub), (other, swapped)))) if other == first => {
            // Addition commutes, so only `a * b - c * d` needs the products in this order.
            let [c, d] = operands;
            let joined = three(two_products(outer, scalar), c, d);
            if swapped { joined } else { Joined { operands: smallvec![c, d, a, b], ..joined } }
        }
        (_, Some((c, swapped)), _) if can_pair(inner, middle) => {
            let function = pair(inner, middle, swapped, scalar);
            Joined { statements: 2, function, operands: smallvec![a, b, c] }
        }
        _ => return None,
    })
}

/// The operand that is not `value`, if one of them is, and whether it comes first.
fn beside(value: Value, [a, b]: [Value; 2]) -> Option<(Value, bool)> {
    if value == b { Some((a, true)) } else { (value == a).then_some((b, false)) }
}

/// `(a inner b) outer c`, or `c outer (a inner b)` if `swapped`.
fn pair(inner: BinaryOp, outer: BinaryOp, swapped: bool, scalar: Scalar) -> Box<dyn Function> {
    macro_rules! around {
        ($inner:tt) => {
            by_float!(scalar, T => match (outer, swapped) {
                (Add, _) => ternary(|a: T, b: T, c: T| (a $inner b) + c),
                (Mul, _) => ternary(|a: T, b: T, c: T| (a $inner b) * c),
                (Div, false) => ternary(|a: T, b: T, c: T| (a $inner b) / c),
                (Div, true) => ternary(|a: T, b: T, c: T| c / (a $inner b)),
                (_, false) => ternary(|a: T, b: T, c: T| (a $inner b) - c),
                (_, true) => ternary(|a: T, b: T, c: T| c - (a $inner b)),
            })
        };
    }
    match inner {
        Add => around!(+),
        Sub => around!(-),
        _ => around!(*),
    }
}

/// `(a * b middle c) + d`.
fn then_add(middle: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    by_float!(scalar, T => match middle {
        Add => quaternary(|a: T, b: T, c: T, d: T| (a * b + c) + d),
        _ => quaternary(|a: T, b: T, c: T, d: T| (a * b * c) + d),
    })
}

/// `a * b outer c * d`.
fn two_products(outer: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    by_float!(scalar, T => match outer {
        Add => quaternary(|a: T, b: T, c: T, d: T| a * b + c * d),
        _ => quaternary(|a: T, b: T, c: T, d: T| a * b - c * d),
    })
}
