//! Checks a library's result on a few random vectors, which costs next to nothing beside finding it.
//!
//! Each check gives a `bool` for each matrix of a batch, which is false for a NaN.

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use super::Spectrum;
use crate::scalar::{epsilon, scaled};
use crate::{LinearAlgebra, MatrixNorm, Scalar};

const PROBES: usize = 4;

/// An error may be this many epsilons for each column, which is what LAPACK's tests allow.
const ALLOWANCE: f64 = 15.0;

pub fn has_orthonormal_columns<T: Scalar>(q: &Expr<T>) -> Result<Expr<bool>> {
    let error = error_of(q, |probes| q.adjoint().matmul(q.matmul(probes)) - probes)?;
    Ok(error.le(T::Real::ONE))
}

pub fn is_svd_of<T: Scalar>(a: &Expr<T>, found: &Spectrum<T>) -> Result<Expr<bool>> {
    let (values, u, vh) = (&found.values, &found.vectors[0], &found.vectors[1]);
    let error = error_of(a, |probes| {
        u.matmul(scaled::map(vh.matmul(probes), values.insert_axis(2))) - a.matmul(probes)
    })?;
    let descends = values.diff(1).le(T::Real::ZERO).all_axis(1);
    let are_orthonormal = has_orthonormal_columns(u)? & has_orthonormal_columns(vh)?;
    Ok(error.le(values.slice(s![.., 0])) & descends & are_orthonormal)
}

/// The norm of a `difference` of matrices with the columns of `like`, as a share of the allowance.
fn error_of<T: Scalar>(
    like: &Expr<T>,
    difference: impl Fn(&Array<T>) -> Expr<T>,
) -> Result<Expr<T::Real>> {
    let columns = like.shape()?[2];
    let probes = Generator::seeded(0).normal::<f32>(device_of(like)?, [columns, PROBES]);
    let allowed = ALLOWANCE * columns as f64 * epsilon::<T>() * (PROBES as f64).sqrt();
    Ok(difference(&probes.cast().eval()?).matrix_norm(MatrixNorm::Frobenius) / T::Real::of(allowed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_column_that_is_slightly_long_is_noticed() -> Result<()> {
        let device = &Device::cpu();
        let (q, _) = Generator::seeded(1).normal::<f32>(device, [2, 160, 160]).qr();
        let lengths = Expr::ones(device, [2, 1, 160]).scatter(200, 1.003);
        assert_eq!(has_orthonormal_columns(&(q * lengths))?.to_vec()?, [true, false]);
        Ok(())
    }
}
