//! Passes lengths, extents and window offsets as hidden parameters.

use super::hidden::HiddenNumbers;
use crate::rewrite::{Edit, rewrite};
use crate::{BinaryOp, Builder, Hidden, Kernel, Memory, Op, ParamKind, Scalar, Stmt, Value};

pub(super) fn run(kernel: &mut Kernel) {
    let mut numbers = HiddenNumbers::default();
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Len(id)) => Edit::Replace(numbers.read(b, Hidden::Len(id))),
        Stmt::Let(_, Op::Dim(id, axis)) => Edit::Replace(numbers.read(b, Hidden::Dim(id, axis))),
        _ => {
            if let Some(start) = window_start(b, &mut numbers, statement)
                && let Some(address) = statement.address_mut()
            {
                let index = b.cast(address.index, Scalar::U64);
                address.index = b.binary(BinaryOp::Add, index, start);
            }
            Edit::Keep
        }
    });
}

/// Where the window that a statement accesses starts, in scalars of the accessed type.
fn window_start(b: &mut Builder, numbers: &mut HiddenNumbers, statement: &Stmt) -> Option<Value> {
    let (address, scalar) = statement.access(b.kernel())?;
    let Memory::Param(id) = address.memory else { return None };
    let ParamKind::Buffer { element, windowed: true, .. } = &b.kernel().param(id).kind else {
        return None;
    };
    let scalars_per_element = element.size() / scalar.size();
    let offset = numbers.read(b, Hidden::Offset(id));
    Some(b.binary_with(BinaryOp::Mul, offset, scalars_per_element as i128))
}
