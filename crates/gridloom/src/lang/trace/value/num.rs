//! A scalar being traced, with operators that append to the kernel.

use std::{array, ops};

use gridloom_ir::{
    BinaryOp, CompareOp, Constant, Op, Scalar, SiteId, SiteKind, Stmt, UnaryOp, Value, evaluate,
};

use crate::lang::trace::tracer::{self, build};

/// A scalar. Constants are folded as they meet, since they decide which arrays stay in registers,
/// which loops unroll, and whether a kernel needs `f64` at all.
#[derive(Clone, Copy, PartialEq)]
pub enum Num {
    Known(Constant),
    Value(Value),
    /// What is left after a jump, a certain fault or a mistake. Work on it vanishes.
    Never,
}

/// The right side of an operator: a [`Num`], or a literal that takes the left side's type.
pub trait Rhs {
    fn beside(self, left: Num) -> Num;
}

impl Rhs for Num {
    fn beside(self, _: Num) -> Num {
        self
    }
}

impl Rhs for i128 {
    fn beside(self, left: Num) -> Num {
        Constant::of(left.scalar(), self).into()
    }
}

impl<T: Into<Constant>> From<T> for Num {
    fn from(constant: T) -> Self {
        Self::Known(constant.into())
    }
}

impl Num {
    /// The result of `op` on the values of `operands`.
    pub fn define<const N: usize>(
        scalar: Scalar,
        operands: [Self; N],
        op: impl Fn([Value; N]) -> Op,
    ) -> Self {
        let positions = array::from_fn(|position| Value(position as u32));
        if operands.iter().all(|operand| operand.known().is_some())
            && let Some(folded) =
                evaluate(scalar, op(positions), |at| operands[at.0 as usize].known())
        {
            return folded.into();
        }
        let Some(op) = Self::values(operands).map(op) else { return Self::Never };
        Self::Value(build(|builder| builder.define(scalar, op)))
    }

    /// A length or a group size.
    pub fn size(op: Op) -> Self {
        tracer::with(|tracer| {
            let value = tracer.builder.define(Scalar::U64, op);
            tracer.sizes.insert(value);
            Self::Value(value)
        })
    }

    /// The values of all of `nums`, unless one is `Never`.
    pub fn values<const N: usize>(nums: [Self; N]) -> Option<[Value; N]> {
        let mut values = [Value(0); N];
        for (value, num) in values.iter_mut().zip(nums) {
            *value = num.value()?;
        }
        Some(values)
    }

    pub fn value(self) -> Option<Value> {
        match self {
            Self::Known(constant) => Some(build(|builder| builder.constant(constant))),
            Self::Value(value) => Some(value),
            Self::Never => None,
        }
    }

    /// The type. `Never` has whichever serves.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Known(constant) => constant.scalar(),
            Self::Value(value) => build(|builder| builder.type_of(value)),
            Self::Never => Scalar::U64,
        }
    }

    pub fn known(self) -> Option<Constant> {
        if let Self::Known(constant) = self { Some(constant) } else { None }
    }

    /// The value of a constant integer or `bool`.
    pub fn integer(self) -> Option<i128> {
        self.known()?.as_integer()
    }

    /// `number` in this one's type.
    pub fn like(self, number: i128) -> Self {
        number.beside(self)
    }

    pub fn lowest(self) -> Self {
        Constant::lowest(self.scalar()).into()
    }

    pub fn highest(self) -> Self {
        Constant::highest(self.scalar()).into()
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        Self::define(self.scalar(), [self], |[a]| Op::Unary(op, a))
    }

    /// An operation with no check: see [`BinaryOp`] for what division by zero gives.
    pub fn binary(self, op: BinaryOp, other: impl Rhs) -> Self {
        let other = other.beside(self);
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            let identity = op == BinaryOp::And;
            for (a, b) in [(self, other), (other, self)] {
                if a == identity.into() {
                    return b;
                } else if a == (!identity).into() {
                    return a;
                }
            }
        }
        Self::define(self.scalar(), [self, other], |[a, b]| Op::Binary(op, a, b))
    }

    fn compare(self, op: CompareOp, other: Self) -> Self {
        Self::define(Scalar::Bool, [self, other], |[a, b]| Op::Compare(op, a, b))
    }

    pub fn equals(self, other: impl Rhs) -> Self {
        self.compare(CompareOp::Eq, other.beside(self))
    }

    pub fn differs(self, other: impl Rhs) -> Self {
        self.compare(CompareOp::Ne, other.beside(self))
    }

    pub fn lt(self, other: impl Rhs) -> Self {
        self.compare(CompareOp::Lt, other.beside(self))
    }

    pub fn le(self, other: impl Rhs) -> Self {
        self.compare(CompareOp::Le, other.beside(self))
    }

    pub fn gt(self, other: impl Rhs) -> Self {
        other.beside(self).lt(self)
    }

    pub fn ge(self, other: impl Rhs) -> Self {
        other.beside(self).le(self)
    }

    pub fn min(self, other: impl Rhs) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    pub fn select(self, a: Self, b: Self) -> Self {
        match self.integer() {
            Some(0) => b,
            Some(_) => a,
            None => Self::define(a.scalar(), [self, a, b], |[c, a, b]| Op::Select(c, a, b)),
        }
    }

    /// Rust's `as`.
    pub fn cast(self, to: Scalar) -> Self {
        if self.scalar() == to { self } else { Self::define(to, [self], |[a]| Op::Cast(a)) }
    }

    pub fn bitcast(self, to: Scalar) -> Self {
        if self.scalar() == to { self } else { Self::define(to, [self], |[a]| Op::Bitcast(a)) }
    }

    /// Faults at `site` unless this holds.
    pub fn check(self, site: SiteId, details: &[Self]) {
        if self != true.into()
            && let Some(holds) = self.value()
        {
            let details: Option<_> = details.iter().map(|detail| detail.value()).collect();
            tracer::push(Stmt::Check { holds, site, details: details.unwrap_or_default() });
        }
    }

    /// Faults with `message` unless this holds.
    pub fn assert(self, message: &str) {
        if self != true.into() {
            self.check(tracer::site(SiteKind::Assertion(message.to_owned())), &[]);
        }
    }

    /// A check that std would make, and that an unchecked kernel leaves out.
    pub fn require(self, message: &str) {
        if tracer::is_checked() {
            self.assert(message);
        }
    }
}

macro_rules! operators {
    ($($op:ident $method:ident => $ir:ident),*) => {$(
        impl<R: Rhs> ops::$op<R> for Num {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(BinaryOp::$ir, other.beside(self).cast(self.scalar()))
            }
        }
    )*};
}

operators!(
    Add add => Add, Sub sub => Sub, Mul mul => Mul, Div div => Div, Rem rem => Rem,
    BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor, Shl shl => Shl, Shr shr => Shr
);

impl ops::Neg for Num {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}

impl ops::Not for Num {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
