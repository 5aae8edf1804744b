//! How the tracer builds std's numeric methods out of the IR's operations.

pub(super) mod float;
pub(super) mod integer;

use gridloom_ir::{BinaryOp, Builder, Stmt, UnaryOp};

use super::trace::num::Num;
use super::trace::operator::{divide, remainder};
use super::trace::term::Term;
use super::trace::tracer::build;

pub(super) fn identity(a: Num) -> Num {
    a
}

pub(super) fn unary(op: UnaryOp, a: Num) -> Num {
    a.unary(op)
}

/// An operation with the right operand converted to the left one's type.
pub(super) fn binary(op: BinaryOp, a: Num, b: Num) -> Num {
    a.binary(op, b.cast(a.scalar()))
}

/// The operator that does for the type of `a` what `op` does for floats.
pub(super) fn for_type_of(a: Num, op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Minimum if !a.scalar().is_float() => BinaryOp::Min,
        BinaryOp::Maximum if !a.scalar().is_float() => BinaryOp::Max,
        _ => op,
    }
}

pub(super) fn extreme(op: BinaryOp, a: Num, b: Num) -> Num {
    a.binary(for_type_of(a, op), b)
}

fn is_unsigned(a: Num) -> bool {
    a.scalar() == a.scalar().unsigned()
}

pub(super) fn is_negative(a: Num) -> Num {
    if is_unsigned(a) { false.into() } else { a.lt(0) }
}

pub(super) fn is_positive(a: Num) -> Num {
    a.gt(0)
}

pub(super) fn is_nan(a: Num) -> Num {
    if a.scalar().is_float() { a.differs(a) } else { false.into() }
}

pub(super) fn abs(a: Num) -> Num {
    if is_unsigned(a) { a } else { a.unary(UnaryOp::Abs) }
}

pub(super) fn signum(a: Num) -> Num {
    if a.scalar().is_float() {
        is_nan(a).select(a, a.like(1).binary(BinaryOp::CopySign, a))
    } else {
        a.gt(0).cast(a.scalar()) - is_negative(a)
    }
}

pub(super) fn add_product(sum: Num, a: Num, b: Num) -> Num {
    if !sum.scalar().is_float() {
        return sum + a * b;
    }
    Num::define(sum.scalar(), [a, b, sum], |[a, b, sum]| gridloom_ir::Op::FastMulAdd(a, b, sum))
}

pub(super) fn clamp(a: Num, min: Num, max: Num) -> Num {
    min.le(max).require("`clamp` needs `min <= max`");
    let raised = a.lt(min).select(min, a);
    raised.gt(max).select(max, raised)
}

pub(super) fn midpoint(a: Num, b: Num) -> Num {
    if a.scalar().is_float() {
        let sum = a + b;
        return float::is_finite(sum).select(sum / 2, a / 2 + b / 2);
    }
    let floor = ((a ^ b) >> 1) + (a & b);
    floor + is_negative(floor).select((a ^ b) & 1, a.like(0))
}

pub(super) fn rem_euclid(a: Num, b: Num) -> Num {
    let rest = remainder(a, b);
    is_negative(rest).select(rest + abs(b), rest)
}

pub(super) fn div_euclid(a: Num, b: Num) -> Num {
    let quotient = if a.scalar().is_float() { (a / b).unary(UnaryOp::Trunc) } else { divide(a, b) };
    is_negative(a % b).select(b.gt(0).select(quotient - 1, quotient + 1), quotient)
}

/// `base` to the power of a `u32`, by repeated squaring.
pub(super) fn pow(base: Num, exponent: Num) -> Num {
    let step = |[power, square, left]: [Num; 3]| {
        [(left & 1).equals(1).select(power * square, power), square * square, left >> 1]
    };
    let mut state = [base.like(1), base, exponent];
    if exponent.known().is_some() {
        while state[2].integer() > Some(0) {
            state = step(state);
        }
        return state[0];
    }
    let Some(values) = Num::values(state) else { return Num::Never };
    let places =
        values.map(|value| Term::Variable(build(|builder| builder.variable_holding(value))));
    let label = build(Builder::fresh_label);
    build(Builder::open_block);
    let state = places.clone().map(Num::from);
    if let Some(done) = state[2].equals(0).value() {
        build(|builder| builder.break_if(done, label));
    }
    places.iter().zip(step(state)).for_each(|(place, value)| place.assign(&value.into()));
    let body = build(Builder::close_block);
    build(|builder| builder.push(Stmt::Loop { label, body }));
    places[0].clone().into()
}
