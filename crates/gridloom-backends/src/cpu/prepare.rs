//! Rewrites a lowered kernel into the smaller language that is compiled to steps.

use std::mem;

use gridloom_ir::{
    Address, BinaryOp, Block, Builder, CompareOp, Constant, Kernel, NativeQuery, Op, Scalar, Stmt,
    Value,
};

use super::functions::can_pair;

/// The kernel without vector accesses, local and group ids, and loads of or casts to `bool`.
pub fn prepare(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    let body = mem::take(&mut kernel.body);
    let mut builder = Builder::resume(kernel);
    rewrite(&mut builder, body);
    builder.finish()
}

fn rewrite(builder: &mut Builder, block: Block) {
    for mut statement in block {
        for inner in statement.blocks_mut() {
            *inner = builder.block(|builder| rewrite(builder, mem::take(inner)));
        }
        match statement {
            Stmt::Let(value, op) => define(builder, value, op),
            Stmt::LoadVector(values, address) => {
                for (position, value) in values.into_iter().enumerate() {
                    let address = offset(builder, address, position);
                    define(builder, value, Op::Load(address));
                }
            }
            Stmt::StoreVector(address, values) => {
                for (position, value) in values.into_iter().enumerate() {
                    let address = offset(builder, address, position);
                    builder.push(Stmt::Store(address, value));
                }
            }
            Stmt::Store(_, value) => {
                sink(&mut builder.kernel_mut().body, value, is_arithmetic);
                builder.push(statement);
            }
            _ => builder.push(statement),
        }
    }
}

fn define(builder: &mut Builder, value: Value, op: Op) {
    let is_bool = builder.type_of(value) == Scalar::Bool;
    let op = match op {
        Op::Native(query @ (NativeQuery::LocalId | NativeQuery::GroupId), dimension) => {
            let [id, size] = [NativeQuery::GlobalId, NativeQuery::LocalSize]
                .map(|query| builder.define(Scalar::U64, Op::Native(query, dimension)));
            let op = if query == NativeQuery::LocalId { BinaryOp::Rem } else { BinaryOp::Div };
            Op::Binary(op, id, size)
        }
        // Memory that was never written may hold any byte.
        Op::Load(_) if is_bool => {
            let byte = builder.define(Scalar::U8, op);
            is_not_zero(builder, byte)
        }
        Op::Cast(a) if is_bool => is_not_zero(builder, a),
        Op::Binary(_, a, b) if builder.type_of(value).is_float() => {
            let block = &mut builder.kernel_mut().body;
            let pairs = |op: &Op| matches!(op, Op::Binary(op, ..) if can_pair(*op));
            if !sink(block, b, pairs) {
                sink(block, a, pairs);
            }
            op
        }
        op => op,
    };
    builder.push(Stmt::Let(value, op));
}

fn is_not_zero(builder: &mut Builder, a: Value) -> Op {
    Op::Compare(CompareOp::Ne, a, builder.constant(Constant::of(builder.type_of(a), 0)))
}

fn offset(builder: &mut Builder, address: Address, position: usize) -> Address {
    Address {
        index: builder.binary_with(BinaryOp::Add, address.index, position as i128),
        ..address
    }
}

/// Whether an operation is a function of its operands alone.
pub fn is_arithmetic(op: &Op) -> bool {
    matches!(
        op,
        Op::Unary(..)
            | Op::Binary(..)
            | Op::Compare(..)
            | Op::MulAdd(..)
            | Op::Select(..)
            | Op::Cast(_)
            | Op::Bitcast(_)
    )
}

/// Moves the recent definition of a value to the end of a block, next to the use that follows, so
/// that the two can become one loop. Tells whether it did.
fn sink(block: &mut Block, value: Value, can_join: fn(&Op) -> bool) -> bool {
    const REACH: usize = 16;
    for position in (0..block.len()).rev().take(REACH) {
        match &block[position] {
            Stmt::Let(defined, op) if *defined == value => {
                if !can_join(op) {
                    break;
                }
                block[position..].rotate_left(1);
                return true;
            }
            Stmt::Let(_, op) if !op.operands().contains(&value) => {}
            _ => break,
        }
    }
    false
}
