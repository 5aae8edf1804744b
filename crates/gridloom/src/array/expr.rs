//! The handle on a description of work.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use crate::lang::Element;
use crate::node::Node;
use crate::{Error, Result};

/// A description of an array, which is computed when it is read or stored.
///
/// Building one runs nothing. The work of a whole expression fuses into as few kernels as the
/// device allows at [`eval`](Self::eval), [`to_vec`](Self::to_vec), [`item`](Self::item) or
/// [`Array::assign`](crate::Array::assign). An expression caches nothing, so each of those computes
/// it again. It keeps the values that its inputs had when it was built, and cloning it is cheap.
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
    pub(super) node: Result<Arc<Node>>,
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

    /// Whether some axis has no elements.
    ///
    /// # Errors
    /// The mistake that the expression carries, if any.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    pub(crate) fn node(&self) -> Result<&Arc<Node>> {
        self.node.as_ref().map_err(Error::clone)
    }

    /// Any error is one that already names its place.
    pub(crate) fn from_node(node: Result<Arc<Node>>) -> Self {
        Self { node, element: PhantomData }
    }

    /// Any error is a new mistake of the caller's.
    #[track_caller]
    pub(crate) fn built(node: Result<Arc<Node>>) -> Self {
        Self::from_node(node.map_err(blame(Location::caller())))
    }

    /// An expression built on this one, which carries this one's mistake or else its own.
    #[track_caller]
    pub(crate) fn then<U: Element>(
        &self,
        build: impl FnOnce(&Arc<Node>) -> Result<Arc<Node>>,
    ) -> Expr<U> {
        match self.node() {
            Ok(node) => Expr::built(build(node)),
            Err(earlier) => Expr::from_node(Err(earlier)),
        }
    }
}

/// Like `?` in a function that returns an [`Expr`], for the mistake that an input carries.
macro_rules! carried {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(earlier) => return $crate::Expr::from_node(Err(earlier)),
        }
    };
}

/// Like `?` in a function that returns an [`Expr`], for a new mistake of its caller's.
macro_rules! checked {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(mistake) => return $crate::Expr::built(Err(mistake)),
        }
    };
}

pub(crate) use {carried, checked};

pub(crate) fn blame(caller: &Location<'_>) -> impl FnOnce(Error) -> Error {
    move |error| error.with_note(format_args!("written at {caller}"))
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
            Ok(shape) => write!(f, "Expr<{}> of shape {shape:?}", T::layout()),
            Err(error) => write!(f, "Expr<{}> in error: {error}", T::layout()),
        }
    }
}
