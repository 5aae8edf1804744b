//! What follows from the singular values: the rank, the pseudo-inverse and least squares.

use gridloom::extend::build;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

use super::LinearAlgebra;
use super::batch::split;
use super::norms::greatest;
use super::sides::with_sides;
use crate::Scalar;
use crate::scalar::{epsilon, unscaled};

/// The fraction of a matrix's greatest singular value at or under which another counts as zero.
/// `None` is the usual one.
pub type Cutoff = Option<f64>;

#[track_caller]
pub fn rank<T: Scalar>(a: &Expr<T>, cutoff: Cutoff) -> Expr<u64> {
    build(|| {
        let axis = split("matrix_rank", a.shape()?)?.0.len();
        Ok(significant(a, &a.svdvals(), cutoff)?.count_axis(axis))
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
    let (u, values, vh) = a.svd();
    let last = values.shape()?.len();
    let divided = unscaled::map(project(u.adjoint()), values.insert_axis(last));
    let kept = significant(a, &values, cutoff)?.insert_axis(last);
    Ok(vh.adjoint().matmul(kept.select(divided, T::ZERO)))
}

fn significant<T: Scalar>(
    a: &Expr<T>,
    values: &Expr<T::Real>,
    cutoff: Cutoff,
) -> Result<Expr<bool>> {
    let (leading, rows, columns) = split("svd", a.shape()?)?;
    // NumPy's rule alone would drop every value of a matrix with ten million rows of `f32`.
    let usual = (epsilon::<T>() * rows.max(columns) as f64).min(epsilon::<T>().sqrt());
    let cutoff = cutoff.unwrap_or(usual);
    if cutoff.is_nan() || cutoff < 0.0 {
        let message = format!("a cutoff for singular values must be zero or more, not {cutoff}");
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    let largest = greatest(values, &[leading.len()])?.insert_axis(leading.len());
    Ok(values.gt(largest * T::Real::of(cutoff)))
}
