//! What an iterative method takes for a matrix.

use gridloom::Result;
use gridloom::prelude::*;

use crate::failure::shape_error;
use crate::{Csr, Scalar};

/// A linear map, known by what it does to a vector.
///
/// It is implemented for `&Csr`, for a dense matrix as `&Array` or `&Expr`, and for a function such
/// as `|x: &Array<f32>| x / &diagonal`. A function gets arrays with the shape of the right-hand
/// side, so a stencil can keep its axes. Implement it yourself to launch a kernel.
pub trait Operator<T: Scalar> {
    /// The image of `x`, with the same shape.
    ///
    /// # Errors
    /// Any, which ends the iteration.
    fn apply(&self, x: &Array<T>) -> Result<Expr<T>>;
}

impl<T: Scalar> Operator<T> for &Csr<T> {
    fn apply(&self, x: &Array<T>) -> Result<Expr<T>> {
        Ok(self.matmul(x))
    }
}

impl<T: Scalar> Operator<T> for &Array<T> {
    fn apply(&self, x: &Array<T>) -> Result<Expr<T>> {
        Ok(self.matmul(x))
    }
}

impl<T: Scalar> Operator<T> for &Expr<T> {
    fn apply(&self, x: &Array<T>) -> Result<Expr<T>> {
        Ok(self.matmul(x))
    }
}

impl<T: Scalar, F: Fn(&Array<T>) -> Expr<T>> Operator<T> for F {
    fn apply(&self, x: &Array<T>) -> Result<Expr<T>> {
        Ok(self(x))
    }
}

/// An operator on arrays of some `shape`, as one on vectors. `None` is the identity.
#[derive(Clone, Copy)]
pub struct Flattened<'a, T> {
    pub operator: Option<&'a dyn Operator<T>>,
    pub shape: &'a [usize],
}

impl<T: Scalar> Flattened<'_, T> {
    pub fn times(&self, x: &Array<T>) -> Result<Array<T>> {
        let Some(operator) = self.operator else { return Ok(x.clone()) };
        let (shape, image) = (self.shape, operator.apply(&x.reshape(self.shape).eval()?)?);
        match image.shape()? {
            same if same == shape => image.flatten().eval(),
            other => Err(shape_error(format!(
                "an operator must keep the shape of a vector, but made {other:?} of {shape:?}"
            ))),
        }
    }
}
