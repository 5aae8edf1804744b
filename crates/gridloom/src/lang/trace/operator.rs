//! Operators, which are built in for scalars and come from `#[device_fn] impl`s for structs.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::literal::constant;
use super::num::Num;
use super::place;
use super::pointer::Bounds;
use super::val::{Id, TypeOf};
use crate::lang::View;
use crate::lang::element::Primitive;

/// The twin of the standard trait that `O` names, with `R` on the right.
#[diagnostic::on_unimplemented(
    message = "a device cannot do this with a `{Self}`",
    label = "its `impl` is not available on a device",
    note = "put `#[device_fn]` on the `impl`, or above the `#[derive(..)]` that writes it",
    note = "a generic type needs the bound `Number`, `Real`, `Integer` or `Float`"
)]
pub trait Operator<O, R: ?Sized = Self> {
    /// Traces it. The first operand of a compound assignment or an index is a reference, and so is
    /// the result of an index.
    fn trace(operands: &[Id]) -> Id;
}

/// An operator as it is for scalars.
pub trait Builtin {
    /// Traces it.
    fn trace(operands: &[Id]) -> Id;
}

/// An operator that is no comparison, and so also takes a reference to a scalar on its left.
pub trait Calculation: Builtin {}

/// A scalar, or a reference to one.
pub trait ScalarOperand {}

macro_rules! scalars {
    ($($rust:ty)*) => {$(
        impl ScalarOperand for $rust {}
        impl ScalarOperand for &$rust {}

        #[diagnostic::do_not_recommend]
        impl<O: Builtin, R: ScalarOperand> Operator<O, R> for $rust {
            fn trace(operands: &[Id]) -> Id {
                O::trace(operands)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<O: Calculation, R: ScalarOperand> Operator<O, R> for &$rust {
            fn trace(operands: &[Id]) -> Id {
                O::trace(operands)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<R: Primitive> Operator<op::From, R> for $rust {
            fn trace(operands: &[Id]) -> Id {
                Id::of(operands[0].num().cast(Self::SCALAR))
            }
        }

        #[diagnostic::do_not_recommend]
        impl Operator<op::Default> for $rust {
            fn trace(_: &[Id]) -> Id {
                constant(Self::default()).0
            }
        }
    )*};
}

scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

/// Implements an operator as that of other types.
macro_rules! forward {
    ($Operator:ident [$($generics:tt)*] $Left:ty, $Right:ty => $InnerLeft:ty, $InnerRight:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<op::$Operator, $Right> for $Left
        where
            $InnerLeft: Operator<op::$Operator, $InnerRight>,
        {
            fn trace(operands: &[Id]) -> Id {
                <$InnerLeft>::trace(operands)
            }
        }
    };
}

macro_rules! comparisons {
    ($($Operator:ident)*) => {$(
        forward!($Operator [A: ?Sized, B: ?Sized] &A, &B => A, B);
        forward!($Operator [A: ?Sized, B: ?Sized] &A, &mut B => A, B);
        forward!($Operator [A: ?Sized, B: ?Sized] &mut A, &B => A, B);
        forward!($Operator [A: ?Sized, B: ?Sized] &mut A, &mut B => A, B);
    )*};
}

comparisons!(Eq Ne Lt Le Gt Ge);
forward!(Eq [T, const N: usize] [T], [T; N] => [T], [T]);
forward!(Ne [T, const N: usize] [T], [T; N] => [T], [T]);

macro_rules! indices {
    ($($Operator:ident)*) => {$(
        forward!($Operator [A: ?Sized, I] &A, I => A, I);
        forward!($Operator [A: ?Sized, I] &mut A, I => A, I);
        forward!($Operator [T, I, const N: usize] [T; N], I => [T], I);
        indices!(@built_in $Operator [T, const N: usize] View<T, N>: [usize; N]);
        indices!(@built_in $Operator [T] [T]: usize, Range<usize>, RangeInclusive<usize>,
            RangeFrom<usize>, RangeTo<usize>, RangeToInclusive<usize>, RangeFull);
    )*};
    (@built_in $Operator:ident $generics:tt $Base:ty: $($Index:ty),*) => {
        $(indices!(@one $Operator $generics $Base, $Index);)*
    };
    (@one $Operator:ident [$($generics:tt)*] $Base:ty, $Index:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<op::$Operator, $Index> for $Base {
            fn trace(operands: &[Id]) -> Id {
                built_in_index(operands)
            }
        }
    };
}

indices!(Index IndexMut);

fn built_in_index(operands: &[Id]) -> Id {
    Id::of(place::index(&operands[0].term(), &operands[1].term(), Bounds::usual()).reference())
}

/// A place that is only read, and so is indexed by `Index`.
pub const READ: TypeOf<op::Index> = TypeOf::INFERRED;
/// A place that may be written, and so is indexed by `IndexMut`.
pub const WRITE: TypeOf<op::IndexMut> = TypeOf::INFERRED;

/// Compiles only if both are the same function.
pub fn is_the_standard_trait<F>(_: &F, _: &F) {}

/// The value of an operand that may be a reference.
pub(in crate::lang) fn by_value(operand: Id) -> Id {
    Id::of(operand.term().target().read())
}

/// `a / b`, with Rust's checks.
pub(in crate::lang) fn divide(a: Num, b: Num) -> Num {
    check_division(a, b, "attempt to divide by zero", "attempt to divide with overflow");
    a / b
}

/// `a % b`, with Rust's checks.
pub(in crate::lang) fn remainder(a: Num, b: Num) -> Num {
    let by_zero = "attempt to calculate the remainder with a divisor of zero";
    check_division(a, b, by_zero, "attempt to calculate the remainder with overflow");
    a % b
}

fn check_division(a: Num, b: Num, by_zero: &str, overflow: &str) {
    if a.scalar().is_integer() {
        b.differs(0).require(by_zero);
    }
    if a.scalar().is_signed() {
        (b.differs(-1) | a.differs(a.lowest())).require(overflow);
    }
}

/// A compound assignment, given the plain operator.
pub(in crate::lang) fn update(operands: &[Id], apply: fn(&[Id]) -> Id) -> Id {
    let place = operands[0].term().target();
    place.assign(&apply(&[Id::of(place.read()), operands[1]]).term());
    Id::of(())
}

/// The names of the operators, which are those of their standard traits or methods.
pub mod op {
    use super::{Builtin, Calculation, Id, Num, divide, remainder, update};

    macro_rules! builtins {
        ($($name:ident $(, $assign:ident)?: |$($operand:ident),*| $result:expr;)*) => {$(
            #[doc = concat!("`", stringify!($name), "`.")]
            pub struct $name;

            impl Builtin for $name {
                fn trace(operands: &[Id]) -> Id {
                    let mut operands = operands.iter().map(|operand| operand.num());
                    $(let $operand = operands.next().unwrap_or(Num::Never);)*
                    Id::of($result)
                }
            }

            $(
                #[doc = concat!("`", stringify!($assign), "`.")]
                pub struct $assign;

                impl Builtin for $assign {
                    fn trace(operands: &[Id]) -> Id {
                        update(operands, $name::trace)
                    }
                }
            )?
        )*};
    }

    builtins! {
        Add, AddAssign: |a, b| a + b;
        Sub, SubAssign: |a, b| a - b;
        Mul, MulAssign: |a, b| a * b;
        Div, DivAssign: |a, b| divide(a, b);
        Rem, RemAssign: |a, b| remainder(a, b);
        BitAnd, BitAndAssign: |a, b| a & b;
        BitOr, BitOrAssign: |a, b| a | b;
        BitXor, BitXorAssign: |a, b| a ^ b;
        Shl, ShlAssign: |a, b| a << b;
        Shr, ShrAssign: |a, b| a >> b;
        Neg: |a| -a;
        Not: |a| !a;
        Eq: |a, b| a.equals(b);
        Ne: |a, b| a.differs(b);
        Lt: |a, b| a.lt(b);
        Le: |a, b| a.le(b);
        Gt: |a, b| a.gt(b);
        Ge: |a, b| a.ge(b);
    }

    macro_rules! calculations {
        ($($name:ident)*) => {
            $(impl Calculation for $name {})*
        };
    }

    calculations!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not);

    /// `From`.
    pub struct From;
    /// `TryFrom`.
    pub struct TryFrom;
    /// `Default`.
    pub struct Default;
    /// `Index`.
    pub struct Index;
    /// `IndexMut`.
    pub struct IndexMut;
}
