//! How the tracer builds std's numeric methods out of the IR's operations.

pub(super) mod float;
pub(super) mod integer;

use gridloom_ir::{BinaryOp, UnaryOp};

use super::trace::num::Num;
use super::trace::operator::{divide, remainder};
use super::trace::{flow, storage};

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
    rem_euclid_unchecked(remainder(a, b), b)
}

fn rem_euclid_unchecked(rest: Num, b: Num) -> Num {
    is_negative(rest).select(rest + abs(b), rest)
}

pub(super) fn div_euclid(a: Num, b: Num) -> Num {
    let quotient = if a.scalar().is_float() { (a / b).unary(UnaryOp::Trunc) } else { divide(a, b) };
    div_euclid_unchecked(a, b, quotient)
}

fn div_euclid_unchecked(a: Num, b: Num, quotient: Num) -> Num {
    is_negative(a % b).select(b.gt(0).select(quotient - 1, quotient + 1), quotient)
}

/// `base` to the power of a `u32`.
pub(super) fn pow(base: Num, exponent: Num) -> Num {
    powers(base, exponent, |a, b| (a * b, false.into())).0
}

/// Raises to a power by repeated squaring. `multiply` also says whether it overflowed, and so does
/// the result.
fn powers(base: Num, exponent: Num, multiply: fn(Num, Num) -> (Num, Num)) -> (Num, Num) {
    let step = |[power, square, left, overflowed]: [Num; 4]| {
        let (is_odd, rest) = ((left & 1).equals(1), left >> 1);
        let (product, product_overflowed) = multiply(power, square);
        let (square, square_overflowed) = multiply(square, square);
        let matters = (is_odd & product_overflowed) | (rest.differs(0) & square_overflowed);
        [is_odd.select(product, power), square, rest, overflowed | matters]
    };
    let mut state = [base.like(1), base, exponent, false.into()];
    if exponent.known().is_some() {
        while state[2].integer() > Some(0) {
            state = step(state);
        }
        return (state[0], state[3]);
    }
    let places = state.map(|num| storage::variable(&num.into()));
    flow::repeat(&mut |exit| {
        let state = places.clone().map(Num::from);
        exit.leave_if(state[2].equals(0));
        places.iter().zip(step(state)).for_each(|(place, value)| place.assign(&value.into()));
    });
    (places[0].clone().into(), places[3].clone().into())
}
