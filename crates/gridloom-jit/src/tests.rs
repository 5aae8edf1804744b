//! What kind of code a kernel gets. The back ends' tests check what that code computes.

use gridloom_ir::{
    Access, BinaryOp, Builder, CompareOp, Hidden, Kernel, Memory, NativeQuery, Op as KernelOp,
    ParamId, ParamKind, Scalar, Stmt, Value,
};
use region::Protection;

use crate::inspect::Listing;
use crate::machine::Op;
use crate::tree::Memories;
use crate::{Context, Isa, Launch, Program, translate};

/// A launch in one dimension, whose every value argument is `number`.
struct Line {
    items: usize,
    number: u64,
}

impl Launch for Line {
    fn groups(&self) -> [usize; 3] {
        [self.items, 1, 1]
    }

    fn group(&self) -> [usize; 3] {
        [1; 3]
    }

    fn number(&self, _: ParamId, _: usize, _: usize) -> u64 {
        self.number
    }

    fn bytes(&self, _: ParamId) -> usize {
        4 * self.items
    }

    fn buffer(&self, _: ParamId) -> *mut u8 {
        unreachable!("nothing runs")
    }
}

/// `out[id] = compute(x, id, n)`, on `u32`s.
fn kernel(compute: impl FnOnce(&mut Builder, Memory, [Value; 2]) -> Value) -> Kernel {
    let mut b = Builder::new("test");
    let [x, out] = [Access::Read, Access::Disjoint].map(|access| {
        let kind =
            ParamKind::Buffer { element: Scalar::U32.into(), access, rank: None, windowed: false };
        Memory::Param(b.param("buffer", kind))
    });
    let n = b.param("n", ParamKind::Value(Scalar::U64.into()));
    let [id, n] = [KernelOp::Native(NativeQuery::GlobalId, 0), KernelOp::Param(n, 0)]
        .map(|op| b.define(Scalar::U64, op));
    let result = compute(&mut b, x, [id, n]);
    b.store(out, id, result);
    b.finish()
}

/// `x[id op n]`.
fn indexed_by(op: BinaryOp) -> Kernel {
    kernel(|b, x, [id, n]| {
        let index = b.binary(op, id, n);
        b.load(Scalar::U32, x, index)
    })
}

fn isas() -> Vec<Isa> {
    let isas = Isa::available();
    assert!(!isas.is_empty(), "these tests need a processor that has a code generator");
    isas
}

/// The width of a strip, and the instructions that are not cold.
fn hot_code(kernel: Kernel, isa: Isa, items: usize) -> (usize, Vec<(Op, bool)>) {
    let Program { kernel, tree, facts, .. } = &Program::new(kernel, isa);
    let (shape, memories) =
        (&facts.shape(kernel, &Line { items, number: 1000 }), &Memories::of(kernel));
    let context = Context {
        kernel,
        memories,
        shape,
        target: isa.target,
        specialised_argument: &|_, _, _| None,
    };
    let (function, _, widths) = translate(&context, tree, &mut Listing::new(&context));
    let hot = function.blocks.iter().filter(|block| !block.is_cold).flat_map(|block| &block.insts);
    (widths[0], hot.map(|inst| (inst.op, inst.ty.is_vector)).collect())
}

#[test]
fn shifted_clamped_and_wrapped_indices_are_plain_vector_loads() {
    for isa in isas() {
        for op in [BinaryOp::Add, BinaryOp::Min, BinaryOp::Rem] {
            let (lanes, code) = hot_code(indexed_by(op), isa, 4096);
            let parts = lanes * 4 / isa.target.vector_bytes();
            let on_vectors = |wanted: fn(&Op) -> bool| {
                code.iter().filter(|(op, is_vector)| *is_vector && wanted(op)).count()
            };
            assert!(parts > 1, "{op:?} on {}", isa.name());
            assert_eq!(on_vectors(|op| matches!(op, Op::Load(_))), parts, "{op:?}: {code:?}");
            assert_eq!(on_vectors(|_| true), 2 * parts, "{op:?}: {code:?}");
        }
    }
}

#[test]
fn a_lone_item_and_rows_of_any_length_get_scalar_code() {
    let sparse_rows = kernel(|b, x, [id, _]| {
        let next = b.binary_with(BinaryOp::Add, id, 1);
        let [start, end] = [id, next].map(|index| b.load(Scalar::U32, x, index));
        let (label, counter, step) =
            (b.fresh_label(), b.fresh_value(Scalar::U32), b.constant(1u32));
        let sum = b.variable(Scalar::U32);
        let body = b.block(|b| {
            let (before, term) = (b.get(sum), b.load(Scalar::U32, x, counter));
            let after = b.binary(BinaryOp::Add, before, term);
            b.set(sum, after);
        });
        b.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
        b.get(sum)
    });
    for isa in isas() {
        assert_eq!(hot_code(sparse_rows.clone(), isa, 4096).0, 1);
        assert_eq!(hot_code(indexed_by(BinaryOp::Add), isa, 1).0, 1);
    }
}

#[test]
fn blocks_beyond_the_range_are_not_counted_as_busy() {
    let mut guarded = kernel(|b, _, [id, range]| {
        let has_work = b.compare(CompareOp::Lt, id, range);
        b.cast(has_work, Scalar::U32)
    });
    guarded.params[2].hidden = Some(Hidden::Range(0));
    let (program, items) = (Program::new(guarded, isas()[0]), 1 << 20);
    for (range, share) in [(items, 1), (items / 4, 4)] {
        let launch = Line { items, number: range as u64 };
        let job = program.job(&launch, 2).unwrap();
        assert_eq!(job.busy_blocks() * share, job.blocks());
    }
}

#[test]
fn a_routine_serves_every_size_and_every_long_step() {
    let program = Program::new(indexed_by(BinaryOp::Mul), isas()[0]);
    let code =
        |items, number| program.job(&Line { items, number }, 1).unwrap().routine().code.extent();
    assert_eq!(code(1024, 100), code(4096, 999));
    assert_ne!(code(1024, 100), code(1024, 3));
    assert_ne!(code(1024, 2), code(1024, 3));
    assert_eq!(code(1024, 3), code(2048, 3));
}

#[test]
fn code_is_not_writable_and_is_freed_with_its_program() {
    // Another test may map the same pages at once, so several programs get their chance.
    let is_freed = |_| {
        let program = Program::new(indexed_by(BinaryOp::Add), isas()[0]);
        let (address, _) =
            program.job(&Line { items: 64, number: 0 }, 1).unwrap().routine().code.extent();
        let protection =
            || region::query(std::ptr::without_provenance::<u8>(address)).map(|it| it.protection());
        assert_eq!(protection().unwrap(), Protection::READ_EXECUTE);
        drop(program);
        protection().is_err()
    };
    assert!((0..20).any(is_freed));
}
