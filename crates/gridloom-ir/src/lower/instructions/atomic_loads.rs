//! Makes plain loads of the atomic loads from a buffer that the kernel never writes. A GPU's nearest
//! cache can then serve them.

use crate::rewrite::{Edit, rewrite};
use crate::{AtomicOp, Kernel, Op, Stmt, walk};

pub fn run(kernel: &mut Kernel) {
    let (mut written, mut has_loads) = (Vec::new(), false);
    walk(&kernel.body, &mut |statement| match *statement {
        Stmt::Let(_, Op::Atomic(AtomicOp::Load, ..)) => has_loads = true,
        Stmt::Let(_, Op::Atomic(_, at, _) | Op::CompareExchange(at, ..))
        | Stmt::Store(at, _)
        | Stmt::StoreVector(at, _) => written.push(at.memory),
        _ => {}
    });
    if !has_loads {
        return;
    }
    rewrite(kernel, |_, statement| {
        if let Stmt::Let(_, op) = statement
            && let Op::Atomic(AtomicOp::Load, at, _) = *op
            && !written.contains(&at.memory)
        {
            *op = Op::Load(at);
        }
        Edit::Keep
    });
}
