//! Numbers, and numbers with an order.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

use gridloom_ir::BinaryOp;
use gridloom_macros::built_in;

use super::cast::{Cast, Exact, Narrow, Widest};
use crate::lang::builtin;
use crate::lang::element::Element;
use crate::lang::standard::Compare;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Id, Operator, Twin, op, witness};

/// An integer, a float or a complex number: an element with `+`, `-`, `*`, `/` and `==`.
///
/// This trait is sealed, and so are those that build on it.
#[built_in]
pub trait Number:
    Element
    + Debug
    + Display
    + Default
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + Narrow
    + Convertible
    + Arithmetic
{
    /// The type of a sum or a product of many: `u64` or `i64` for integers.
    type Sum: Number<Sum = Self::Sum>;

    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Adding this changes no number, not even the sign of a zero.
    #[doc(hidden)]
    const NEGATIVE_ZERO: Self;

    /// `value as Self`, which is how generic code writes a constant: `T::of(0.5)`.
    #[inline]
    fn of<A: Cast>(value: A) -> Self {
        Self::narrow(A::widen(value))
    }
}

/// Conversion from any number, which may be complex.
#[built_in]
pub trait Convertible: Sized {
    /// As [`Number::of`]. A complex number becomes real by losing its imaginary part.
    fn converted<U: Number>(self) -> U;
}

#[built_in]
impl<T: Cast> Convertible for T {
    fn converted<U: Number>(self) -> U {
        U::of(self)
    }
}

/// Traces [`Convertible::converted`].
pub(in crate::lang) fn convert<A: Number, B: Number>(value: Term) -> Term {
    let twin = if false { witness::<A>().converted_on_device::<B>() } else { Twin::INFERRED };
    twin.call(&[Id::of(value)]).0.term()
}

/// The twins of a [`Number`]'s operators. `Neg` serves code that adds that bound.
#[built_in]
pub trait Arithmetic:
    Sized
    + Add<Output = Self>
    + Mul<Output = Self>
    + Operator<op::Add>
    + Operator<op::Sub>
    + Operator<op::Mul>
    + Operator<op::Div>
    + Operator<op::AddAssign>
    + Operator<op::SubAssign>
    + Operator<op::MulAssign>
    + Operator<op::DivAssign>
    + Operator<op::Neg>
    + Operator<op::Eq>
    + Operator<op::Ne>
    + Operator<op::Default>
{
    /// What a device computes in: `f32` for the half types, and otherwise the type itself.
    type Working: Number;

    /// `self + a * b` in a working type. A device fuses the two where that is faster.
    #[traced(builtin::add_product)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }
}

/// What a device computes a `T` in: `f32` for the half types, and otherwise `T` itself.
pub type Working<T> = <T as Arithmetic>::Working;

/// A [`Number`] with an order and `%`: an integer or a float.
///
/// It also has `min`, `max`, `clamp` and `abs`, as in std. An unsigned integer is its own `abs`.
/// The [`Sum`](Number::Sum) of a `Real` is a `Real`, and generic code needs no bound to say so.
#[built_in]
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a float")]
pub trait Real:
    Number<Sum: Ordered> + PartialOrd + Rem<Output = Self> + RemAssign + Cast + Ordered
{
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// The lesser of the two, or NaN if either is NaN.
    ///
    /// std has an unstable method of this name, so on a concrete float write `Real::minimum(a, b)`.
    fn minimum(self, other: Self) -> Self {
        self.real_minimum(other)
    }

    /// The greater of the two, or NaN if either is NaN. See [`minimum`](Self::minimum).
    fn maximum(self, other: Self) -> Self {
        self.real_maximum(other)
    }

    /// Whether this is NaN, which an integer never is.
    fn is_nan(self) -> bool {
        self.real_is_nan()
    }

    /// As [`f32::signum`] or [`i32::signum`].
    fn signum(self) -> Self {
        self.real_signum()
    }

    /// As [`f32::midpoint`] or [`i32::midpoint`].
    fn midpoint(self, other: Self) -> Self {
        self.real_midpoint(other)
    }

    /// As [`f32::div_euclid`] or [`i32::div_euclid`].
    #[track_caller]
    fn div_euclid(self, divisor: Self) -> Self {
        self.real_div_euclid(divisor)
    }

    /// As [`f32::rem_euclid`] or [`i32::rem_euclid`].
    #[track_caller]
    fn rem_euclid(self, divisor: Self) -> Self {
        self.real_rem_euclid(divisor)
    }

    /// `self as f64`.
    fn to_f64(self) -> f64 {
        f64::of(self)
    }
}

// `Real: Number<Sum: Real>` would be a cycle. This says the same, as a sum is its own `Sum`.
#[built_in]
#[diagnostic::do_not_recommend]
impl<T: Ordered<Sum: Ordered>> Real for T {
    const MIN: Self = T::REAL_MIN;
    const MAX: Self = T::REAL_MAX;
}

/// What each type supplies to be a [`Real`].
///
/// `min`, `max`, `clamp` and `abs` are only here: in the prelude, they would make `1.max(2)`
/// ambiguous. The other items are those of `Real`, renamed so that generic code finds just one.
#[allow(missing_docs, reason = "`Real` documents its items")]
#[built_in]
pub trait Ordered:
    Number
    + PartialOrd
    + Rem<Output = Self>
    + RemAssign
    + Cast
    + Compare
    + Operator<op::Lt>
    + Operator<op::Le>
    + Operator<op::Gt>
    + Operator<op::Ge>
    + Operator<op::Rem>
    + Operator<op::RemAssign>
{
    const REAL_MIN: Self;
    const REAL_MAX: Self;

    /// The lesser of the two, ignoring a NaN.
    #[traced(builtin::binary(BinaryOp::Min))]
    fn min(self, other: Self) -> Self;

    /// The greater of the two, ignoring a NaN.
    #[traced(builtin::binary(BinaryOp::Max))]
    fn max(self, other: Self) -> Self;

    /// The nearest value in `min..=max`.
    #[traced(builtin::clamp)]
    fn clamp(self, min: Self, max: Self) -> Self;

    /// The magnitude.
    #[traced(builtin::abs)]
    fn abs(self) -> Self;

    #[traced(builtin::extreme(BinaryOp::Minimum))]
    fn real_minimum(self, other: Self) -> Self {
        if self <= other || self.real_is_nan() { self } else { other }
    }

    #[traced(builtin::extreme(BinaryOp::Maximum))]
    fn real_maximum(self, other: Self) -> Self {
        if self >= other || self.real_is_nan() { self } else { other }
    }

    #[traced(builtin::is_nan)]
    fn real_is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[traced(builtin::signum)]
    fn real_signum(self) -> Self;

    #[traced(builtin::midpoint)]
    fn real_midpoint(self, other: Self) -> Self;

    #[traced(builtin::div_euclid)]
    fn real_div_euclid(self, divisor: Self) -> Self;

    #[traced(builtin::rem_euclid)]
    fn real_rem_euclid(self, divisor: Self) -> Self;
}

macro_rules! reals {
    ($($rust:ty)*: sum in $sum:ty, ordered by $order:ident, abs $abs:expr, signum $signum:expr) => {$(
        #[built_in]
        impl Number for $rust {
            type Sum = $sum;

            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const NEGATIVE_ZERO: Self = -0.0 as Self;
        }

        impl Arithmetic for $rust {
            type Working = Self;
        }

        impl Narrow for $rust {
            #[inline]
            fn narrow<P: Exact>(value: P) -> Self {
                match value.widest() {
                    Widest::Signed(value) => value as Self,
                    Widest::Unsigned(value) => value as Self,
                    Widest::Float(value) => value as Self,
                }
            }
        }

        impl Ordered for $rust {
            const REAL_MIN: Self = Self::MIN;
            const REAL_MAX: Self = Self::MAX;

            #[inline]
            fn min(self, other: Self) -> Self {
                $order::min(self, other)
            }

            #[inline]
            fn max(self, other: Self) -> Self {
                $order::max(self, other)
            }

            #[inline]
            fn clamp(self, min: Self, max: Self) -> Self {
                $order::clamp(self, min, max)
            }

            #[inline]
            fn abs(self) -> Self {
                $abs(self)
            }

            #[inline]
            fn real_signum(self) -> Self {
                $signum(self)
            }

            #[inline]
            fn real_midpoint(self, other: Self) -> Self {
                Self::midpoint(self, other)
            }

            #[inline]
            fn real_div_euclid(self, divisor: Self) -> Self {
                Self::div_euclid(self, divisor)
            }

            #[inline]
            fn real_rem_euclid(self, divisor: Self) -> Self {
                Self::rem_euclid(self, divisor)
            }
        }
    )*};
}

reals!(i8 i16 i32 i64 isize: sum in i64, ordered by Ord, abs Self::wrapping_abs, signum Self::signum);
reals!(u8 u16 u32 u64 usize: sum in u64, ordered by Ord, abs Self::from, signum |a| Self::from(a > 0));
reals!(f32 f64: sum in Self, ordered by Self, abs Self::abs, signum Self::signum);
