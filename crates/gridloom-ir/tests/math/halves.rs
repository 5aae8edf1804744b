//! The conversions to and from `f16`, as operations and as formulas, against the half crate.

use gridloom_ir::analysis::{Stage, verify};
use gridloom_ir::lower::{ExecutionModel, Instructions, Lowering, Target, Variant};
use half::f16;

use super::*;

fn lowered(op: UnaryOp, instructions: Instructions) -> Kernel {
    let target = Target {
        execution: ExecutionModel::LockStep,
        subgroup_width: 1,
        native_collectives: false,
        instructions,
        bugs: DriverBugs::NONE,
    };
    let source = kernel_of(Scalar::U32, |x, _| Op::Unary(op, x));
    let kernel = Lowering::new(source, target).finish(Variant { rank: 1, ..Variant::default() });
    verify(&kernel, Stage::Lowered).unwrap();
    let remains = |it: &Stmt| matches!(*it, Stmt::Let(_, Op::Unary(seen, _)) if seen == op);
    assert_eq!(kernel.body.iter().any(remains), instructions != Instructions::Portable);
    kernel
}

fn check(op: UnaryOp, arguments: impl Iterator<Item = u32>, reference: fn(u32) -> u32) {
    let kernels =
        [Instructions::Portable, Instructions::Ptx, Instructions::All].map(|it| lowered(op, it));
    for bits in arguments {
        let seen = kernels.each_ref().map(|kernel| run(kernel, &[bits.into()]).stored);
        assert_eq!(seen, [reference(bits).into(); 3], "{op:?} of {bits:#x}");
    }
}

#[test]
fn every_half_widens() {
    check(UnaryOp::HalfToSingle, 0..=0xFFFF, |bits| f16::from_bits(bits as u16).to_f32().to_bits());
}

#[test]
fn singles_round_to_the_nearest_half() {
    let widen = |bits| f16::from_bits(bits).to_f32();
    let ties = (0..0x7BFF).map(|bits| f32::midpoint(widen(bits), widen(bits + 1))).chain([65520.0]);
    let halves = (0..=u16::MAX).map(|bits| widen(bits).to_bits());
    let powers = (0..512).map(|sign_and_exponent| sign_and_exponent << 23);
    let edges = ties.map(f32::to_bits).chain(powers);
    let near_edges = edges.flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
    let arguments = near_edges.chain(halves).chain((0..=u32::MAX).step_by(100_003));
    check(UnaryOp::SingleToHalf, arguments, |bits| {
        f16::from_f32(f32::from_bits(bits)).to_bits().into()
    });
}

#[test]
fn a_conversion_takes_only_a_u32() {
    for op in [UnaryOp::HalfToSingle, UnaryOp::SingleToHalf] {
        for scalar in [Scalar::U16, Scalar::F32] {
            assert!(verify(&kernel_of(scalar, |x, _| Op::Unary(op, x)), Stage::Source).is_err());
        }
    }
}
