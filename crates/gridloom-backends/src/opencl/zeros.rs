//! Fills with zeros by a kernel, for a driver whose own fill is broken.

use gridloom_ir::{
    Access, BinaryOp, Builder, Kernel, Memory, NativeQuery, Op, ParamKind, Scalar, Stmt,
};

use crate::{Argument, Buffer, Command, Dispatch, Program};

/// Enough to keep a GPU busy. Each item takes as many bytes as it must.
const MOST_GROUPS: usize = 4096;

/// `buffer[start..end].fill(0)`, on bytes.
pub fn kernel() -> Kernel {
    let mut b = Builder::new("zeros");
    let (element, access) = (Scalar::U8.into(), Access::Disjoint);
    let buffer =
        b.param("buffer", ParamKind::Buffer { element, access, rank: None, windowed: false });
    let [start, end, step] = ["start", "end", "items"].map(|name| {
        let param = b.param(name, ParamKind::Value(Scalar::U64.into()));
        b.define(Scalar::U64, Op::Param(param, 0))
    });
    let item = b.define(Scalar::U64, Op::Native(NativeQuery::GlobalId, 0));
    let start = b.binary(BinaryOp::Add, start, item);
    let (label, counter, zero) = (b.fresh_label(), b.fresh_value(Scalar::U64), b.constant(0u8));
    let body = b.block(|b| b.store(Memory::Param(buffer), counter, zero));
    b.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
    b.finish()
}

/// The dispatch of the compiled [`kernel`] that stands for a [`Command::Zero`].
pub fn command(program: &Program, buffer: &Buffer, offset: usize, bytes: usize) -> Command {
    let group = program.max_group().min(256);
    let groups = bytes.div_ceil(group).min(MOST_GROUPS);
    let numbers = [offset, offset + bytes, groups * group];
    let numbers = numbers.map(|number| Argument::Value((number as u64).to_ne_bytes()[..].into()));
    let arguments = [Argument::Buffer(buffer.clone())].into_iter().chain(numbers).collect();
    let (groups, group) = ([groups, 1, 1], [group, 1, 1]);
    Command::Dispatch(Dispatch::new(program.clone(), arguments, groups, group))
}
