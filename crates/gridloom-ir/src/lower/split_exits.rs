//! Gives each half of `while a && b` an exit of its own.
//!
//! Simplifying computes both halves and tests them at once, which hides a bound such as
//! `steps < 256` from a driver's compiler. It then does not unroll the loop.

use crate::rewrite::{Edit, contains, rewrite};
use crate::{BinaryOp, Block, Kernel, Op, Stmt, Value};

pub(super) fn run(kernel: &mut Kernel) {
    // Some drivers miscompile loops with several exits in kernels that have barriers.
    if contains(&kernel.body, |statement| statement.sync_scope().is_some()) {
        return;
    }
    rewrite(kernel, |b, statement| {
        if let Stmt::Loop { body, .. } = statement {
            split_first_exit(b.kernel(), body);
        }
        Edit::Keep
    });
}

fn split_first_exit(kernel: &Kernel, body: &mut Block) -> Option<()> {
    let only_computes = |statement: &Stmt| match *statement {
        Stmt::Let(_, op) => kernel.is_pure(op) || matches!(op, Op::Get(_)),
        _ => false,
    };
    let exit = body.iter().position(|statement| !only_computes(statement))?;
    let Stmt::If { condition, then, otherwise } = &body[exit] else { return None };
    let (&[], &[Stmt::Break(label)]) = (&then[..], &otherwise[..]) else { return None };
    let place_of = |value: Value| body[..exit].iter().position(|it| it.results() == [value]);
    let Stmt::Let(_, Op::Binary(BinaryOp::And, a, b)) = body[place_of(*condition)?] else {
        return None;
    };
    let (first, second) = if place_of(a)? < place_of(b)? { (a, b) } else { (b, a) };
    let after_first = place_of(first)? + 1;
    let leave_unless =
        |condition| Stmt::If { condition, then: Vec::new(), otherwise: vec![Stmt::Break(label)] };
    body[exit] = leave_unless(second);
    body.insert(after_first, leave_unless(first));
    Some(())
}
