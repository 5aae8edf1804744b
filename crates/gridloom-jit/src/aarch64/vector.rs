//! Instructions on vectors and scalar floats.

use gridloom_ir::BinaryOp::{MulHigh, Shl, Shr};
use smallvec::SmallVec;

use super::codes::{lane_size, narrow};
use super::encoder::{Encoder, SCRATCH, number};
use crate::machine::{Inst, Op};
use crate::target::Place;

/// `umull`, on the 32-bit lanes of the lower halves. Bit 30 takes the upper halves.
const MULTIPLY_LONG: u32 = 0x2EA0_C000;

impl Encoder {
    pub(super) fn vector(&mut self, &Inst { op, ty, ref args, .. }: &Inst<Place>, out: u8) {
        let operands: SmallVec<[u8; 4]> = args.iter().map(|&arg| number(arg)).collect();
        let size = lane_size(ty);
        match (op, &operands[..]) {
            (Op::Binary(Shr), &[a, b]) => {
                // A negative amount shifts right.
                self.emit(0x6EA0_B800 | size, [SCRATCH, b]);
                self.tabled(Op::Binary(Shl), ty, out, &[a, SCRATCH]);
            }
            (Op::RotateLeft(by), &[a]) => {
                let work = if out == a { SCRATCH } else { out };
                self.tabled(Op::ShiftLeft(by), ty, work, &[a]);
                self.emit(0x6F00_4400 | (ty.lane.bits() + u32::from(by)) << 16, [work, a]); // sri
                self.move_vector(out, work);
            }
            (Op::Binary(MulHigh), &[a, b]) => {
                self.emit(MULTIPLY_LONG, [SCRATCH, a, b]);
                self.emit(MULTIPLY_LONG | 1 << 30, [out, a, b]);
                self.emit(0x4E80_5800, [out, SCRATCH, out]); // uzp2
            }
            (Op::MulLowHalves, &[a, b]) => {
                self.emit(narrow(32), [SCRATCH, a]);
                self.emit(narrow(32), [out, b]);
                self.emit(MULTIPLY_LONG, [out, SCRATCH, out]);
            }
            (Op::MulAdd, &[a, b, c]) if ty.is_vector => {
                // `fmla` overwrites its addend.
                let work = if out != c && (out == a || out == b) { SCRATCH } else { out };
                self.move_vector(work, c);
                self.emit(0x4E20_CC00 | size, [work, a, b]);
                self.move_vector(out, work);
            }
            (Op::MulAdd, &[a, b, c]) => self.emit(0x1F00_0000 | size, [out, a, b, c]), // fmadd
            // Each of `bif`, `bit` and `bsl` overwrites a different operand.
            (Op::Blend, &[mask, a, b]) if out == a => self.emit(0x6EE0_1C00, [out, b, mask]),
            (Op::Blend, &[mask, a, b]) if out == b => self.emit(0x6EA0_1C00, [out, a, mask]),
            (Op::Blend, &[mask, a, b]) => {
                self.move_vector(out, mask);
                self.emit(0x6E60_1C00, [out, a, b]);
            }
            _ => self.tabled(op, ty, out, &operands),
        }
    }

    pub(super) fn move_vector(&mut self, to: u8, from: u8) {
        if to != from {
            self.emit(0x4EA0_1C00, [to, from, from]);
        }
    }
}
