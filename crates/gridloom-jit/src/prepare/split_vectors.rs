//! Turns an item's access to several consecutive scalars into an access to each.

use gridloom_ir::rewrite::{Edit, rewrite};
use gridloom_ir::{Address, BinaryOp, Kernel, Op, Stmt};

pub fn run(kernel: &mut Kernel) {
    rewrite(kernel, |b, statement| {
        let (Stmt::LoadVector(values, first) | Stmt::StoreVector(first, values)) = &*statement
        else {
            return Edit::Keep;
        };
        for (position, &value) in (0..).zip(values) {
            let address =
                Address { index: b.binary_with(BinaryOp::Add, first.index, position), ..*first };
            b.push(match statement {
                Stmt::LoadVector(..) => Stmt::Let(value, Op::Load(address)),
                _ => Stmt::Store(address, value),
            });
        }
        Edit::Remove
    });
}
