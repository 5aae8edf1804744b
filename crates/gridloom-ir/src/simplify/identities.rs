//! Cheaper ways to compute exactly the same value.

use super::evaluate::float;
use crate::analysis::Interval;
use crate::{BinaryOp, CompareOp, Constant, Op, Scalar, UnaryOp, Value};

/// What an identity may ask of the pass that applies it.
pub(super) trait Folding {
    fn type_of(&self, value: Value) -> Scalar;
    fn definition(&self, value: Value) -> Option<Op>;
    fn define(&mut self, ty: Scalar, op: Op) -> Value;

    fn known(&self, value: Value) -> Option<Constant> {
        match self.definition(value)? {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    fn constant(&mut self, constant: Constant) -> Value {
        self.define(constant.scalar(), Op::Constant(constant))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.define(self.type_of(a), Op::Binary(op, a, b))
    }

    fn binary_with(&mut self, op: BinaryOp, a: Value, number: i128) -> Value {
        let b = self.constant(Constant::of(self.type_of(a), number));
        self.binary(op, a, b)
    }
}

/// A simpler value for an operation of type `ty` that has an unknown operand, if there is one.
pub(super) fn apply(f: &mut impl Folding, ty: Scalar, op: Op) -> Option<Value> {
    match op {
        Op::Unary(op @ (UnaryOp::Not | UnaryOp::Neg), a) => match f.definition(a)? {
            Op::Unary(inner, original) if inner == op => Some(original),
            _ => None,
        },
        Op::Binary(op, a, b) if commutes(op) && f.known(a).is_some() && f.known(b).is_none() => {
            Some(f.binary(op, b, a))
        }
        Op::Binary(op, a, b) if ty.is_float() => float_binary(f, op, a, f.known(b)?),
        Op::Binary(op, a, b) if a == b => match op {
            BinaryOp::Sub | BinaryOp::Xor => Some(f.constant(Constant::of(ty, 0))),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Min | BinaryOp::Max => Some(a),
            _ => None,
        },
        Op::Binary(op, a, b) => integer_binary(f, op, a, f.known(b)?),
        Op::Compare(op, a, b) if a == b && !f.type_of(a).is_float() => {
            Some(f.constant(matches!(op, CompareOp::Eq | CompareOp::Le).into()))
        }
        Op::Select(condition, a, b) => select(f, condition, a, b),
        Op::Cast(a) | Op::Bitcast(a) if f.type_of(a) == ty => Some(a),
        Op::Cast(a) => match f.definition(a)? {
            Op::Cast(original) if keeps_every_value(f.type_of(original), f.type_of(a)) => {
                Some(f.define(ty, Op::Cast(original)))
            }
            _ => None,
        },
        Op::Bitcast(a) => match f.definition(a)? {
            Op::Bitcast(original) => Some(f.define(ty, Op::Bitcast(original))),
            _ => None,
        },
        _ => None,
    }
}

fn commutes(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

fn keeps_every_value(from: Scalar, to: Scalar) -> bool {
    if from.is_float() || to.is_float() {
        return (from, to) == (Scalar::F32, Scalar::F64);
    }
    Interval::all(from).intersect(Interval::all(to)) == Some(Interval::all(from))
}

fn select(f: &mut impl Folding, condition: Value, a: Value, b: Value) -> Option<Value> {
    let [yes, no] = [true, false].map(|truth| Some(Constant::from(truth)));
    if a == b || f.known(condition) == yes {
        Some(a)
    } else if f.known(condition) == no {
        Some(b)
    } else if f.known(a) == yes || a == condition {
        Some(f.binary(BinaryOp::Or, condition, b))
    } else if f.known(b) == no || b == condition {
        Some(f.binary(BinaryOp::And, condition, a))
    } else if let Op::Unary(UnaryOp::Not, opposite) = f.definition(condition)? {
        Some(f.define(f.type_of(a), Op::Select(opposite, b, a)))
    } else {
        None
    }
}

fn integer_binary(f: &mut impl Folding, op: BinaryOp, a: Value, b: Constant) -> Option<Value> {
    use BinaryOp::*;
    let (ty, number) = (b.scalar(), b.as_integer()?);
    let all_ones = b == Constant::from_bits(ty, u64::MAX);
    match (op, number) {
        (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div, 1) => Some(a),
        (Mul | MulHigh | And | Div | Rem, 0) | (Rem, 1) => Some(f.constant(Constant::of(ty, 0))),
        (And, _) if all_ones => Some(a),
        (Or, _) if all_ones => Some(f.constant(b)),
        (Div | Rem, 2..) if b.bits().is_power_of_two() => {
            // A shift rounds down, so a negative dividend is first moved to round toward zero.
            let mut bias = f.constant(Constant::of(ty, 0));
            if ty.is_signed() {
                let sign = f.binary_with(Shr, a, (ty.bits() - 1).into());
                bias = f.binary_with(And, sign, number - 1);
            }
            let biased = f.binary(Add, a, bias);
            if op == Div {
                return Some(f.binary_with(Shr, biased, number.trailing_zeros().into()));
            }
            let low_bits = f.binary_with(And, biased, number - 1);
            Some(f.binary(Sub, low_bits, bias))
        }
        _ => None,
    }
}

fn float_binary(f: &mut impl Folding, op: BinaryOp, a: Value, b: Constant) -> Option<Value> {
    let (ty, number) = (b.scalar(), b.as_float()?);
    let is_power_of_two = number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    match op {
        BinaryOp::Mul if number == 1.0 => Some(a),
        // The other zero would turn `-0.0` into `0.0`.
        BinaryOp::Add if b == float(ty, -0.0) => Some(a),
        BinaryOp::Sub if b == float(ty, 0.0) => Some(a),
        BinaryOp::Div if is_power_of_two && (1e-37..1e37).contains(&number.abs()) => {
            let reciprocal = f.constant(float(ty, number.recip()));
            Some(f.binary(BinaryOp::Mul, a, reciprocal))
        }
        _ => None,
    }
}
