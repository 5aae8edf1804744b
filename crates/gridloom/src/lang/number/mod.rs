//! The traits that generic device code is written against.
//!
//! A `#[traced]` method is built by the tracer for scalars. Any other type gets its own twins from
//! a `#[built_in] impl`, and its operators from `#[twins] impl`s of the standard traits.

mod cast;
mod complex;
pub(super) mod concrete;
mod float;
mod half;
mod integer;
mod real;

pub use cast::Cast;
pub use complex::{ComplexMethods, ComplexPart};
pub use float::Float;
pub use half::HalfMethods;
pub use integer::Integer;
pub(super) use real::convert;
pub use real::{Number, Ordered, Real, Working};

/// Implements methods by calling the inherent ones of the same names.
macro_rules! forward {
    ($($($name:ident),+: $parameters:tt -> $result:ty;)*) => {
        $($(forward!(@one $name $parameters $result);)+)*
    };
    (@one $name:ident ($($parameter:ident: $ty:ty),*) $result:ty) => {
        #[inline]
        fn $name(self $(, $parameter: $ty)*) -> $result {
            Self::$name(self $(, $parameter)*)
        }
    };
}

/// Traces `a += b` as `a = a + b`, and likewise for each operator named.
macro_rules! compound_assignments {
    ($generics:tt $Left:ty, $Right:ty: $($Operator:ident)*) => {
        $(compound_assignments!(@name $Operator $generics $Left, $Right);)*
    };
    (@name Add $($rest:tt)*) => { compound_assignments!(@one Add AddAssign $($rest)*); };
    (@name Sub $($rest:tt)*) => { compound_assignments!(@one Sub SubAssign $($rest)*); };
    (@name Mul $($rest:tt)*) => { compound_assignments!(@one Mul MulAssign $($rest)*); };
    (@name Div $($rest:tt)*) => { compound_assignments!(@one Div DivAssign $($rest)*); };
    (@name Rem $($rest:tt)*) => { compound_assignments!(@one Rem RemAssign $($rest)*); };
    (@one $Operator:ident $Assign:ident [$($generics:tt)*] $Left:ty, $Right:ty) => {
        const _: () = {
            use crate::lang::trace::{Id, Operator, op, operator::update};

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> Operator<op::$Assign, $Right> for $Left {
                fn trace(operands: &[Id]) -> Id {
                    update(operands, <Self as Operator<op::$Operator, $Right>>::trace)
                }
            }
        };
    };
}

/// Gives a number that is a struct what primitives have: a default, and operators on references.
macro_rules! like_a_primitive {
    ($generics:tt $Number:ty: $($Operator:ident $Assign:ident)*) => {
        const _: () = {
            use crate::lang::trace::{Id, Operator, constant, op, operator::by_value};

            like_a_primitive!(@impl $generics Default, $Number, $Number: |_| constant(Self::default()).0);
            $(
                like_a_primitive!(@forward $generics $Operator, $Number:
                    $Number, &$Number; &$Number, $Number; &$Number, &$Number);
                like_a_primitive!(@impl $generics $Assign, $Number, &$Number: |both| {
                    <Self as Operator<op::$Assign>>::trace(&[both[0], by_value(both[1])])
                });
            )*
        };
    };
    (@forward $generics:tt $Operator:ident, $Number:ty: $($Left:ty, $Right:ty);*) => {$(
        like_a_primitive!(@impl $generics $Operator, $Left, $Right: |both| {
            <$Number as Operator<op::$Operator>>::trace(&[both[0], both[1]].map(by_value))
        });
    )*};
    (@impl [$($generics:tt)*] $Operator:ident, $Left:ty, $Right:ty: |$operands:pat_param| $trace:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<op::$Operator, $Right> for $Left {
            fn trace($operands: &[Id]) -> Id {
                $trace
            }
        }
    };
}

use {compound_assignments, forward, like_a_primitive};
