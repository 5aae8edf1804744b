//! The inlined functions against libm, over their whole range.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use gridloom_ir::analysis::{Stage, verify};
use {BinaryOp::*, UnaryOp::*};

use super::*;

const SAMPLES: usize = if cfg!(debug_assertions) { 1 << 12 } else { 1 << 20 };
const FLOATS: [Scalar; 2] = [Scalar::F32, Scalar::F64];
const SPECIAL: [f64; 11] =
    [0.0, 1.0, 2.0, 3.0, 0.5, f64::INFINITY, f64::NAN, 1e-40, 1e-310, 3e38, f64::MAX];

#[derive(Clone, Copy, Debug)]
enum Function {
    Unary(UnaryOp, fn(f64) -> f64),
    Binary(BinaryOp, fn(f64, f64) -> f64),
}
use Function::{Binary, Unary};

/// Each function, with its reference and its bound in ULP.
const FUNCTIONS: [(Function, f64); 26] = [
    (Unary(Exp, libm::exp), 2.0),
    (Unary(Exp2, libm::exp2), 2.0),
    (Unary(ExpM1, libm::expm1), 3.0),
    (Unary(Ln, libm::log), 2.0),
    (Unary(Ln1p, libm::log1p), 2.0),
    (Unary(Log2, libm::log2), 2.0),
    (Unary(Log10, libm::log10), 3.0),
    (Unary(Sin, libm::sin), 2.0),
    (Unary(Cos, libm::cos), 2.0),
    (Unary(Tan, libm::tan), 4.0),
    (Unary(Asin, libm::asin), 2.0),
    (Unary(Acos, libm::acos), 2.0),
    (Unary(Atan, libm::atan), 2.0),
    (Unary(Sinh, libm::sinh), 3.0),
    (Unary(Cosh, libm::cosh), 2.0),
    (Unary(Tanh, libm::tanh), 4.0),
    (Unary(Asinh, libm::asinh), 2.0),
    (Unary(Acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }), 3.0),
    (Unary(Atanh, libm::atanh), 2.0),
    (Unary(Erf, libm::erf), 2.0),
    (Unary(Erfc, libm::erfc), 4.0),
    (Unary(Cbrt, libm::cbrt), 2.0),
    (Binary(Pow, libm::pow), 2.0),
    (Binary(Atan2, libm::atan2), 2.0),
    (Binary(Hypot, libm::hypot), 2.0),
    (Binary(Rem, |x, y| x % y), 0.0),
];

impl Function {
    fn name(self) -> String {
        match self {
            Unary(op, _) => format!("{op:?}"),
            Binary(op, _) => format!("{op:?}"),
        }
    }

    fn inlined(self, scalar: Scalar) -> Kernel {
        let mut kernel = kernel_of(scalar, |x, y| match self {
            Unary(op, _) => Op::Unary(op, x),
            Binary(op, _) => Op::Binary(op, x, y),
        });
        math::inline(&mut kernel);
        verify(&kernel, Stage::Lowered).unwrap();
        kernel
    }

    fn reference(self, [x, y]: [f64; 2]) -> f64 {
        match self {
            Unary(_, reference) => reference(x),
            Binary(_, reference) => reference(x, y),
        }
    }
}

fn float(scalar: Scalar, number: f64) -> Constant {
    if scalar == Scalar::F32 { (number as f32).into() } else { number.into() }
}

/// Special values, then numbers of every magnitude, ordinary ones, and those near 0, near 1 and
/// near the multiples of π/2, where cancellation is worst.
fn argument(rng: &mut Rng, sample: usize, scalar: Scalar) -> f64 {
    let unit = rng.i64(..) as f64 / i64::MAX as f64;
    match sample % 8 {
        0 => rng.choice(SPECIAL).unwrap().copysign(unit),
        1 => Constant::from_bits(scalar, rng.u64(..)).as_float().unwrap(),
        2 => libm::scalbn(unit, rng.i32(-60..0)),
        3 => 1.0 + libm::scalbn(unit, rng.i32(-30..=0)),
        4 => libm::scalbn(unit, rng.i32(0..31)).round() * FRAC_PI_2,
        _ => unit * rng.choice([1.0, 2.0, 7.0, 30.0, 110.0, 1100.0, 2e5]).unwrap(),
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
fn worst(function: Function, scalar: Scalar) -> (f64, [f64; 2]) {
    let (kernel, mut rng) = (function.inlined(scalar), Rng::with_seed(1));
    let special = SPECIAL.into_iter().flat_map(|x| [x, -x]);
    let pairs = special.clone().flat_map(|x| special.clone().map(move |y| [x, y]));
    let random = (0..SAMPLES).map(|at| [at, at / 8].map(|at| argument(&mut rng, at, scalar)));
    let errors = pairs.chain(random).map(|arguments| {
        let arguments = arguments.map(|it| float(scalar, it));
        let seen = run(&kernel, &arguments).stored.as_float().unwrap();
        let arguments = arguments.map(|it| it.as_float().unwrap());
        (error(seen, function.reference(arguments), scalar), arguments)
    });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn functions_are_within_their_bounds() {
    let mut beyond = Vec::new();
    for (function, bound) in FUNCTIONS {
        let [single, double] = FLOATS.map(|scalar| worst(function, scalar));
        println!("{}: f32 {single:.2?}, f64 {double:?}", function.name());
        if single.0.max(double.0) > bound {
            beyond.push((function.name(), single, double));
        }
    }
    assert!(beyond.is_empty(), "{beyond:?}");
}

#[test]
fn common_arguments_stay_out_of_the_branch() {
    let infinity = f64::INFINITY;
    for (function, _) in FUNCTIONS {
        let common: &[[f64; 2]] = match function {
            Unary(Exp | Exp2 | ExpM1, _) => &[[0.0; 2], [80.0; 2], [-2000.0; 2], [-infinity; 2]],
            Unary(Acosh, _) => &[[1.0; 2], [1e9; 2]],
            Unary(Atanh, _) => &[[0.0; 2], [-0.99; 2]],
            Binary(Rem, _) => &[[0.0, 3.0], [1.0, 0.1], [-1e6, 7.0], [6.0, -3.0]],
            Binary(Pow, _) => &[[0.0, 2.2], [-3.0, 2.0], [0.5, 1e4], [7.0, 0.0]],
            _ => &[[0.0; 2], [0.7, -3.0], [50.0, 0.0]],
        };
        for scalar in FLOATS {
            let kernel = function.inlined(scalar);
            for arguments in common {
                let outcome = run(&kernel, &arguments.map(|it| float(scalar, it)));
                assert!(!outcome.took_a_branch, "{} of {arguments:?}", function.name());
            }
        }
    }
}

#[test]
fn only_exact_operations_remain_outside_the_branch() {
    for (function, _) in FUNCTIONS {
        for statement in FLOATS.into_iter().flat_map(|scalar| function.inlined(scalar).body) {
            let is_exact = match statement {
                Stmt::Let(_, Op::Unary(op, _)) => matches!(op, Neg | Abs | Sqrt | Trunc),
                Stmt::Let(_, Op::Binary(op, ..)) => !matches!(op, Rem | Pow | Atan2 | Hypot),
                _ => true,
            };
            assert!(is_exact, "{} has {statement:?}", function.name());
        }
    }
}

#[test]
fn an_integer_remainder_is_left_alone() {
    let mut kernel = kernel_of(Scalar::U32, |x, y| Op::Binary(Rem, x, y));
    let before = kernel.body.clone();
    math::inline(&mut kernel);
    assert_eq!(kernel.body, before);
}
