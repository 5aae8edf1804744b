//! LU factorisation with partial pivoting.

use std::marker::PhantomData;

use gridloom::extend::device_of;
use gridloom::extend::{Operation, build};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use super::batch::{Batch, block, half, join, shape_of, split, split_square};
use super::plan::{self, Cost, Plan, SMALL, Way, launch, suits_kernels};
use super::sides::{broadcast_to, with_sides};
use super::triangular;
use crate::scalar::{magnitude, phase};
use crate::unblocked::{Matrix, elimination, fill, for_each_element};
use crate::{Scalar, Triangle, library};

/// The factors of `P A = L U`, from [`lu`](crate::LinearAlgebra::lu).
///
/// It is lazy, like an expression, and like one it remembers the factors once they are computed.
#[derive(Clone, Debug)]
pub struct Lu<T: Scalar> {
    /// L under the diagonal, and U on and above it.
    packed: Expr<T>,
    rows: Expr<u32>,
}

impl<T: Scalar> Lu<T> {
    #[track_caller]
    pub(super) fn of(a: &Expr<T>) -> Self {
        let (packed, rows) = Factorise(PhantomData).apply(a);
        Self { packed, rows }
    }

    /// Computes the factors now, and keeps them however short memory gets.
    ///
    /// # Errors
    /// As [`Expr::eval`].
    #[track_caller]
    pub fn eval(&self) -> Result<Self> {
        let (packed, rows) = eval((&self.packed, &self.rows))?;
        Ok(Self { packed: packed.into(), rows: rows.into() })
    }

    /// L, which has ones on its diagonal. For an `m` by `n` matrix it is `m` by `min(m, n)`.
    #[track_caller]
    pub fn lower(&self) -> Expr<T> {
        build(|| {
            let (_, rows, columns) = split("lu", self.packed.shape()?)?;
            unit_lower(&block(&self.packed, .., ..rows.min(columns)))
        })
    }

    /// U, which is `min(m, n)` by `n`.
    #[track_caller]
    pub fn upper(&self) -> Expr<T> {
        build(|| {
            let (_, rows, columns) = split("lu", self.packed.shape()?)?;
            Ok(block(&self.packed, ..rows.min(columns), ..).triu(0))
        })
    }

    /// The permutation: row `i` of `L U` is row `rows[i]` of the matrix.
    pub fn rows(&self) -> Expr<u32> {
        self.rows.clone()
    }

    /// As [`LinearAlgebra::solve`](crate::LinearAlgebra::solve), without factorising again.
    #[track_caller]
    pub fn solve(&self, b: impl Operand<T>) -> Expr<T> {
        with_sides("solve", &self.packed, b.into_expr(), |leading, b| {
            let (_, order) = split_square("solve", self.packed.shape()?)?;
            let packed = broadcast_to(&self.packed, leading)?;
            let b = permuted(&b, &self.rows.broadcast(shape_of(leading, &[order])))?;
            let y = triangular::solve(Triangle::UnitLower, &packed, &b);
            Ok(triangular::solve(Triangle::Upper, &packed, &y))
        })
    }

    /// The determinant.
    #[track_caller]
    pub fn det(&self) -> Expr<T> {
        build(|| {
            let (pivots, axis) = self.pivots("det")?;
            let is_singular = pivots.eq(T::ZERO).any_axis(axis);
            Ok(is_singular.select(T::ZERO, T::product_axis(&pivots, axis) * self.parity(axis)))
        })
    }

    /// The determinant's sign, and the logarithm of its magnitude.
    #[track_caller]
    pub fn slogdet(&self) -> (Expr<T>, Expr<T::Real>) {
        let sign = build(|| {
            let (pivots, axis) = self.pivots("slogdet")?;
            Ok(phase::map(T::product_axis(&phase::map(pivots), axis) * self.parity(axis)))
        });
        let logarithm = build(|| {
            let (pivots, axis) = self.pivots("slogdet")?;
            Ok(magnitude::map(pivots).ln().sum_axis(axis))
        });
        (sign, logarithm)
    }

    /// The diagonal of U, and the axis that it lies along.
    fn pivots(&self, name: &str) -> Result<(Expr<T>, usize)> {
        Ok((self.packed.diagonal(0), split_square(name, self.packed.shape()?)?.0.len()))
    }

    /// The permutation's sign, from how many pairs of rows it puts out of order.
    fn parity(&self, axis: usize) -> Expr<T> {
        let out_of_order = self.rows.insert_axis(axis + 1).gt(self.rows.insert_axis(axis));
        let pairs = out_of_order.cast::<u32>().triu(1).sum_axes([axis, axis + 1]);
        (pairs & 1).eq(0).select(T::ONE, -T::ONE)
    }
}

/// What is under the diagonal of matrices that are not wide, with ones on the diagonal.
pub fn unit_lower<T: Scalar>(a: &Expr<T>) -> Result<Expr<T>> {
    let (_, rows, columns) = split("a factor", a.shape()?)?;
    Ok(a.tril(-1) + Expr::eye(device_of(a)?, rows).slice(s![.., ..columns]))
}

/// The rows of each matrix, in the order that `rows` gives.
fn permuted<T: Element>(a: &Expr<T>, rows: &Expr<u32>) -> Result<Expr<T>> {
    let axes = rows.shape()?.len();
    Ok(a.take_along_axis(axes - 1, rows.insert_axis(axes).broadcast(a.shape()?)))
}

struct Factorise<T>(PhantomData<T>);

impl<T: Scalar> Operation for Factorise<T> {
    const NAME: &str = "lu";
    type Inputs = Array<T>;
    type Outputs = (Array<T>, Array<u32>);

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (leading, rows, _) = split(Self::NAME, inputs[0])?;
        Ok(vec![inputs[0].to_vec(), shape_of(leading, &[rows])])
    }

    fn run(&self, a: Array<T>) -> Result<Self::Outputs> {
        let (batch, a) = Batch::of(a)?;
        let device = a.device();
        if !suits_kernels(device, batch, Cost::Direct) {
            if let Some(library) = library::of(device)
                && let Some(factors) = library.lu(&a)?
            {
                return eval(factors);
            } else if batch.columns > SMALL {
                return eval(blocked(batch, &a)?);
            }
        }
        let plan = Plan::new(device, batch, &[[batch.rows, batch.columns]])?;
        let mut packed = Array::uninit(device, batch.shape())?;
        let mut rows = Array::uninit(device, [batch.count, batch.rows])?;
        // SAFETY: the arrays and the plan have the shapes that the kernel works out from its input.
        unsafe { launch!(lu(&a, &mut packed, &mut rows), plan) }.map(|()| (packed, rows))
    }
}

#[kernel(unchecked)]
unsafe fn lu<T: Scalar, const WAY: Way>(
    input: &View<T, 3>,
    packed: &mut View<T, 3>,
    rows: &mut View<u32, 2>,
    local: &mut Local<[T]>,
    spill: &mut [T],
) {
    if plan::is_idle(WAY) {
        return;
    }
    let (shape, (matrix, team, scratch)) =
        ([input.dim(1), input.dim(2)], plan::begin(WAY, local, spill));
    let (mut a, _) = scratch.cut(shape[0], shape[1]);
    team.share(0, shape[0], |row| rows[[matrix, row]] = row as u32);
    fill(team, &mut a, |i, j| input[[matrix, i, j]]);
    elimination::lu(team, &mut a, |upper, lower| {
        if team.is_leader() {
            let (upper, lower) = ([matrix, upper], [matrix, lower]);
            (rows[upper], rows[lower]) = (rows[lower], rows[upper]);
        }
    });
    for_each_element(team, shape, |i, j| packed[[matrix, i, j]] = Matrix::at(&a, i, j));
}

/// Factorises the left columns, and then what they leave of the lower right block.
fn blocked<T: Scalar>(batch: Batch, a: &Array<T>) -> Result<(Expr<T>, Expr<u32>)> {
    let h = half(batch.columns).min(batch.rows);
    let left = Lu::of(&block(a, .., ..h));
    let right = permuted(&block(a, .., h..), &left.rows)?;
    let (corner, below) = (block(&left.packed, ..h, ..), block(&left.packed, h.., ..));
    let beside = triangular::solve(Triangle::UnitLower, &corner, &block(&right, ..h, ..));
    let rest = Lu::of(&(block(&right, h.., ..) - below.matmul(&beside)));

    let (early, late) = (left.rows.slice(s![.., ..h]), left.rows.slice(s![.., h..]));
    let rows = Expr::concatenate(1, [early, late.take_along_axis(1, &rest.rows)]);
    Ok((join([[&corner, &beside], [&permuted(&below, &rest.rows)?, &rest.packed]]), rows))
}
