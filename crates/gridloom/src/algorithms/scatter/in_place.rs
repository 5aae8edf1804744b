//! The forms of scattering that change an array.

use super::combine::{self, SumOrder};
use crate::algorithms::runs::{Greatest, Least};
use crate::lang::{Element, Integer, Number, Real};
use crate::{Array, Operand, Result};

macro_rules! in_place {
    ($(#[$doc:meta])* $whole:ident, $along:ident = $update:ident($with:expr)) => {
        $(#[$doc])*
        ///
        /// It costs as much as the indices, unless something else holds this array's storage, which
        /// is then copied first.
        ///
        /// # Errors
        /// `Shape` if `values` do not broadcast; otherwise as [`assign`](Self::assign). An index out of
        /// range is a fault, and its value goes nowhere.
        #[track_caller]
        pub fn $whole<I: Integer>(
            &mut self,
            indices: impl Operand<I>,
            values: impl Operand<T>,
        ) -> Result<()> {
            self.assign(self.$update(None, indices, values, $with))
        }

        #[doc = concat!("As [`", stringify!($whole), "`](Self::", stringify!($whole), "), for whole slices along `axis`.")]
        ///
        /// # Errors
        /// The same, and `Shape` if there is no such axis.
        #[track_caller]
        pub fn $along<I: Integer>(
            &mut self,
            axis: usize,
            indices: impl Operand<I>,
            values: impl Operand<T>,
        ) -> Result<()> {
            self.assign(self.$update(Some(axis), indices, values, $with))
        }
    };
}

impl<T: Element> Array<T> {
    in_place! {
        /// Puts `values` at `indices`, as [`scatter`](crate::Expr::scatter) does in a copy.
        ///
        /// ```
        /// use gridloom::prelude::*;
        ///
        /// let mut a = Array::<i32>::zeros(&Device::cpu(), [4])?;
        /// let indices = Array::from_slice(a.device(), &[3, 0, 3])?;
        /// a.assign_at(&indices, 5)?;
        /// a.add_at(&indices, 1)?;
        /// assert_eq!(a.to_vec()?, [6, 0, 0, 7]);
        /// # Ok::<(), gridloom::Error>(())
        /// ```
        assign_at, assign_at_axis = scattered(combine::replace)
    }
}

impl<T: Number> Array<T> {
    in_place! {
        /// Adds each of `values` to the element at its index.
        ///
        /// The order of the additions is free, so a sum of floats may differ in its low bits from run
        /// to run. Those of [`scatter_add`](crate::Expr::scatter_add) do not.
        add_at, add_at_axis = added(SumOrder::Free)
    }
}

impl<T: Real> Array<T> {
    in_place! {
        /// Lowers the element at each index to its value, as [`scatter_min`](crate::Expr::scatter_min) does.
        min_at, min_at_axis = scattered(combine::extreme::<T, I, Least>)
    }

    in_place! {
        /// Raises the element at each index to its value, as [`scatter_max`](crate::Expr::scatter_max) does.
        max_at, max_at_axis = scattered(combine::extreme::<T, I, Greatest>)
    }
}
