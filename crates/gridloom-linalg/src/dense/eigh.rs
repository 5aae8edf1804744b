//! Eigenvalues and eigenvectors of Hermitian matrices.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::batch::{Batch, lower_with_real_diagonal, shape_of, split_square};
use super::plan::{self, Cost, Plan, Way, launch, suits_kernels};
use super::spectrum::by_library;
use crate::Scalar;
use crate::failure::report;
use crate::library::checks::has_orthonormal_columns;
use crate::library::{Library, Spectrum};
use crate::scalar::{conjugate, from_real, real_part};
use crate::unblocked::jacobi::{self, VALUES, WORKSPACE_ROWS};
use crate::unblocked::{Matrix, fill, for_each_element};

/// Without `wants_vectors`, the second output has no rows.
#[track_caller]
pub fn decompose<T: Scalar>(a: &Expr<T>, wants_vectors: bool) -> (Expr<T::Real>, Expr<T>) {
    Eigh { wants_vectors, element: PhantomData }.apply(a)
}

struct Eigh<T> {
    wants_vectors: bool,
    element: PhantomData<T>,
}

impl<T: Scalar> Operation for Eigh<T> {
    const NAME: &str = "eigh";
    type Inputs = Array<T>;
    type Outputs = (Array<T::Real>, Array<T>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (leading, order) = split_square(Self::NAME, inputs[0])?;
        let height = if self.wants_vectors { order } else { 0 };
        Ok(vec![shape_of(leading, &[order]), shape_of(leading, &[height, order])])
    }

    fn run(&self, a: Array<T>) -> Result<Self::Outputs> {
        let (batch @ Batch { count, rows: order, .. }, a) = Batch::of(a)?;
        let (device, height) = (a.device(), if self.wants_vectors { order } else { 0 });
        if !suits_kernels(device, batch, Cost::Iterative) {
            let lower = lower_with_real_diagonal(&a);
            let (values, mut vectors) = by_library(Self::NAME, checked, &lower, height > 0)?;
            return Ok((values, vectors.remove(0)));
        }
        let plan =
            Plan::new(device, batch, &[[order, order], [height, order], [WORKSPACE_ROWS, order]])?;
        let mut values = Array::uninit(device, [count, order])?;
        let mut vectors = Array::uninit(device, [count, height, order])?;
        // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
        unsafe { launch!(eigh(&a, &mut values, &mut vectors), plan) }.map(|()| (values, vectors))
    }
}

/// cuSOLVER's vectors may be far from orthogonal for a matrix of low rank. The host then takes over.
fn checked<T: Scalar>(
    library: &dyn Library<T>,
    a: &Expr<T>,
    wants_vectors: bool,
) -> Result<Spectrum<T>> {
    let mut found = library.eigh(a, wants_vectors)?;
    if wants_vectors {
        found.failed |= !has_orthonormal_columns(&found.vectors[0])?;
    }
    Ok(found)
}

#[kernel(unchecked)]
unsafe fn eigh<T: Scalar, const WAY: Way>(
    input: &View<T, 3>,
    values: &mut View<T::Real, 2>,
    vectors: &mut View<T, 3>,
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let ([_, height, order], (matrix, team, scratch)) =
        (vectors.shape(), plan::begin(WAY, local, spill));
    let (mut a, scratch) = scratch.cut(order, order);
    let (mut v, scratch) = scratch.cut(height, order);
    let (mut workspace, _) = scratch.cut(WORKSPACE_ROWS, order);
    fill(team, &mut a, |i, j| {
        let lower = input[[matrix, i.max(j), i.min(j)]];
        if i == j {
            from_real(real_part(lower))
        } else if i < j {
            conjugate(lower)
        } else {
            lower
        }
    });
    let failure = jacobi::eigh(team, &mut a, &mut v, &mut workspace);
    team.share(0, order, |k| values[[matrix, k]] = real_part(Matrix::at(&workspace, VALUES, k)));
    for_each_element(team, [height, order], |i, j| vectors[[matrix, i, j]] = Matrix::at(&v, i, j));
    report(failure, matrix);
}
