//! The vectorised functions against libm, over their whole range.

use std::f64::consts::FRAC_PI_2;

use gridloom_ir::{BinaryOp, Constant, Scalar, UnaryOp};

use super::Dice;
use crate::cpu::math;
use crate::cpu::simd::{CHUNK, Function, Isa, Lane, Operand, typed};

const SAMPLES: usize = 4096 * CHUNK;

/// Special values, then numbers of every magnitude, ordinary ones, and those near 1 and near the
/// multiples of π/2, where cancellation is worst.
fn argument(dice: &mut Dice, sample: usize, scalar: Scalar) -> f64 {
    let unit = dice.bits() as i64 as f64 / i64::MAX as f64;
    let special = [0.0, 1.0, 2.0, 3.0, 0.5, f64::INFINITY, f64::NAN, 1e-40, 1e-310, 3e38, f64::MAX];
    match sample % 8 {
        0 => dice.pick(&special).copysign(unit),
        1 | 2 => Constant::from_bits(scalar, dice.bits()).as_float().unwrap(),
        3 => 1.0 + unit / f64::from(1 << dice.below(30)),
        4 => (unit * f64::from(1 << dice.below(31))).round() * FRAC_PI_2,
        _ => unit * dice.pick(&[1.0, 2.0, 7.0, 110.0, 1100.0, 2e5]),
    }
}

/// How far a result is from the reference, in units of the last place of its type.
fn error(seen: f64, reference: f64, scalar: Scalar) -> f64 {
    let (rounded, least, fraction_bits) = match scalar {
        Scalar::F32 => (f64::from(reference as f32), -149, 23),
        _ => (reference, -1074, 52),
    };
    if seen.to_bits() == rounded.to_bits() || (seen.is_nan() && reference.is_nan()) {
        return 0.0;
    }
    if !seen.is_finite() || !reference.is_finite() || seen.signum() != reference.signum() {
        return f64::INFINITY;
    }
    let exponent = libm::ilogb(reference).saturating_sub(fraction_bits).max(least);
    (seen - reference).abs() / libm::scalbn(1.0, exponent)
}

/// The worst error of a function, with its arguments.
fn worst<T: Lane + Into<f64>>(
    function: &dyn Function,
    (scalar, narrow): (Scalar, fn(f64) -> T),
    reference: impl Fn(f64, f64) -> f64,
) -> (f64, [f64; 2]) {
    let dice = &mut Dice(1);
    let a: Vec<_> = (0..SAMPLES).map(|at| narrow(argument(dice, at, scalar))).collect();
    let b: Vec<_> = (0..SAMPLES).map(|at| narrow(argument(dice, at / 8, scalar))).collect();
    let operands = [&a, &b].map(|lanes| Operand::lanes(lanes.as_ptr().cast()));
    let mut room = vec![0; size_of_val(&*a) + 8];
    let padding = room.as_ptr().align_offset(8);
    let out = &mut room[padding..][..size_of_val(&*a)];
    let mut worst = (0.0, [0.0; 2]);
    for isa in Isa::available() {
        // SAFETY: the output is aligned, and the operands are as long as it is.
        let results = unsafe {
            function.many(isa, out, &operands.into());
            typed::<T>(out)
        };
        for ((seen, a), b) in results.iter().zip(&a).zip(&b) {
            let alone = T::of_bits(function.one(isa, &[a.bits(), b.bits(), 0, 0])).into();
            let [seen, a, b] = [*seen, *a, *b].map(Into::into);
            assert_eq!(error(alone, seen, scalar), 0.0, "a uniform {a} gives another result");
            let error = error(seen, reference(a, b), scalar);
            if error > worst.0 {
                worst = (error, [a, b]);
            }
        }
    }
    worst
}

fn assert_within(
    bound: f64,
    name: &str,
    function: impl Fn(Scalar) -> Box<dyn Function>,
    reference: impl Fn(f64, f64) -> f64 + Copy,
) {
    let single = worst(&*function(Scalar::F32), (Scalar::F32, |a| a as f32), reference);
    let double = worst(&*function(Scalar::F64), (Scalar::F64, |a| a), reference);
    assert!(single.0.max(double.0) <= bound, "{name}: f32 {single:?}, f64 {double:?}");
}

#[test]
fn vectorised_functions_are_within_their_bounds() {
    let check = |op: UnaryOp, reference: fn(f64) -> f64, bound| {
        let function = |scalar| math::of_unary(op, scalar);
        assert_within(bound, &format!("{op:?}"), function, |a, _| reference(a));
    };
    check(UnaryOp::Exp, libm::exp, 2.0);
    check(UnaryOp::Exp2, libm::exp2, 2.0);
    check(UnaryOp::ExpM1, libm::expm1, 3.0);
    check(UnaryOp::Ln, libm::log, 2.0);
    check(UnaryOp::Ln1p, libm::log1p, 2.0);
    check(UnaryOp::Log2, libm::log2, 2.0);
    check(UnaryOp::Log10, libm::log10, 3.0);
    check(UnaryOp::Sin, libm::sin, 2.0);
    check(UnaryOp::Cos, libm::cos, 2.0);
    check(UnaryOp::Tan, libm::tan, 4.0);
    check(UnaryOp::Sinh, libm::sinh, 3.0);
    check(UnaryOp::Cosh, libm::cosh, 2.0);
    check(UnaryOp::Tanh, libm::tanh, 4.0);
    check(UnaryOp::Erf, libm::erf, 2.0);
    assert_within(2.0, "Pow", |scalar| math::of_binary(BinaryOp::Pow, scalar), libm::pow);
}
