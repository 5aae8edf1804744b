//! Instructions on vectors, masks and scalar floats.

use gridloom_ir::{CompareOp, Scalar, UnaryOp};
use iced_x86::Code::*;

use super::encoder::{Encoder, Operand, register, sized};
use super::{X86, codes};
use crate::machine::{Inst, Kind, Op, Ty};
use crate::target::{Assembler, Place};

impl Encoder {
    pub(super) fn vector(&mut self, &Inst { op, ty, ref args, .. }: &Inst<Place>, out: Place) {
        let (code, bytes, is_512) = (self.code(op, ty), self.bytes(ty), self.isa == X86::Avx512);
        let (full, half) = (|place| sized(place, bytes), |place| sized(place, bytes / 2));
        let (byte, scratch) = (Operand::Byte, self.scratch(Kind::Vector));
        match (op, &args[..]) {
            (Op::Unary(op @ (UnaryOp::HalfToSingle | UnaryOp::SingleToHalf)), &[a]) => {
                self.convert_half(op, ty, out, a)
            }
            (Op::Unary(op), &[a]) => {
                // A scalar takes its other lanes from a second source. The 8 hides inexact results.
                let roundings =
                    [UnaryOp::RoundTiesEven, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc];
                let mode =
                    roundings.iter().position(|&it| it == op).map(|mode| byte(mode as u8 | 8));
                let sources = std::iter::repeat_n(full(a), if ty.is_vector { 1 } else { 2 });
                self.emit(
                    code,
                    &[full(out)].into_iter().chain(sources).chain(mode).collect::<Vec<_>>(),
                );
            }
            (Op::ShiftLeft(amount) | Op::ShiftRight(amount) | Op::RotateLeft(amount), &[a]) => {
                self.emit(code, &[full(out), full(a), byte(amount)]);
            }
            (Op::MulAdd, &[a, b, c]) => self.mul_add(ty, out, [a, b, c]),
            (Op::Mask(_), &[a, b]) if !is_512 && !ty.lane.is_float() => {
                // AVX2 has only `==` and `>`.
                let [a, b] = if op == Op::Mask(CompareOp::Lt) { [b, a] } else { [a, b] };
                self.emit(code, &[full(out), full(a), full(b)]);
            }
            (Op::Mask(comparison), &[a, b]) => {
                let predicate = match comparison {
                    CompareOp::Eq => 0,
                    CompareOp::Lt => 1,
                    CompareOp::Le => 2,
                    CompareOp::Ne => 4,
                };
                self.emit(code, &[full(out), full(a), full(b), byte(predicate)]);
            }
            (Op::Blend, &[mask, a, b]) if is_512 => {
                self.emit_with(code, &[full(out), full(b), full(a)], |it| {
                    it.set_op_mask(register(mask, 0))
                });
            }
            (Op::Blend, &[mask, a, b]) => {
                self.emit(code, &[full(out), full(b), full(a), full(mask)])
            }
            (Op::MaskBits, &[mask]) => self.emit(code, &[sized(out, 4), full(mask)]),
            (Op::Convert(Scalar::U32), &[a]) if ty.lane == Scalar::U64 && !is_512 => {
                self.emit(VEX_Vpshufd_ymm_ymmm256_imm8, &[full(out), full(a), byte(0b1000)]);
                self.emit(VEX_Vpermq_ymm_ymmm256_imm8, &[full(out), full(out), byte(0b1000)]);
            }
            (Op::Convert(to), &[a]) if ty.is_vector => {
                let widest = to.size().max(ty.lane.size());
                self.emit(
                    code,
                    &[
                        sized(out, bytes * to.size() / widest),
                        sized(a, bytes * ty.lane.size() / widest),
                    ],
                );
            }
            (Op::Convert(to), &[a]) if to.is_float() => {
                let others = if ty.lane.is_float() { a } else { scratch };
                self.emit(code, &[sized(out, 16), sized(others, 16), full(a)]);
            }
            (Op::Convert(to), &[a]) => self.emit(code, &[sized(out, to.size()), full(a)]),
            (Op::Transfer, &[a]) => self.emit(code, &[full(out), full(a)]),
            (Op::Splat, &[a @ Place::General(_)]) if is_512 => {
                let code = if ty.is_wide() {
                    EVEX_Vpbroadcastq_zmm_k1z_r64
                } else {
                    EVEX_Vpbroadcastd_zmm_k1z_r32
                };
                self.emit(code, &[full(out), sized(a, ty.lane.size())]);
            }
            (Op::Splat, &[a @ Place::General(_)]) => {
                self.emit(VEX_Vmovq_xmm_rm64, &[sized(out, 16), sized(a, 8)]);
                self.emit(code, &[full(out), sized(out, 16)]);
            }
            (Op::Splat, &[a]) => self.emit(code, &[full(out), sized(a, 16)]),
            (Op::UpperHalf, &[a]) => {
                self.emit(code, &[half(out), full(a), byte(if ty == Ty::MASK { 8 } else { 1 })])
            }
            (Op::Join, &[low, high]) if ty != Ty::MASK => {
                self.emit(code, &[full(out), full(low), half(high), byte(1)])
            }
            (Op::Join | Op::Permute, &[a, b]) => self.emit(code, &[full(out), full(b), full(a)]),
            (_, &[a, b]) => self.emit(code, &[full(out), full(a), full(b)]),
            _ => self.emit(INVALID, &[]),
        }
    }

    /// The instruction overwrites one of its operands, and only its last can be in memory.
    fn mul_add(&mut self, ty: Ty, out: Place, [a, b, c]: [Place; 3]) {
        let [form_132, form_213, form_231] = codes::mul_adds(ty).map(|codes| self.isa.pick(codes));
        let (a, b) = if out == b { (b, a) } else { (a, b) };
        let (code, overwritten, others) = match out == c || (out != a && c.is_register()) {
            true => (form_231, c, [a, b]),
            _ if b.is_memory() => (form_132, a, [c, b]),
            _ => (form_213, a, [b, c]),
        };
        self.copy(if ty.is_vector { Kind::Vector } else { Kind::Float }, out, overwritten);
        self.emit(code, &[out, others[0], others[1]].map(|place| sized(place, self.bytes(ty))));
    }

    /// Packs lanes of 32 bits, whose upper halves are zero, into the scratch register.
    pub(super) fn pack_words(&mut self, a: Place) -> Place {
        let scratch = self.scratch(Kind::Vector);
        if self.isa == X86::Avx512 {
            self.emit(EVEX_Vpmovdw_ymmm256_k1z_zmm, &[sized(scratch, 32), sized(a, 64)]);
        } else {
            self.emit(
                VEX_Vextracti128_xmmm128_ymm_imm8,
                &[sized(scratch, 16), sized(a, 32), Operand::Byte(1)],
            );
            self.emit(
                VEX_Vpackusdw_xmm_xmm_xmmm128,
                &[scratch, a, scratch].map(|it| sized(it, 16)),
            );
        }
        scratch
    }

    pub(super) fn convert_half(&mut self, op: UnaryOp, ty: Ty, out: Place, a: Place) {
        let (isa, bytes, scratch) = (self.isa, self.bytes(ty), self.scratch(Kind::Vector));
        let to_nearest = Operand::Byte(0);
        if !ty.is_vector {
            let scratch = sized(scratch, 16);
            self.emit(self.code(Op::Transfer, ty), &[scratch, sized(a, 4)]);
            if op == UnaryOp::HalfToSingle {
                self.emit(
                    isa.pick([VEX_Vcvtph2ps_xmm_xmmm64, EVEX_Vcvtph2ps_xmm_k1z_xmmm64]),
                    &[scratch, scratch],
                );
            } else {
                let code =
                    isa.pick([VEX_Vcvtps2ph_xmmm64_xmm_imm8, EVEX_Vcvtps2ph_xmmm64_k1z_xmm_imm8]);
                self.emit(code, &[scratch, scratch, to_nearest]);
            }
            self.emit(self.code(Op::Transfer, ty.of(Scalar::F32)), &[sized(out, 4), scratch]);
        } else if op == UnaryOp::HalfToSingle {
            let halves = sized(self.pack_words(a), bytes / 2);
            self.emit(
                isa.pick([VEX_Vcvtph2ps_ymm_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae]),
                &[sized(out, bytes), halves],
            );
        } else {
            let halves = sized(out, bytes / 2);
            let code =
                isa.pick([VEX_Vcvtps2ph_xmmm128_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae]);
            self.emit(code, &[halves, sized(a, bytes), to_nearest]);
            self.emit(
                isa.pick([VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256]),
                &[sized(out, bytes), halves],
            );
        }
    }
}
