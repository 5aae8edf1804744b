//! Loads, stores and atomics.

use gridloom_ir::{BinaryOp, Scalar};
use iced_x86::Code::*;

use super::X86;
use super::encoder::{Encoder, Operand, SCRATCH, address, register, sized};
use crate::machine::{Addressing, Inst, Kind, Op, Ty};
use crate::target::{Assembler, Place};

impl Encoder {
    /// The bytes of the register that holds an access's index.
    fn index_bytes(&self, ty: Ty) -> usize {
        if ty.is_vector && !ty.is_wide() { self.bytes(ty) } else { self.bytes(ty) / 2 }
    }

    fn operand_for(&self, Inst { op, ty, args, .. }: &Inst<Place>, at: Addressing) -> Operand {
        let is_scattered = matches!(op, Op::Gather(_) | Op::Scatter(_));
        address(at, args, if is_scattered { self.index_bytes(*ty) } else { 8 })
    }

    pub(super) fn load(&mut self, inst: &Inst<Place>, out: Place, at: Addressing) {
        let (op, ty, mask) = (inst.op, inst.ty, inst.args[0]);
        let (code, bytes, from) = (self.code(op, ty), self.bytes(ty), self.operand_for(inst, at));
        let (to, is_512) = (sized(out, bytes), self.isa == X86::Avx512);
        match op {
            Op::MaskedLoad(_) if is_512 => self.emit_with(code, &[to, from], |it| {
                it.set_op_mask(register(mask, 0));
                it.set_zeroing_masking(true);
            }),
            Op::MaskedLoad(_) => self.emit(code, &[to, sized(mask, bytes), from]),
            Op::Gather(_) => {
                // A gather keeps the lanes that its mask leaves out, and clears the mask.
                let xor = self.code(Op::Binary(BinaryOp::Xor), Ty::scalar(Scalar::F32));
                self.emit(xor, &[sized(out, 16); 3]);
                let kind = if is_512 { Kind::Mask } else { Kind::Vector };
                let copy = self.scratch(kind);
                self.copy(kind, copy, mask);
                if is_512 {
                    self.emit_with(code, &[to, from], |it| it.set_op_mask(register(mask, 0)));
                    self.copy(kind, mask, copy);
                } else {
                    self.emit(code, &[to, from, sized(copy, bytes)]);
                }
            }
            _ if ty.is_vector || ty.lane.is_float() => self.emit(code, &[to, from]),
            _ => {
                let code = match ty.lane {
                    Scalar::U8 => Movzx_r32_rm8,
                    Scalar::I8 => Movsx_r32_rm8,
                    Scalar::U16 => Movzx_r32_rm16,
                    Scalar::I16 => Movsx_r32_rm16,
                    Scalar::I32 | Scalar::U32 => Mov_r32_rm32,
                    _ => Mov_r64_rm64,
                };
                self.emit(code, &[to, from]);
            }
        }
    }

    pub(super) fn store(&mut self, inst: &Inst<Place>, at: Addressing) {
        let (op, ty, value, mask) = (inst.op, inst.ty, inst.args[0], inst.args[1]);
        let (code, bytes, to) = (self.code(op, ty), self.bytes(ty), self.operand_for(inst, at));
        let (from, is_512, size) = (sized(value, bytes), self.isa == X86::Avx512, ty.lane.size());
        match op {
            Op::MaskedStore(_) if is_512 => {
                self.emit_with(code, &[to, from], |it| it.set_op_mask(register(mask, 0)))
            }
            Op::MaskedStore(_) => self.emit(code, &[to, sized(mask, bytes), from]),
            Op::Scatter(_) => {
                self.copy(Kind::Mask, self.scratch(Kind::Mask), mask);
                self.emit_with(code, &[to, from], |it| it.set_op_mask(register(mask, 0)));
                self.copy(Kind::Mask, mask, self.scratch(Kind::Mask));
            }
            _ if ty.is_vector && !is_512 && size < 4 => {
                let packed = sized(self.pack_words(value), 16);
                if size == 1 {
                    self.emit(VEX_Vpackuswb_xmm_xmm_xmmm128, &[packed; 3]);
                }
                self.emit(code, &[to, packed]);
            }
            _ if ty.is_vector || ty.lane.is_float() => self.emit(code, &[to, from]),
            _ => {
                let codes = match value {
                    Place::Immediate(_) => {
                        [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32]
                    }
                    _ => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64],
                };
                self.emit(codes[size.ilog2() as usize], &[to, sized(value, size)]);
            }
        }
    }

    pub(super) fn atomic(&mut self, Inst { op, ty, args, .. }: &Inst<Place>, out: Place) {
        let (rax, at) =
            (Place::General(SCRATCH), address(Addressing { offset: 0, shift: None }, args, 8));
        let (codes, operand) = match op {
            Op::FetchAdd => ([Xadd_rm32_r32, Xadd_rm64_r64], rax),
            _ => ([Cmpxchg_rm32_r32, Cmpxchg_rm64_r64], args[1]),
        };
        self.copy(Kind::Integer, rax, args[0]);
        let operands = [at, sized(operand, ty.lane.size())];
        self.emit_with(codes[usize::from(ty.is_wide())], &operands, |it| {
            it.set_has_lock_prefix(true)
        });
        self.copy(Kind::Integer, out, rax);
    }
}
