//! Making a sparse matrix, and checking what it is made from.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Operand, Result};

use super::{Csr, MOST, owners, product};
use crate::Scalar;
use crate::failure::{invalid, shape_error};

impl<T: Scalar> Csr<T> {
    /// A matrix with `values[k]` at `rows[k]` and `columns[k]`, in any order. Repeats add up.
    ///
    /// `values` may be a scalar, as for the edges of a graph.
    ///
    /// # Errors
    /// `InvalidInput` for an index outside `shape`; `Shape` unless the operands are vectors of one
    /// length; `Limit` beyond 2³¹ rows, columns or entries.
    #[track_caller]
    pub fn from_triplets<I: Integer>(
        shape: [usize; 2],
        rows: impl Operand<I>,
        columns: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Result<Self> {
        let (rows, columns) = (rows.into_expr(), columns.into_expr());
        let len = vector_len("rows", &rows, None)?;
        vector_len("columns", &columns, Some(len))?;
        check_size(shape, len)?;
        let (rows, columns) =
            (indices("row", &rows, shape[0])?, indices("column", &columns, shape[1])?);
        let positions = positions(shape, &rows, &columns).eval()?;
        let (values, order) = (entries(values.into_expr(), len)?, positions.argsort(0).eval()?);
        let (positions, values) = values.take(&order).sum_by_key(positions.take(&order))?;
        Self::from_positions(shape, &positions, &values)
    }

    /// A matrix from the three arrays of CSR. A row's columns may be in any order, and repeats add up.
    ///
    /// # Errors
    /// `InvalidInput` unless `starts` goes from 0 to the number of entries without falling, and
    /// every column is inside `shape`. Otherwise as [`from_triplets`](Self::from_triplets).
    #[track_caller]
    pub fn from_parts<I: Integer>(
        shape: [usize; 2],
        starts: impl Operand<I>,
        columns: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Result<Self> {
        let (starts, columns) = (starts.into_expr(), columns.into_expr());
        let len = vector_len("columns", &columns, None)?;
        check_size(shape, len)?;
        vector_len("starts", &starts, Some(shape[0] + 1))?;
        let (first, last) = (starts.slice(s![0]).item()?, starts.slice(s![-1]).item()?);
        if first != I::ZERO || u64::of(last) != len as u64 {
            return Err(invalid(format!(
                "the starts of the rows go from {first} to {last}, but must go from 0 to the {len} entries"
            )));
        }
        if let Some(row) = first_where(&starts.slice(s![1..]).lt(starts.slice(s![..-1])))? {
            return Err(invalid(format!("row {row} ends before it starts")));
        }
        let (starts, columns) =
            (starts.cast::<u32>().eval()?, indices("column", &columns, shape[1])?);
        let (rows, values) = (owners(&starts, len), entries(values.into_expr(), len)?);
        match len > 1
            && positions(shape, &rows, &columns).cast::<i64>().diff(0).le(0).any().item()?
        {
            true => Self::from_triplets(shape, rows, columns, values),
            false => Self::assemble(shape, starts, columns, values),
        }
    }

    /// The elements of a matrix that are not zero.
    ///
    /// # Errors
    /// `Shape` unless it has two axes; `Limit` beyond 2³¹ rows, columns or entries.
    #[track_caller]
    pub fn from_dense(dense: impl Operand<T>) -> Result<Self> {
        let dense = dense.into_expr().eval()?;
        let &[rows, columns] = dense.shape() else {
            let shape = dense.shape();
            return Err(shape_error(format!("a sparse matrix has two axes, not shape {shape:?}")));
        };
        let positions = dense.nonzero()?;
        check_size([rows, columns], positions.len())?;
        Self::from_positions([rows, columns], &positions, &dense.take(&positions).eval()?)
    }

    /// The same entries with other `values`: one for each entry, or a scalar.
    ///
    /// # Errors
    /// `Shape` for any other; `Device` if they are on another device.
    #[track_caller]
    pub fn with_values<U: Scalar>(&self, values: impl Operand<U>) -> Result<Csr<U>> {
        let values = stored_beside(&self.columns, entries(values.into_expr(), self.nnz())?)?;
        let Self { shape, starts, columns, tile_rows, .. } = self.clone();
        Ok(Csr { shape, starts, columns, values, tile_rows })
    }

    /// A copy on another device.
    ///
    /// # Errors
    /// As [`Array::to_device`].
    #[track_caller]
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let (starts, columns) = (self.starts.to_device(device)?, self.columns.to_device(device)?);
        Self::assemble(self.shape, starts, columns, self.values.to_device(device)?.into())
    }

    /// The `positions` are row-major, and rise.
    #[track_caller]
    fn from_positions(
        shape: [usize; 2],
        positions: &Array<u64>,
        values: &Array<T>,
    ) -> Result<Self> {
        let width = shape[1].max(1) as u64;
        let starts = positions.searchsorted(Expr::arange(positions.device(), shape[0] + 1) * width);
        let (starts, columns) = eval((starts.cast(), (positions % width).cast()))?;
        Self::assemble(shape, starts, columns, Expr::clone(values))
    }

    #[track_caller]
    fn assemble(
        shape: [usize; 2],
        starts: Array<u32>,
        columns: Array<u32>,
        values: Expr<T>,
    ) -> Result<Self> {
        let tile_rows = product::tile_rows(&starts, columns.len())?;
        let values = stored_beside(&columns, values)?;
        Ok(Self { shape, starts, columns, values, tile_rows })
    }
}

/// Evaluates `values` on the device of `columns`. A scalar has no device of its own, and values on
/// another device are an error.
#[track_caller]
fn stored_beside<T: Scalar>(columns: &Array<u32>, values: Expr<T>) -> Result<Array<T>> {
    eval((values, &**columns)).map(|(values, _)| values)
}

/// Where entries would lie in a dense row-major matrix.
#[track_caller]
pub fn positions(shape: [usize; 2], rows: &Expr<u32>, columns: &Expr<u32>) -> Expr<u64> {
    rows.cast::<u64>() * shape[1] as u64 + columns.cast::<u64>()
}

pub fn check_size([rows, columns]: [usize; 2], entries: usize) -> Result<()> {
    if rows.max(columns).max(entries) <= MOST {
        return Ok(());
    }
    let message = format!(
        "a sparse matrix has at most {MOST} rows, columns and entries, not {rows}, {columns} and {entries}"
    );
    Err(Error::new(ErrorKind::Limit, message))
}

fn vector_len<E: Element>(name: &str, x: &Expr<E>, expected: Option<usize>) -> Result<usize> {
    match (x.shape()?, expected) {
        (&[len], _) if expected.is_none_or(|expected| expected == len) => Ok(len),
        (shape, Some(len)) => {
            Err(shape_error(format!("`{name}` must have shape [{len}], not {shape:?}")))
        }
        (shape, None) => {
            Err(shape_error(format!("`{name}` must have one axis, not shape {shape:?}")))
        }
    }
}

#[track_caller]
fn entries<T: Scalar>(values: Expr<T>, len: usize) -> Result<Expr<T>> {
    if !values.shape()?.is_empty() {
        vector_len("values", &values, Some(len))?;
    }
    Ok(values.broadcast([len]))
}

/// Indices that are known to be under `end`.
#[track_caller]
fn indices<I: Integer>(axis: &str, indices: &Expr<I>, end: usize) -> Result<Array<u32>> {
    // A negative index becomes a very large one.
    match first_where(&indices.cast::<u64>().ge(end as u64))? {
        None => indices.cast().eval(),
        Some(entry) => {
            let index = indices.slice(s![entry]).item()?;
            Err(invalid(format!("entry {entry} is in {axis} {index}, but there are {end} {axis}s")))
        }
    }
}

#[track_caller]
fn first_where(mask: &Expr<bool>) -> Result<Option<usize>> {
    Ok(if mask.any().item()? { Some(mask.cast::<u8>().argmax().item()? as usize) } else { None })
}
