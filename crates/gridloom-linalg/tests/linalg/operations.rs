//! The solvers, under absurd input, a lack of memory and a soak.

use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

use crate::stress::{Operation, operations, stress_tests};

/// The array as each matrix of a batch of `n`.
fn batch(x: &Expr<f32>, n: usize) -> gridloom::Result<Expr<f32>> {
    Ok(x.broadcast([&[n], x.shape()?].concat()))
}

fn one_index(device: &Device) -> Expr<u8> {
    Expr::ones(device, [1])
}

const OPERATIONS: &[Operation] = operations! { |device, x, n|
    x.solve(x);
    x.solve(batch(x, n)?);
    batch(x, n)?.inv();
    x.solve_triangular(Triangle::Upper, x);
    x.lu().upper();
    x.slogdet().1;
    x.cholesky().cholesky_solve(x);
    x.qr().1.abs();
    batch(x, n)?.eigvalsh();
    x.eigh().0;
    x.svd().1;
    x.lstsq(x);
    x.pinv();
    x.matrix_rank().cast::<f32>();
    x.matrix_norm(MatrixNorm::Two);
    x.vector_norm_axis(0, n as f64);
    Csr::from_dense(x)?.matmul(x);
    Csr::from_dense(x)?.matmul_sparse(&Csr::from_dense(x)?.transpose()?)?.to_dense();
    Csr::from_triplets([n, n], one_index(device), one_index(device), 1.0f32)?.diagonal();
    Cg::new().solve(x, x.slice(s![0]))?.x();
    BiCgStab::new().solve(x, x.slice(s![0]))?.x();
    Gmres::new().restart(n).solve(x, x.slice(s![0]))?.x();
    Lanczos::new(n, Which::Largest).solve(x, device, x.len_of(0)?)?.values();
    Lanczos::new(1, Which::Largest).basis(n.max(20)).solve(x, device, x.len_of(0)?)?.values();
};

stress_tests!(OPERATIONS);
