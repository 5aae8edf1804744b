//! Machine code before register allocation: blocks of instructions in SSA form.
//!
//! Each instruction is one that the target has, give or take a move. The [`Builder`] composes
//! whatever else is asked of it, so that an instruction set is little more than a table.
//!
//! Registers hold integers of 32 or 64 bits. A narrower one is extended to 32 by its signedness,
//! and the upper half of a general register that holds 32 bits is zero. A scalar `bool` is 0 or 1,
//! and a vector of them is a mask.

mod arithmetic;
mod builder;
mod constants;
mod convert;
mod divide;
mod floats;
mod lanes;
mod logic;
mod memory;
mod print;
pub mod tidy;

use gridloom_ir::{BinaryOp, CompareOp, Scalar, UnaryOp};
use smallvec::SmallVec;

pub use self::builder::{Builder, Label, Variable};
pub use self::memory::Pointer;

/// A virtual register, which is assigned once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

/// The registers that hold the lanes of one value, the lowest first.
pub type Parts = SmallVec<[Reg; 4]>;

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer,
    /// The lowest lane of a vector register. A vector whose lanes are equal also serves as one.
    Float,
    Vector,
    /// Only where masks have registers of their own. Elsewhere they are vectors.
    Mask,
}

/// Where a register's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// An instruction, or a parameter of a block.
    Computed,
    /// Any value will do.
    Undefined,
    /// The address of the frame.
    Frame,
    /// This word of the frame, which the caller has filled.
    Input(u32),
    /// A scalar, or the pattern of every 64 bits of a vector.
    Bits(u64),
    /// The bytes of a vector whose lanes differ.
    Bytes(Box<[u8]>),
}

/// The type that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub lane: Scalar,
    pub is_vector: bool,
}

impl Ty {
    pub const U32: Self = Self::scalar(Scalar::U32);
    pub const U64: Self = Self::scalar(Scalar::U64);
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const MASK: Self = Self::vector(Scalar::Bool);

    pub const fn scalar(lane: Scalar) -> Self {
        Self { lane, is_vector: false }
    }

    pub const fn vector(lane: Scalar) -> Self {
        Self { lane, is_vector: true }
    }

    /// The same shape, of another type.
    pub fn of(self, lane: Scalar) -> Self {
        Self { lane, ..self }
    }

    /// The type that registers hold this one as.
    pub fn word(self) -> Self {
        match self.lane {
            Scalar::I8 | Scalar::I16 => self.of(Scalar::I32),
            Scalar::U8 | Scalar::U16 => self.of(Scalar::U32),
            _ => self,
        }
    }

    pub fn unsigned(self) -> Self {
        self.of(self.lane.unsigned())
    }

    pub fn signed(self) -> Self {
        self.of(if self.is_wide() { Scalar::I64 } else { Scalar::I32 })
    }

    /// Whether its lanes have 64 bits.
    pub fn is_wide(self) -> bool {
        self.lane.size() == 8
    }
}

/// How an access finds its address from its last operands: a base, and perhaps an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Addressing {
    pub offset: i32,
    /// If there is an index, how far it is shifted left.
    pub shift: Option<u8>,
}

/// What an instruction does. Operands have the instruction's type unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A root, a rounding, a count of bits or a half conversion.
    Unary(UnaryOp),
    /// A divisor is not zero, and the amounts of a vector's shift are below its lanes' width.
    Binary(BinaryOp),
    ShiftLeft(u8),
    ShiftRight(u8),
    RotateLeft(u8),
    /// `!a & b`.
    AndNot,
    /// `if a < b { a } else { b }`, on floats.
    Lesser,
    /// `if a > b { a } else { b }`, on floats.
    Greater,
    /// The 64-bit products of the lanes' unsigned lower halves.
    MulLowHalves,
    MulAdd,
    /// `a + (b << shift)`, on 64-bit scalars.
    AddScaled(u8),
    /// Compares scalars, and gives 0 or 1.
    Compare(CompareOp),
    /// Compares its first two operands, and gives the third or else the fourth: scalar integers.
    Choose(CompareOp),
    /// Compares vectors or scalar floats, and gives a mask of lanes as wide as theirs.
    Mask(CompareOp),
    /// `if mask { a } else { b }`, in each lane.
    Blend,
    /// A general register with a bit for each 32-bit lane of a mask.
    MaskBits,
    /// A general register with the sum of the lanes.
    SumLanes,
    /// To another type, truncating. A float must be in range. Where the sizes differ, the narrower
    /// lanes are the lower half of their register.
    Convert(Scalar),
    /// The bits of a scalar integer as a float, or of a float as an integer.
    Transfer,
    /// A scalar in every lane.
    Splat,
    /// The upper half of a register, as a lower half.
    UpperHalf,
    /// The lower halves of two registers.
    Join,
    /// Picks 32-bit lanes of the first operand, by a vector of indices.
    Permute,
    /// Narrow types are extended as they are loaded, and truncated as they are stored.
    Load(Addressing),
    /// Loads a scalar into every lane.
    LoadSplat(Addressing),
    /// Takes the value first.
    Store(Addressing),
    /// Takes the mask first, and gives zero outside it.
    MaskedLoad(Addressing),
    /// Takes the value and then the mask.
    MaskedStore(Addressing),
    /// As `MaskedLoad`, with a vector of signed 32-bit indices.
    Gather(Addressing),
    /// Likewise as `MaskedStore`. The highest lane writes last.
    Scatter(Addressing),
    /// Starts to bring an address into the cache. It need not be valid.
    Prefetch(Addressing),
    /// Takes the addend and an address, and gives what was there.
    FetchAdd,
    /// Takes the expected value, the new one and an address, and gives what was there.
    CompareExchange,
    /// Calls the first operand, which is [`HELPER`](crate::runtime::HELPER), with the other two.
    Call,
}

impl Op {
    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(_)
                | MaskedStore(_)
                | Scatter(_)
                | Prefetch(_)
                | FetchAdd
                | CompareExchange
                | Call
        )
    }

    /// Whether its first two operands may change places.
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Self::Binary(Add | Mul | And | Or | Xor) | Self::MulLowHalves | Self::MulAdd)
    }
}

/// An instruction on virtual registers, or after allocation on [`Place`](crate::target::Place)s.
#[derive(Clone, Debug)]
pub struct Inst<R = Reg> {
    pub op: Op,
    pub ty: Ty,
    pub out: Option<R>,
    pub args: SmallVec<[R; 4]>,
}

/// A way to a block, with the values of its parameters.
#[derive(Clone, Debug)]
pub struct Edge {
    pub to: usize,
    pub args: Vec<Reg>,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    /// An [`Op::Compare`] with no result. If it holds, the first edge is taken, or else the second.
    pub test: Option<Inst>,
    /// With none, the function returns.
    pub edges: SmallVec<[Edge; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Reg>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Whether it seldom runs, and so should cost the other blocks nothing.
    pub is_cold: bool,
    /// If it heads a loop, the last block of that.
    pub loop_end: Option<usize>,
}

/// Its blocks are in an order in which only the edges to a loop's head go back.
#[derive(Default)]
pub struct Function {
    pub blocks: Vec<Block>,
    /// For each register.
    pub kinds: Vec<Kind>,
    /// For each register.
    pub sources: Vec<Source>,
    /// The words at the frame's address that hold inputs.
    pub inputs: u32,
    /// The bytes below the frame's address that hold arrays.
    pub array_bytes: usize,
}

impl Function {
    pub fn kind(&self, reg: Reg) -> Kind {
        self.kinds[reg.0 as usize]
    }

    pub fn source(&self, reg: Reg) -> &Source {
        &self.sources[reg.0 as usize]
    }
}
