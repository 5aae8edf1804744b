//! Turns `group_id * local_size + local_id` into the global id.
//!
//! A kernel that asks for nothing else of its groups then runs in whole rows, however narrow they are.

use gridloom_ir::rewrite::{Edit, Table, rewrite};
use gridloom_ir::{BinaryOp, Kernel, NativeQuery, Op, Stmt, Value, native_extents};

/// Returns whether it replaced any such sum.
pub fn run(kernel: &mut Kernel) -> bool {
    let (definitions, required, mut any) = (
        Table::definitions(&kernel.body),
        kernel.required_group.as_deref().map(native_extents),
        false,
    );
    let is = |value, query, dimension| definitions.get(value) == Some(Op::Native(query, dimension));
    let is_size = |value, dimension: u8| {
        let size = required.map(|extents| extents[usize::from(dimension)]);
        is(value, NativeQuery::LocalSize, dimension)
            || size.is_some_and(|size| definitions.integer(value) == Some(size as i128))
    };
    let dimension_of =
        |start: Value, local: Value| match (definitions.get(start)?, definitions.get(local)?) {
            (Op::Binary(BinaryOp::Mul, a, b), Op::Native(NativeQuery::LocalId, dimension)) => {
                let is_start = |(group, size)| {
                    is(group, NativeQuery::GroupId, dimension) && is_size(size, dimension)
                };
                [(a, b), (b, a)].into_iter().any(is_start).then_some(dimension)
            }
            _ => None,
        };
    rewrite(kernel, |_, statement| {
        if let Stmt::Let(_, op) = statement
            && let Op::Binary(BinaryOp::Add, a, b) = *op
            && let Some(dimension) = dimension_of(a, b).or_else(|| dimension_of(b, a))
        {
            (*op, any) = (Op::Native(NativeQuery::GlobalId, dimension), true);
        }
        Edit::Keep
    });
    any
}
