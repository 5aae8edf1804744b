//! Dense solvers, sparse matrices and iterative methods for [`gridloom`]'s arrays.
//!
//! ```
//! use gridloom::prelude::*;
//! use gridloom_linalg::prelude::*;
//!
//! let device = Device::best()?;
//! let a = Array::from_shape(&device, [2, 2], &[4.0f32, 2.0, 2.0, 3.0])?;
//! let b = Array::from_slice(&device, &[8.0, 8.0])?;
//! assert_eq!(a.solve(&b).to_vec()?, [1.0, 2.0]);
//!
//! let solution = Cg::new().solve(&Csr::from_dense(&a)?, &b)?;
//! assert_eq!(solution.x().round().to_vec()?, [1.0, 2.0]);
//! # Ok::<(), gridloom::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | factorise, invert or solve dense matrices, or batches of them | [`LinearAlgebra`] |
//! | do the same inside a kernel of your own | [`small`] |
//! | keep and multiply a sparse matrix | [`Csr`] |
//! | solve a large system by iteration | [`Cg`], [`BiCgStab`], [`Gmres`] |
//! | find a few of its eigenvalues | [`Lanczos`] |
//! | read and write `.mtx` files | [`matrix_market`] |

#![warn(clippy::missing_errors_doc)]

mod dense;
mod failure;
mod iterative;
mod library;
#[cfg(doctest)]
mod manual;
pub mod matrix_market;
mod scalar;
pub mod small;
mod sparse;
mod unblocked;

pub use dense::{LinearAlgebra, Lu, MatrixNorm, Triangle};
pub use iterative::{BiCgStab, Cg, Eigenpairs, Gmres, Lanczos, Operator, Solution, Which};
pub use scalar::Scalar;
pub use sparse::Csr;

/// What most programs need: `use gridloom_linalg::prelude::*`.
pub mod prelude {
    pub use crate::{
        BiCgStab, Cg, Csr, Gmres, Lanczos, LinearAlgebra, MatrixNorm, Operator, Scalar, Triangle,
        Which, matrix_market, small,
    };
}
