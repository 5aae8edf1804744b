//! Comparisons, selection and casts.

use std::any::TypeId;

use crate::array::expr::Expr;
use crate::array::operand::Operand;
use crate::lang::device_fn;
use crate::lang::{Element, Number, Real};

macro_rules! comparisons {
    ($Bound:ident: $($name:ident $op:tt $words:literal),*) => {
        $(
            #[device_fn]
            fn $name<T: $Bound>(a: T, b: T) -> bool {
                a $op b
            }
        )*

        impl<T: $Bound> Expr<T> {$(
            #[doc = concat!("Whether each element is ", $words, " `other`, as by `", stringify!($op), "`.")]
            #[track_caller]
            pub fn $name(&self, other: impl Operand<T>) -> Expr<bool> {
                $name::map(self, other)
            }
        )*}
    };
}

comparisons!(Number: eq == "equal to", ne != "unequal to");
comparisons!(Real: lt < "less than", le <= "at most", gt > "greater than", ge >= "at least");

#[device_fn]
fn select<T: Element>(condition: bool, then: T, otherwise: T) -> T {
    if condition { then } else { otherwise }
}

#[device_fn]
fn cast<T: Number, U: Number>(a: T) -> U {
    a.converted()
}

#[device_fn]
fn from_bool<U: Number>(a: bool) -> U {
    U::of(a)
}

impl Expr<bool> {
    /// Whether each element is equal to `other`.
    #[track_caller]
    pub fn eq(&self, other: impl Operand<bool>) -> Self {
        !self.ne(other)
    }

    /// Whether each element is unequal to `other`.
    #[track_caller]
    pub fn ne(&self, other: impl Operand<bool>) -> Self {
        self ^ other
    }

    /// `then` where this is true, and `otherwise` elsewhere.
    ///
    /// Both are computed everywhere, as in NumPy's `where`, so either can fault anywhere.
    #[track_caller]
    pub fn select<T: Element>(&self, then: impl Operand<T>, otherwise: impl Operand<T>) -> Expr<T> {
        select::map(self, then, otherwise)
    }

    /// One for true and zero for false.
    #[track_caller]
    pub fn cast<U: Number>(&self) -> Expr<U> {
        from_bool::map(self)
    }
}

impl<T: Number> Expr<T> {
    /// Converts each element as `as` does: integers wrap, and floats saturate with NaN as zero.
    ///
    /// A complex number becomes a real one by losing its imaginary part.
    #[track_caller]
    pub fn cast<U: Number>(&self) -> Expr<U> {
        if TypeId::of::<T>() == TypeId::of::<U>() {
            return Expr::built(self.node.clone());
        }
        cast::map(self)
    }
}
