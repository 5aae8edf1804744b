//! What [`Number::of`](super::Number::of) converts from.

use gridloom_ir::{Scalar, Type};
use gridloom_macros::built_in;

use crate::lang::builtin::identity;
use crate::lang::element::{Element, Primitive};
use crate::lang::trace::num::Num;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Operator, op};

/// A real number or a `bool`: what [`Number::of`](super::Number::of) takes.
pub trait Cast: Widen {}

/// Gives the exact value as a primitive. It seals [`Cast`].
#[built_in]
pub trait Widen: Element {
    /// The type itself, if it is a primitive.
    type Primitive: Exact;

    /// The same number.
    #[traced(identity)]
    fn widen(self) -> Self::Primitive;
}

/// A primitive, which converts to another as it would by way of its widest relative.
pub trait Exact: Primitive {
    /// The type itself, or `u8` for `bool`.
    type Numeric: Comparable;

    /// Whether an `f32` holds every value exactly.
    const FITS_F32: bool = Self::SCALAR.size() <= 2 || matches!(Self::SCALAR, Scalar::F32);

    /// The same number.
    fn widest(self) -> Widest;
}

/// A primitive number, which can be compared with what it was converted to and back from.
pub trait Comparable: Exact + Narrow + PartialOrd + Operator<op::Lt> + Operator<op::Gt> {}

impl<T: Exact + Narrow + PartialOrd + Operator<op::Lt> + Operator<op::Gt>> Comparable for T {}

/// A number in the widest type of its kind.
pub enum Widest {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// The last step of a conversion. It seals [`Number`](super::Number).
#[built_in]
pub trait Narrow: Element {
    /// `value as Self`.
    #[traced(convert(Self::layout()))]
    fn narrow<P: Exact>(value: P) -> Self;

    /// `re + im * i`, as far as this type can hold it.
    fn narrow_complex<P: Exact>(re: P, _im: P) -> Self {
        Self::narrow(re)
    }
}

fn convert(to: Type, value: Num) -> Term {
    match to {
        Type::Scalar(scalar) => value.cast(scalar).into(),
        _ => Term::refused(format_args!("a device cannot convert to `{to}`")),
    }
}

macro_rules! casts {
    (@numeric bool) => { u8 };
    (@numeric $rust:ident) => { $rust };
    ($($kind:ident: $($rust:ident)*;)*) => {$($(
        impl Cast for $rust {}

        impl Widen for $rust {
            type Primitive = Self;

            #[inline]
            fn widen(self) -> Self {
                self
            }
        }

        impl Exact for $rust {
            type Numeric = casts!(@numeric $rust);

            #[inline]
            fn widest(self) -> Widest {
                Widest::$kind(self as _)
            }
        }
    )*)*};
}

casts! {
    Signed: i8 i16 i32 i64 isize;
    Unsigned: bool u8 u16 u32 u64 usize;
    Float: f32 f64;
}
