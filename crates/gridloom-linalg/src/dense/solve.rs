//! Square systems. Small ones are factorised and solved in one kernel.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::{Operation, StridedArray};
use gridloom::prelude::*;

use super::LinearAlgebra;
use super::batch::{Batch, split, split_square};
use super::plan::{self, Cost, Plan, SMALL, Way, launch, suits_kernels};
use super::sides::{broadcast_to, with_sides};
use crate::Scalar;
use crate::failure::{Failure, report};
use crate::unblocked::{Matrix, elimination, fill, for_each_element};

#[track_caller]
pub fn solve_systems<T: Scalar>(name: &str, a: &Expr<T>, b: Expr<T>) -> Expr<T> {
    with_sides(name, a, b, |leading, b| {
        split_square(name, a.shape()?)?;
        let (_, rows, columns) = split(name, b.shape()?)?;
        let b = b.reshape([leading.iter().product(), rows, columns]);
        Ok(Solve(PhantomData).apply((&broadcast_to(a, leading)?, &b)))
    })
}

struct Solve<T>(PhantomData<T>);

impl<T: Scalar> Operation for Solve<T> {
    const NAME: &str = "solve";
    /// The sides are often one vector or the identity, broadcast.
    type Inputs = (Array<T>, StridedArray<T>);
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[1].to_vec()])
    }

    fn run(&self, (a, b): Self::Inputs) -> Result<Array<T>> {
        let ((batch, a), sides) = (Batch::of(a)?, b.shape()[2]);
        let (device, order) = (a.device(), batch.rows);
        if !suits_kernels(device, batch, Cost::Direct) || sides > order.max(SMALL) {
            return a.lu().solve(b.to_expr()).eval();
        }
        let plan = Plan::new(device, batch, &[[order, order], [order, sides]])?;
        let (mut x, b) = (Array::uninit(device, b.shape())?, b.to_expr());
        // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
        unsafe { launch!(solve(&a, &b, &mut x), plan) }.map(|()| x)
    }
}

#[kernel(unchecked)]
unsafe fn solve<T: Scalar, const WAY: Way>(
    input: &View<T, 3>,
    sides: &View<T, 3>,
    solutions: &mut View<T, 3>,
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let (shape, (matrix, team, scratch)) =
        ([sides.dim(1), sides.dim(2)], plan::begin(WAY, local, spill));
    let (mut a, scratch) = scratch.cut(shape[0], shape[0]);
    let (mut x, _) = scratch.cut(shape[0], shape[1]);
    fill(team, &mut a, |i, j| input[[matrix, i, j]]);
    fill(team, &mut x, |i, j| sides[[matrix, i, j]]);
    let is_regular = elimination::solve(team, &mut a, &mut x);
    for_each_element(team, shape, |i, j| solutions[[matrix, i, j]] = Matrix::at(&x, i, j));
    report((!is_regular).then_some(Failure::Singular), matrix);
}
