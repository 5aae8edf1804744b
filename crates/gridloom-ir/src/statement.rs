//! The body of a kernel: structured statements over scalar values.

use smallvec::SmallVec;

use crate::{
    AtomicOp, BinaryOp, Collective, CompareOp, Constant, GridQuery, NativeQuery, ParamId, RegionId,
    Scalar, Scope, SiteId, SourceLine, SubgroupQuery, UnaryOp,
};

/// An immutable scalar: an index into [`Kernel::values`](crate::Kernel::values).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

/// The most bytes that one [`Stmt::LoadVector`] or [`Stmt::StoreVector`] moves.
pub const VECTOR_BYTES: usize = 16;

/// A mutable scalar of one item, zero until set: an index into
/// [`Kernel::variables`](crate::Kernel::variables).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);

/// Names a scope or a loop, uniquely within its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

/// Statements that run in order.
pub type Block = Vec<Stmt>;

/// Something that can be loaded from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A buffer, or local memory sized at launch.
    Param(ParamId),
    /// Memory that the kernel declares.
    Region(RegionId),
}

/// One scalar in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// Where it lies.
    pub memory: Memory,
    /// A `u32` or `u64` that counts **scalars of the accessed type** from the start of `memory`.
    pub index: Value,
    /// Where this is false nothing is touched: a store is skipped and a load gives zero.
    /// Everywhere else the index is in bounds.
    pub guard: Option<Value>,
    /// The source of the access, for the CPU device's checked mode.
    pub site: Option<SiteId>,
}

/// The right-hand side of a [`Stmt::Let`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A literal.
    Constant(Constant),
    /// The scalar at this byte offset in a [`ParamKind::Value`](crate::ParamKind::Value).
    Param(ParamId, usize),
    /// The current value of a variable.
    Get(Variable),
    /// See [`UnaryOp`].
    Unary(UnaryOp, Value),
    /// See [`BinaryOp`].
    Binary(BinaryOp, Value, Value),
    /// See [`CompareOp`].
    Compare(CompareOp, Value, Value),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Value, Value, Value),
    /// Source only: `a * b + c` on floats, rounded once or twice, whichever is faster.
    FastMulAdd(Value, Value, Value),
    /// `if condition { a } else { b }`, with both already computed.
    Select(Value, Value, Value),
    /// Rust's `as`, to the result's type. A `bool` casts to any number, and a number casts to
    /// `bool` as `!= 0`.
    Cast(Value),
    /// The same bits as the result's type, which has the same size and is not `bool`.
    Bitcast(Value),
    /// Reads a scalar of the result's type.
    Load(Address),
    /// Updates global or local memory with an operand.
    Atomic(AtomicOp, Address, Value),
    /// Atomically stores the second value if memory holds the first; gives what it held.
    CompareExchange(Address, Value, Value),
    /// Needs control flow that is uniform within the scope. A lowered kernel has these only for
    /// [`Scope::Group`], and only for a back end with native collectives.
    Collective(Scope, Collective, Value),
    /// The first value as held by the item at a `u64` row-major position in the group, which is
    /// uniform and is taken modulo the group's size. Lowered like [`Op::Collective`].
    Broadcast(Value, Value),
    /// The first value as held by the lane that a `u32` names. In a source kernel a lane that does
    /// not exist gives the caller's own value; in a lowered kernel the lane exists and the value is
    /// a `u32`. Every lane of the sub-group takes part.
    Shuffle(Value, Value),
    /// A `u64` with a bit for each lane of the sub-group whose `bool` is true.
    Ballot(Value),
    /// Source only. An axis that the grid lacks is refused at launch.
    Grid(GridQuery, u8),
    /// Source only: false for the items that pad a grid.
    InRange,
    /// Source only: a `u64` that counts the range's items in row-major order, and then the padding.
    ItemNumber,
    /// Source only.
    Subgroup(SubgroupQuery),
    /// Source only: the number of elements in a buffer or local parameter, as a `u64`.
    Len(ParamId),
    /// Source only: the extent of an axis of a buffer parameter that has a rank, as a `u64`.
    Dim(ParamId, u8),
    /// Lowered only. A dimension beyond the launch's rank has one group of one item.
    Native(NativeQuery, u8),
}

/// Part of a printed line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// The user's text, to be printed as it is.
    Text(String),
    /// A value, with the number of decimals if one was asked for.
    Value(Value, Option<u8>),
    /// A value as `{:?}` shows it.
    Debug(Value),
}

impl Piece {
    /// The value that it shows, if any.
    pub fn value(&self) -> Option<Value> {
        match *self {
            Self::Text(_) => None,
            Self::Value(value, _) | Self::Debug(value) => Some(value),
        }
    }

    /// Appends what Rust would print. `read` gives the value, if the piece has one.
    pub fn show(&self, output: &mut String, read: impl FnOnce(Value) -> Constant) {
        *output += &match *self {
            Self::Text(ref text) => return output.push_str(text),
            Self::Value(value, Some(decimals)) => format!("{:.*}", decimals.into(), read(value)),
            Self::Value(value, None) => read(value).to_string(),
            Self::Debug(value) => match read(value) {
                it if it.scalar() == Scalar::F32 => {
                    format!("{:?}", f32::from_bits(it.bits() as u32))
                }
                it if it.scalar() == Scalar::F64 => format!("{:?}", f64::from_bits(it.bits())),
                it => it.to_string(),
            },
        };
    }
}

/// One step of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Stmt {
    /// Defines a value.
    Let(Value, Op),
    /// Assigns a variable.
    Set(Variable, Value),
    /// Writes a scalar.
    Store(Address, Value),
    /// Defines 2, 4, 8 or 16 values of one type from consecutive scalars of a buffer, at most 16
    /// bytes in all. The index, with any window's offset added, is a multiple of their number.
    LoadVector(SmallVec<[Value; 4]>, Address),
    /// The counterpart of [`Stmt::LoadVector`].
    StoreVector(Address, SmallVec<[Value; 4]>),
    If {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    /// Runs once. Leaving one serves as `continue` and as `return`.
    Scope {
        label: Label,
        body: Block,
    },
    /// Repeats until a [`Stmt::Break`] leaves it.
    Loop {
        label: Label,
        body: Block,
    },
    /// Defines `counter` as `start`, `start + step`, ... while it is below `end`. All four have one
    /// integer type, `step` is positive, and no addition of it overflows.
    For {
        label: Label,
        counter: Value,
        start: Value,
        end: Value,
        step: Value,
        /// A hint to unroll the loop.
        unroll: bool,
        body: Block,
    },
    /// Leaves an enclosing scope or loop, at any depth. It is the last statement of its block.
    Break(Label),
    /// Waits for the whole group, and orders its local and global memory.
    Barrier,
    /// Source only: marks where the user wrote the barrier or collective that follows, so that a
    /// refusal can point at it.
    Mark(SourceLine),
    /// Source only: a fault unless `holds`. The details are `u64`s; [`SiteKind`](crate::SiteKind)
    /// says what they mean.
    Check {
        holds: Value,
        site: SiteId,
        details: SmallVec<[Value; 2]>,
    },
    /// Writes to standard output.
    Print(Vec<Piece>),
}

impl Address {
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut Value)) {
        visit(&mut self.index);
        self.guard.iter_mut().for_each(visit);
    }
}

impl Op {
    /// Calls `visit` on each value that the operation uses.
    pub fn visit_operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Constant(_)
            | Self::Param(..)
            | Self::Get(_)
            | Self::Grid(..)
            | Self::InRange
            | Self::ItemNumber
            | Self::Subgroup(_)
            | Self::Len(_)
            | Self::Dim(..)
            | Self::Native(..) => {}
            Self::Unary(_, a)
            | Self::Cast(a)
            | Self::Bitcast(a)
            | Self::Collective(_, _, a)
            | Self::Ballot(a) => visit(a),
            Self::Binary(_, a, b)
            | Self::Compare(_, a, b)
            | Self::Broadcast(a, b)
            | Self::Shuffle(a, b) => [a, b].into_iter().for_each(visit),
            Self::MulAdd(a, b, c) | Self::FastMulAdd(a, b, c) | Self::Select(a, b, c) => {
                [a, b, c].into_iter().for_each(visit)
            }
            Self::Load(address) => address.visit_operands(&mut visit),
            Self::Atomic(_, address, a) => {
                address.visit_operands(&mut visit);
                visit(a);
            }
            Self::CompareExchange(address, a, b) => {
                address.visit_operands(&mut visit);
                [a, b].into_iter().for_each(visit);
            }
        }
    }

    /// The values that the operation uses.
    pub fn operands(mut self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        self.visit_operands_mut(|value| operands.push(*value));
        operands
    }
}

impl Stmt {
    /// Calls `visit` on each value that the statement itself uses, not those of its blocks.
    pub fn visit_operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Let(_, op) => op.visit_operands_mut(visit),
            Self::Set(_, value) | Self::If { condition: value, .. } => visit(value),
            Self::Store(address, value) => {
                address.visit_operands(&mut visit);
                visit(value);
            }
            Self::LoadVector(_, address) => address.visit_operands(&mut visit),
            Self::StoreVector(address, values) => {
                address.visit_operands(&mut visit);
                values.iter_mut().for_each(visit);
            }
            Self::For { start, end, step, .. } => [start, end, step].into_iter().for_each(visit),
            Self::Check { holds, details, .. } => {
                visit(holds);
                details.iter_mut().for_each(visit);
            }
            Self::Print(pieces) => {
                for piece in pieces {
                    if let Piece::Value(value, _) | Piece::Debug(value) = piece {
                        visit(value);
                    }
                }
            }
            Self::Scope { .. }
            | Self::Loop { .. }
            | Self::Break(_)
            | Self::Barrier
            | Self::Mark(_) => {}
        }
    }

    /// The values that the statement itself uses, not those of its blocks.
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        match self {
            Self::If { condition, .. } => operands.push(*condition),
            Self::For { start, end, step, .. } => operands.extend([*start, *end, *step]),
            Self::Scope { .. } | Self::Loop { .. } => {}
            flat => flat.clone().visit_operands_mut(|value| operands.push(*value)),
        }
        operands
    }

    /// The blocks directly inside the statement.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Scope { body, .. } | Self::Loop { body, .. } | Self::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// The blocks directly inside the statement.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let blocks = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Scope { body, .. } | Self::Loop { body, .. } | Self::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

/// Calls `visit` on every statement of `block` at any depth, each before those inside it.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in block {
        visit(statement);
        statement.blocks().for_each(|inner| walk(inner, visit));
    }
}
