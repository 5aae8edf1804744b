//! Operators, which are built in for scalars and come from `#[device_fn] impl`s for structs.

use super::num::Num;
use super::term::Term;
use super::tracer::locate;
use super::val::{Id, Val};
use crate::lang::element::Primitive;

/// The twin of the standard trait that `O` names, with `R` on the right.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` cannot run on a device",
    note = "put `#[device_fn]` on its `impl`; a generic type needs `Number`, `Real`, `Integer` or `Float`"
)]
pub trait Operator<O, R = Self> {
    /// Traces it. The first operand of a compound assignment is a reference.
    fn trace(operands: &[Id]) -> Id;
}

/// An operator as it is for scalars.
pub trait Builtin {
    /// Traces it.
    fn trace(operands: &[Id]) -> Id;
}

#[diagnostic::do_not_recommend]
impl<O: Builtin, A: Primitive, R: Primitive> Operator<O, R> for A {
    fn trace(operands: &[Id]) -> Id {
        O::trace(operands)
    }
}

#[diagnostic::do_not_recommend]
impl<A: Primitive, R: Primitive> Operator<op::From, R> for A {
    fn trace(operands: &[Id]) -> Id {
        Id::of(operands[0].num().cast(A::SCALAR))
    }
}

impl<A> Val<A> {
    /// `-self` or `!self`.
    #[track_caller]
    pub fn unary<O>(self, _: O) -> Id
    where
        A: Operator<O>,
    {
        locate();
        A::trace(&[self.0])
    }

    /// `self + other`, or another binary operator.
    #[track_caller]
    pub fn binary<O, R>(self, _: O, other: Val<R>) -> Id
    where
        A: Operator<O, R>,
    {
        locate();
        A::trace(&[self.0, other.0])
    }

    /// `self += other`, or another compound assignment.
    #[track_caller]
    pub fn update<O, R>(self, _: O, other: Val<R>) -> Id
    where
        A: Operator<O, R>,
    {
        A::trace(&[self.unique().0, other.0])
    }
}

/// Compiles only if both are the same function.
pub fn is_the_standard_trait<F>(_: &F, _: &F) {}

/// `(start..end).contains(item)`, or the same with `..=`.
pub fn contains<T>(start: Val<T>, end: Val<T>, item: Val<&T>, inclusive: bool) -> Val<bool>
where
    T: Operator<op::Lt> + Operator<op::Le>,
{
    let item: Val<T> = item.0.pattern_target().val();
    let below = if inclusive { item.binary(op::Le, end) } else { item.binary(op::Lt, end) };
    start.binary(op::Le, item).val::<bool>().and(below.val())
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
    let place: Term = operands[0].term().target().clone();
    place.assign(&apply(&[Id::of(place.read()), operands[1]]).term());
    Id::of(())
}

/// The names of the operators, which are those of their standard traits or methods.
pub mod op {
    use super::{Builtin, Id, Num, divide, remainder, update};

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

    /// `From`.
    pub struct From;
}
