//! Instructions on the general registers and the flags.

use gridloom_ir::{BinaryOp, CompareOp, Scalar, UnaryOp};
use iced_x86::Code::{self, *};
use iced_x86::Register;

use super::encoder::{Encoder, Operand, SCRATCH, address, sized};
use crate::machine::{Addressing, Inst, Kind, Op, Ty};
use crate::target::{Assembler, Place};

const RAX: Place = Place::General(SCRATCH);
const RDX: Place = Place::General(2);

/// A state of the flags.
#[derive(Clone, Copy)]
pub enum Condition {
    Equal,
    Unequal,
    Below,
    BelowOrEqual,
    Less,
    LessOrEqual,
    Above,
    AboveOrEqual,
    Unordered,
}

impl Condition {
    /// The `setcc`, and the `jcc` and the `cmovcc` for when it fails and for when it holds.
    #[rustfmt::skip]
    fn codes(self) -> (Code, [Code; 2], [Code; 2]) {
        match self {
            Self::Equal => (Sete_rm8, [Jne_rel32_64, Je_rel32_64], [Cmovne_r64_rm64, Cmove_r64_rm64]),
            Self::Unequal => (Setne_rm8, [Je_rel32_64, Jne_rel32_64], [Cmove_r64_rm64, Cmovne_r64_rm64]),
            Self::Below => (Setb_rm8, [Jae_rel32_64, Jb_rel32_64], [Cmovae_r64_rm64, Cmovb_r64_rm64]),
            Self::BelowOrEqual => (Setbe_rm8, [Ja_rel32_64, Jbe_rel32_64], [Cmova_r64_rm64, Cmovbe_r64_rm64]),
            Self::Less => (Setl_rm8, [Jge_rel32_64, Jl_rel32_64], [Cmovge_r64_rm64, Cmovl_r64_rm64]),
            Self::LessOrEqual => (Setle_rm8, [Jg_rel32_64, Jle_rel32_64], [Cmovg_r64_rm64, Cmovle_r64_rm64]),
            Self::Above => (Seta_rm8, [Jbe_rel32_64, Ja_rel32_64], [Cmovbe_r64_rm64, Cmova_r64_rm64]),
            Self::AboveOrEqual => (Setae_rm8, [Jb_rel32_64, Jae_rel32_64], [Cmovb_r64_rm64, Cmovae_r64_rm64]),
            Self::Unordered => (Setp_rm8, [Jnp_rel32_64, Jp_rel32_64], [Cmovnp_r64_rm64, Cmovp_r64_rm64]),
        }
    }

    pub fn jump(self, outcome: bool) -> Code {
        self.codes().1[usize::from(outcome)]
    }
}

/// The codes for 32 and 64 bits, with a register or memory and then with an immediate.
#[rustfmt::skip]
fn two_operands(op: BinaryOp) -> [[Code; 2]; 2] {
    match op {
        BinaryOp::Add => [[Add_r32_rm32, Add_r64_rm64], [Add_rm32_imm32, Add_rm64_imm32]],
        BinaryOp::Sub => [[Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm32, Sub_rm64_imm32]],
        BinaryOp::And => [[And_r32_rm32, And_r64_rm64], [And_rm32_imm32, And_rm64_imm32]],
        BinaryOp::Or => [[Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm32, Or_rm64_imm32]],
        BinaryOp::Xor => [[Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm32, Xor_rm64_imm32]],
        BinaryOp::Mul => [[Imul_r32_rm32, Imul_r64_rm64], [INVALID; 2]],
        _ => [[INVALID; 2]; 2],
    }
}

impl Encoder {
    /// Emits the code for 32 or for 64 bits, with places of that size and then `rest`.
    fn by_size(&mut self, ty: Ty, codes: [Code; 2], places: &[Place], rest: Option<Operand>) {
        let operands = places.iter().map(|&place| sized(place, self.bytes(ty))).chain(rest);
        self.emit(
            codes[usize::from(ty.is_wide())],
            &operands.collect::<smallvec::SmallVec<[_; 4]>>(),
        );
    }

    pub(super) fn general(&mut self, inst: &Inst<Place>, out: Place) {
        use BinaryOp::*;
        let (ty, args) = (inst.ty, &inst.args[..]);
        let sum = |offset, shift| {
            Some(address(
                Addressing { offset, shift },
                &args[..1 + usize::from(shift.is_some())],
                8,
            ))
        };
        let lea = [Lea_r32_m, Lea_r64_m];
        match (inst.op, args) {
            (Op::AddScaled(shift), _) => self.by_size(ty, lea, &[out], sum(0, Some(shift))),
            (Op::Binary(Add), &[a, Place::Immediate(bits)]) if out != a => {
                self.by_size(ty, lea, &[out], sum(bits as i32, None))
            }
            (Op::Binary(Add), &[a, b @ Place::General(_)]) if out != a && out != b => {
                self.by_size(ty, lea, &[out], sum(0, Some(0)))
            }
            (Op::Binary(Mul), &[a, b @ Place::Immediate(_)]) => {
                self.by_size(ty, [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32], &[out, a, b], None);
            }
            (Op::Binary(Shl), &[a, b]) => {
                self.by_size(ty, [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64], &[out, a, b], None)
            }
            (Op::Binary(Shr), &[a, b]) if ty.lane.is_signed() => {
                self.by_size(
                    ty,
                    [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64],
                    &[out, a, b],
                    None,
                );
            }
            (Op::Binary(Shr), &[a, b]) => {
                self.by_size(ty, [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64], &[out, a, b], None)
            }
            (Op::Binary(op @ (Div | MulHigh)), &[a, b]) => self.through_rdx(op, ty, out, [a, b]),
            (Op::Binary(op), &[a, b]) => {
                let (a, b) = if out == b && op != Sub { (b, a) } else { (a, b) };
                let work = if out == b && a != b { RAX } else { out };
                self.copy(Kind::Integer, work, a);
                self.by_size(
                    ty,
                    two_operands(op)[usize::from(matches!(b, Place::Immediate(_)))],
                    &[work, b],
                    None,
                );
                self.copy(Kind::Integer, out, work);
            }
            (Op::ShiftLeft(amount) | Op::ShiftRight(amount), &[a]) => {
                let codes = match inst.op {
                    Op::ShiftLeft(_) => [Shl_rm32_imm8, Shl_rm64_imm8],
                    _ if ty.lane.is_signed() => [Sar_rm32_imm8, Sar_rm64_imm8],
                    _ => [Shr_rm32_imm8, Shr_rm64_imm8],
                };
                self.copy(Kind::Integer, out, a);
                self.by_size(ty, codes, &[out], Some(Operand::Byte(amount)));
            }
            (Op::RotateLeft(amount), &[a]) => {
                let right = Operand::Byte(ty.lane.bits() as u8 - amount);
                self.by_size(
                    ty,
                    [VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8],
                    &[out, a],
                    Some(right),
                );
            }
            (Op::Unary(op @ (UnaryOp::HalfToSingle | UnaryOp::SingleToHalf)), &[a]) => {
                self.convert_half(op, ty, out, a)
            }
            (Op::Unary(op), &[a]) => {
                let codes = match op {
                    UnaryOp::CountOnes => [Popcnt_r32_rm32, Popcnt_r64_rm64],
                    UnaryOp::LeadingZeros => [Lzcnt_r32_rm32, Lzcnt_r64_rm64],
                    _ => [Tzcnt_r32_rm32, Tzcnt_r64_rm64],
                };
                self.by_size(ty, codes, &[out, a], None);
            }
            (Op::Convert(_), &[a]) if ty.lane == Scalar::I32 => {
                self.emit(Movsxd_r64_rm32, &[sized(out, 8), sized(a, 4)])
            }
            (Op::Convert(_), &[a]) => self.emit(Mov_r32_rm32, &[sized(out, 4), sized(a, 4)]),
            (Op::Choose(_), &[_, _, a, b]) => {
                let (outcome, kept, moved) = if out == a { (0, a, b) } else { (1, b, a) };
                let code = self.test(inst).codes().2[outcome];
                self.copy(Kind::Integer, out, kept);
                self.emit(code, &[sized(out, 8), sized(moved, 8)]);
            }
            (Op::Call, &[helper, first, second]) => {
                // Through the stack, since the operands may be in each other's registers.
                [helper, first, second]
                    .into_iter()
                    .for_each(|it| self.emit(Push_r64, &[sized(it, 8)]));
                for register in [Register::RSI, Register::RDI, Register::RAX] {
                    self.emit(Pop_r64, &[Operand::Register(register)]);
                }
                self.emit(VEX_Vzeroupper, &[]);
                self.emit(Call_rm64, &[sized(RAX, 8)]);
            }
            _ => self.emit(INVALID, &[]),
        }
    }

    /// Division and wide multiplication work in `rdx` and `rax`.
    fn through_rdx(&mut self, op: BinaryOp, ty: Ty, out: Place, [a, b]: [Place; 2]) {
        let saved =
            Operand::Memory { base: Register::RSP, index: Register::None, shift: 0, offset: 0 };
        let b = if b == RDX { saved } else { sized(b, self.bytes(ty)) };
        self.emit(Mov_rm64_r64, &[saved, sized(RDX, 8)]);
        self.copy(Kind::Integer, RAX, a);
        if op == BinaryOp::Div {
            self.copy(Kind::Integer, RDX, Place::Immediate(0));
            self.by_size(ty, [Div_rm32, Div_rm64], &[], Some(b));
        } else {
            self.emit(Mul_rm64, &[b]);
        }
        self.copy(Kind::Integer, out, if op == BinaryOp::Div { RAX } else { RDX });
        if out != RDX {
            self.emit(Mov_r64_rm64, &[sized(RDX, 8), saved]);
        }
    }

    /// Compares the first two operands, and gives the flags that mean that the comparison holds.
    pub(super) fn test(&mut self, &Inst { op, ty, ref args, .. }: &Inst<Place>) -> Condition {
        let (Op::Compare(comparison) | Op::Choose(comparison)) = op else {
            unreachable!("{op:?} is no test")
        };
        let (a, b) = (args[0], args[1]);
        if ty.lane.is_float() {
            // With the operands exchanged, a NaN fails both orderings.
            self.emit(self.code(op, ty), &[sized(b, 16), sized(a, 16)]);
            match comparison {
                CompareOp::Lt => return Condition::Above,
                CompareOp::Le => return Condition::AboveOrEqual,
                CompareOp::Ne if a == b => return Condition::Unordered,
                _ => {}
            }
            // A NaN also sets the zero flag, so it is cleared unless the floats are equal.
            self.emit(Setp_rm8, &[sized(RAX, 1)]);
            self.emit(Setne_rm8, &[Operand::Register(Register::AH)]);
            self.emit(Or_r8_rm8, &[sized(RAX, 1), Operand::Register(Register::AH)]);
        } else {
            match b {
                Place::Immediate(0) => {
                    self.by_size(ty, [Test_rm32_r32, Test_rm64_r64], &[a, a], None)
                }
                Place::Immediate(_) => {
                    self.by_size(ty, [Cmp_rm32_imm32, Cmp_rm64_imm32], &[a, b], None)
                }
                _ => self.by_size(ty, [Cmp_r32_rm32, Cmp_r64_rm64], &[a, b], None),
            }
        }
        match (comparison, ty.lane.is_signed()) {
            (CompareOp::Eq, _) => Condition::Equal,
            (CompareOp::Ne, _) => Condition::Unequal,
            (CompareOp::Lt, false) => Condition::Below,
            (CompareOp::Le, false) => Condition::BelowOrEqual,
            (CompareOp::Lt, true) => Condition::Less,
            (CompareOp::Le, true) => Condition::LessOrEqual,
        }
    }

    pub(super) fn set_flag(&mut self, test: &Inst<Place>, out: Place) {
        // Clearing all of `rax` keeps the byte from waiting for whatever last wrote that.
        self.emit(Xor_r32_rm32, &[sized(RAX, 4), sized(RAX, 4)]);
        let code = self.test(test).codes().0;
        self.emit(code, &[sized(RAX, 1)]);
        self.emit(Movzx_r32_rm8, &[sized(out, 4), sized(RAX, 1)]);
    }
}
