//! The functions that are accurate to a bound in ULP.

use gridloom_ir::{BinaryOp, Scalar, UnaryOp};

use super::simd::{Function, by_lane};

pub fn of_unary(op: UnaryOp, scalar: Scalar) -> Box<dyn Function> {
    macro_rules! table {
        ($($op:ident => $single:ident, $double:ident;)*) => {
            match (op, scalar) {
                $((UnaryOp::$op, Scalar::F32) => by_lane(|a, ()| libm::$single(a)),
                (UnaryOp::$op, _) => by_lane(|a, ()| libm::$double(a)),)*
                _ => unreachable!("{op:?} is exact"),
            }
        };
    }
    table! {
        Cbrt => cbrtf, cbrt; Exp => expf, exp; Exp2 => exp2f, exp2; ExpM1 => expm1f, expm1;
        Ln => logf, log; Ln1p => log1pf, log1p; Log2 => log2f, log2; Log10 => log10f, log10;
        Sin => sinf, sin; Cos => cosf, cos; Tan => tanf, tan; Asin => asinf, asin;
        Acos => acosf, acos; Atan => atanf, atan; Sinh => sinhf, sinh; Cosh => coshf, cosh;
        Tanh => tanhf, tanh; Asinh => asinhf, asinh; Acosh => acoshf, acosh;
        Atanh => atanhf, atanh; Erf => erff, erf; Erfc => erfcf, erfc;
        Gamma => tgammaf, tgamma; LnGamma => lgammaf, lgamma;
    }
}

pub fn of_binary(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    match (op, scalar) {
        (BinaryOp::Pow, Scalar::F32) => by_lane(libm::powf),
        (BinaryOp::Pow, _) => by_lane(libm::pow),
        (BinaryOp::Atan2, Scalar::F32) => by_lane(libm::atan2f),
        (BinaryOp::Atan2, _) => by_lane(libm::atan2),
        (BinaryOp::Hypot, Scalar::F32) => by_lane(libm::hypotf),
        (BinaryOp::Hypot, _) => by_lane(libm::hypot),
        _ => unreachable!("{op:?} is exact"),
    }
}
