//! The functions that are accurate to a bound in ULP.
//!
//! The common ones are vectorised for ordinary arguments. libm computes the rest lane by lane:
//! rare functions, extreme arguments, and everything on a processor without fused multiply-add.

mod elementary;
mod real;
mod tables;

use gridloom_ir::{BinaryOp, Scalar, UnaryOp};

use self::real::Real;
use super::simd::{Function, Inputs, Isa, Lane, OPERANDS, by_lane, map_chunks, typed};

pub fn of_unary(op: UnaryOp, scalar: Scalar) -> Box<dyn Function> {
    macro_rules! function {
        ($libm:ident) => {
            by_lane(|a, ()| libm::$libm(a))
        };
        ($libm:ident, $fast:ident) => {
            approximation(
                #[inline(always)]
                |a, ()| elementary::$fast(a),
                |a, ()| libm::$libm(a),
            )
        };
    }
    macro_rules! table {
        ($($op:ident => $single:ident, $double:ident $(, or $fast:ident)?;)*) => {
            match (op, scalar) {
                $((UnaryOp::$op, Scalar::F32) => function!($single $(, $fast)?),
                (UnaryOp::$op, _) => function!($double $(, $fast)?),)*
                (UnaryOp::Acosh, Scalar::F32) => by_lane(|a: f32, ()| acosh(a.into()) as f32),
                (UnaryOp::Acosh, _) => by_lane(|a, ()| acosh(a)),
                _ => unreachable!("{op:?} is exact"),
            }
        };
    }
    table! {
        Exp => expf, exp, or exp;
        Exp2 => exp2f, exp2, or exp2;
        ExpM1 => expm1f, expm1, or exp_m1;
        Ln => logf, log, or ln;
        Ln1p => log1pf, log1p, or ln_1p;
        Log2 => log2f, log2, or log2;
        Log10 => log10f, log10, or log10;
        Sin => sinf, sin, or sin;
        Cos => cosf, cos, or cos;
        Tan => tanf, tan, or tan;
        Sinh => sinhf, sinh, or sinh;
        Cosh => coshf, cosh, or cosh;
        Tanh => tanhf, tanh, or tanh;
        Erf => erff, erf, or erf;
        Erfc => erfcf, erfc;
        Cbrt => cbrtf, cbrt;
        Asin => asinf, asin;
        Acos => acosf, acos;
        Atan => atanf, atan;
        Asinh => asinhf, asinh;
        Atanh => atanhf, atanh;
        Gamma => tgammaf, tgamma;
        LnGamma => lgammaf, lgamma;
    }
}

/// libm gives numbers for some negative arguments.
fn acosh(a: f64) -> f64 {
    if a < 1.0 { f64::NAN } else { libm::acosh(a) }
}

#[expect(clippy::redundant_closure, reason = "only a closure is sure to be inlined")]
pub fn of_binary(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    match (op, scalar) {
        (BinaryOp::Pow, Scalar::F32) => approximation(
            #[inline(always)]
            |a, b| elementary::pow(a, b),
            libm::powf,
        ),
        (BinaryOp::Pow, _) => approximation(
            #[inline(always)]
            |a, b| elementary::pow(a, b),
            libm::pow,
        ),
        (BinaryOp::Atan2, Scalar::F32) => by_lane(libm::atan2f),
        (BinaryOp::Atan2, _) => by_lane(libm::atan2),
        (BinaryOp::Hypot, Scalar::F32) => by_lane(libm::hypotf),
        (BinaryOp::Hypot, _) => by_lane(libm::hypot),
        _ => unreachable!("{op:?} is exact"),
    }
}

/// `fast`, or `complete` wherever that gives NaN.
struct Approximation<F, T, B> {
    fast: F,
    complete: fn(T, B) -> T,
}

fn approximation<T: Real, B: Lane>(
    fast: impl Fn(T, B) -> T + Copy + Send + Sync + 'static,
    complete: fn(T, B) -> T,
) -> Box<dyn Function> {
    Box::new(Approximation { fast, complete })
}

impl<F: Fn(T, B) -> T + Copy + Send + Sync, T: Real, B: Lane> Function for Approximation<F, T, B> {
    fn one(&self, isa: Isa, &[a, b, ..]: &[u64; OPERANDS]) -> u64 {
        let (a, b) = (T::of_bits(a), B::of_bits(b));
        let fast = isa.has_fma().then(|| (self.fast)(a, b)).filter(|result| !result.is_nan());
        fast.unwrap_or_else(|| (self.complete)(a, b)).bits()
    }

    unsafe fn many(&self, isa: Isa, out: &mut [u8], inputs: &Inputs) {
        let (fast, [a, b, ..]) = (self.fast, inputs.operands);
        let is_whole = isa.has_fma()
            && isa.run(
                #[inline(always)]
                || {
                    // SAFETY: the caller's promise.
                    unsafe {
                        map_chunks(
                            out,
                            inputs,
                            #[inline(always)]
                            |a, b, (), ()| fast(a, b),
                        );
                        !typed::<T>(out).iter().fold(false, |gaps, result| gaps | result.is_nan())
                    }
                },
            );
        if is_whole {
            return;
        }
        // SAFETY: the caller's promise.
        for (lane, out) in unsafe { typed::<T>(out) }.iter_mut().enumerate() {
            if !isa.has_fma() || out.is_nan() {
                // SAFETY: the caller's promise.
                *out = unsafe { (self.complete)(a.get(lane), b.get(lane)) };
            }
        }
    }
}
