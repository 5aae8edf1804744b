//! The methods of integers.

use gridloom_ir::{BinaryOp, Scalar, UnaryOp};

use super::{abs, div_euclid_unchecked, is_negative, powers, rem_euclid_unchecked};
use crate::lang::trace::enums::some_if;
use crate::lang::trace::num::Num;
use crate::lang::trace::operator::{divide, remainder};
use crate::lang::trace::term::Term;

fn bits(a: Num) -> i128 {
    a.scalar().bits().into()
}

pub fn cast_unsigned(a: Num) -> Num {
    a.cast(a.scalar().unsigned())
}

pub fn cast_signed(a: Num) -> Num {
    a.cast(match a.scalar().size() {
        1 => Scalar::I8,
        2 => Scalar::I16,
        4 => Scalar::I32,
        _ => Scalar::I64,
    })
}

/// Counts bits with `op`.
pub fn count(op: UnaryOp, a: Num) -> Num {
    a.unary(op).cast(Scalar::U32)
}

/// Counts the opposite bits with `op`.
pub fn count_inverted(op: UnaryOp, a: Num) -> Num {
    count(op, !a)
}

pub fn rotate_left(a: Num, by: Num) -> Num {
    let word = cast_unsigned(a);
    ((word << by) | (word >> -by)).cast(a.scalar())
}

pub fn rotate_right(a: Num, by: Num) -> Num {
    rotate_left(a, -by)
}

/// Reverses the order of the runs of `run` bits.
pub fn reverse(run: i128, a: Num) -> Num {
    let (mut word, mut width) = (cast_unsigned(a), run);
    while width < bits(a) {
        let low_runs = ((1 << bits(a)) - 1) / ((1 << width) + 1);
        word = ((word & low_runs) << width) | ((word >> width) & low_runs);
        width *= 2;
    }
    word.cast(a.scalar())
}

/// `b` may have the other signedness.
pub fn overflowing_add(a: Num, b: Num) -> (Num, Num) {
    let sum = a + b;
    (sum, sum.lt(a).differs(is_negative(b)))
}

pub fn overflowing_sub(a: Num, b: Num) -> (Num, Num) {
    let difference = a - b;
    (difference, difference.gt(a).differs(is_negative(b)))
}

pub fn overflowing_mul(a: Num, b: Num) -> (Num, Num) {
    let (product, signed) = (a * b, a.scalar().is_signed());
    if bits(a) < 64 {
        let wide = if signed { Scalar::I64 } else { Scalar::U64 };
        return (product, (a.cast(wide) * b).differs(product.cast(wide)));
    }
    let high = cast_unsigned(a).binary(BinaryOp::MulHigh, cast_unsigned(b)).cast(a.scalar());
    if signed {
        (product, (high - ((a >> 63) & b) - ((b >> 63) & a)).differs(product >> 63))
    } else {
        (product, high.differs(0))
    }
}

fn unless_overflowed((wrapped, overflowed): (Num, Num)) -> Term {
    some_if(!overflowed, wrapped)
}

pub fn checked_add(a: Num, b: Num) -> Term {
    unless_overflowed(overflowing_add(a, b))
}

pub fn checked_sub(a: Num, b: Num) -> Term {
    unless_overflowed(overflowing_sub(a, b))
}

pub fn checked_mul(a: Num, b: Num) -> Term {
    unless_overflowed(overflowing_mul(a, b))
}

pub fn checked_neg(a: Num) -> Term {
    checked_sub(a.like(0), a)
}

pub fn checked_abs(a: Num) -> Term {
    some_if(a.differs(a.lowest()), abs(a))
}

fn can_divide(a: Num, b: Num) -> Num {
    b.differs(0) & wrapping_divisor(a, b).equals(b)
}

pub fn checked_div(a: Num, b: Num) -> Term {
    some_if(can_divide(a, b), a / b)
}

pub fn checked_rem(a: Num, b: Num) -> Term {
    some_if(can_divide(a, b), a % b)
}

pub fn checked_div_euclid(a: Num, b: Num) -> Term {
    some_if(can_divide(a, b), div_euclid_unchecked(a, b, a / b))
}

pub fn checked_rem_euclid(a: Num, b: Num) -> Term {
    some_if(can_divide(a, b), rem_euclid_unchecked(a % b, b))
}

pub fn checked_shl(a: Num, by: Num) -> Term {
    some_if(by.lt(bits(a)), a << by)
}

pub fn checked_shr(a: Num, by: Num) -> Term {
    some_if(by.lt(bits(a)), a >> by)
}

pub fn checked_pow(base: Num, exponent: Num) -> Term {
    unless_overflowed(powers(base, exponent, overflowing_mul))
}

pub fn checked_ilog2(a: Num) -> Term {
    some_if(a.gt(0), highest_bit(a))
}

pub fn checked_next_power_of_two(a: Num) -> Term {
    let power = next_power_of_two(a);
    some_if(power.differs(0), power)
}

fn saturate((wrapped, overflowed): (Num, Num), downwards: Num) -> Num {
    overflowed.select(downwards.select(wrapped.lowest(), wrapped.highest()), wrapped)
}

pub fn saturating_add(a: Num, b: Num) -> Num {
    saturate(overflowing_add(a, b), is_negative(b))
}

pub fn saturating_sub(a: Num, b: Num) -> Num {
    saturate(overflowing_sub(a, b), !is_negative(b))
}

pub fn saturating_mul(a: Num, b: Num) -> Num {
    saturate(overflowing_mul(a, b), is_negative(a ^ b))
}

pub fn saturating_neg(a: Num) -> Num {
    saturating_sub(a.like(0), a)
}

pub fn saturating_abs(a: Num) -> Num {
    a.equals(a.lowest()).select(a.highest(), abs(a))
}

/// Divides by 1 instead where the quotient would overflow, which gives what wrapping does.
fn wrapping_divisor(a: Num, b: Num) -> Num {
    if a.scalar().is_signed() {
        (b.equals(-1) & a.equals(a.lowest())).select(b.like(1), b)
    } else {
        b
    }
}

pub fn wrapping_div(a: Num, b: Num) -> Num {
    divide(a, wrapping_divisor(a, b))
}

pub fn wrapping_rem(a: Num, b: Num) -> Num {
    remainder(a, wrapping_divisor(a, b))
}

pub fn abs_diff(a: Num, b: Num) -> Num {
    cast_unsigned(a.lt(b).select(b - a, a - b))
}

pub fn unsigned_abs(a: Num) -> Num {
    cast_unsigned(abs(a))
}

pub fn div_ceil(a: Num, b: Num) -> Num {
    divide(a, b) + (a % b).differs(0)
}

pub fn next_multiple_of(a: Num, b: Num) -> Num {
    let rest = remainder(a, b);
    rest.equals(0).select(a, a + (b - rest))
}

pub fn is_multiple_of(a: Num, b: Num) -> Num {
    b.equals(0).select(a, a % b).equals(0)
}

pub fn is_power_of_two(a: Num) -> Num {
    a.differs(0) & (a & (a - 1)).equals(0)
}

pub fn next_power_of_two(a: Num) -> Num {
    a.le(1).select(a.like(1), (a.highest() >> (a - 1).unary(UnaryOp::LeadingZeros)) + 1)
}

fn require_logarithm(a: Num) {
    a.gt(0).require("argument of integer logarithm must be positive");
}

pub fn ilog2(a: Num) -> Num {
    require_logarithm(a);
    highest_bit(a)
}

fn highest_bit(a: Num) -> Num {
    Num::from(a.scalar().bits() - 1) - count(UnaryOp::LeadingZeros, a)
}

pub fn ilog10(a: Num) -> Num {
    require_logarithm(a);
    let powers = (1..).map(|exponent| 10i128.pow(exponent));
    let powers = powers.take_while(|&power| Some(power) <= a.highest().integer());
    powers.fold(0u32.into(), |logarithm: Num, power| logarithm + a.ge(power))
}

/// Sets the root's bits one at a time, from the top.
pub fn isqrt(a: Num) -> Num {
    (!is_negative(a)).require("argument of integer square root cannot be negative");
    let square = cast_unsigned(a);
    let root = (0..bits(a) / 2).rev().fold(square.like(0), |root, bit| {
        let raised = root | (1 << bit);
        (raised * raised).le(square).select(raised, root)
    });
    root.cast(a.scalar())
}
