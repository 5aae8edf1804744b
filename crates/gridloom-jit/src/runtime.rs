//! What generated code leaves to Rust: printing, and float functions of rare arguments.

use std::io::{self, Write as _};

use gridloom_ir::{BinaryOp, Constant, Op, Piece, Scalar, UnaryOp, Value, evaluate};

pub enum Task {
    /// An operation on values 0 and 1 of this type. Its result replaces the first.
    Function(Op, Scalar),
    /// Pieces, and the types of their values.
    Print(Vec<Piece>, Vec<Scalar>),
}

/// Does a task, whose operands are in the low bytes of consecutive words.
#[cfg(target_arch = "x86_64")]
pub const HELPER: unsafe extern "sysv64" fn(&Task, *mut u64) = {
    unsafe extern "sysv64" fn helper(task: &Task, words: *mut u64) {
        // SAFETY: generated code passes a word for each operand.
        unsafe { task.run(words) }
    }
    helper
};

/// Does a task, whose operands are in the low bytes of consecutive words.
#[cfg(not(target_arch = "x86_64"))]
pub const HELPER: unsafe extern "C" fn(&Task, *mut u64) = {
    unsafe extern "C" fn helper(task: &Task, words: *mut u64) {
        // SAFETY: generated code passes a word for each operand.
        unsafe { task.run(words) }
    }
    helper
};

impl Task {
    /// # Safety
    /// There is a word for each operand.
    unsafe fn run(&self, words: *mut u64) {
        let operand = |position: usize, scalar| {
            // SAFETY: the caller's promise.
            Constant::from_bits(scalar, unsafe { words.add(position).read() })
        };
        match self {
            &Self::Function(op, scalar) => {
                let result = evaluate(scalar, op, |Value(position)| {
                    Some(operand(position as usize, scalar))
                });
                // SAFETY: as above.
                unsafe { words.write(result.map_or(0, Constant::bits)) };
            }
            Self::Print(pieces, types) => {
                let (mut line, mut next) = (String::new(), 0);
                for piece in pieces {
                    piece.show(&mut line, |_| operand(next, types[next]));
                    next += usize::from(piece.value().is_some());
                }
                // As on a GPU, a closed output is not the kernel's failure.
                _ = io::stdout().write_all(line.as_bytes());
            }
        }
    }
}

/// An operation with a result of this type as one on values 0 and 1, if no instructions compute it.
pub fn library_function(op: Op, scalar: Scalar) -> Option<Op> {
    use {BinaryOp::*, UnaryOp::*};
    match op {
        _ if !scalar.is_float() => None,
        Op::Unary(Neg | Abs | Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven, _) => None,
        Op::Unary(op, _) => Some(Op::Unary(op, Value(0))),
        Op::Binary(op @ (Rem | Pow | Atan2 | Hypot), ..) => {
            Some(Op::Binary(op, Value(0), Value(1)))
        }
        _ => None,
    }
}
