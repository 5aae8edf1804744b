//! x86-64, with AVX2 or with AVX-512.
//!
//! Routines and helpers use the System V calling convention on every system. Rust's `"sysv64"`
//! converts from and to the one of Windows.

mod codes;
mod encoder;
mod general;
mod memory;
mod vector;

use std::arch::is_x86_feature_detected as has;

use gridloom_ir::{BinaryOp, CompareOp};

use self::encoder::{Encoder, FRAME, SCRATCH, STACK};
use crate::machine::{Op, Ty};
use crate::target::{Assembler, Place, Target};

#[derive(Clone, Copy, PartialEq)]
pub enum X86 {
    Avx2,
    Avx512,
}

impl X86 {
    pub fn is_available(self) -> bool {
        let level_3 = has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2");
        let level_4 = has!("avx512f")
            && has!("avx512bw")
            && has!("avx512cd")
            && has!("avx512dq")
            && has!("avx512vl");
        level_3 && has!("lzcnt") && has!("popcnt") && (self == Self::Avx2 || level_4)
    }

    /// The vector register that is never allocated.
    fn scratch(self) -> u8 {
        if self == Self::Avx512 { 31 } else { 15 }
    }
}

/// Whether an instruction on integers of this type can hold these bits.
fn fits(ty: Ty, bits: u64) -> bool {
    !ty.is_wide() || i32::try_from(bits as i64).is_ok()
}

impl Target for X86 {
    fn vector_bytes(&self) -> usize {
        if *self == Self::Avx512 { 64 } else { 32 }
    }

    fn has_mask_registers(&self) -> bool {
        *self == Self::Avx512
    }

    fn permutes_bytes(&self) -> bool {
        false
    }

    fn registers(&self) -> [u32; 3] {
        // `k0` cannot mask an instruction, which makes it the scratch mask.
        [0xFFFF & !(1 << SCRATCH | 1 << STACK | 1 << FRAME), (1 << self.scratch()) - 1, 0xFE]
    }

    fn frame(&self) -> u8 {
        FRAME
    }

    fn has(&self, op: Op, ty: Ty) -> bool {
        let (is_general, is_512) = (!ty.is_vector && !ty.lane.is_float(), *self == Self::Avx512);
        match op {
            Op::Convert(to) if !to.is_float() && !ty.lane.is_float() => true,
            Op::Convert(_) => self.code(op, ty).is_some(),
            Op::Binary(BinaryOp::Min | BinaryOp::Max) | Op::Lesser if is_general => false,
            Op::Binary(BinaryOp::MulHigh) => ty == Ty::U64,
            Op::Binary(_) | Op::Unary(_) | Op::RotateLeft(_) if is_general => true,
            Op::MaskBits => true,
            Op::MaskedLoad(_) | Op::MaskedStore(_) => is_512 || ty.lane.size() >= 4,
            Op::Gather(_) => ty.lane.size() >= 4,
            Op::Scatter(_) => is_512 && ty.lane.size() >= 4,
            _ => self.code(op, ty).is_some(),
        }
    }

    fn reaches(&self, offset: i64, _: bool) -> bool {
        i32::try_from(offset).is_ok()
    }

    fn accepts(&self, op: Op, ty: Ty, position: usize, place: Place) -> bool {
        use BinaryOp::*;
        let is_general = !ty.is_vector && !ty.lane.is_float();
        let is_simple = match place {
            Place::Immediate(bits) => fits(ty, bits),
            _ => true,
        };
        match (op, position) {
            (Op::Store(_), 0) => is_general && is_simple && !place.is_memory(),
            (Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Compare(_) | Op::Choose(_), 1)
                if is_general =>
            {
                is_simple
            }
            (Op::Choose(_), 2 | 3) => place.is_memory(),
            (Op::Splat, 0) => place.is_memory(),
            _ if is_general || ty == Ty::MASK || !place.is_memory() => false,
            (Op::Mask(CompareOp::Lt), _) if *self == Self::Avx2 && !ty.lane.is_float() => {
                position == 0
            }
            (
                Op::Binary(_)
                | Op::AndNot
                | Op::Lesser
                | Op::Greater
                | Op::MulLowHalves
                | Op::Mask(_)
                | Op::Blend,
                1,
            ) => true,
            (Op::MulAdd, 1 | 2) => true,
            _ => false,
        }
    }

    fn assembler(
        &self,
        constants: Vec<u8>,
        labels: usize,
        _: usize,
        lists: bool,
    ) -> Box<dyn Assembler> {
        Box::new(Encoder::new(*self, constants, labels, lists))
    }
}
