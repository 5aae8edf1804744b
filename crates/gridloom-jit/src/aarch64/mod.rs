//! AArch64 with NEON, as ARMv8.0 has it. Routines and helpers follow AAPCS64.
//!
//! An instruction is a word of 32 bits: an opcode, with the numbers of its result and of two
//! operands at bits 0, 5 and 16. So `add w1, w2, w3` is `0x0B00_0000 | 1 | 2 << 5 | 3 << 16`.

mod codes;
mod encoder;
mod general;
mod immediates;
mod listing;
mod memory;
mod vector;

use gridloom_ir::BinaryOp::{Add, And, MulHigh, Or, Shr, Sub, Xor};

use self::encoder::{ADDRESS, Encoder, FRAME, SCRATCH};
use crate::machine::{Op, Ty};
use crate::target::{Assembler, Place, Target};

pub struct Neon;

impl Target for Neon {
    fn vector_bytes(&self) -> usize {
        16
    }

    fn has_mask_registers(&self) -> bool {
        false
    }

    fn permutes_bytes(&self) -> bool {
        true
    }

    fn registers(&self) -> [u32; 3] {
        // The system owns `x18`. From `x29` on are the frame record's registers and the stack's.
        let reserved = 1 << SCRATCH | 1 << ADDRESS | 1 << 18 | 1 << FRAME | u32::MAX << 29;
        [!reserved, !(1 << SCRATCH), 0]
    }

    fn frame(&self) -> u8 {
        FRAME
    }

    fn has(&self, op: Op, ty: Ty) -> bool {
        match op {
            Op::Binary(Shr) | Op::RotateLeft(_) => true,
            Op::Binary(MulHigh) if ty.is_vector => !ty.is_wide(),
            _ => codes::sequence(op, ty).is_some(),
        }
    }

    fn reaches(&self, offset: i64, is_indexed: bool) -> bool {
        // A longer offset counts in the access's size, which is anything from 1 to 16.
        let is_scaled = (0..4096).contains(&offset) && offset % 16 == 0;
        if is_indexed { offset == 0 } else { (-256..256).contains(&offset) || is_scaled }
    }

    fn accepts(&self, op: Op, ty: Ty, position: usize, place: Place) -> bool {
        let Place::Immediate(bits) = place else { return false };
        match (op, position) {
            (Op::Binary(Add) | Op::Compare(_) | Op::Choose(_), 1) => {
                immediates::addend(ty, bits).is_some()
            }
            (Op::Binary(And | Or | Xor), 1) => immediates::pattern(ty, bits).is_some(),
            (Op::Store(_) | Op::Binary(Sub), 0) | (Op::Choose(_), 2 | 3) => bits == 0,
            _ => false,
        }
    }

    fn assembler(
        &self,
        constants: Vec<u8>,
        labels: usize,
        steps: usize,
        lists: bool,
    ) -> Box<dyn Assembler> {
        Box::new(Encoder::new(constants, labels, steps, lists))
    }
}
