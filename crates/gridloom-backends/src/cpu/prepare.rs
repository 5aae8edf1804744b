//! Rewrites a lowered kernel into the smaller language that is compiled to steps.

use std::mem;

use gridloom_ir::{
    Address, BinaryOp, Block, Builder, CompareOp, Constant, Kernel, NativeQuery, Op, Scalar, Stmt,
    Value,
};

use super::joined::can_pair;
use super::loop_variables::{self, Reads};

/// How many statements back an operation is looked for, to be joined with its use.
const REACH: usize = 16;

/// The kernel without vector accesses, local and group ids, and loads of or casts to `bool`.
pub fn prepare(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    let body = mem::take(&mut kernel.body);
    let (mut builder, mut reads) = (Builder::resume(kernel), Reads::of(&body));
    // Constants go first, where they come between no operations that could be joined.
    let mut constants = Vec::new();
    rewrite(&mut builder, body, &mut reads, &mut constants);
    builder.kernel_mut().body.splice(..0, constants);
    builder.finish()
}

fn rewrite(builder: &mut Builder, block: Block, reads: &mut Reads, constants: &mut Block) {
    for mut statement in block {
        for inner in statement.blocks_mut() {
            *inner = builder.block(|builder| rewrite(builder, mem::take(inner), reads, constants));
        }
        match statement {
            Stmt::Let(_, Op::Constant(_)) => constants.push(statement),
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
            Stmt::Store(address, value) => store(&mut builder.kernel_mut().body, address, value),
            Stmt::Loop { ref mut body, .. } => {
                loop_variables::separate(builder, body, reads);
                builder.push(statement);
            }
            _ => builder.push(statement),
        }
    }
}

/// Adds a store to a block, right after the operation that gives its value if that can be done.
fn store(block: &mut Block, address: Address, value: Value) {
    let mut position = block.len();
    if !sink(block, value, is_arithmetic) {
        let can_pass = |statement: &&Stmt| match **statement {
            Stmt::Let(defined, op) => {
                is_arithmetic(&op)
                    && ![Some(value), Some(address.index), address.guard].contains(&Some(defined))
            }
            Stmt::Store(other, _) => other.memory != address.memory,
            _ => false,
        };
        let earliest = position - block.iter().rev().take(REACH).take_while(can_pass).count();
        if matches!(block[..earliest].last(), Some(Stmt::Let(defined, _)) if *defined == value) {
            position = earliest;
        }
    }
    block.insert(position, Stmt::Store(address, value));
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
        Op::Binary(outer, a, b) if builder.type_of(value).is_float() => {
            let block = &mut builder.kernel_mut().body;
            let pairs = |op: &Op| matches!(op, Op::Binary(inner, ..) if can_pair(*inner, outer));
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
fn sink(block: &mut Block, value: Value, can_join: impl Fn(&Op) -> bool) -> bool {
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
