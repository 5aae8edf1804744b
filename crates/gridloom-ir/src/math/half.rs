//! Conversions between the bits of an `f16` and of an `f32`, each held in a `u32`.

use crate::BinaryOp::{Add, And, Min, Mul, Or, Shl, Shr, Sub};
use crate::CompareOp::{Le, Lt};
use crate::{Builder, Scalar, Value};

const HALF_SIGN: i128 = 0x8000;
const HALF_INFINITY: i128 = 0x7C00;
const HALF_QUIET_NAN: i128 = 0x7E00;
const HALF_MIN_POSITIVE: i128 = 0x0400;
const SINGLE_INFINITY: i128 = 0x7F80_0000;
const SINGLE_QUIET_NAN: i128 = 0x7FC0_0000;
/// The bits of an `f32`'s fraction that an `f16` lacks.
const DROPPED: i128 = 13;
/// The difference between the two exponent biases, where an `f32` has its exponent.
const REBIAS: i128 = (127 - 15) << 23;

/// Appends [`UnaryOp::HalfToSingle`](crate::UnaryOp::HalfToSingle).
pub(crate) fn to_single(b: &mut Builder, half: Value) -> Value {
    let size = b.binary_with(And, half, HALF_SIGN - 1);
    let shifted = b.binary_with(Shl, size, DROPPED);
    let infinity = b.constant_like(half, SINGLE_INFINITY);
    let nan = b.binary_with(Or, shifted, SINGLE_QUIET_NAN);
    let normal = b.binary_with(Add, shifted, REBIAS);
    let (count, least) = (b.cast(size, Scalar::F32), b.constant(1.0 / (1 << 24) as f32));
    let subnormal = b.binary(Mul, count, least);
    let subnormal = b.bitcast(subnormal, Scalar::U32);

    let mut single = nan;
    for (end, case) in
        [(HALF_INFINITY + 1, infinity), (HALF_INFINITY, normal), (HALF_MIN_POSITIVE, subnormal)]
    {
        let applies = b.compare_with(Lt, size, end);
        single = b.select(applies, case, single);
    }
    let sign = b.binary_with(And, half, HALF_SIGN);
    let sign = b.binary_with(Shl, sign, 16);
    b.binary(Or, sign, single)
}

/// Appends [`UnaryOp::SingleToHalf`](crate::UnaryOp::SingleToHalf).
pub(crate) fn from_single(b: &mut Builder, single: Value) -> Value {
    let size = b.binary_with(And, single, (HALF_SIGN << 16) - 1);
    let truncated = b.binary_with(Shr, size, DROPPED);
    let payload = b.binary_with(And, truncated, HALF_MIN_POSITIVE - 1);
    let nan = b.binary_with(Or, payload, HALF_QUIET_NAN);

    // Adding just under half of the last place, and one more if that is odd, rounds ties to even.
    let odd = b.binary_with(And, truncated, 1);
    let normal = b.binary_with(Sub, size, REBIAS - ((1 << (DROPPED - 1)) - 1));
    let normal = b.binary(Add, normal, odd);
    let normal = b.binary_with(Shr, normal, DROPPED);
    let normal = b.binary_with(Min, normal, HALF_INFINITY);

    // The last place of 0.5 is the least `f16`, so this addition does the rounding.
    let (number, offset) = (b.bitcast(size, Scalar::F32), b.constant(0.5f32));
    let sum = b.binary(Add, number, offset);
    let sum = b.bitcast(sum, Scalar::U32);
    let subnormal = b.binary_with(Sub, sum, 0.5f32.to_bits().into());

    let is_number = b.compare_with(Le, size, SINGLE_INFINITY);
    let is_subnormal = b.compare_with(Lt, size, REBIAS + (HALF_MIN_POSITIVE << DROPPED));
    let half = b.select(is_number, normal, nan);
    let half = b.select(is_subnormal, subnormal, half);
    let sign = b.binary_with(Shr, single, 16);
    let sign = b.binary_with(And, sign, HALF_SIGN);
    b.binary(Or, sign, half)
}
