//! Sparse matrices from others. Each lists its triplets, and has them sorted and added up.

use gridloom::prelude::*;
use gridloom::{Operand, Result};

use super::build::check_size;
use super::{Csr, owners};
use crate::Scalar;
use crate::failure::shape_error;
use crate::scalar::conjugated;

impl<T: Scalar> Csr<T> {
    /// The transpose.
    ///
    /// # Errors
    /// `OutOfMemory` if there is no room to sort the entries.
    #[track_caller]
    pub fn transpose(&self) -> Result<Self> {
        Self::from_triplets(
            [self.shape[1], self.shape[0]],
            &self.columns,
            self.rows(),
            &self.values,
        )
    }

    /// The conjugate transpose.
    ///
    /// # Errors
    /// As [`transpose`](Self::transpose).
    #[track_caller]
    pub fn adjoint(&self) -> Result<Self> {
        self.with_values(conjugated(&self.values))?.transpose()
    }

    /// Each entry times `factor`, which is a scalar or has an element for each entry.
    ///
    /// To scale the rows by a vector `d`, pass `d.take(a.rows())`.
    ///
    /// # Errors
    /// `Shape` for any other factor.
    #[track_caller]
    pub fn scale(&self, factor: impl Operand<T>) -> Result<Self> {
        self.with_values(&self.values * factor)
    }

    /// The sum. An entry whose terms cancel is kept, as a zero.
    ///
    /// # Errors
    /// `Shape` if the shapes differ.
    #[track_caller]
    pub fn add(&self, other: &Self) -> Result<Self> {
        if self.shape != other.shape {
            let (left, right) = (self.shape, other.shape);
            return Err(shape_error(format!("cannot add sparse shapes {left:?} and {right:?}")));
        }
        Self::from_triplets(
            self.shape,
            Expr::concatenate(0, [self.rows(), other.rows()]),
            Expr::concatenate(0, [&self.columns, &other.columns]),
            Expr::concatenate(0, [&self.values, &other.values]),
        )
    }

    /// The difference.
    ///
    /// # Errors
    /// As [`add`](Self::add).
    #[track_caller]
    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.add(&other.scale(-T::ONE)?)
    }

    /// The product with another sparse matrix.
    ///
    /// Every product of two entries is one item's work, however uneven the rows are, and takes
    /// memory until they are added up.
    ///
    /// # Errors
    /// `Shape` if the shapes do not fit; `Limit` beyond 2³¹ such products.
    #[track_caller]
    pub fn matmul_sparse(&self, right: &Self) -> Result<Self> {
        self.expect_rows(right.shape[0], &right.shape)?;
        let shape = [self.shape[0], right.shape[1]];
        // An entry in column k meets the whole of row k.
        let meetings = right.starts.diff(0).take(&self.columns);
        let firsts = meetings.pad([(1, 0)], Padding::Constant(0)).cumsum(0).eval()?;
        let count = firsts.slice(s![-1]).item()? as usize;
        check_size(shape, count)?;

        let ours = owners(&firsts, count).eval()?;
        let along = Expr::<u32>::arange(self.device(), count) - firsts.take(&ours).cast::<u32>();
        let theirs = right.starts.take(self.columns.take(&ours)) + along;
        let values = self.values.take(&ours) * right.values.take(&theirs);
        let rows = self.rows().eval()?.take(&ours);
        Self::from_triplets(shape, rows, right.columns.take(&theirs), values)
    }

    /// Checks that an operand of this `shape`, which has `rows`, can stand on the right.
    pub(super) fn expect_rows(&self, rows: usize, shape: &[usize]) -> Result<()> {
        let (left, columns) = (self.shape, self.shape[1]);
        match rows == columns {
            true => Ok(()),
            false => Err(shape_error(format!(
                "cannot multiply shapes {left:?} and {shape:?}: the left has {columns} columns, but the right has {rows} rows"
            ))),
        }
    }
}
