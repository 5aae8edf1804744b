//! What the generator asks of an instruction set.

use crate::Result;
use crate::machine::{Inst, Kind, Op, Ty};

/// Where an operand is, once registers have been allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    General(u8),
    /// Also holds a scalar float.
    Vector(u8),
    Mask(u8),
    /// This many bytes above the frame's address: a multiple of 8, or for a vector of its size.
    Frame(u32),
    /// This many bytes into the constants, which start the routine's first page. A vector is
    /// aligned to its size. Anything else has 16 aligned bytes.
    Constant(u32),
    /// The bits of a scalar integer.
    Immediate(u64),
}

impl Place {
    #[cfg(target_arch = "x86_64")]
    pub fn is_register(self) -> bool {
        matches!(self, Self::General(_) | Self::Vector(_) | Self::Mask(_))
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Self::Frame(_) | Self::Constant(_))
    }
}

pub trait Target: Sync {
    fn vector_bytes(&self) -> usize;

    /// If not, a mask is a vector whose lanes are all zeros or all ones.
    fn has_mask_registers(&self) -> bool;

    /// Whether the indices of [`Op::Permute`] count bytes, and not 32-bit lanes.
    fn permutes_bytes(&self) -> bool;

    /// A bit for each general, vector and mask register that may be allocated. A call changes all.
    fn registers(&self) -> [u32; 3];

    /// The general register that holds the frame's address.
    fn frame(&self) -> u8;

    /// Whether the target has an optional instruction. The [`Builder`](crate::machine::Builder)
    /// composes those that are missing.
    fn has(&self, op: Op, ty: Ty) -> bool;

    /// Whether an addressing mode can hold this offset, with or without an index. Every target
    /// must allow 0, and without an index 0 to 255.
    fn reaches(&self, offset: i64, is_indexed: bool) -> bool;

    /// Whether an operand can be in a `place` that is no register. At most one is ever in memory.
    fn accepts(&self, op: Op, ty: Ty, position: usize, place: Place) -> bool;

    /// Starts the code of a routine, after its `constants`. There are this many `labels`, and at
    /// most this many `steps` will follow. `lists` asks for an assembly listing too.
    fn assembler(
        &self,
        constants: Vec<u8>,
        labels: usize,
        steps: usize,
        lists: bool,
    ) -> Box<dyn Assembler>;
}

/// Encodes instructions. A result may share its register with any operand, except in a gather.
pub trait Assembler {
    fn instruction(&mut self, inst: &Inst<Place>);

    /// Copies between any two places. `to` may be [`scratch`](Self::scratch).
    fn copy(&mut self, kind: Kind, to: Place, from: Place);

    /// A register that is never allocated. Only a copy to memory from no register changes it.
    fn scratch(&self, kind: Kind) -> Place;

    fn bind(&mut self, label: usize);

    fn jump(&mut self, label: usize);

    /// Jumps if an [`Op::Compare`] comes out as `outcome`.
    fn branch(&mut self, test: &Inst<Place>, outcome: bool, label: usize);

    fn leave(&mut self);

    /// Gives the constants followed by the code, and if it `lists`, the code as text.
    fn finish(self: Box<Self>) -> Result<(Vec<u8>, String)>;
}
