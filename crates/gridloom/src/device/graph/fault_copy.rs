//! The kernel that moves the fault records of a native graph's run to the slots that the log knows.
//!
//! A copy and a fill would do the same, but on a GPU, switching between a graph and those commands
//! takes far longer than running one more kernel.

use gridloom_backends::{Argument, Backend, BinaryCache, Buffer, Command, Dispatch, Program};
use gridloom_ir::{
    Access, BinaryOp, Builder, CompareOp, Kernel, Memory, NativeQuery, Op, ParamKind, Scalar,
};

use crate::Result;
use crate::device::compile::disk::DiskCache;

pub(in crate::device) struct FaultCopyKernel {
    program: Program,
    group: usize,
}

impl FaultCopyKernel {
    pub fn compile(backend: &dyn Backend) -> Result<Self> {
        let disk = DiskCache::current();
        let program = backend.compile(&kernel(), disk.as_ref().map(|it| it as &dyn BinaryCache))?;
        let group = program.max_group().min(backend.info().limits.group_extents[0]).clamp(1, 128);
        Ok(Self { program, group })
    }

    /// Moves `bytes` within a buffer and leaves zeros behind. All are multiples of eight.
    pub fn command(&self, buffer: &Buffer, from: usize, to: usize, bytes: usize) -> Command {
        let words = [from, to, bytes].map(|bytes| bytes / size_of::<u64>());
        let numbers = words.map(|words| Argument::Value((words as u64).to_ne_bytes()[..].into()));
        Command::Dispatch(Dispatch::new(
            self.program.clone(),
            numbers.into_iter().chain([Argument::Buffer(buffer.clone())]).collect(),
            [words[2].div_ceil(self.group), 1, 1],
            [self.group, 1, 1],
        ))
    }
}

fn kernel() -> Kernel {
    let mut b = Builder::new("move_fault_records");
    let [from, to, count] = ["from", "to", "count"].map(|name| {
        let param = b.param(name, ParamKind::Value(Scalar::U64.into()));
        b.define(Scalar::U64, Op::Param(param, 0))
    });
    let (element, access) = (Scalar::U64.into(), Access::Disjoint);
    let kind = ParamKind::Buffer { element, access, rank: None, windowed: false };
    let words = Memory::Param(b.param("words", kind));
    let item = b.define(Scalar::U64, Op::Native(NativeQuery::GlobalId, 0));
    let has_word = b.compare(CompareOp::Lt, item, count);
    b.when(has_word, |b| {
        let [from, to] = [from, to].map(|start| b.binary(BinaryOp::Add, start, item));
        let (word, zero) = (b.load(Scalar::U64, words, from), b.constant(0u64));
        b.store(words, to, word);
        b.store(words, from, zero);
    });
    b.finish()
}
