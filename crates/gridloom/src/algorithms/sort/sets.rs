//! Arrays as sets of their elements.

use crate::extend::{build, for_caller};
use crate::lang::Real;
use crate::{Array, Expr, Operand, Result};

impl<T: Real> Expr<T> {
    /// Whether each element equals one of `members`, which may have any shape. NaN equals none.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let a = Array::from_slice(&Device::cpu(), &[5, 2, 5, 9])?;
    /// let b = Array::from_slice(&Device::cpu(), &[9, 5, 1])?;
    /// assert_eq!(a.isin(&b).to_vec()?, [true, false, true, true]);
    /// assert_eq!(a.intersect1d(&b)?.to_vec()?, [5, 9]);
    /// assert_eq!(a.union1d(&b)?.to_vec()?, [1, 2, 5, 9]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn isin(&self, members: impl Operand<T>) -> Expr<bool> {
        let members = members.into_expr().flatten();
        build(|| {
            if members.len()? <= 1 {
                return Ok(self
                    .flatten()
                    .insert_axis(1)
                    .eq(members)
                    .any_axis(1)
                    .reshape(self.shape()?));
            }
            let sorted = members.sort(0);
            let place = sorted.count_before(self, false).minimum((members.len()? - 1) as u32);
            Ok(sorted.at_positions(&place).eq(self))
        })
    }

    /// The [`unique`](Self::unique) elements of both.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[track_caller]
    pub fn union1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        Self::concatenate(0, [self.flatten(), other.into_expr().flatten()]).unique()
    }

    /// The [`unique`](Self::unique) elements that are [in](Self::isin) `other` too.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[track_caller]
    pub fn intersect1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        for_caller(|| self.extract(self.isin(other))?.unique())
    }
}
