//! Instructions on the general registers and the flags.

use gridloom_ir::BinaryOp::{Add, And, Or, Xor};
use gridloom_ir::CompareOp::{Eq, Le, Lt, Ne};
use smallvec::SmallVec;

use super::codes::{general_size, lane_size};
use super::encoder::{ADDRESS, Encoder, SCRATCH, ZERO, number};
use super::immediates::{addend, pattern};
use crate::machine::{Inst, Op, Ty};
use crate::target::Place;

/// `b.eq`. Its low four bits are a condition, and the lowest of those negates it.
pub const BRANCH_IF: u32 = 0x5400_0000;
/// `cbz`. Bit 24 makes it `cbnz`.
pub const BRANCH_IF_ZERO: u32 = 0x3400_0000;
/// `subs`, which with no result is `cmp`.
pub const COMPARE: u32 = 0x6B00_0000;

const ACCEPTED: &str = "the target accepted the immediate";

impl Encoder {
    pub(super) fn general(&mut self, inst: &Inst<Place>, out: u8) {
        let (op, ty, size) = (inst.op, inst.ty, general_size(inst.ty));
        match (op, &inst.args[..]) {
            (Op::Binary(Add), &[a, Place::Immediate(bits)]) => self.add(ty, out, number(a), bits),
            (Op::Binary(op @ (And | Or | Xor)), &[a, Place::Immediate(bits)]) => {
                let code = match op {
                    And => 0x1200_0000,
                    Or => 0x3200_0000,
                    _ => 0x5200_0000,
                };
                self.emit(code | size | pattern(ty, bits).expect(ACCEPTED), [out, number(a)]);
            }
            (Op::RotateLeft(by), &[a]) => {
                let right = ty.lane.bits() - u32::from(by);
                let extr = 0x1380_0000 | size | lane_size(ty) | right << 10;
                self.emit(extr, [out, number(a), number(a)]);
            }
            (Op::Compare(_), _) => {
                let cset = 0x1A9F_07E0 | (self.test(inst) ^ 1) << 12;
                self.emit(cset, [out]);
            }
            (Op::Choose(_), &[_, _, a, b]) => {
                let csel = 0x9A80_0000 | self.test(inst) << 12;
                self.emit(csel, [out, number(a), number(b)]);
            }
            (Op::Call, &[helper, first, second]) => {
                // The operands may be in each other's registers.
                self.move_general(SCRATCH, number(helper));
                self.move_general(ADDRESS, number(second));
                self.move_general(0, number(first));
                self.move_general(1, ADDRESS);
                self.emit(0xD63F_0000, [0, SCRATCH]); // blr
            }
            (_, args) => {
                let operands: SmallVec<[u8; 4]> = args.iter().map(|&arg| number(arg)).collect();
                self.tabled(op, ty, out, &operands);
            }
        }
    }

    /// Adds a number that is an [`addend`].
    pub(super) fn add(&mut self, ty: Ty, out: u8, a: u8, bits: u64) {
        self.emit(0x1100_0000 | general_size(ty) | addend(ty, bits).expect(ACCEPTED), [out, a]);
    }

    pub(super) fn move_general(&mut self, to: u8, from: u8) {
        if to != from {
            self.emit(0xAA00_0000, [to, ZERO, from]);
        }
    }

    /// Fills a register with zeros or with ones, and then writes each 16 bits that differ.
    pub(super) fn set(&mut self, out: u8, bits: u64) {
        let ty = if u32::try_from(bits).is_ok() { Ty::U32 } else { Ty::U64 };
        let piece = |at: u32| u32::from((bits >> (16 * at)) as u16);
        let others = |fill| (0..ty.lane.bits() / 16).filter(move |&at| piece(at) != fill);
        let (movz, movn, movk) = (0x5280_0000, 0x1280_0000, 0x7280_0000);
        let (code, fill) =
            if others(0xFFFF).count() < others(0).count() { (movn, 0xFFFF) } else { (movz, 0) };
        let mut left = others(fill);
        let first = left.next().unwrap_or(0);
        self.emit(code | general_size(ty) | first << 21 | (piece(first) ^ fill) << 5, [out]);
        left.for_each(|at| self.emit(movk | general_size(ty) | at << 21 | piece(at) << 5, [out]));
    }

    /// Compares the first two operands, and gives the condition under which the comparison holds.
    fn test(&mut self, &Inst { op, ty, ref args, .. }: &Inst<Place>) -> u32 {
        let (Op::Compare(comparison) | Op::Choose(comparison)) = op else {
            unreachable!("{op:?} is no test")
        };
        let (a, size) = (number(args[0]), general_size(ty));
        match args[1] {
            Place::Vector(b) => self.emit(0x1E20_2000 | lane_size(ty), [0, a, b]), // fcmp
            Place::Immediate(bits) => {
                // `cmp` and `cmn` differ as `sub` and `add` do.
                self.emit((0x7100_0000 | size) ^ addend(ty, bits).expect(ACCEPTED), [ZERO, a]);
            }
            b => self.emit(COMPARE | size, [ZERO, a, number(b)]),
        }
        // A NaN fails the unsigned conditions, `lo` and `ls`.
        let is_signed = ty.lane.is_signed() && !ty.lane.is_float();
        match (comparison, is_signed) {
            (Eq, _) => 0x0,
            (Ne, _) => 0x1,
            (Lt, false) => 0x3,
            (Le, false) => 0x9,
            (Lt, true) => 0xB,
            (Le, true) => 0xD,
        }
    }

    /// Makes a test. Gives a branch, without its distance, that is taken on this `outcome`.
    pub(super) fn conditional(&mut self, test: &Inst<Place>, outcome: bool) -> u32 {
        match (test.op, &test.args[..]) {
            (Op::Compare(op @ (Eq | Ne)), &[Place::General(a), Place::Immediate(0)]) => {
                let unless_zero = u32::from((op == Ne) == outcome) << 24;
                BRANCH_IF_ZERO | unless_zero | general_size(test.ty) | u32::from(a)
            }
            _ => BRANCH_IF | (self.test(test) ^ u32::from(!outcome)),
        }
    }
}
