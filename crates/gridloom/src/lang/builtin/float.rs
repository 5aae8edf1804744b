//! The methods of floats.

use gridloom_ir::{Op, Scalar, UnaryOp};

use super::{abs, pow};
use crate::lang::trace::num::Num;

/// Whichever constant has the type of `a`.
fn typed(a: Num, single: f32, double: f64) -> Num {
    if a.scalar() == Scalar::F32 { single.into() } else { double.into() }
}

pub fn mul_add(a: Num, b: Num, c: Num) -> Num {
    Num::define(a.scalar(), [a, b, c], |[a, b, c]| Op::MulAdd(a, b, c))
}

pub fn recip(a: Num) -> Num {
    a.like(1) / a
}

pub fn fract(a: Num) -> Num {
    a - a.unary(UnaryOp::Trunc)
}

pub fn powi(a: Num, exponent: Num) -> Num {
    let power = pow(a, abs(exponent).cast(Scalar::U32));
    exponent.lt(0).select(recip(power), power)
}

pub fn log(a: Num, base: Num) -> Num {
    a.unary(UnaryOp::Ln) / base.unary(UnaryOp::Ln)
}

pub fn sin_cos(a: Num) -> (Num, Num) {
    (a.unary(UnaryOp::Sin), a.unary(UnaryOp::Cos))
}

pub fn to_degrees(a: Num) -> Num {
    a * typed(a, 1f32.to_degrees(), 1f64.to_degrees())
}

pub fn to_radians(a: Num) -> Num {
    a * typed(a, 1f32.to_radians(), 1f64.to_radians())
}

pub fn to_bits(a: Num) -> Num {
    a.bitcast(a.scalar().unsigned())
}

pub fn from_bits(bits: Num) -> Num {
    bits.bitcast(if bits.scalar() == Scalar::U32 { Scalar::F32 } else { Scalar::F64 })
}

pub fn is_finite(a: Num) -> Num {
    abs(a).lt(a.highest())
}

pub fn is_infinite(a: Num) -> Num {
    abs(a).equals(a.highest())
}

pub fn is_normal(a: Num) -> Num {
    is_finite(a) & abs(a).ge(typed(a, f32::MIN_POSITIVE, f64::MIN_POSITIVE))
}

/// Goes by the bits, since a device may compare subnormals as zero.
pub fn is_subnormal(a: Num) -> Num {
    let magnitude = to_bits(a) << 1;
    magnitude.differs(0)
        & magnitude.lt(to_bits(typed(a, f32::MIN_POSITIVE, f64::MIN_POSITIVE)) << 1)
}

pub fn is_sign_negative(a: Num) -> Num {
    (to_bits(a) >> i128::from(a.scalar().bits() - 1)).equals(1)
}

pub fn is_sign_positive(a: Num) -> Num {
    !is_sign_negative(a)
}
