//! The names of operations. Each means what the Rust operator or method of that name means.

use crate::{Constant, Scalar};

/// An operation whose result has the type of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum UnaryOp {
    /// Wraps on integers, unsigned ones too.
    Neg,
    /// Integers and `bool`.
    Not,
    /// Floats and signed integers; wraps.
    Abs,
    // Integers only.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// From a `u32` that holds an `f16`'s bits, and zeros above them, to the bits of the `f32`.
    /// A NaN becomes quiet and keeps its payload.
    HalfToSingle,
    /// From a `u32` that holds an `f32`'s bits to those of the nearest `f16`, with ties to even, and
    /// zeros above them. A NaN becomes quiet and keeps the top of its payload.
    SingleToHalf,
    // Floats only, exact.
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Ties go away from zero.
    Round,
    RoundTiesEven,
    // Floats only, within a bound in ULP.
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Gamma,
    LnGamma,
}

/// An operation whose two operands and result all have one type. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product, for `u32` and `u64`.
    MulHigh,
    /// Integer division by zero and `MIN / -1` give zero.
    Div,
    /// Gives zero wherever [`Div`](Self::Div) does so by rule.
    Rem,
    // Integers and `bool`.
    And,
    Or,
    Xor,
    /// The amount is taken modulo the width.
    Shl,
    /// Arithmetic on signed types. The amount is taken modulo the width.
    Shr,
    /// Ignores a NaN operand. Either zero may come of `0.0` and `-0.0`.
    Min,
    /// As [`Min`](Self::Min).
    Max,
    // Floats only.
    /// As [`Min`](Self::Min), but a NaN operand gives NaN.
    Minimum,
    /// As [`Max`](Self::Max), but a NaN operand gives NaN.
    Maximum,
    CopySign,
    Pow,
    Atan2,
    Hypot,
}

impl BinaryOp {
    /// The total of no values, for the operator of a [`Collective`].
    pub fn identity(self, scalar: Scalar) -> Constant {
        match self {
            Self::Mul => Constant::of(scalar, 1),
            Self::Min | Self::Minimum => Constant::highest(scalar),
            Self::Max | Self::Maximum => Constant::lowest(scalar),
            Self::And => Constant::from_bits(scalar, u64::MAX),
            _ => Constant::of(scalar, 0),
        }
    }
}

/// A comparison of two values of one type. Only `Ne` holds for a NaN; `false < true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
}

/// A relaxed atomic operation on a 32- or 64-bit integer. Each gives the value that was there.
///
/// Source kernels may also apply `Load`, `Swap`, `Add`, `Sub`, `Min` and `Max` to floats. Lowering
/// keeps those only for a back end with native float atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AtomicOp {
    /// Ignores its operand.
    Load,
    /// Also serves as a store.
    Swap,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The items that take part in a [`Collective`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The whole group.
    Group,
    /// Each sub-group.
    Subgroup,
}

/// How items combine a value each, in the row-major order of their local ids.
///
/// The operator is `Add`, `Mul`, `Min`, `Max`, `Minimum`, `Maximum`, `And` or `Or`. The shape of
/// the tree is unspecified, but the same on every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// Every item gets the total.
    Reduce(BinaryOp),
    /// Each item gets the total up to and including itself.
    InclusiveScan(BinaryOp),
    /// Each item gets the total before itself; the first gets the operator's identity.
    ExclusiveScan(BinaryOp),
}

impl Collective {
    /// What combines two values.
    pub fn operator(self) -> BinaryOp {
        let (Self::Reduce(op) | Self::InclusiveScan(op) | Self::ExclusiveScan(op)) = self;
        op
    }
}

/// What a source kernel can ask of one row-major axis of its grid. Each is a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GridQuery {
    /// `Offset + GroupId * LocalSize + LocalId`.
    GlobalId,
    /// The position within the group.
    LocalId,
    /// The group's position, counted from zero whatever the offset.
    GroupId,
    /// The group's extent.
    LocalSize,
    /// The number of groups.
    GroupCount,
    /// The extent that was asked for, without padding.
    Range,
    /// The first global id.
    Offset,
}

/// What a lowered kernel can ask of one dimension of its native launch. Each is a `u64`.
///
/// Dimension 0 is the fastest, as in OpenCL and CUDA. A native launch has no offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum NativeQuery {
    /// `GroupId * LocalSize + LocalId`.
    GlobalId,
    LocalId,
    GroupId,
    LocalSize,
    GroupCount,
}

/// What a source kernel can ask about sub-groups. Each is a `u64`.
///
/// A sub-group is a run of items that are consecutive in the row-major order of local ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupQuery {
    /// The item's position in its sub-group.
    LaneId,
    /// The sub-group's position in its group.
    Id,
    /// The number of items in this sub-group, which is less than the width in a partial one.
    Size,
    /// The number of sub-groups in the group.
    Count,
}
