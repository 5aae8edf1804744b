//! The handle on a description of work.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::lang::Element;
use crate::node::Node;
use crate::node::shape::check_axis;
use crate::user_line::{Line, on_behalf_of, user_line};
use crate::{Device, Error, Result};

/// A description of an array, which is computed when it is read or stored.
///
/// Building one runs nothing. The work of a whole expression fuses into as few kernels as the
/// device allows at [`eval`](Self::eval), [`to_vec`](Self::to_vec), [`item`](Self::item) or
/// [`Array::assign`](crate::Array::assign). It keeps the values that its inputs had when it was
/// built, and cloning it is cheap. While it lives it remembers expensive work, so that reading it
/// again does not repeat that.
///
/// A mistake, such as adding shapes that do not broadcast, travels with the expression and comes
/// out as an error that names the line that made it.
///
/// ```
/// use gridloom::prelude::*;
///
/// let x = Expr::<f32>::arange(&Device::cpu(), 6).reshape([2, 3]);
/// let centred = &x - x.mean_axis(0);
/// assert_eq!(centred.abs().max().item()?, 1.5);
/// # Ok::<(), gridloom::Error>(())
/// ```
///
/// | To | Start at |
/// |---|---|
/// | make one | [`full`](Self::full), [`zeros`](Self::zeros), [`arange`](Self::arange), [`linspace`](Self::linspace), [`eye`](Self::eye), [`Generator`](crate::lang::Generator) |
/// | get its values | [`eval`](Self::eval), [`to_vec`](Self::to_vec), [`item`](Self::item), [`read_later`](Self::read_later) |
/// | compute each element | operators, [`exp`](Self::exp), [`minimum`](Self::minimum), [`lt`](Self::lt), [`select`](Self::select), [`cast`](Self::cast) |
/// | view it another way | [`slice`](Self::slice), [`reshape`](Self::reshape), [`t`](Self::t), [`broadcast`](Self::broadcast), [`flip`](Self::flip) |
/// | join or pad | [`concatenate`](Self::concatenate), [`stack`](Self::stack), [`pad`](Self::pad), [`roll`](Self::roll) |
/// | reduce or scan | [`sum`](Self::sum), [`mean`](Self::mean), [`argmax`](Self::argmax), [`reduce_with`](Self::reduce_with), [`cumsum`](Self::cumsum) |
/// | pick or place elements | [`take`](Self::take), [`extract`](Self::extract), [`scatter`](Self::scatter) |
/// | order or count | [`sort`](Self::sort), [`top_k`](Self::top_k), [`quantile`](Self::quantile), [`histogram`](Self::histogram) |
/// | multiply or transform | [`dot`](Self::dot), [`matmul`](Self::matmul), [`convolve`](Self::convolve), [`fft`](Self::fft) |
#[must_use = "an expression does nothing until it is read, evaluated or assigned"]
pub struct Expr<T> {
    pub(crate) node: Result<Arc<Node>>,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> Expr<T> {
    /// The extent of each axis.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any.
    pub fn shape(&self) -> Result<&[usize]> {
        Ok(&self.node()?.shape)
    }

    /// The number of elements.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any.
    pub fn len(&self) -> Result<usize> {
        Ok(self.node()?.len)
    }

    /// The extent of one axis.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any, and `Shape` if it has no such axis.
    pub fn len_of(&self, axis: usize) -> Result<usize> {
        let shape = self.shape()?;
        check_axis(axis, shape).map(|()| shape[axis])
    }

    /// Whether some axis has no elements.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The device that it runs on. One that is made of scalars alone has none.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any.
    pub fn device(&self) -> Result<Option<&Device>> {
        Ok(self.node()?.device.as_ref())
    }

    pub(crate) fn node(&self) -> Result<&Arc<Node>> {
        self.node.as_ref().map_err(Error::clone)
    }

    pub(crate) fn of(node: Arc<Node>) -> Self {
        Self { node: Ok(node), element: PhantomData }
    }

    /// An error that names no line yet is the caller's mistake.
    #[track_caller]
    pub(crate) fn built(node: Result<Arc<Node>>) -> Self {
        match node {
            Ok(node) => Self::of(node),
            Err(error) => Self { node: Err(error.written_at(user_line())), element: PhantomData },
        }
    }

    /// An expression built on this one, which carries this one's mistake or else its own.
    #[track_caller]
    pub(crate) fn then<U: Element>(
        &self,
        derive: impl FnOnce(&Arc<Node>) -> Result<Arc<Node>>,
    ) -> Expr<U> {
        build(|| derive(self.node()?).map(Expr::of))
    }
}

/// Builds an expression on behalf of the caller, with `?` for its mistakes.
///
/// An error travels with the expression. It names the caller's line, as do the mistakes and the
/// faults of gridloom's operations in `steps`. Mark your function `#[track_caller]`, and that line
/// is your user's.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom::{Error, ErrorKind, extend};
///
/// #[track_caller]
/// fn trace(matrix: &Expr<f32>) -> Expr<f32> {
///     extend::build(|| match matrix.shape()? {
///         [rows, columns] if rows == columns => Ok(matrix.diagonal(0).sum()),
///         shape => Err(Error::new(ErrorKind::Shape, format!("{shape:?} is not square"))),
///     })
/// }
///
/// let device = Device::cpu();
/// assert_eq!(trace(&Expr::eye(&device, 3)).item()?, 3.0);
/// assert!(trace(&Expr::ones(&device, [2, 3])).item().is_err());
/// # Ok::<(), Error>(())
/// ```
#[inline]
#[track_caller]
pub fn build<T: Element>(steps: impl FnOnce() -> Result<Expr<T>>) -> Expr<T> {
    Expr::built(on_behalf_of(user_line(), steps).and_then(|expr| expr.node))
}

/// As [`build`], for a function that does its work at once: errors, faults and profiles name its
/// caller's line.
///
/// # Errors
/// Those of `steps`.
#[track_caller]
pub fn for_caller<R>(steps: impl FnOnce() -> Result<R>) -> Result<R> {
    let line = user_line();
    on_behalf_of(line, steps).map_err(blame(line))
}

pub(crate) fn blame(line: Line) -> impl FnOnce(Error) -> Error {
    move |error| error.written_at(line)
}

impl<T> Clone for Expr<T> {
    fn clone(&self) -> Self {
        Self { node: self.node.clone(), element: PhantomData }
    }
}

impl<T: Element> fmt::Debug for Expr<T> {
    /// Describes the expression without computing it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape() {
            Ok(shape) => {
                write!(f, "Expr<{}> of shape {shape:?} (`eval` gives its values)", T::layout())
            }
            Err(error) => write!(f, "Expr<{}> in error: {error}", T::layout()),
        }
    }
}
