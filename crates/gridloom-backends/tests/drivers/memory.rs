//! Parameters, regions, vectors and atomics.

use gridloom_backends::Argument;
use gridloom_ir::{
    Access, Address, AtomicOp, BinaryOp, Builder, CompareOp, Field, Memory, NativeQuery, Op,
    ParamKind, Region, Scalar, Space, Stmt, Type, Value,
};

use crate::harness::{buffer, each_device, id, output_row, value};

fn at(memory: Memory, index: Value, guard: Option<Value>) -> Address {
    Address { memory, index, guard, site: None }
}

fn region(b: &mut Builder, ty: Type, space: Space) -> Memory {
    Memory::Region(b.region(Region { name: "int; /*".into(), ty, space }))
}

fn array(element: impl Into<Type>, len: usize) -> Type {
    Type::Array(Box::new(element.into()), len)
}

/// `{ flag: bool, wide: i64, ratio: f32 }`, reordered and padded as Rust would.
fn mixed() -> Type {
    let field = |offset, scalar: Scalar| Field { name: String::new(), offset, ty: scalar.into() };
    let fields = vec![field(12, Scalar::Bool), field(0, Scalar::I64), field(8, Scalar::F32)];
    Type::Struct { name: "Mixed".into(), fields, size: 16, variants: Vec::new() }
}

#[test]
#[ignore = "needs a driver"]
fn structs_lie_as_on_the_host_in_parameters_and_tables() {
    let ratio = u64::from(2.5f32.to_bits());
    let mut b = Builder::new("kernel");
    let flag = b.param("bool", ParamKind::Value(Scalar::Bool.into()));
    b.param("", ParamKind::Value(array(Scalar::U8, 0)));
    let whole = b.param("struct", ParamKind::Value(mixed()));
    let leaves = vec![0, 0, 0, 1, -9i64 as u64, ratio];
    let table = region(&mut b, array(mixed(), 2), Space::Constant(leaves));
    let mut row = vec![b.define(Scalar::Bool, Op::Param(flag, 0))];
    for leaf in mixed().leaves() {
        row.push(b.define(leaf.scalar, Op::Param(whole, leaf.offset)));
        let item = id(&mut b, NativeQuery::GlobalId);
        let index = ((16 + leaf.offset) / leaf.scalar.size()) as i128;
        let index = b.binary_with(BinaryOp::Add, item, index);
        row.push(b.load(leaf.scalar, table, index));
    }
    output_row(&mut b, &row);
    let kernel = b.finish();
    each_device(|device| {
        let arguments = vec![value(1u8), value(()), value([1 << 40, 1 << 32 | ratio])];
        let row = device.run(&kernel, arguments, [1, 1], &[7u64; 7]);
        assert_eq!(row, [1, 1, 1, 1 << 40, -9i64 as u64, 2, 2]);
    });
}

#[test]
#[ignore = "needs a driver"]
fn pieces_of_local_and_private_memory_do_not_overlap() {
    let mut b = Builder::new("pieces");
    b.kernel_mut().required_group = Some(vec![1, 3]);
    let argument = |b: &mut Builder, scalar: Scalar| {
        (scalar, Memory::Param(b.param("tile", ParamKind::Local { element: scalar.into() })))
    };
    let pieces = [
        (Scalar::U8, region(&mut b, array(Scalar::U8, 3), Space::Local)),
        (Scalar::F32, region(&mut b, array(Scalar::F32, 3), Space::Local)),
        argument(&mut b, Scalar::I16),
        argument(&mut b, Scalar::U64),
    ];
    let private = region(&mut b, array(Scalar::U64, 3), Space::Private);
    let item = id(&mut b, NativeQuery::LocalId);
    for (position, (scalar, memory)) in (1..).zip(pieces) {
        let mark = b.binary_with(BinaryOp::Add, item, 10 * position);
        let mark = b.cast(mark, scalar);
        b.store(memory, item, mark);
    }
    b.push(Stmt::Barrier);
    let next = b.binary_with(BinaryOp::Add, item, 1);
    let next = b.binary_with(BinaryOp::Rem, next, 3);
    b.store(private, next, item);
    let mut row = pieces.map(|(scalar, memory)| b.load(scalar, memory, next)).to_vec();
    row.push(b.load(Scalar::U64, private, next));
    output_row(&mut b, &row);
    let kernel = b.finish();
    let expected = [[11, 21, 31, 41, 0], [12, 22, 32, 42, 1], [10, 20, 30, 40, 2]].repeat(2);
    each_device(|device| {
        let arguments = vec![Argument::Local(6), Argument::Local(24)];
        assert_eq!(device.run(&kernel, arguments, [2, 3], &[[0u64; 5]; 6]), expected);
    });
}

#[test]
#[ignore = "needs a driver"]
fn all_local_memory_that_the_driver_leaves_can_be_used() {
    let mut b = Builder::new("last");
    let tile = Memory::Param(b.param("tile", ParamKind::Local { element: Scalar::U32.into() }));
    let last = b.param("last", ParamKind::Value(Scalar::U32.into()));
    let last = b.define(Scalar::U32, Op::Param(last, 0));
    b.store(tile, last, last);
    b.push(Stmt::Barrier);
    let row = [b.load(Scalar::U32, tile, last)];
    output_row(&mut b, &row);
    let kernel = b.finish();
    each_device(|device| {
        let reserved = device.compile(&kernel).reserved_local_bytes();
        let words = (device.0.info().limits.local_bytes - reserved) / 4;
        let arguments = vec![Argument::Local(4 * words), value(words as u32 - 1)];
        assert_eq!(device.run(&kernel, arguments, [1, 1], &[0u64]), [words as u64 - 1]);
    });
}

#[test]
#[ignore = "needs a driver"]
fn guarded_vectors_touch_nothing_beyond_their_buffer() {
    for (scalar, lanes) in [(Scalar::U8, 16), (Scalar::F32, 4), (Scalar::I64, 2)] {
        // Reverses each vector. There are 2 to read, 3 to write, and 4 items.
        let mut b = Builder::new("reverse");
        let [from, to] = [Access::Read, Access::Disjoint].map(|it| buffer(&mut b, scalar, it));
        let item = id(&mut b, NativeQuery::GlobalId);
        let index = b.binary_with(BinaryOp::Mul, item, lanes);
        let [reads, writes] = [2, 3].map(|end| Some(b.compare_with(CompareOp::Lt, item, end)));
        let values: Vec<_> = (0..lanes).map(|_| b.fresh_value(scalar)).collect();
        b.push(Stmt::LoadVector(values[..].into(), at(from, index, reads)));
        b.push(Stmt::StoreVector(at(to, index, writes), values.into_iter().rev().collect()));
        let kernel = b.finish();

        let input: Vec<u8> = (32..64).collect();
        let reversed = input.chunks(16).flat_map(|vector| vector.rchunks(scalar.size()).flatten());
        let expected: Vec<u8> = reversed.copied().chain([0; 16]).collect();
        each_device(|device| {
            let output = device.run(&kernel, vec![device.input(&input)], [1, 4], &[9u8; 48]);
            assert_eq!(output, expected);
        });
    }
}

/// Each item applies each operation, with `id - 3`, to the cell for that operation.
fn atomics_kernel(scalar: Scalar) -> gridloom_ir::Kernel {
    use AtomicOp::*;
    let mut b = Builder::new("atomics");
    let cells = buffer(&mut b, scalar, Access::ReadWrite);
    let item = id(&mut b, NativeQuery::GlobalId);
    let operand = b.cast(item, scalar);
    let operand = b.binary_with(BinaryOp::Sub, operand, 3);
    let first = Some(b.compare_with(CompareOp::Eq, item, 0));
    for (cell, op) in [Add, Sub, Min, Max, And, Or, Xor, Load, Swap].into_iter().enumerate() {
        let cell = b.constant(cell);
        b.define(scalar, Op::Atomic(op, at(cells, cell, first.filter(|_| op == Swap)), operand));
    }
    let (cell, one) = (b.constant(9u32), b.constant_like(operand, 1));
    b.define(scalar, Op::CompareExchange(at(cells, cell, first), one, operand));
    b.finish()
}

#[test]
#[ignore = "needs a driver"]
fn atomics_keep_their_sign() {
    let expected = [5, -3, -3, 4, 0, -1, -7, 1, -3, -3];
    each_device(|device| {
        assert_eq!(device.run(&atomics_kernel(Scalar::I32), vec![], [2, 4], &[1; 10]), expected);
        if device.0.info().limits.atomics_64 {
            let cells = device.run(&atomics_kernel(Scalar::I64), vec![], [2, 4], &[1i64; 10]);
            assert_eq!(cells, expected.map(i64::from));
        }
    });
}

#[test]
#[ignore = "it races on purpose, to show that Oclgrind's detection is on"]
fn planted_race() {
    let mut b = Builder::new("race");
    let output = buffer(&mut b, Scalar::U64, Access::ReadWrite);
    let (item, first) = (id(&mut b, NativeQuery::GlobalId), b.constant(0u32));
    b.store(output, first, item);
    let kernel = b.finish();
    each_device(|device| assert!(device.run(&kernel, vec![], [1, 4], &[9u64])[0] < 4));
}
