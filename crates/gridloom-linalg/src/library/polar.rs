//! The SVD from QR, Cholesky and `eigh`, for where a library's own is slow or wrong.
//!
//! Any `A` is `P H`, where `P` has orthonormal columns and `H` is positive semidefinite. If
//! `H = V Σ Vᴴ`, then `A = (P V) Σ Vᴴ`. `P` is found by Nakatsukasa, Bai and Gygi's QDWH iteration,
//! which keeps the singular vectors and moves every singular value to 1 in about eight steps, or 14 in `f64`.

use gridloom::Result;
use gridloom::prelude::*;

use super::Spectrum;
use crate::dense::batch::block;
use crate::scalar::{divided, epsilon, real_part};
use crate::{LinearAlgebra, MatrixNorm, Scalar};

/// A step's weights are chosen as if no singular value were below this. That keeps its system well
/// enough conditioned for Cholesky; weights for a lower bound would need QR with pivoting.
const LOWEST_BOUND: f64 = 0.02;

/// The matrices are not wide, and the largest element of each is about 1, or else 0.
pub fn svd<T: Scalar>(a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>> {
    let a = a.eval()?;
    let polar = polar_factor(&a)?;
    let product = polar.adjoint().matmul(&a);
    let h = (&product + product.adjoint()) * T::of(0.5);
    let (values, vectors) = if wants_vectors {
        let (values, v) = eval(h.eigh())?;
        // A negligible value has not reached 1, and QR finds a direction for its column.
        let (q, r) = polar.matmul(v.flip(2)).qr();
        let is_turned = real_part::map(r.diagonal(0)).lt(T::Real::ZERO).insert_axis(1);
        (values.into(), vec![is_turned.select(-&q, &q), v.flip(2).adjoint()])
    } else {
        (h.eigvalsh(), vec![block(&a, .., ..0), block(&a, ..0, ..)])
    };
    let failed = Expr::full(a.device(), [a.shape()[0]], false);
    Ok(Spectrum { values: values.flip(1).maximum(T::Real::ZERO), vectors, failed })
}

fn polar_factor<T: Scalar>(a: &Array<T>) -> Result<Array<T>> {
    let columns = a.shape()[2];
    let identity = Expr::<T>::eye(a.device(), columns);
    let bound = a.matrix_norm(MatrixNorm::Frobenius).maximum(T::Real::MIN_POSITIVE);
    let mut x = divided::map(a, bound.insert_axis(1).insert_axis(2)).eval()?;

    // The singular values that matter lie between this and 1.
    let mut least = epsilon::<T>() / (4.0 * columns as f64).sqrt();
    while least < 1.0 - epsilon::<T>() {
        // Each value `s` becomes `s (a + b s²) / (1 + c s²)`.
        let [a, b, c] = weights(least.max(LOWEST_BOUND));
        least *= (a + b * least * least) / (1.0 + c * least * least);
        let system = x.adjoint().matmul(&x) * T::of(c) + &identity;
        let damped = system.cholesky().cholesky_solve(x.adjoint()).adjoint();
        x = (&x * T::of(b / c) + damped * T::of(a - b / c)).eval()?;
    }
    Ok(x)
}

/// The weights that raise the `least` value furthest, and none above 1.
fn weights(least: f64) -> [f64; 3] {
    let squared = least * least;
    let d = (4.0 * (1.0 - squared) / (squared * squared)).cbrt();
    let root = (1.0 + d).sqrt();
    let a = root + (2.0 - d + 2.0 * (2.0 - squared) / (squared * root)).sqrt();
    let b = (a - 1.0).powi(2) / 4.0;
    [a, b, a + b - 1.0]
}
