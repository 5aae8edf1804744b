//! Factorisations of one small matrix, for kernels and `#[device_fn]`s to call.
//!
//! A matrix is an array of its rows. These are the methods that batches use, so conventions are
//! those of [`LinearAlgebra`](crate::LinearAlgebra). They also run on the host.
//!
//! ```
//! use gridloom::prelude::*;
//! use gridloom_linalg::small;
//!
//! /// The direction in which a cloud of points is flattest.
//! #[device_fn]
//! fn normal(covariance: [[f32; 3]; 3]) -> [f32; 3] {
//!     let (_, vectors) = small::eigh(covariance).unwrap();
//!     vectors.map(|row| row[0])
//! }
//!
//! let cloud = [[4.0, 1.0, 0.0], [1.0, 3.0, 0.0], [0.0, 0.0, 0.1]];
//! let clouds = Array::from_slice(&Device::best()?, &[cloud; 100])?;
//! assert_eq!(normal::map(&clouds).to_vec()?, [[0.0, 0.0, 1.0]; 100]);
//! # Ok::<(), gridloom::Error>(())
//! ```

use std::array;

use gridloom::prelude::*;

use crate::Scalar;
use crate::scalar::{conjugate, real_part};
use crate::unblocked::jacobi::{self, VALUES, WORKSPACE_ROWS};
use crate::unblocked::{Team, elimination, householder, set_identity};

/// The `x` for which `a x = b`, or `None` if `a` is singular.
#[device_fn]
pub fn solve<T: Scalar, const N: usize>(mut a: [[T; N]; N], b: [T; N]) -> Option<[T; N]> {
    let mut x = b.map(|element| [element]);
    elimination::solve(Team::alone(), &mut a, &mut x).then_some(x.map(|row| row[0]))
}

/// The inverse, or `None` if `a` is singular.
#[device_fn]
pub fn inv<T: Scalar, const N: usize>(mut a: [[T; N]; N]) -> Option<[[T; N]; N]> {
    let mut inverse = a;
    set_identity(Team::alone(), &mut inverse);
    elimination::solve(Team::alone(), &mut a, &mut inverse).then_some(inverse)
}

/// The determinant.
#[device_fn]
pub fn det<T: Scalar, const N: usize>(mut a: [[T; N]; N]) -> T {
    let mut sign = T::ONE;
    elimination::lu(Team::alone(), &mut a, |upper, lower| {
        if upper != lower {
            sign = -sign;
        }
    });
    let pivots: [T; N] = array::from_fn(|k| a[k][k]);
    let product = pivots.iter().fold(sign, |product, &pivot| product * pivot);
    if pivots.contains(&T::ZERO) { T::ZERO } else { product }
}

/// The lower triangular factor, or `None` if `a` is not positive definite. It reads the lower half.
#[device_fn]
pub fn cholesky<T: Scalar, const N: usize>(a: [[T; N]; N]) -> Option<[[T; N]; N]> {
    let mut lower = matrix(|row, column| if column <= row { a[row][column] } else { T::ZERO });
    elimination::cholesky(Team::alone(), &mut lower).then_some(lower)
}

/// The thin Q and R of a matrix with at least as many rows as columns.
#[device_fn]
pub fn qr<T: Scalar, const M: usize, const N: usize>(
    mut a: [[T; N]; M],
) -> ([[T; N]; M], [[T; N]; N]) {
    assert!(M >= N, "`small::qr` needs at least as many rows as columns");
    let mut taus = [T::ZERO; N];
    householder::triangularise(Team::alone(), &mut a, |k, tau| taus[k] = tau);
    let r = matrix(|row, column| if row <= column { a[row][column] } else { T::ZERO });
    householder::form_q(Team::alone(), &mut a, |k| taus[k]);
    (a, r)
}

/// Ascending eigenvalues, and a matrix with their vectors in its columns.
pub type Eigh<T, const N: usize> = ([<T as Scalar>::Real; N], [[T; N]; N]);

/// The eigenvalues and vectors of a Hermitian matrix, of which it reads the lower half. It is
/// `None` if that has a NaN or an infinity.
#[device_fn]
pub fn eigh<T: Scalar, const N: usize>(a: [[T; N]; N]) -> Option<Eigh<T, N>> {
    let mut whole: [[T; N]; N] = matrix(|i, j| if j <= i { a[i][j] } else { conjugate(a[j][i]) });
    let (mut vectors, mut workspace) = (a, [[T::ZERO; N]; WORKSPACE_ROWS]);
    let failure = jacobi::eigh(Team::alone(), &mut whole, &mut vectors, &mut workspace);
    failure.is_none().then_some((workspace[VALUES].map(|value| real_part(value)), vectors))
}

/// U, the singular values in descending order, and Vᴴ.
pub type Svd<T, const M: usize, const N: usize> =
    ([[T; N]; M], [<T as Scalar>::Real; N], [[T; N]; N]);

/// The thin SVD of a matrix with at least as many rows as columns. It is `None` if that has a NaN
/// or an infinity.
#[device_fn]
pub fn svd<T: Scalar, const M: usize, const N: usize>(mut a: [[T; N]; M]) -> Option<Svd<T, M, N>> {
    assert!(M >= N, "`small::svd` needs at least as many rows as columns");
    let (mut right, mut workspace) = ([[T::ZERO; N]; N], [[T::ZERO; N]; WORKSPACE_ROWS]);
    let failure = jacobi::svd(Team::alone(), &mut a, &mut right, &mut workspace);
    let adjoint = matrix(|row, column| conjugate(right[column][row]));
    failure.is_none().then_some((a, workspace[VALUES].map(|value| real_part(value)), adjoint))
}

#[device_fn]
fn matrix<T: Scalar, const N: usize>(element: impl Fn(usize, usize) -> T) -> [[T; N]; N] {
    array::from_fn(|row| array::from_fn(|column| element(row, column)))
}
