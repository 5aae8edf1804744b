//! Operands that are read where they lie.

use std::fmt;

use smallvec::SmallVec;

use crate::device::Tensor;
use crate::lang::Element;
use crate::node::strided::Strided;
use crate::{Array, Expr};

/// An input of an [`Operation`](super::Operation) that may be a transpose, a slice or a broadcast
/// of stored data, with no copy made.
///
/// The element at `[i, j, ..]` is `data()[offset() + i * strides()[0] + j * strides()[1] + ..]`. A
/// stride may be zero or negative.
pub struct StridedArray<T> {
    data: Array<T>,
    view: Strided,
    strides: SmallVec<[isize; 4]>,
}

impl<T: Element> StridedArray<T> {
    pub(super) fn new(tensor: &Tensor, view: Strided) -> Self {
        let data = Array::new(tensor.window(0, &[tensor.len()]));
        Self { data, strides: view.signed_strides(), view }
    }

    /// The storage that the elements lie in, along one axis.
    pub fn data(&self) -> &Array<T> {
        &self.data
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.view.shape
    }

    /// For each axis, how many elements apart its neighbours lie.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The position in [`data`](Self::data) of the first element.
    pub fn offset(&self) -> usize {
        self.view.offset as usize
    }

    /// The same elements as an expression.
    pub fn to_expr(&self) -> Expr<T> {
        self.data.then(|data| data.view(self.view.clone()))
    }
}

impl<T: Element> fmt::Debug for StridedArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StridedArray")
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .field("offset", &self.offset())
            .finish_non_exhaustive()
    }
}
