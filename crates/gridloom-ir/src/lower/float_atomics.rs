//! Builds atomics on floats from atomics on their bits.

use crate::rewrite::{Edit, rewrite};
use crate::{Address, AtomicOp, BinaryOp, Builder, CompareOp, Kernel, Op, Stmt, Value};

pub(super) fn run(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| {
        let Stmt::Let(result, op) = *statement else { return Edit::Keep };
        let float = b.type_of(result);
        if !float.is_float() {
            return Edit::Keep;
        }
        let bits = float.unsigned();
        let found = match op {
            Op::Atomic(AtomicOp::Add, at, operand) => update(b, at, BinaryOp::Add, operand),
            Op::Atomic(AtomicOp::Sub, at, operand) => update(b, at, BinaryOp::Sub, operand),
            Op::Atomic(AtomicOp::Min, at, operand) => update(b, at, BinaryOp::Min, operand),
            Op::Atomic(AtomicOp::Max, at, operand) => update(b, at, BinaryOp::Max, operand),
            mut op @ (Op::Atomic(..) | Op::CompareExchange(..)) => {
                op.visit_operands_mut(|operand| {
                    if b.type_of(*operand) == float {
                        *operand = b.bitcast(*operand, bits);
                    }
                });
                b.define(bits, op)
            }
            _ => return Edit::Keep,
        };
        Edit::Replace(b.bitcast(found, float))
    });
}

/// Retries until no other item came between; gives the bits that were replaced. Comparing bits
/// lets a NaN end the loop.
fn update(b: &mut Builder, at: Address, op: BinaryOp, operand: Value) -> Value {
    let float = b.type_of(operand);
    let bits = float.unsigned();
    let ignored = b.bitcast(operand, bits);
    let first = b.define(bits, Op::Atomic(AtomicOp::Load, at, ignored));
    let seen = b.variable_holding(first);
    b.repeat(|b, done| {
        let expected = b.get(seen);
        let old = b.bitcast(expected, float);
        let new = b.binary(op, old, operand);
        let new = b.bitcast(new, bits);
        let found = b.define(bits, Op::CompareExchange(at, expected, new));
        b.set(seen, found);
        let stored = b.compare(CompareOp::Eq, found, expected);
        b.break_if(stored, done);
    });
    b.get(seen)
}
