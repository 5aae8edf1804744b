//! What lowering leaves to NVIDIA's instructions.

use gridloom_ir::emit::{Cuda, OpenCl, Subgroups};
use gridloom_ir::lower::{Instructions, Target};

use super::lowering::{LINE_OF_ITEMS, PLAIN, lower};
use super::*;

/// A kernel over one buffer of `element`s, as C of both dialects.
fn on_nvidia(
    element: Type,
    body: impl FnOnce(&mut Builder, &dyn Fn(Value) -> Address, Value),
) -> [String; 2] {
    let mut b = Builder::new("example");
    let kind = ParamKind::Buffer { element, access: Access::ReadWrite, rank: None, windowed: true };
    let (memory, i) = (Memory::Param(b.param("data", kind)), b.grid(GridQuery::GlobalId));
    body(&mut b, &|index| Address { memory, index, guard: None, site: None }, i);
    let mut kernel = b.finish();
    simplify(&mut kernel);
    let lowered =
        lower(&kernel, Target { instructions: Instructions::Ptx, ..PLAIN }, LINE_OF_ITEMS);
    let opencl = OpenCl { subgroups: Some(Subgroups::Ptx), ..OpenCl::default() };
    [Cuda.emit(&lowered).text, opencl.emit(&lowered).text]
}

#[test]
fn only_a_single_needs_compare_exchange_beside_the_atomic_addition() {
    for (scalar, has_loop) in [(Scalar::F32, true), (Scalar::F64, false)] {
        let [cuda, opencl] = on_nvidia(scalar.into(), |b, at, i| {
            let addend = b.cast(i, scalar);
            b.define(scalar, Op::Atomic(AtomicOp::Add, at(i), addend));
        });
        assert!(cuda.contains("atomicAdd") && opencl.contains("atom.global.add"), "{cuda}{opencl}");
        assert_eq!(cuda.contains("atomicCAS"), has_loop, "{cuda}");
    }
}

#[test]
fn an_atomic_load_writes_nothing() {
    let [cuda, _] = on_nvidia(Scalar::U32.into(), |b, at, i| {
        let (first, ignored) = (b.constant(0u64), b.constant(0u32));
        let seen = b.define(Scalar::U32, Op::Atomic(AtomicOp::Load, at(first), ignored));
        b.define(Scalar::U32, Op::Atomic(AtomicOp::Max, at(i), seen));
    });
    assert!(cuda.contains("volatile") && !cuda.contains("atomicAdd"), "{cuda}");
}

#[test]
fn the_scalars_of_an_element_move_in_the_widest_aligned_vectors() {
    for (count, vector) in [(4, Some("f32x4")), (6, Some("f32x2")), (3, None)] {
        let [cuda, _] = on_nvidia(Type::Array(Box::new(Scalar::F32.into()), count), |b, at, i| {
            let first = b.binary_with(BinaryOp::Mul, i, count as i128);
            let places: Vec<_> =
                (0..count).map(|k| at(b.binary_with(BinaryOp::Add, first, k as i128))).collect();
            let values: Vec<_> =
                places.iter().map(|&place| b.define(Scalar::F32, Op::Load(place))).collect();
            places
                .iter()
                .zip(values.iter().rev())
                .for_each(|(&to, &value)| b.push(Stmt::Store(to, value)));
        });
        let moves = cuda.matches(&format!("*({}", vector.unwrap_or("f32x"))).count();
        assert_eq!(
            moves,
            match count {
                4 => 2,
                6 => 6,
                _ => 0,
            },
            "{cuda}"
        );
    }
}

/// Loads the `u32`s at these offsets of a pair, and gives their sum to `finish`.
fn sum_of_pair(
    offsets: &[i128],
    finish: fn(&mut Builder, &dyn Fn(Value) -> Address, Value, Value),
) -> String {
    let [cuda, _] = on_nvidia(Type::Array(Box::new(Scalar::U32.into()), 2), |b, at, i| {
        let first = b.binary_with(BinaryOp::Mul, i, 2);
        let places: Vec<_> =
            offsets.iter().map(|&k| at(b.binary_with(BinaryOp::Add, first, k))).collect();
        let values: Vec<_> = places.iter().map(|&it| b.define(Scalar::U32, Op::Load(it))).collect();
        let sum = values.into_iter().reduce(|sum, it| b.binary(BinaryOp::Add, sum, it)).unwrap();
        finish(b, at, i, sum);
    });
    cuda
}

#[test]
fn a_scalar_that_is_loaded_twice_joins_one_vector() {
    let store =
        |b: &mut Builder, at: &dyn Fn(Value) -> Address, i, sum| b.push(Stmt::Store(at(i), sum));
    let cuda = sum_of_pair(&[0, 0, 1], store);
    assert_eq!(cuda.matches("*(u32x2").count(), 1, "{cuda}");
    let cuda = sum_of_pair(&[-1, 0], store);
    assert!(!cuda.contains("*(u32x2"), "{cuda}");
}

#[test]
fn an_index_from_writable_memory_is_still_loaded_exactly_once() {
    let cuda = sum_of_pair(&[0, 1], |b, at, _, sum| {
        let index = b.cast(sum, Scalar::U64);
        b.push(Stmt::Store(at(index), sum));
    });
    assert!(cuda.contains("volatile") && !cuda.contains("*(u32x2"), "{cuda}");
}

#[test]
fn arithmetic_between_half_conversions_spares_the_mending_of_nan() {
    for (op, is_mended) in [(BinaryOp::Mul, false), (BinaryOp::CopySign, true)] {
        let [cuda, opencl] = on_nvidia(Scalar::U32.into(), |b, at, i| {
            let half = b.define(Scalar::U32, Op::Load(at(i)));
            let bits = b.unary(UnaryOp::HalfToSingle, half);
            let (x, y) = (b.bitcast(bits, Scalar::F32), b.cast(i, Scalar::F32));
            let result = b.binary(op, x, y);
            let bits = b.bitcast(result, Scalar::U32);
            let half = b.unary(UnaryOp::SingleToHalf, bits);
            b.push(Stmt::Store(at(i), half));
        });
        assert!(
            cuda.contains("cvt.rn.f16.f32") && opencl.contains("cvt.f32.f16"),
            "{cuda}{opencl}"
        );
        assert_eq!(cuda.contains(" ? "), is_mended, "{cuda}");
    }
}
