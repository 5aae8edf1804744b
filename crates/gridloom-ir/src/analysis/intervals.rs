//! Bounds on integers and `bool`s.

use crate::{BinaryOp, Constant, GridQuery, Kernel, Op, Scalar, SubgroupQuery, UnaryOp, Value};

/// The bound on every id, length and extent. The planner keeps grids within it.
pub const MAX_EXTENT: usize = isize::MAX as usize;

/// The bound on the items of a group. The planner keeps groups within it.
pub const MAX_GROUP: usize = 1 << 20;

/// The integers from `low` to `high`, both included. A `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Interval {
    /// From its ends.
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// One value.
    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// Every value of a type. Nothing is known of a float.
    pub fn all(scalar: Scalar) -> Self {
        let low = Constant::lowest(scalar).as_integer().unwrap_or(i128::MIN);
        Self::new(low, Constant::highest(scalar).as_integer().unwrap_or(i128::MAX))
    }

    pub(crate) fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether it has every value of another.
    pub fn includes(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The values in both, if there are any.
    pub(crate) fn intersect(self, other: Self) -> Option<Self> {
        let both = Self::new(self.low.max(other.low), self.high.min(other.high));
        (both.low <= both.high).then_some(both)
    }

    /// Bounds the result of an operation, given bounds on its operands.
    pub fn of(kernel: &Kernel, ty: Scalar, op: Op, of: impl Fn(Value) -> Self) -> Self {
        let all = Self::all(ty);
        let up_to = |high: usize| Some(Self::new(0, high as i128));
        let unwrapped = match op {
            _ if ty.is_float() => None,
            Op::Constant(constant) => constant.as_integer().map(Self::exactly),
            Op::Binary(op, a, b) => Self::binary(op, of(a), of(b), ty.bits()),
            Op::Unary(UnaryOp::Not, a) if ty == Scalar::Bool => {
                Some(Self::new(1 - of(a).high, 1 - of(a).low))
            }
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, _) => {
                up_to(ty.bits() as usize)
            }
            Op::Unary(UnaryOp::SingleToHalf, _) => up_to(u16::MAX.into()),
            Op::Select(_, a, b) => {
                Some(Self::new(of(a).low.min(of(b).low), of(a).high.max(of(b).high)))
            }
            Op::Cast(a) => Some(of(a)),
            Op::Grid(query, axis) => {
                let group = kernel.required_group.as_ref().and_then(|g| g.get(usize::from(axis)));
                let most = group.copied().unwrap_or(MAX_GROUP).max(1);
                match query {
                    GridQuery::LocalId => up_to(most - 1),
                    GridQuery::LocalSize if group.is_some() => Some(Self::exactly(most as i128)),
                    GridQuery::LocalSize => Some(Self::new(1, most as i128)),
                    _ => up_to(MAX_EXTENT),
                }
            }
            Op::Subgroup(SubgroupQuery::LaneId) => up_to(63),
            Op::Subgroup(SubgroupQuery::Size) => Some(Self::new(1, 64)),
            Op::Subgroup(SubgroupQuery::Id) => up_to(MAX_GROUP - 1),
            Op::Subgroup(SubgroupQuery::Count) => Some(Self::new(1, MAX_GROUP as i128)),
            _ => None,
        };
        // Whatever may wrap could be anything.
        unwrapped.filter(|&result| all.includes(result)).unwrap_or(all)
    }

    fn binary(op: BinaryOp, a: Self, b: Self, bits: u32) -> Option<Self> {
        let natural = a.low >= 0 && b.low >= 0;
        let shifts = natural && b.high < bits.into();
        let (low, high) = match op {
            BinaryOp::Add => (a.low + b.low, a.high + b.high),
            BinaryOp::Sub => (a.low - b.high, a.high - b.low),
            BinaryOp::Min => (a.low.min(b.low), a.high.min(b.high)),
            BinaryOp::Max => (a.low.max(b.low), a.high.max(b.high)),
            BinaryOp::Mul if natural => (a.low.checked_mul(b.low)?, a.high.checked_mul(b.high)?),
            BinaryOp::Div if natural && b.low > 0 => (a.low / b.high, a.high / b.low),
            BinaryOp::Div if natural => (0, a.high),
            BinaryOp::Rem if natural => (0, a.high.min((b.high - 1).max(0))),
            BinaryOp::And if natural => (0, a.high.min(b.high)),
            BinaryOp::And if b.low >= 0 => (0, b.high),
            BinaryOp::Or | BinaryOp::Xor if natural => {
                (0, (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            BinaryOp::Shl if shifts => (a.low << b.low, a.high << b.high),
            BinaryOp::Shr if shifts => (a.low >> b.high, a.high >> b.low),
            BinaryOp::Shr if a.low >= 0 => (0, a.high),
            _ => return None,
        };
        Some(Self::new(low, high))
    }
}
