//! Turns a branch that only chooses between cheap values into selects.
//!
//! `&&`, `||` and small `if` expressions then become values that the other passes see through.

use crate::rewrite::{Edit, rewrite};
use crate::{BinaryOp, Kernel, Op, Stmt, UnaryOp};

/// The most operations that are computed needlessly to save a branch.
const MAX_WORK: usize = 4;

pub(super) fn run(kernel: &mut Kernel) {
    rewrite(kernel, |builder, statement| {
        let Stmt::If { condition, then, otherwise } = statement else { return Edit::Keep };
        let arms = || then.iter().chain(otherwise.iter());
        let work: Option<usize> = arms().map(cost).sum();
        let assigned = |arm: &[Stmt]| match *arm.last()? {
            Stmt::Set(variable, value) => Some((variable, value)),
            _ => None,
        };
        let (Some((variable, a)), Some((same, b))) = (assigned(then), assigned(otherwise)) else {
            return Edit::Keep;
        };
        let assignments = arms().filter(|inner| matches!(inner, Stmt::Set(..))).count();
        if variable != same || assignments != 2 || work.is_none_or(|work| work > MAX_WORK) {
            return Edit::Keep;
        }
        for inner in arms().filter(|inner| matches!(inner, Stmt::Let(..))) {
            builder.push(inner.clone());
        }
        let chosen = builder.select(*condition, a, b);
        builder.set(variable, chosen);
        Edit::Remove
    });
}

/// The work in a statement, if it is cheap and harmless to run.
fn cost(statement: &Stmt) -> Option<usize> {
    use BinaryOp::*;
    match statement {
        Stmt::Set(..) => Some(0),
        Stmt::Let(_, op) => match op {
            Op::Constant(_) | Op::Param(..) | Op::Get(_) | Op::Len(_) | Op::Dim(..) => Some(0),
            Op::Unary(UnaryOp::Neg | UnaryOp::Not | UnaryOp::Abs, _)
            | Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | Shr | Min | Max, ..)
            | Op::Compare(..)
            | Op::Select(..)
            | Op::Cast(_)
            | Op::Bitcast(_) => Some(1),
            _ => None,
        },
        _ => None,
    }
}
