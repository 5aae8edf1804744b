//! Dense matrices.
//!
//! Each factorisation is an [`Operation`](gridloom::extend::Operation) that picks one of three
//! methods when it runs:
//!
//! 1. A kernel over the whole batch, if [`plan`] finds that the matrices are small or many.
//! 2. The device's [library](crate::library), one matrix at a time.
//! 3. Halving each matrix, down to blocks that a kernel takes, with `matmul` between them. The SVD
//!    and `eigh` have no such form here, and go to the host.

pub mod batch;
mod cholesky;
mod eigh;
mod least_squares;
mod lu;
mod norms;
pub mod plan;
mod qr;
mod sides;
mod solve;
mod spectrum;
mod svd;
mod triangular;

use std::marker::PhantomData;

use gridloom::Operand;
use gridloom::extend::device_of;
use gridloom::extend::{Operation, build};
use gridloom::prelude::*;

use self::batch::{split, split_square};
pub use self::lu::Lu;
pub use self::norms::MatrixNorm;
use self::sides::{broadcast_to, with_sides};
use crate::Scalar;
use crate::scalar::{conjugated, magnitude};
pub use crate::unblocked::elimination::Triangle;

/// Linear algebra on expressions and arrays, with the conventions of `numpy.linalg`.
///
/// The last two axes are a matrix, and any before them a batch. Every method is lazy. A matrix that
/// a method cannot take is a [fault](gridloom::ErrorKind::Fault), which comes out when the result
/// is read, and names the matrix by its row-major position in the batch.
///
/// A right-hand side `b` with one axis is a vector. Any other is matrices, whose leading axes
/// broadcast with the batch.
///
/// This trait is sealed.
#[expect(private_bounds, reason = "that is what seals it")]
pub trait LinearAlgebra<T: Scalar>: Matrices<T> {
    /// Each matrix, transposed.
    #[track_caller]
    fn matrix_transpose(&self) -> Expr<T> {
        build(|| {
            let down = split("matrix_transpose", self.expr().shape()?)?.0.len();
            Ok(self.expr().permuted_axes((0..down).chain([down + 1, down]).collect::<Vec<_>>()))
        })
    }

    /// Each matrix, transposed and conjugated.
    #[track_caller]
    fn adjoint(&self) -> Expr<T> {
        conjugated(&self.matrix_transpose())
    }

    /// The `x` for which `a x = b`, by LU with partial pivoting. A pivot of zero is a fault.
    #[track_caller]
    fn solve(&self, b: impl Operand<T>) -> Expr<T> {
        solve::solve_systems("solve", self.expr(), b.into_expr())
    }

    /// The same for a triangular matrix. A zero on its diagonal is a fault.
    #[track_caller]
    fn solve_triangular(&self, triangle: Triangle, b: impl Operand<T>) -> Expr<T> {
        with_sides("solve_triangular", self.expr(), b.into_expr(), |leading, b| {
            split_square("solve_triangular", self.expr().shape()?)?;
            Ok(triangular::solve(triangle, &broadcast_to(self.expr(), leading)?, &b))
        })
    }

    /// The inverse. A singular matrix is a fault.
    #[track_caller]
    fn inv(&self) -> Expr<T> {
        build(|| {
            let (_, order) = split_square("inv", self.expr().shape()?)?;
            let identity = Expr::eye(device_of(self.expr())?, order);
            Ok(solve::solve_systems("inv", self.expr(), identity))
        })
    }

    /// The determinant, which is 0 for a singular matrix.
    #[track_caller]
    fn det(&self) -> Expr<T> {
        self.lu().det()
    }

    /// The determinant's sign and the logarithm of its magnitude, which stay in range where the
    /// determinant does not. They are 0 and minus infinity for a singular matrix.
    #[track_caller]
    fn slogdet(&self) -> (Expr<T>, Expr<T::Real>) {
        self.lu().slogdet()
    }

    /// The LU factors of a matrix of any shape or rank, to solve with again and again.
    #[track_caller]
    fn lu(&self) -> Lu<T> {
        Lu::of(self.expr())
    }

    /// The lower triangular `L` for which `a = L Lᴴ`. It reads the lower half of `a`. A matrix that
    /// is not positive definite is a fault.
    #[track_caller]
    fn cholesky(&self) -> Expr<T> {
        cholesky::Cholesky(PhantomData).apply(self.expr())
    }

    /// The `x` for which `L Lᴴ x = b`, where `self` is `L` from [`cholesky`](Self::cholesky).
    #[track_caller]
    fn cholesky_solve(&self, b: impl Operand<T>) -> Expr<T> {
        with_sides("cholesky_solve", self.expr(), b.into_expr(), |leading, b| {
            split_square("cholesky_solve", self.expr().shape()?)?;
            let lower = broadcast_to(self.expr(), leading)?;
            let y = triangular::solve(Triangle::Lower, &lower, &b);
            Ok(triangular::solve(Triangle::Upper, &lower.adjoint(), &y))
        })
    }

    /// The thin `Q` and `R`. For an `m` by `n` matrix, `Q` has `min(m, n)` orthonormal columns.
    #[track_caller]
    fn qr(&self) -> (Expr<T>, Expr<T>) {
        qr::Qr(PhantomData).apply(self.expr())
    }

    /// The eigenvalues of a Hermitian matrix in ascending order, and their vectors as columns. It
    /// reads the lower half. A NaN or an infinity there is a fault.
    #[track_caller]
    fn eigh(&self) -> (Expr<T::Real>, Expr<T>) {
        eigh::decompose(self.expr(), true)
    }

    /// The values of [`eigh`](Self::eigh) alone, which is faster.
    #[track_caller]
    fn eigvalsh(&self) -> Expr<T::Real> {
        eigh::decompose(self.expr(), false).0
    }

    /// The thin `U`, the singular values in descending order, and `Vᴴ`. A NaN or an infinity is a
    /// fault, here and in the methods that use singular values.
    #[track_caller]
    fn svd(&self) -> (Expr<T>, Expr<T::Real>, Expr<T>) {
        svd::decompose(self.expr(), true)
    }

    /// The values of [`svd`](Self::svd) alone, which is faster.
    #[track_caller]
    fn svdvals(&self) -> Expr<T::Real> {
        svd::decompose(self.expr(), false).1
    }

    /// The shortest `x` of those that minimise `|a x - b|`, for a matrix of any shape or rank.
    ///
    /// A singular value counts as zero as in [`matrix_rank`](Self::matrix_rank). But a tall matrix
    /// keeps a smaller one, down to `n` epsilons, if it is small only because some columns are.
    #[track_caller]
    fn lstsq(&self, b: impl Operand<T>) -> Expr<T> {
        least_squares::lstsq(self.expr(), b.into_expr(), None)
    }

    /// The same, keeping the singular values that are over `cutoff` times the greatest.
    #[track_caller]
    fn lstsq_with_cutoff(&self, b: impl Operand<T>, cutoff: f64) -> Expr<T> {
        least_squares::lstsq(self.expr(), b.into_expr(), Some(cutoff))
    }

    /// The pseudo-inverse, with the cutoff of [`lstsq`](Self::lstsq).
    #[track_caller]
    fn pinv(&self) -> Expr<T> {
        least_squares::pinv(self.expr(), None)
    }

    /// The same, keeping the singular values that are over `cutoff` times the greatest.
    #[track_caller]
    fn pinv_with_cutoff(&self, cutoff: f64) -> Expr<T> {
        least_squares::pinv(self.expr(), Some(cutoff))
    }

    /// The number of singular values that are over a cutoff times the greatest. That cutoff is
    /// `max(m, n)` times epsilon, and at most the root of epsilon.
    #[track_caller]
    fn matrix_rank(&self) -> Expr<u64> {
        least_squares::rank(self.expr(), None)
    }

    /// The number of singular values that are over `cutoff` times the greatest.
    #[track_caller]
    fn matrix_rank_with_cutoff(&self, cutoff: f64) -> Expr<u64> {
        least_squares::rank(self.expr(), Some(cutoff))
    }

    /// A norm of each matrix.
    #[track_caller]
    fn matrix_norm(&self, norm: MatrixNorm) -> Expr<T::Real> {
        norms::of_matrices(self.expr(), norm)
    }

    /// The norm of all the elements as one vector: the `order`th root of the sum of `|x|^order`.
    ///
    /// An order of infinity gives the greatest magnitude, minus infinity the least, and 0 the
    /// number of elements that are not zero.
    #[track_caller]
    fn vector_norm(&self, order: f64) -> Expr<T::Real> {
        self.expr().flatten().vector_norm_axis(0, order)
    }

    /// The same along one axis, which is removed.
    #[track_caller]
    fn vector_norm_axis(&self, axis: usize, order: f64) -> Expr<T::Real> {
        self.vector_norm_axes([axis], order)
    }

    /// The same over several axes.
    #[track_caller]
    fn vector_norm_axes(&self, axes: impl AsRef<[usize]>, order: f64) -> Expr<T::Real> {
        build(|| norms::of_magnitudes(&magnitude::map(self.expr()), axes.as_ref(), order))
    }
}

impl<T: Scalar> LinearAlgebra<T> for Expr<T> {}

trait Matrices<T> {
    fn expr(&self) -> &Expr<T>;
}

impl<T> Matrices<T> for Expr<T> {
    fn expr(&self) -> &Self {
        self
    }
}
