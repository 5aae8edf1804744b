//! Registers, labels, copies, and a routine's start and end.

use gridloom_ir::Scalar;

use super::{codes, listing};
use crate::machine::{Inst, Kind, Op, Ty};
use crate::target::{Assembler, Place};
use crate::{Error, Result};

/// `x16` and `v16`, which are never allocated. With one number for both, a
/// [`Sequence`](codes::Sequence) can pass between the two kinds of register.
pub const SCRATCH: u8 = 16;
/// `x17`, which holds far addresses, so that a copy leaves [`SCRATCH`] alone.
pub const ADDRESS: u8 = 17;
/// `x19`.
pub const FRAME: u8 = 19;
/// `xzr`, which in an address or in a sum with an immediate is `sp`.
pub const ZERO: u8 = 31;

/// `b`, whose distance has 26 bits. That of any other branch has 19.
const JUMP: u32 = 0x1400_0000;
/// No step takes more bytes.
const MAX_BYTES_PER_STEP: usize = 64;

/// The register that an operand is in. The only immediate that stands for one is zero.
pub fn number(place: Place) -> u8 {
    match place {
        Place::General(number) | Place::Vector(number) => number,
        Place::Immediate(0) => ZERO,
        _ => unreachable!("{place:?} is no register"),
    }
}

/// The field of a conditional branch or of a literal load, for a distance in instructions.
pub fn near(distance: i32) -> u32 {
    (distance as u32 & 0x7_FFFF) << 5
}

pub struct Encoder {
    /// The constants, and the code so far.
    pub bytes: Vec<u8>,
    /// Where the code starts, if it is to be listed.
    listed_from: Option<usize>,
    /// Where each label is, once it is bound.
    labels: Vec<Option<usize>>,
    /// Where each branch is, and its label.
    jumps: Vec<(usize, usize)>,
    /// Whether a label may be beyond the 1 MiB that a conditional branch reaches.
    is_long: bool,
    /// The first instruction that could not be encoded.
    failure: Option<String>,
}

impl Encoder {
    pub fn new(constants: Vec<u8>, labels: usize, steps: usize, lists: bool) -> Self {
        let mut this = Self {
            listed_from: lists.then_some(constants.len()),
            bytes: constants,
            labels: vec![None; labels],
            jumps: Vec::new(),
            is_long: steps * MAX_BYTES_PER_STEP >= 1 << 20,
            failure: None,
        };
        this.word(0xA9B6_7BFD); // stp x29, x30, [sp, #-160]!
        this.word(0x9100_03FD); // mov x29, sp
        this.move_kept(false);
        this.copy(Kind::Integer, Place::General(FRAME), Place::General(0));
        this
    }

    /// Saves or restores the callee-saved registers, above the frame record.
    fn move_kept(&mut self, restores: bool) {
        let general = (19..29).step_by(2).map(|first| (0xA900_0000, first));
        let floats = (8..16).step_by(2).map(|first| (0x6D00_0000, first));
        for (slot, (stp, first)) in (1..).zip(general.chain(floats)) {
            let fields = u32::from(restores) << 22 | (2 * slot) << 15 | u32::from(first + 1) << 10;
            self.emit(stp | fields, [first, ZERO]);
        }
    }

    pub fn word(&mut self, word: u32) {
        self.bytes.extend(word.to_le_bytes());
    }

    /// An opcode, with its result and then up to three operands.
    pub fn emit(&mut self, code: u32, registers: impl IntoIterator<Item = u8>) {
        let fields = registers.into_iter().zip([0, 5, 16, 10]);
        self.word(fields.fold(code, |word, (number, shift)| word | u32::from(number) << shift));
    }

    /// An operation that is in the table of [`codes`].
    pub fn tabled(&mut self, op: Op, ty: Ty, out: u8, operands: &[u8]) {
        let Some(sequence) = codes::sequence(op, ty) else {
            self.failure.get_or_insert_with(|| format!("{op:?} on {ty:?}"));
            return;
        };
        for (position, &code) in sequence.iter().enumerate() {
            let to = if position + 1 == sequence.len() { out } else { SCRATCH };
            match operands {
                _ if position > 0 => self.emit(code, [to, SCRATCH]),
                &[a, b] if codes::is_reversed(op) => self.emit(code, [to, b, a]),
                _ => self.emit(code, [to].into_iter().chain(operands.iter().copied())),
            }
        }
    }

    /// A branch whose distance is filled in at the end.
    fn emit_jump(&mut self, code: u32, label: usize) {
        self.jumps.push((self.bytes.len(), label));
        self.word(code);
    }
}

impl Assembler for Encoder {
    fn instruction(&mut self, inst: &Inst<Place>) {
        // An instruction with no result never looks at this.
        let out = inst.out.map_or(ZERO, number);
        match inst.op {
            Op::Load(at) => self.load(inst, out, at),
            Op::LoadSplat(at) => self.load_splat(inst, out, at),
            Op::Store(at) => self.store(inst, at),
            Op::Prefetch(at) => self.prefetch(inst, at),
            Op::FetchAdd | Op::CompareExchange => self.atomic(inst, out),
            Op::Compare(_) => self.general(inst, out),
            _ if inst.ty.is_vector || inst.ty.lane.is_float() => self.vector(inst, out),
            _ => self.general(inst, out),
        }
    }

    fn copy(&mut self, kind: Kind, to: Place, from: Place) {
        let ty = match kind {
            Kind::Integer => Ty::U64,
            Kind::Float => Ty::scalar(Scalar::F64),
            Kind::Vector | Kind::Mask => Ty::vector(Scalar::U32),
        };
        match (to, from) {
            _ if to == from => {}
            (Place::Frame(offset), Place::General(_) | Place::Vector(_) | Place::Immediate(0)) => {
                self.spill(ty, number(from), offset);
            }
            (Place::Frame(_), _) => {
                self.copy(kind, self.scratch(kind), from);
                self.copy(kind, to, self.scratch(kind));
            }
            (_, Place::Frame(offset)) => self.reload(ty, number(to), offset),
            (_, Place::Constant(offset)) => self.load_constant(ty, number(to), offset),
            (_, Place::Immediate(bits)) => self.set(number(to), bits),
            (_, Place::General(from)) => self.move_general(number(to), from),
            _ => self.move_vector(number(to), number(from)),
        }
    }

    fn scratch(&self, kind: Kind) -> Place {
        if kind == Kind::Integer { Place::General(SCRATCH) } else { Place::Vector(SCRATCH) }
    }

    fn bind(&mut self, label: usize) {
        self.labels[label] = Some(self.bytes.len());
    }

    fn jump(&mut self, label: usize) {
        self.emit_jump(JUMP, label);
    }

    fn branch(&mut self, test: &Inst<Place>, outcome: bool, label: usize) {
        if self.is_long {
            let skip = self.conditional(test, !outcome);
            self.word(skip | near(2));
            self.jump(label);
        } else {
            let code = self.conditional(test, outcome);
            self.emit_jump(code, label);
        }
    }

    fn leave(&mut self) {
        self.move_kept(true);
        self.word(0xA8CA_7BFD); // ldp x29, x30, [sp], #160
        self.word(0xD65F_03C0); // ret
    }

    fn finish(self: Box<Self>) -> Result<(Vec<u8>, String)> {
        let Self { mut bytes, listed_from, labels, jumps, failure, .. } = *self;
        if let Some(failure) = failure {
            return Err(Error::Encoding(failure));
        }
        for &(at, label) in &jumps {
            let word = bytes[at..].first_chunk_mut().expect("a branch is a word");
            let code = u32::from_le_bytes(*word);
            let (bits, shift) = if code == JUMP { (26, 0) } else { (19, 5) };
            let distance = (labels[label].expect("a label is bound") as i64 - at as i64) / 4;
            if distance.abs() >= 1 << (bits - 1) {
                return Err(Error::Encoding(format!("a branch over {distance} instructions")));
            }
            *word = (code | (distance as u32 & ((1 << bits) - 1)) << shift).to_le_bytes();
        }
        let text = listed_from.map(|start| listing::text(&bytes, start, &labels, &jumps));
        Ok((bytes, text.unwrap_or_default()))
    }
}
