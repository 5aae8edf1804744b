//! Libraries that factorise one large matrix at a time: faer on the CPU device, cuSOLVER on CUDA.

pub mod checks;
mod cusolver;
mod faer;
mod polar;

use gridloom::Result;
use gridloom::prelude::*;

use self::cusolver::Cusolver;
use self::faer::Faer;
use crate::{LinearAlgebra, Scalar, Triangle};

/// Every operand is a row-major batch with three axes, and has elements.
pub(crate) trait Library<T: Scalar>: Sync {
    /// The packed factors and the permutations, or `None` if the library cannot take some matrix.
    fn lu(&self, a: &Expr<T>) -> Result<Option<(Expr<T>, Expr<u32>)>>;

    /// The lower factors, and whether each matrix has failed.
    fn cholesky(&self, a: &Expr<T>) -> Result<(Expr<T>, Expr<bool>)>;

    /// The matrices are not wide.
    fn qr(&self, a: &Expr<T>) -> Result<(Expr<T>, Expr<T>)>;

    /// It reads the lower half, which is finite.
    fn eigh(&self, a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>>;

    /// The matrices are finite, not wide, and not much taller than square.
    fn svd(&self, a: &Expr<T>, wants_vectors: bool) -> Result<Spectrum<T>>;

    /// Overwrites the sides in `x` with their solutions, unless it says that it cannot. A singular
    /// matrix is a fault.
    fn solve_triangular(&self, triangle: Triangle, a: &Array<T>, x: &mut Array<T>) -> Result<bool>;
}

/// Eigenvalues or singular values.
pub(crate) struct Spectrum<T: Scalar> {
    pub values: Expr<T::Real>,
    /// The eigenvectors, or U and Vᴴ. They have no elements unless they were wanted.
    pub vectors: Vec<Expr<T>>,
    /// Whether each matrix has failed to converge.
    pub failed: Expr<bool>,
}

impl<T: Scalar> Spectrum<T> {
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        fn moved<E: Element>(x: &Expr<E>, device: &Device) -> Result<Expr<E>> {
            Ok(x.eval()?.to_device(device)?.into())
        }
        Ok(Self {
            values: moved(&self.values, device)?,
            vectors: self.vectors.iter().map(|it| moved(it, device)).collect::<Result<_>>()?,
            failed: moved(&self.failed, device)?,
        })
    }
}

pub(crate) fn of<T: Scalar>(device: &Device) -> Option<&'static dyn Library<T>> {
    match faer::runs_on(device) {
        true => Some(T::faer()),
        false => Cusolver::of(device).map(|it| it as &dyn Library<T>),
    }
}

/// The rows, the columns, and a column-major copy of the matrices for a library to overwrite.
fn column_major<T: Scalar>(a: &Expr<T>) -> Result<(usize, usize, Array<T>)> {
    let copy = a.matrix_transpose().eval()?;
    Ok((copy.shape()[2], copy.shape()[1], copy))
}

/// What differs between the four element types.
pub(crate) trait ScalarDispatch: Sized {
    /// This is not generic, so that faer is compiled once, here, and not in each user's crate.
    fn faer() -> &'static dyn Library<Self>
    where
        Self: Scalar;

    /// gridloom has one `product_axis` for real numbers and another for complex ones.
    fn product_axis(x: &Expr<Self>, axis: usize) -> Expr<Self>;
}

macro_rules! element_types {
    ($($T:ty),*) => {$(
        impl ScalarDispatch for $T {
            #[inline(never)]
            fn faer() -> &'static dyn Library<Self> {
                &Faer
            }

            fn product_axis(x: &Expr<Self>, axis: usize) -> Expr<Self> {
                x.product_axis(axis)
            }
        }
    )*};
}

element_types!(f32, f64, Complex<f32>, Complex<f64>);
