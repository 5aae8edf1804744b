//! Builds the atomics on floats that a device lacks from atomics on their bits.

use super::Instructions;
use crate::rewrite::{Edit, rewrite};
use crate::{
    Address, AtomicOp, BinaryOp, Builder, CompareOp, Kernel, Op, Scalar, Stmt, UnaryOp, Value,
};

/// 2⁻¹⁰⁰. Beside an `f32` this large a subnormal rounds away, and no sum with it is subnormal.
const NEVER_FLUSHED: f32 = f32::from_bits((127 - 100) << 23);

pub fn run(kernel: &mut Kernel, instructions: Instructions) {
    if instructions == Instructions::All {
        return;
    }
    rewrite(kernel, |b, statement| {
        let Stmt::Let(result, op) = *statement else { return Edit::Keep };
        let float = b.type_of(result);
        if !float.is_float() {
            return Edit::Keep;
        }
        let bits = float.unsigned();
        let found = match op {
            // Local memory has no such instruction.
            Op::Atomic(AtomicOp::Add, at, operand)
                if instructions == Instructions::Ptx
                    && b.kernel().buffer_element(at.memory).is_some() =>
            {
                return if float == Scalar::F64 {
                    Edit::Keep
                } else {
                    Edit::Replace(add_unflushed(b, at, operand))
                };
            }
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

/// Uses NVIDIA's atomic addition, unless the addend is so small that its flushing of subnormals
/// could change the sum.
fn add_unflushed(b: &mut Builder, at: Address, addend: Value) -> Value {
    let (size, least) = (b.unary(UnaryOp::Abs, addend), b.constant(NEVER_FLUSHED));
    let (condition, old) = (b.compare(CompareOp::Le, least, size), b.variable(Scalar::F32));
    let then = b.block(|b| {
        let found = b.define(Scalar::F32, Op::Atomic(AtomicOp::Add, at, addend));
        b.set(old, found);
    });
    let otherwise = b.block(|b| {
        let bits = update(b, at, BinaryOp::Add, addend);
        let found = b.bitcast(bits, Scalar::F32);
        b.set(old, found);
    });
    b.push(Stmt::If { condition, then, otherwise });
    b.get(old)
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
        // An update that changes nothing, such as the maximum with a smaller number, needs no write.
        let is_unchanged = b.compare(CompareOp::Eq, new, expected);
        b.break_if(is_unchanged, done);
        let found = b.define(bits, Op::CompareExchange(at, expected, new));
        b.set(seen, found);
        let stored = b.compare(CompareOp::Eq, found, expected);
        b.break_if(stored, done);
    });
    b.get(seen)
}
