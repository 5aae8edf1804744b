//! Computes operations on constants, as a device would.

use crate::{BinaryOp, CompareOp, Constant, Op, Scalar, UnaryOp, Value};

/// The result, of type `ty`, of an operation whose operands are all known.
pub fn evaluate(ty: Scalar, op: Op, known: impl Fn(Value) -> Option<Constant>) -> Option<Constant> {
    match op {
        Op::Unary(op, a) if ty.is_float() => float_unary(op, known(a)?),
        Op::Unary(op, a) => integer_unary(op, known(a)?),
        Op::Binary(op, a, b) if ty.is_float() => {
            float_binary(op, known(a)?.as_float()?, known(b)?.as_float()?).map(|x| float(ty, x))
        }
        Op::Binary(op, a, b) => integer_binary(op, known(a)?, known(b)?),
        Op::Compare(op, a, b) => Some(compare(op, known(a)?, known(b)?).into()),
        Op::MulAdd(a, b, c) => {
            let [a, b, c] = [known(a)?.as_float()?, known(b)?.as_float()?, known(c)?.as_float()?];
            // The standard library calls the system's `fma`, and MinGW's rounds wrongly.
            Some(match ty {
                Scalar::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
                _ => libm::fma(a, b, c).into(),
            })
        }
        Op::Cast(a) => cast(known(a)?, ty),
        Op::Bitcast(a) => Some(Constant::from_bits(ty, known(a)?.bits())),
        _ => None,
    }
}

/// Rounds to a float type. An `f64` is wide enough that an `f32` sum, product, quotient or square
/// root computed in it comes out as if rounded once.
pub(super) fn float(ty: Scalar, value: f64) -> Constant {
    if ty == Scalar::F32 { (value as f32).into() } else { value.into() }
}

fn cast(a: Constant, to: Scalar) -> Option<Constant> {
    Some(match (a.as_integer(), a.as_float()) {
        (Some(integer), _) if to == Scalar::Bool => (integer != 0).into(),
        (Some(integer), _) => Constant::of(to, integer),
        (_, real) if to == Scalar::Bool => (real? != 0.0).into(),
        (_, real) if to.is_float() => float(to, real?),
        (_, real) => {
            let [low, high] = [Constant::lowest(to), Constant::highest(to)];
            Constant::of(to, (real? as i128).clamp(low.as_integer()?, high.as_integer()?))
        }
    })
}

fn compare(op: CompareOp, a: Constant, b: Constant) -> bool {
    let order = match a.as_integer() {
        Some(_) => a.as_integer().partial_cmp(&b.as_integer()),
        None => a.as_float().partial_cmp(&b.as_float()),
    };
    order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
    })
}

fn integer_unary(op: UnaryOp, a: Constant) -> Option<Constant> {
    let (ty, x) = (a.scalar(), a.as_integer()?);
    let result = match op {
        UnaryOp::Neg => -x,
        UnaryOp::Not => !x,
        UnaryOp::Abs => x.abs(),
        UnaryOp::CountOnes => a.bits().count_ones().into(),
        UnaryOp::LeadingZeros => (a.bits().leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::TrailingZeros => a.bits().trailing_zeros().min(ty.bits()).into(),
        UnaryOp::HalfToSingle => half_to_single(x as u32).into(),
        UnaryOp::SingleToHalf => single_to_half(x as u32).into(),
        _ => return None,
    };
    Some(Constant::of(ty, result))
}

fn half_to_single(half: u32) -> u32 {
    let (exponent, fraction) = ((half >> 10) & 0x1F, half & 0x3FF);
    let size = match exponent {
        0 => libm::scalbnf(fraction as f32, -24).to_bits(),
        0x1F if fraction == 0 => f32::INFINITY.to_bits(),
        0x1F => 0x7FC0_0000 | (fraction << 13),
        _ => libm::scalbnf((0x400 | fraction) as f32, exponent as i32 - 25).to_bits(),
    };
    ((half & 0x8000) << 16) | size
}

fn single_to_half(single: u32) -> u32 {
    let number = f32::from_bits(single).abs();
    let size = if number.is_nan() {
        0x7E00 | ((single >> 13) & 0x3FF)
    } else {
        // The count of last places includes the leading one, which carries into the exponent.
        let exponent = libm::ilogbf(number).clamp(-14, 16);
        let places = libm::scalbnf(number, 10 - exponent).round_ties_even() as u32;
        places.saturating_add(((exponent + 14) as u32) << 10).min(0x7C00)
    };
    ((single >> 16) & 0x8000) | size
}

fn integer_binary(op: BinaryOp, a: Constant, b: Constant) -> Option<Constant> {
    let (ty, x, y) = (a.scalar(), a.as_integer()?, b.as_integer()?);
    let shift = b.bits() % u64::from(ty.bits());
    let result = match op {
        BinaryOp::Div | BinaryOp::Rem if y == 0 || (y == -1 && a == Constant::lowest(ty)) => 0,
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::MulHigh => x.wrapping_mul(y) >> ty.bits(),
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << shift,
        BinaryOp::Shr => x >> shift,
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        _ => return None,
    };
    Some(Constant::of(ty, result))
}

fn float_unary(op: UnaryOp, a: Constant) -> Option<Constant> {
    let sign = 1 << (a.scalar().bits() - 1);
    let function: fn(f64) -> f64 = match op {
        UnaryOp::Neg => return Some(Constant::from_bits(a.scalar(), a.bits() ^ sign)),
        UnaryOp::Abs => return Some(Constant::from_bits(a.scalar(), a.bits() & !sign)),
        UnaryOp::Not
        | UnaryOp::CountOnes
        | UnaryOp::LeadingZeros
        | UnaryOp::TrailingZeros
        | UnaryOp::HalfToSingle
        | UnaryOp::SingleToHalf => {
            return None;
        }
        UnaryOp::Sqrt => f64::sqrt,
        UnaryOp::Floor => f64::floor,
        UnaryOp::Ceil => f64::ceil,
        UnaryOp::Trunc => f64::trunc,
        UnaryOp::Round => libm::round,
        UnaryOp::RoundTiesEven => f64::round_ties_even,
        UnaryOp::Cbrt => libm::cbrt,
        UnaryOp::Exp => libm::exp,
        UnaryOp::Exp2 => libm::exp2,
        UnaryOp::ExpM1 => libm::expm1,
        UnaryOp::Ln => libm::log,
        UnaryOp::Ln1p => libm::log1p,
        UnaryOp::Log2 => libm::log2,
        UnaryOp::Log10 => libm::log10,
        UnaryOp::Sin => libm::sin,
        UnaryOp::Cos => libm::cos,
        UnaryOp::Tan => libm::tan,
        UnaryOp::Asin => libm::asin,
        UnaryOp::Acos => libm::acos,
        UnaryOp::Atan => libm::atan,
        UnaryOp::Sinh => libm::sinh,
        UnaryOp::Cosh => libm::cosh,
        UnaryOp::Tanh => libm::tanh,
        UnaryOp::Asinh => libm::asinh,
        // libm gives numbers for some negative arguments.
        UnaryOp::Acosh => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        UnaryOp::Atanh => libm::atanh,
        UnaryOp::Erf => libm::erf,
        UnaryOp::Erfc => libm::erfc,
        UnaryOp::Gamma => libm::tgamma,
        UnaryOp::LnGamma => libm::lgamma,
    };
    Some(float(a.scalar(), function(a.as_float()?)))
}

fn float_binary(op: BinaryOp, x: f64, y: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Minimum | BinaryOp::Maximum if x.is_nan() || y.is_nan() => f64::NAN,
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::Min | BinaryOp::Minimum => x.min(y),
        BinaryOp::Max | BinaryOp::Maximum => x.max(y),
        BinaryOp::CopySign => x.copysign(y),
        BinaryOp::Pow => libm::pow(x, y),
        BinaryOp::Atan2 => libm::atan2(x, y),
        BinaryOp::Hypot => libm::hypot(x, y),
        _ => return None,
    })
}
