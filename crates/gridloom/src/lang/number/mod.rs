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

use {compound_assignments, forward};
