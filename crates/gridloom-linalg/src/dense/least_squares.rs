//! What follows from the singular values: the rank, the pseudo-inverse and least squares.

use gridloom::Result;
use gridloom::extend::build;
use gridloom::prelude::*;

use super::LinearAlgebra;
use super::batch::split;
use super::norms::greatest;
use super::sides::with_sides;
use crate::Scalar;
use crate::failure::invalid;
use crate::scalar::{divided, epsilon, magnitude};

/// The fraction of a matrix's greatest singular value at or under which another counts as zero.
/// `None` is the usual one.
pub type Cutoff = Option<f64>;

#[track_caller]
pub fn rank<T: Scalar>(a: &Expr<T>, cutoff: Cutoff) -> Expr<u64> {
    build(|| {
        let (axis, values) = (split("matrix_rank", a.shape()?)?.0.len(), a.svdvals());
        Ok(values.gt(threshold(a, &values, cutoff)?).count_axis(axis))
    })
}

#[track_caller]
pub fn pinv<T: Scalar>(a: &Expr<T>, cutoff: Cutoff) -> Expr<T> {
    build(|| {
        split("pinv", a.shape()?)?;
        apply_pinv(a, cutoff, |uh| uh)
    })
}

#[track_caller]
pub fn lstsq<T: Scalar>(a: &Expr<T>, b: Expr<T>, cutoff: Cutoff) -> Expr<T> {
    with_sides("lstsq", a, b, |_, b| apply_pinv(a, cutoff, |uh| uh.matmul(b)))
}

/// `V Σ⁺ Y`, where `project` makes `Y` from `Uᴴ`.
fn apply_pinv<T: Scalar>(
    a: &Expr<T>,
    cutoff: Cutoff,
    project: impl FnOnce(Expr<T>) -> Expr<T>,
) -> Result<Expr<T>> {
    let ((u, values, vh), (leading, rows, columns)) = (a.svd(), split("svd", a.shape()?)?);
    let down = leading.len();
    let mut least = threshold(a, &values, cutoff)?;
    if cutoff.is_none() && rows > columns {
        // QR's rounding error in each column is proportional to that column's norm. So a singular
        // value that comes from small columns gets a lower threshold: fitting a line to the years
        // 2000 to 2020 in `f32` would otherwise lose its intercept.
        let lengths = magnitude::map(a).norm_axis(down).insert_axis(down);
        let terms = (magnitude::map(&vh) * lengths).sum_axis(down + 1);
        let floor = threshold(a, &values, Some(usual_cutoff::<T>(columns)))?;
        least = least.minimum((terms * T::Real::of(usual_cutoff::<T>(rows))).maximum(floor));
    }
    let scaled = divided::map(project(u.adjoint()), values.insert_axis(down + 1));
    Ok(vh.adjoint().matmul(values.gt(least).insert_axis(down + 1).select(scaled, T::ZERO)))
}

/// What each matrix's singular `values` must be over, in a shape that broadcasts with them.
fn threshold<T: Scalar>(
    a: &Expr<T>,
    values: &Expr<T::Real>,
    cutoff: Cutoff,
) -> Result<Expr<T::Real>> {
    let (leading, rows, columns) = split("svd", a.shape()?)?;
    let cutoff = cutoff.unwrap_or(usual_cutoff::<T>(rows.max(columns)));
    if cutoff.is_nan() || cutoff < 0.0 {
        return Err(invalid(format!(
            "a cutoff for singular values must be zero or more, not {cutoff}"
        )));
    }
    Ok(greatest(values, &[leading.len()])?.insert_axis(leading.len()) * T::Real::of(cutoff))
}

/// NumPy's, with a bound. Without that, ten million rows of `f32` would have no rank.
fn usual_cutoff<T: Scalar>(side: usize) -> f64 {
    (epsilon::<T>() * side as f64).min(epsilon::<T>().sqrt())
}
