//! Solving triangular systems.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::batch::{Batch, block, half};
use super::plan::{Cost, SMALL, suits_kernels};
use crate::failure::{Failure, report};
use crate::unblocked::Team;
use crate::unblocked::elimination::{Triangle, substitute};
use crate::{Scalar, library};

/// `a` is square, and both have the same leading axes.
pub fn solve<T: Scalar>(triangle: Triangle, a: &Expr<T>, b: &Expr<T>) -> Expr<T> {
    SolveTriangular(triangle, PhantomData).apply((a, b))
}

struct SolveTriangular<T>(Triangle, PhantomData<T>);

impl<T: Scalar> Operation for SolveTriangular<T> {
    const NAME: &str = "solve_triangular";
    type Inputs = (Array<T>, Array<T>);
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[1].to_vec()])
    }

    fn run(&self, (a, b): Self::Inputs) -> Result<Array<T>> {
        let (triangle, (batch, a), (sides, mut x)) = (self.0, Batch::of(a)?, Batch::of(b)?);
        if batch.rows <= SMALL {
            solve_triangular(triangle, &a, &mut x).launch(sides.count * sides.columns)?;
            return Ok(x);
        }
        if !suits_kernels(a.device(), batch, Cost::Direct)
            && let Some(library) = library::of(a.device())
            && library.solve_triangular(triangle, &a, &mut x)?
        {
            return Ok(x);
        }
        blocked(triangle, &a, &x).eval()
    }
}

/// Each item takes one column of one matrix.
#[kernel]
fn solve_triangular<T: Scalar>(triangle: Triangle, a: &View<T, 3>, x: &mut View<T, 3>) {
    let (order, sides) = (x.dim(1), x.dim(2).max(1));
    let (matrix, side) = (global_id(0) / sides, global_id(0) % sides);
    let mut own = [[T::ZERO]; SMALL];
    for row in 0..order {
        own[row][0] = x[[matrix, row, side]];
    }
    let coefficient = |row: usize, column: usize| a[[matrix, row, column]];
    let is_regular = substitute(Team::alone(), (triangle, order), coefficient, &mut own);
    for row in 0..order {
        x[[matrix, row, side]] = own[row][0];
    }
    report((!is_regular).then_some(Failure::Singular), matrix);
}

/// Solves for one half of the unknowns, and takes them out of the other half's equations.
fn blocked<T: Scalar>(triangle: Triangle, a: &Array<T>, b: &Array<T>) -> Expr<T> {
    let order = a.shape()[1];
    let (mut first, mut second) = (0..half(order), half(order)..order);
    if triangle.is_upper() {
        (first, second) = (second, first);
    }
    let known =
        solve(triangle, &block(a, first.clone(), first.clone()), &block(b, first.clone(), ..));
    let rest = block(b, second.clone(), ..) - block(a, second.clone(), first).matmul(&known);
    let found = solve(triangle, &block(a, second.clone(), second), &rest);
    Expr::concatenate(1, if triangle.is_upper() { [found, known] } else { [known, found] })
}
