//! Norms of vectors and of matrices.

use gridloom::Result;
use gridloom::extend::build;
use gridloom::prelude::*;

use super::LinearAlgebra;
use super::batch::split;
use crate::Scalar;
use crate::failure::invalid;
use crate::scalar::magnitude;

/// Which norm [`matrix_norm`](LinearAlgebra::matrix_norm) takes. NumPy's `ord` is in brackets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of squares (`"fro"`).
    Frobenius,
    /// The sum of the singular values (`"nuc"`).
    Nuclear,
    /// The greatest sum of a column's magnitudes (`1`).
    One,
    /// The greatest singular value (`2`).
    Two,
    /// The greatest sum of a row's magnitudes (`inf`).
    Infinity,
    /// The least sum of a column's magnitudes (`-1`).
    MinusOne,
    /// The least singular value (`-2`).
    MinusTwo,
    /// The least sum of a row's magnitudes (`-inf`).
    MinusInfinity,
    /// The `q`-norm of the columns' `p`-norms.
    Entrywise {
        /// The order within each column.
        p: f64,
        /// The order across the columns.
        q: f64,
    },
}

#[track_caller]
pub fn of_matrices<T: Scalar>(a: &Expr<T>, norm: MatrixNorm) -> Expr<T::Real> {
    build(|| {
        let down = split("matrix_norm", a.shape()?)?.0.len();
        let (sizes, infinity) = (magnitude::map(a), f64::INFINITY);
        let (parts, order) = match norm {
            MatrixNorm::Frobenius => return of_magnitudes(&sizes, &[down, down + 1], 2.0),
            MatrixNorm::Nuclear => (a.svdvals(), 1.0),
            MatrixNorm::Two => (a.svdvals(), infinity),
            MatrixNorm::MinusTwo => (a.svdvals(), -infinity),
            MatrixNorm::One => (sizes.sum_axis(down), infinity),
            MatrixNorm::MinusOne => (sizes.sum_axis(down), -infinity),
            MatrixNorm::Infinity => (sizes.sum_axis(down + 1), infinity),
            MatrixNorm::MinusInfinity => (sizes.sum_axis(down + 1), -infinity),
            MatrixNorm::Entrywise { p, q } => (of_magnitudes(&sizes, &[down], p)?, q),
        };
        of_magnitudes(&parts, &[down], order)
    })
}

/// The norm over `axes` of numbers that are not negative.
pub fn of_magnitudes<R: Float>(x: &Expr<R>, axes: &[usize], order: f64) -> Result<Expr<R>> {
    Ok(match order {
        0.0 => x.count_axes(axes).cast(),
        1.0 => x.sum_axes(axes),
        2.0 => x.norm_axes(axes),
        f64::INFINITY => greatest(x, axes)?,
        f64::NEG_INFINITY => x.min_axes(axes),
        _ if order.is_nan() => {
            return Err(invalid("the order of a norm cannot be NaN".into()));
        }
        _ => {
            // In units of the element that counts most, no power overflows.
            let unit = of_magnitudes(x, axes, f64::INFINITY.copysign(order))?;
            let mut ascending = axes.to_vec();
            ascending.sort_unstable();
            let spread = ascending.iter().fold(unit.clone(), |unit, &axis| unit.insert_axis(axis));
            let sum = (x / spread).powf(R::of(order)).sum_axes(axes);
            let is_ordinary = unit.is_finite() & unit.ne(R::ZERO);
            is_ordinary.select(&unit * sum.powf(R::of(order.recip())), &unit)
        }
    })
}

/// The greatest of numbers that are not negative, which for none is zero.
pub fn greatest<R: Float>(x: &Expr<R>, axes: &[usize]) -> Result<Expr<R>> {
    Ok(if x.is_empty()? { x.sum_axes(axes) } else { x.max_axes(axes) })
}
