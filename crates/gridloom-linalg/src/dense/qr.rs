//! QR factorisation.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use super::batch::{Batch, block, half, join, shape_of, split};
use super::lu::unit_lower;
use super::plan::{self, Cost, Plan, SMALL, Way, is_cpu, launch, suits_kernels};
use super::{LinearAlgebra, triangular};
use crate::scalar::{divided, largest_part, scale_for, scaled};
use crate::unblocked::householder::{form_q, triangularise};
use crate::unblocked::{Matrix, fill, for_each_element};
use crate::{Scalar, Triangle, library};

pub struct Qr<T>(pub PhantomData<T>);

impl<T: Scalar> Operation for Qr<T> {
    const NAME: &str = "qr";
    type Inputs = Array<T>;
    type Outputs = (Array<T>, Array<T>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (leading, rows, columns) = split(Self::NAME, inputs[0])?;
        let order = rows.min(columns);
        Ok(vec![shape_of(leading, &[rows, order]), shape_of(leading, &[order, columns])])
    }

    fn run(&self, a: Array<T>) -> Result<Self::Outputs> {
        let (batch @ Batch { rows, columns, .. }, a) = Batch::of(a)?;
        let device = a.device();
        if suits_kernels(device, batch, Cost::Direct) {
            by_kernel(&a, true).map(|(q, r, _)| (q, r))
        } else if columns > rows {
            let (q, r) = block(&a, .., ..rows).qr();
            let beside = q.adjoint().matmul(block(&a, .., rows..));
            eval((q, Expr::concatenate(2, [r, beside])))
        } else if let Some(height) = piece_height(device, batch) {
            eval(in_pieces(batch, &a, height))
        } else if let Some(library) = library::of(device) {
            // Scaled to about 1, since faer treats a column of nearly subnormal numbers as zero.
            let scale = scale_for::map(largest_part::map(&a).max_axes([1, 2]));
            let scale = scale.reshape([batch.count, 1, 1]).eval()?;
            let (q, r) = library.qr(&scaled::map(&a, &scale))?;
            eval((q, divided::map(r, scale)))
        } else {
            let Reflections { v, t, r } = Reflections::of(&a)?;
            let identity = Expr::eye(device, rows).slice(s![.., ..columns]);
            Ok(((identity - v.matmul(t.matmul(block(&v, ..columns, ..).adjoint()))).eval()?, r))
        }
    }
}

/// The rows of each piece, if the matrices are so tall that they are better cut into pieces. Sums
/// are then short, and a piece is one thread's or one group's work.
fn piece_height(device: &Device, Batch { rows, columns, .. }: Batch) -> Option<usize> {
    let height = (8 * columns).max(512);
    (rows >= 64 * height && (is_cpu(device) || columns <= 2 * SMALL)).then_some(height)
}

/// Factorises each piece, and then all their Rs stacked, with any rows that are left over.
fn in_pieces<T: Scalar>(batch: Batch, a: &Array<T>, height: usize) -> (Expr<T>, Expr<T>) {
    let (Batch { count, rows, columns }, pieces) = (batch, batch.rows / height);
    let (cut, stacked) = (rows - rows % height, pieces * columns);
    let (inner, rs) = block(a, ..cut, ..).reshape([count, pieces, height, columns]).qr();
    let (outer, r) =
        Expr::concatenate(1, [rs.reshape([count, stacked, columns]), block(a, cut.., ..)]).qr();
    let q = inner.matmul(block(&outer, ..stacked, ..).reshape([count, pieces, columns, columns]));
    (Expr::concatenate(1, [q.reshape([count, cut, columns]), block(&outer, stacked.., ..)]), r)
}

/// Gives Q, or else the reflections that make it; then R, and the reflections' factors.
fn by_kernel<T: Scalar>(a: &Array<T>, forms_q: bool) -> Result<(Array<T>, Array<T>, Array<T>)> {
    let (batch @ Batch { count, rows, columns }, a) = Batch::of(a.clone())?;
    let (device, order) = (a.device(), batch.order());
    let plan = Plan::new(device, batch, &[[rows, columns]])?;
    let mut q = Array::uninit(device, [count, rows, order])?;
    let mut r = Array::uninit(device, [count, order, columns])?;
    let mut taus = Array::uninit(device, [count, order])?;
    // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
    unsafe { launch!(qr(forms_q, &a, &mut q, &mut r, &mut taus), plan) }.map(|()| (q, r, taus))
}

#[kernel(unchecked)]
unsafe fn qr<T: Scalar, const WAY: Way>(
    forms_q: bool,
    input: &View<T, 3>,
    q: &mut [T],
    r: &mut [T],
    taus: &mut [T],
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let ([_, rows, columns], (matrix, team, scratch)) =
        (input.shape(), plan::begin(WAY, local, spill));
    let (order, (mut a, _)) = (rows.min(columns), scratch.cut(rows, columns));
    fill(team, &mut a, |i, j| input[[matrix, i, j]]);
    triangularise(team, &mut a, |k, tau| taus[matrix * order + k] = tau);
    for_each_element(team, [order, columns], |i, j| {
        r[(matrix * order + i) * columns + j] = if i <= j { Matrix::at(&a, i, j) } else { T::ZERO }
    });
    if forms_q {
        team.sync();
        form_q(team, &mut a, |k| taus[matrix * order + k]);
    }
    for_each_element(team, [rows, order], |i, j| {
        q[(matrix * rows + i) * order + j] = Matrix::at(&a, i, j)
    });
}

/// The factors of `A = (I - V T Vᴴ) R`, where `T` is upper triangular and `A` is not wide.
struct Reflections<T> {
    v: Array<T>,
    t: Array<T>,
    r: Array<T>,
}

impl<T: Scalar> Reflections<T> {
    /// Reflects the left columns, applies that to the right ones, and joins the two products.
    fn of(a: &Array<T>) -> Result<Self> {
        let (device, count, columns) = (a.device(), a.shape()[0], a.shape()[2]);
        if columns <= SMALL {
            return Self::of_panel(a);
        }
        let h = half(columns);
        let (left, right) = (Self::of(&block(a, .., ..h).eval()?)?, block(a, .., h..));
        let right =
            &right - left.v.matmul(left.t.adjoint().matmul(left.v.adjoint().matmul(&right)));
        let (beside, below) = eval((block(&right, ..h, ..), block(&right, h.., ..)))?;
        let rest = Self::of(&below)?;

        let overlap = block(&left.v, h.., ..).adjoint().matmul(&rest.v);
        let coupling = -left.t.matmul(overlap).matmul(&rest.t);
        let zeros = Expr::zeros(device, [count, columns - h, h]);
        let shifted = Expr::concatenate(1, [&zeros.matrix_transpose(), &rest.v]);
        let (v, t, r) = eval((
            Expr::concatenate(2, [&*left.v, &shifted]),
            join([[&left.t, &coupling], [&zeros, &rest.t]]),
            join([[&left.r, &beside], [&zeros, &rest.r]]),
        ))?;
        Ok(Self { v, t, r })
    }

    fn of_panel(a: &Array<T>) -> Result<Self> {
        let (packed, r, taus) = by_kernel(a, false)?;
        let (v, taus) = (unit_lower(&packed)?.eval()?, taus.insert_axis(2));
        // The inverse of T is VᴴV above the diagonal and 1 / tau on it. A tau may be zero, so each
        // row is multiplied by its tau first.
        let diagonal = &taus * Expr::eye(a.device(), a.shape()[2]);
        let t = triangular::solve(Triangle::UnitUpper, &(taus * v.adjoint().matmul(&v)), &diagonal);
        Ok(Self { v, t: t.eval()?, r })
    }
}
