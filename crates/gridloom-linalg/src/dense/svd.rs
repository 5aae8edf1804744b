//! The singular value decomposition.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::LinearAlgebra;
use super::batch::{Batch, shape_of, split};
use super::plan::{self, Cost, Plan, Way, launch, suits_kernels};
use super::spectrum::by_library;
use crate::Scalar;
use crate::failure::report;
use crate::scalar::{conjugate, real_part};
use crate::unblocked::jacobi::{self, VALUES, WORKSPACE_ROWS};
use crate::unblocked::{Matrix, fill, for_each_element};

/// U, the values and Vᴴ. Without `wants_vectors`, U has no columns and Vᴴ no rows.
#[track_caller]
pub fn decompose<T: Scalar>(a: &Expr<T>, wants_vectors: bool) -> (Expr<T>, Expr<T::Real>, Expr<T>) {
    Svd { wants_vectors, element: PhantomData }.apply(a)
}

struct Svd<T> {
    wants_vectors: bool,
    element: PhantomData<T>,
}

impl<T: Scalar> Operation for Svd<T> {
    const NAME: &str = "svd";
    type Inputs = Array<T>;
    type Outputs = (Array<T>, Array<T::Real>, Array<T>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (leading, rows, columns) = split(Self::NAME, inputs[0])?;
        let order = rows.min(columns);
        let vectors = if self.wants_vectors { order } else { 0 };
        let shapes: [&[usize]; 3] = [&[rows, vectors], &[order], &[vectors, columns]];
        Ok(shapes.map(|shape| shape_of(leading, shape)).into())
    }

    fn run(&self, a: Array<T>) -> Result<Self::Outputs> {
        let (batch @ Batch { count, rows, columns }, a) = Batch::of(a)?;
        let (device, wants_vectors) = (a.device(), self.wants_vectors);
        if rows < columns {
            let (v, values, uh) = decompose(&a.adjoint(), wants_vectors);
            return eval((uh.adjoint(), values, v.adjoint()));
        }
        if !suits_kernels(device, batch, Cost::Iterative) {
            // Past this ratio, it pays to iterate on the square R alone.
            if 2 * rows > 3 * columns {
                let (q, r) = a.qr();
                let (u, values, vh) = decompose(&r, wants_vectors);
                return eval((q.matmul(u), values, vh));
            }
            let (values, mut vectors) =
                by_library(Self::NAME, |it, a, wants| it.svd(a, wants), &a, wants_vectors)?;
            return Ok((vectors.remove(0), values, vectors.remove(0)));
        }
        let vectors = if wants_vectors { columns } else { 0 };
        let shapes = [[rows, columns], [vectors, columns], [WORKSPACE_ROWS, columns]];
        let plan = Plan::new(device, batch, &shapes)?;
        let mut u = Array::uninit(device, [count, rows, vectors])?;
        let mut values = Array::uninit(device, [count, columns])?;
        let mut vh = Array::uninit(device, [count, vectors, columns])?;
        // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
        unsafe { launch!(svd(vectors, &a, &mut u, &mut values, &mut vh), plan) }
            .map(|()| (u, values, vh))
    }
}

#[kernel(unchecked)]
unsafe fn svd<T: Scalar, const WAY: Way>(
    vectors: usize,
    input: &View<T, 3>,
    u: &mut [T],
    values: &mut [T::Real],
    vh: &mut [T],
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let ([_, rows, columns], (matrix, team, scratch)) =
        (input.shape(), plan::begin(WAY, local, spill));
    let (mut a, scratch) = scratch.cut(rows, columns);
    let (mut v, scratch) = scratch.cut(vectors, columns);
    let (mut workspace, _) = scratch.cut(WORKSPACE_ROWS, columns);
    fill(team, &mut a, |i, j| input[[matrix, i, j]]);
    let failure = jacobi::svd(team, &mut a, &mut v, &mut workspace);
    for_each_element(team, [rows, vectors], |i, j| {
        u[(matrix * rows + i) * vectors + j] = Matrix::at(&a, i, j)
    });
    team.share(0, columns, |k| {
        values[matrix * columns + k] = real_part(Matrix::at(&workspace, VALUES, k))
    });
    for_each_element(team, [vectors, columns], |i, j| {
        vh[(matrix * vectors + i) * columns + j] = conjugate(Matrix::at(&v, j, i))
    });
    report(failure, matrix);
}
