//! The shapes of batches of matrices.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result, Slice, extend};

use crate::Scalar;
use crate::failure::shape_error;
use crate::scalar::real_part;

/// Kernels and libraries count a matrix's elements in 32 bits.
const MOST_ELEMENTS: usize = i32::MAX as usize;

/// Matrices of one shape, with the leading axes merged.
#[derive(Clone, Copy)]
pub struct Batch {
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Batch {
    /// The batch that an array is, and the array with exactly three axes.
    pub fn of<T: Element>(array: Array<T>) -> Result<(Self, Array<T>)> {
        let (leading, rows, columns) = split("a batch", array.shape())?;
        let batch = Self { count: leading.iter().product(), rows, columns };
        Ok((batch, array.reshape(batch.shape()).eval()?))
    }

    pub fn shape(self) -> [usize; 3] {
        [self.count, self.rows, self.columns]
    }

    /// The number of pivots, reflections or singular values in a matrix.
    pub fn order(self) -> usize {
        self.rows.min(self.columns)
    }
}

/// The leading axes, the rows and the columns of the operand of `name`.
pub fn split<'a>(name: &str, shape: &'a [usize]) -> Result<(&'a [usize], usize, usize)> {
    let [leading @ .., rows, columns] = shape else {
        return Err(shape_error(format!("`{name}` needs a matrix, but the shape is {shape:?}")));
    };
    if rows.max(&1).saturating_mul(*columns.max(&1)) > MOST_ELEMENTS {
        let message = format!(
            "`{name}` takes up to {MOST_ELEMENTS} elements a matrix, not {rows} x {columns}"
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok((leading, *rows, *columns))
}

/// The leading axes and the order.
pub fn split_square<'a>(name: &str, shape: &'a [usize]) -> Result<(&'a [usize], usize)> {
    match split(name, shape)? {
        (leading, rows, columns) if rows == columns => Ok((leading, rows)),
        _ => {
            Err(shape_error(format!("`{name}` needs a square matrix, but the shape is {shape:?}")))
        }
    }
}

/// The leading axes, and then the `last` ones.
pub fn shape_of(leading: &[usize], last: &[usize]) -> Vec<usize> {
    [leading, last].concat()
}

/// The same part of each matrix.
pub fn block<T: Element>(
    a: &Expr<T>,
    rows: impl Into<Slice>,
    columns: impl Into<Slice>,
) -> Expr<T> {
    extend::build(|| {
        let mut part = vec![Slice::from(..); split("a block", a.shape()?)?.0.len()];
        part.extend([rows.into(), columns.into()]);
        Ok(a.slice(part))
    })
}

/// The lower half of each square matrix, with the imaginary parts of its diagonal dropped.
pub fn lower_with_real_diagonal<T: Scalar>(a: &Expr<T>) -> Expr<T> {
    if T::IS_COMPLEX {
        a.tril(-1) + real_part::map(a).triu(0).tril(0).cast::<T>()
    } else {
        a.tril(0)
    }
}

/// Joins the four blocks of each matrix of a batch with three axes.
pub fn join<T: Element>(blocks: [[&Expr<T>; 2]; 2]) -> Expr<T> {
    Expr::concatenate(1, blocks.map(|row| Expr::concatenate(2, row)))
}

/// Where to split `len` rows or columns, so that the first part is whole small blocks.
pub fn half(len: usize) -> usize {
    (len / 2).next_multiple_of(super::plan::SMALL)
}
