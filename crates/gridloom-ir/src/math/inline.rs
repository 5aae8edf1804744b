//! Replaces float functions with formulas, for a back end that has no maths library.

use super::float::{Float, append, append_binary};
use super::fused::{
    erf, exponential, hyperbolic, inverse_trigonometric, logarithm, power, remainder, roots,
    trigonometric,
};
use crate::rewrite::{Edit, rewrite};
use crate::{BinaryOp, Builder, CompareOp, Kernel, Op, Stmt, UnaryOp, Value};

/// Replaces float `%`, and every inexact function but `gamma` and `ln_gamma`, in a lowered kernel.
///
/// Most formulas leave out rare arguments, such as huge angles, and give NaN for those. The
/// original operation then stays in a branch, which the back end can compute slowly with
/// [`evaluate`](crate::evaluate). So `y = sin(x)` becomes:
///
/// ```text
/// fast = ...
/// $v = fast
/// if fast != fast { $v = sin(x) }
/// y = $v
/// ```
///
/// The formulas repeat constants and subexpressions, and leave it to the back end to share them.
pub fn inline(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| {
        let Stmt::Let(value, op) = *statement else { return Edit::Keep };
        let formula = match op {
            Op::Unary(op, x) => unary(op).map(|(it, covers)| (append(b, x, it), covers)),
            Op::Binary(op, x, y) if b.type_of(value).is_float() => {
                binary(op).map(|it| (append_binary(b, [x, y], it), Covers::Most))
            }
            _ => None,
        };
        match formula {
            Some((result, Covers::All)) => Edit::Replace(result),
            Some((fast, Covers::Most)) => Edit::Replace(fall_back(b, fast, op)),
            None => Edit::Keep,
        }
    });
}

/// The arguments that a formula is right for.
enum Covers {
    All,
    /// It gives NaN for the others.
    Most,
}

/// `fast`, or the result of `original` if that is NaN.
fn fall_back(b: &mut Builder, fast: Value, original: Op) -> Value {
    let result = b.variable_holding(fast);
    let is_nan = b.compare(CompareOp::Ne, fast, fast);
    b.when(is_nan, |b| {
        let slow = b.define(b.type_of(fast), original);
        b.set(result, slow);
    });
    b.get(result)
}

type Unary = fn(Float<'_>) -> Float<'_>;
type Binary = for<'a> fn(Float<'a>, Float<'a>) -> Float<'a>;

fn unary(op: UnaryOp) -> Option<(Unary, Covers)> {
    use Covers::{All, Most};
    Some(match op {
        UnaryOp::Cbrt => (roots::cbrt, Most),
        UnaryOp::Exp => (exponential::exp, Most),
        UnaryOp::Exp2 => (exponential::exp2, Most),
        UnaryOp::ExpM1 => (exponential::exp_m1, Most),
        UnaryOp::Ln => (logarithm::ln, Most),
        UnaryOp::Ln1p => (logarithm::ln_1p, Most),
        UnaryOp::Log2 => (logarithm::log2, Most),
        UnaryOp::Log10 => (logarithm::log10, Most),
        UnaryOp::Sin => (trigonometric::sin, Most),
        UnaryOp::Cos => (trigonometric::cos, Most),
        UnaryOp::Tan => (trigonometric::tan, Most),
        UnaryOp::Asin => (inverse_trigonometric::asin, All),
        UnaryOp::Acos => (inverse_trigonometric::acos, All),
        UnaryOp::Atan => (inverse_trigonometric::atan, All),
        UnaryOp::Sinh => (hyperbolic::sinh, Most),
        UnaryOp::Cosh => (hyperbolic::cosh, Most),
        UnaryOp::Tanh => (hyperbolic::tanh, All),
        UnaryOp::Asinh => (hyperbolic::asinh, Most),
        UnaryOp::Acosh => (hyperbolic::acosh, Most),
        UnaryOp::Atanh => (hyperbolic::atanh, Most),
        UnaryOp::Erf => (erf::erf, All),
        UnaryOp::Erfc => (erf::erfc, All),
        _ => return None,
    })
}

fn binary(op: BinaryOp) -> Option<Binary> {
    Some(match op {
        BinaryOp::Rem => remainder::rem,
        BinaryOp::Pow => power::pow,
        BinaryOp::Atan2 => inverse_trigonometric::atan2,
        BinaryOp::Hypot => roots::hypot,
        _ => return None,
    })
}
