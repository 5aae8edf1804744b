//! Conversions to and from `f16`: in software, or in hardware with a NaN's payload restored.

use rustc_hash::FxHashSet;

use super::Instructions;
use crate::math::half;
use crate::rewrite::{Edit, Table, rewrite};
use crate::{BinaryOp, Builder, CompareOp, Kernel, Op, Stmt, UnaryOp, Value, walk};

pub fn run(kernel: &mut Kernel, instructions: Instructions) {
    match instructions {
        Instructions::Portable => in_software(kernel),
        Instructions::Ptx => keep_payloads(kernel),
        Instructions::All => {}
    }
}

fn in_software(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Unary(UnaryOp::HalfToSingle, x)) => Edit::Replace(half::to_single(b, x)),
        Stmt::Let(_, Op::Unary(UnaryOp::SingleToHalf, x)) => Edit::Replace(half::from_single(b, x)),
        _ => Edit::Keep,
    });
}

/// Arithmetic may give any NaN, so a conversion straight to or from it is left alone.
fn keep_payloads(kernel: &mut Kernel) {
    let (definitions, seen) = (Table::definitions(&kernel.body), values_whose_bits_matter(kernel));
    let is_computed = |bits| match definitions.get(bits) {
        Some(Op::Bitcast(float)) => definitions.get(float).is_some_and(is_arithmetic),
        _ => false,
    };
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(result, Op::Unary(op @ UnaryOp::HalfToSingle, x)) if seen.contains(&result) => {
            Edit::Replace(with_nan_payload(b, op, x, BinaryOp::Shl, [HALF, SINGLE]))
        }
        Stmt::Let(_, Op::Unary(op @ UnaryOp::SingleToHalf, x)) if !is_computed(x) => {
            Edit::Replace(with_nan_payload(b, op, x, BinaryOp::Shr, [SINGLE, HALF]))
        }
        _ => Edit::Keep,
    });
}

fn is_arithmetic(op: Op) -> bool {
    use BinaryOp::{Add, Div, Mul, Sub};
    matches!(op, Op::Binary(Add | Sub | Mul | Div, ..) | Op::MulAdd(..) | Op::FastMulAdd(..))
}

/// The values with any use but float arithmetic and comparison, directly or through a bitcast.
fn values_whose_bits_matter(kernel: &Kernel) -> FxHashSet<Value> {
    let (mut seen, mut bitcasts) = (FxHashSet::default(), Vec::new());
    walk(&kernel.body, &mut |statement| match *statement {
        Stmt::Let(result, Op::Bitcast(bits)) => bitcasts.push((result, bits)),
        Stmt::Let(result, op) if is_arithmetic(op) && kernel.type_of(result).is_float() => {}
        Stmt::Let(_, Op::Compare(_, a, _)) if kernel.type_of(a).is_float() => {}
        _ => seen.extend(statement.operands()),
    });
    for &(result, bits) in bitcasts.iter().rev() {
        if seen.contains(&result) || !kernel.type_of(result).is_float() {
            seen.insert(bits);
        }
    }
    seen
}

/// Masks in the bits of a float.
#[derive(Clone, Copy)]
struct Format {
    sign: i128,
    infinity: i128,
    quiet: i128,
}

const HALF: Format = Format { sign: 1 << 15, infinity: 0x7C00, quiet: 1 << 9 };
const SINGLE: Format = Format { sign: 1 << 31, infinity: 0x7F80_0000, quiet: 1 << 22 };

fn with_nan_payload(
    b: &mut Builder,
    op: UnaryOp,
    x: Value,
    shift: BinaryOp,
    [from, to]: [Format; 2],
) -> Value {
    let converted = b.unary(op, x);
    let [sign, payload] = [(from.sign, 16), (2 * from.quiet - 1, 13)].map(|(mask, distance)| {
        let part = b.binary_with(BinaryOp::And, x, mask);
        b.binary_with(shift, part, distance)
    });
    let nan = b.binary(BinaryOp::Or, sign, payload);
    let nan = b.binary_with(BinaryOp::Or, nan, to.infinity | to.quiet);
    let magnitude = b.binary_with(BinaryOp::And, x, from.sign - 1);
    let is_number = b.compare_with(CompareOp::Le, magnitude, from.infinity);
    b.select(is_number, converted, nan)
}
