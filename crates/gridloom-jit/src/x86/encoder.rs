//! Operands, labels, copies, and a routine's start and end.

use std::fmt::Write as _;
use std::mem;

use gridloom_ir::Scalar;
use iced_x86::Code::{self, *};
use iced_x86::{FastFormatter, Instruction, OpKind, Register};

use super::X86;
use crate::machine::{Addressing, Inst, Kind, Op, Ty};
use crate::target::{Assembler, Place};
use crate::{Error, Result};

/// `rax`, which is never allocated.
pub const SCRATCH: u8 = 0;
/// `rsp`.
pub const STACK: u8 = 4;
/// `rbx`.
pub const FRAME: u8 = 3;
/// The callee-saved registers. A routine also pushes `rax`, which aligns the stack for calls and
/// gives `through_rdx` a word to save `rdx` in.
const KEPT: [Register; 6] =
    [Register::RBP, Register::RBX, Register::R12, Register::R13, Register::R14, Register::R15];

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Memory {
        base: Register,
        index: Register,
        shift: u8,
        offset: i64,
    },
    /// An immediate whose size follows from the instruction.
    Immediate(u64),
    Byte(u8),
}

/// A place, as an operand of this many bytes.
pub fn sized(place: Place, bytes: usize) -> Operand {
    let memory = |base, offset: u32| Operand::Memory {
        base,
        index: Register::None,
        shift: 0,
        offset: offset.into(),
    };
    let (first, number) = match (place, bytes) {
        // `ah` to `bh` come between `bl` and `spl`.
        (Place::General(number), 1) => (Register::AL, if number < 4 { number } else { number + 4 }),
        (Place::General(number), 2) => (Register::AX, number),
        (Place::General(number), 4) => (Register::EAX, number),
        (Place::General(number), _) => (Register::RAX, number),
        (Place::Vector(number), 64) => (Register::ZMM0, number),
        (Place::Vector(number), 32) => (Register::YMM0, number),
        (Place::Vector(number), _) => (Register::XMM0, number),
        (Place::Mask(number), _) => (Register::K0, number),
        (Place::Frame(offset), _) => return memory(Register::RAX + u32::from(FRAME), offset),
        (Place::Constant(offset), _) => return memory(Register::RIP, offset),
        (Place::Immediate(bits), _) => return Operand::Immediate(bits),
    };
    Operand::Register(first + u32::from(number))
}

pub fn register(place: Place, bytes: usize) -> Register {
    match sized(place, bytes) {
        Operand::Register(register) => register,
        _ => Register::None,
    }
}

/// The address that the last of these operands make. A vector of indices has this many bytes.
pub fn address(
    Addressing { offset, shift }: Addressing,
    args: &[Place],
    index_bytes: usize,
) -> Operand {
    let (base, index) = match (args, shift) {
        (&[.., base, index], Some(_)) => (base, register(index, index_bytes)),
        _ => (args[args.len() - 1], Register::None),
    };
    Operand::Memory {
        base: register(base, 8),
        index,
        shift: shift.unwrap_or(0),
        offset: offset.into(),
    }
}

pub struct Encoder {
    pub isa: X86,
    encoder: iced_x86::Encoder,
    /// Of the constants and the code so far.
    length: usize,
    labels: Vec<usize>,
    /// The end of each jump, and its label.
    jumps: Vec<(usize, usize)>,
    listing: Option<(FastFormatter, String)>,
    /// The first instruction that could not be encoded.
    failure: Option<String>,
}

impl Encoder {
    pub fn new(isa: X86, constants: Vec<u8>, labels: usize, lists: bool) -> Self {
        let (mut encoder, length) = (iced_x86::Encoder::new(64), constants.len());
        encoder.set_buffer(constants);
        let listing = lists.then(|| {
            let mut formatter = FastFormatter::new();
            formatter.options_mut().set_space_after_operand_separator(true);
            formatter.options_mut().set_use_hex_prefix(true);
            (formatter, String::new())
        });
        let (labels, jumps) = (vec![0; labels], Vec::new());
        let mut this = Self { isa, encoder, length, labels, jumps, listing, failure: None };
        for register in KEPT.into_iter().chain([Register::RAX]) {
            this.emit(Push_r64, &[Operand::Register(register)]);
        }
        this.emit(
            Mov_r64_rm64,
            &[sized(Place::General(FRAME), 8), Operand::Register(Register::RDI)],
        );
        this
    }

    pub fn emit(&mut self, code: Code, operands: &[Operand]) {
        self.emit_with(code, operands, |_| {});
    }

    /// As [`emit`](Self::emit), after a change such as adding a mask or a prefix.
    pub fn emit_with(
        &mut self,
        code: Code,
        operands: &[Operand],
        change: impl FnOnce(&mut Instruction),
    ) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        for (position, &operand) in (0..).zip(operands) {
            match operand {
                Operand::Register(register) => instruction.set_op_register(position, register),
                Operand::Memory { base, index, shift, offset } => {
                    instruction.set_op_kind(position, OpKind::Memory);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(1 << shift);
                    instruction.set_memory_displacement64(offset as u64);
                    // At 1, the encoder takes the shortest form that holds the offset.
                    instruction.set_memory_displ_size(u32::from(offset != 0));
                }
                Operand::Immediate(bits) => {
                    instruction.set_op_kind(position, immediate_kind(code, operands[0]));
                    instruction.set_immediate_u64(position, bits);
                }
                Operand::Byte(byte) => {
                    instruction.set_op_kind(position, OpKind::Immediate8);
                    instruction.set_immediate8(byte);
                }
            }
        }
        change(&mut instruction);
        if let Some((formatter, text)) = &mut self.listing {
            _ = write!(text, "{:6x}  ", self.length);
            formatter.format(&instruction, text);
            text.push('\n');
        }
        match self.encoder.encode(&instruction, self.length as u64) {
            Ok(bytes) => self.length += bytes,
            Err(error) => _ = self.failure.get_or_insert(format!("{code:?}: {error}")),
        }
    }

    /// A jump whose distance is filled in at the end.
    pub fn emit_jump(&mut self, code: Code, label: usize) {
        self.emit_with(code, &[], |jump| jump.set_op0_kind(OpKind::NearBranch64));
        self.jumps.push((self.length, label));
        if let Some((_, text)) = &mut self.listing {
            text.truncate(text.rfind(' ').unwrap_or(0));
            _ = writeln!(text, " block{label}");
        }
    }

    /// The bytes of a register that holds this type.
    pub fn bytes(&self, ty: Ty) -> usize {
        if ty.is_vector { self.isa.pick([32, 64]) } else { ty.lane.size().max(4) }
    }

    pub fn code(&self, op: Op, ty: Ty) -> Code {
        self.isa.code(op, ty).unwrap_or(INVALID)
    }
}

fn immediate_kind(code: Code, first: Operand) -> OpKind {
    match (code, first) {
        (Mov_r64_imm64, _) => OpKind::Immediate64,
        (Mov_rm8_imm8, _) => OpKind::Immediate8,
        (Mov_rm16_imm16, _) => OpKind::Immediate16,
        (Mov_rm64_imm32, _) => OpKind::Immediate32to64,
        (_, Operand::Register(register)) if register >= Register::RAX => OpKind::Immediate32to64,
        _ => OpKind::Immediate32,
    }
}

impl Assembler for Encoder {
    fn instruction(&mut self, inst: &Inst<Place>) {
        // An instruction with no result never looks at this.
        let out = inst.out.unwrap_or(Place::General(SCRATCH));
        match inst.op {
            Op::Load(at) | Op::LoadSplat(at) | Op::MaskedLoad(at) | Op::Gather(at) => {
                self.load(inst, out, at)
            }
            Op::Store(at) | Op::MaskedStore(at) | Op::Scatter(at) => self.store(inst, at),
            Op::Prefetch(at) => self.emit(Prefetcht1_m8, &[address(at, &inst.args, 8)]),
            Op::FetchAdd | Op::CompareExchange => self.atomic(inst, out),
            Op::Compare(_) => self.set_flag(inst, out),
            _ if inst.ty.is_vector
                || inst.ty.lane.is_float()
                || matches!(out, Place::Vector(_)) =>
            {
                self.vector(inst, out)
            }
            _ => self.general(inst, out),
        }
    }

    fn copy(&mut self, kind: Kind, to: Place, from: Place) {
        if to == from {
            return;
        }
        if to.is_memory() && !from.is_register() {
            self.copy(kind, self.scratch(kind), from);
            return self.copy(kind, to, self.scratch(kind));
        }
        let anywhere = Addressing { offset: 0, shift: None };
        let access = if to.is_memory() { Op::Store(anywhere) } else { Op::Load(anywhere) };
        let (code, bytes) = match (kind, from) {
            (_, Place::Immediate(bits)) if u32::try_from(bits).is_ok() => (Mov_r32_imm32, 4),
            (_, Place::Immediate(_)) => (Mov_r64_imm64, 8),
            (Kind::Integer, _) => (if to.is_memory() { Mov_rm64_r64 } else { Mov_r64_rm64 }, 8),
            (Kind::Mask, _) => {
                (if to.is_memory() { VEX_Kmovw_m16_kr } else { VEX_Kmovw_kr_km16 }, 2)
            }
            (Kind::Float, _) if to.is_memory() || from.is_memory() => {
                (self.code(access, Ty::scalar(Scalar::F64)), 8)
            }
            (Kind::Float, _) => {
                (self.isa.pick([VEX_Vmovaps_xmm_xmmm128, EVEX_Vmovaps_xmm_k1z_xmmm128]), 16)
            }
            (Kind::Vector, _) => {
                (self.code(access, Ty::vector(Scalar::F32)), self.isa.pick([32, 64]))
            }
        };
        self.emit(code, &[sized(to, bytes), sized(from, bytes)]);
    }

    fn scratch(&self, kind: Kind) -> Place {
        match kind {
            Kind::Integer => Place::General(SCRATCH),
            Kind::Float | Kind::Vector => Place::Vector(self.isa.scratch()),
            Kind::Mask => Place::Mask(0),
        }
    }

    fn bind(&mut self, label: usize) {
        self.labels[label] = self.length;
        if let Some((_, text)) = &mut self.listing {
            _ = writeln!(text, "block{label}:");
        }
    }

    fn jump(&mut self, label: usize) {
        self.emit_jump(Jmp_rel32_64, label);
    }

    fn branch(&mut self, test: &Inst<Place>, outcome: bool, label: usize) {
        let condition = self.test(test);
        self.emit_jump(condition.jump(outcome), label);
    }

    fn leave(&mut self) {
        self.emit(VEX_Vzeroupper, &[]);
        for register in KEPT.into_iter().chain([Register::RAX]).rev() {
            self.emit(Pop_r64, &[Operand::Register(register)]);
        }
        self.emit(Retnq, &[]);
    }

    fn finish(mut self: Box<Self>) -> Result<(Vec<u8>, String)> {
        if let Some(failure) = self.failure {
            return Err(Error::Encoding(failure));
        }
        let mut bytes = self.encoder.take_buffer();
        for (end, label) in mem::take(&mut self.jumps) {
            let distance = self.labels[label].wrapping_sub(end) as u32;
            bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        Ok((bytes, self.listing.map(|(_, text)| text).unwrap_or_default()))
    }
}
