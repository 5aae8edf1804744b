//! Cholesky factorisation.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::batch::{Batch, block, half, join, split_square};
use super::plan::{self, Cost, Plan, SMALL, Way, launch, suits_kernels};
use super::{LinearAlgebra, triangular};
use crate::failure::{Failure, fail_where, report};
use crate::unblocked::{Matrix, elimination, fill, for_each_element};
use crate::{Scalar, Triangle, library};

pub struct Cholesky<T>(pub PhantomData<T>);

impl<T: Scalar> Operation for Cholesky<T> {
    const NAME: &str = "cholesky";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        split_square(Self::NAME, inputs[0]).map(|_| vec![inputs[0].to_vec()])
    }

    fn run(&self, a: Array<T>) -> Result<Array<T>> {
        let (batch, a) = Batch::of(a)?;
        let device = a.device();
        if !suits_kernels(device, batch, Cost::Direct) {
            if let Some(library) = library::of(device) {
                let (lower, failed) = library.cholesky(&a)?;
                let mut lower = lower.eval()?;
                fail_where(&failed, Failure::NotPositiveDefinite, &mut lower)?;
                return Ok(lower);
            } else if batch.rows > SMALL {
                return blocked(&a).eval();
            }
        }
        let plan = Plan::new(device, batch, &[[batch.rows; 2]])?;
        let mut lower = Array::uninit(device, batch.shape())?;
        // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
        unsafe { launch!(cholesky(&a, &mut lower), plan) }.map(|()| lower)
    }
}

#[kernel(unchecked)]
unsafe fn cholesky<T: Scalar, const WAY: Way>(
    input: &View<T, 3>,
    lower: &mut View<T, 3>,
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let (order, (matrix, team, scratch)) = (input.dim(1), plan::begin(WAY, local, spill));
    let (mut a, _) = scratch.cut(order, order);
    fill(team, &mut a, |i, j| if j <= i { input[[matrix, i, j]] } else { T::ZERO });
    let is_definite = elimination::cholesky(team, &mut a);
    for_each_element(team, [order; 2], |i, j| lower[[matrix, i, j]] = Matrix::at(&a, i, j));
    report((!is_definite).then_some(Failure::NotPositiveDefinite), matrix);
}

fn blocked<T: Scalar>(a: &Array<T>) -> Expr<T> {
    let (count, order) = (a.shape()[0], a.shape()[1]);
    let h = half(order);
    let top = block(a, ..h, ..h).cholesky();
    let beside = triangular::solve(Triangle::Lower, &top, &block(a, h.., ..h).adjoint());
    let below = beside.adjoint();
    let bottom = (block(a, h.., h..) - below.matmul(&beside)).cholesky();
    join([[&top, &Expr::zeros(a.device(), [count, h, order - h])], [&below, &bottom]])
}
