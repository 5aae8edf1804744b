//! Operations that only rearrange elements, and so cost nothing once fused.

use std::sync::Arc;

use crate::Result;
use crate::array::expr::Expr;
use crate::array::slicing::{Slice, slice};
use crate::lang::Element;
use crate::node::Node;
use crate::node::shape::{AxisSet, check_axis, checked_len, shape_error};
use crate::node::strided::Strided;

/// Views. An axis or a bound out of range is a `Shape` error when the expression is used.
impl<T: Element> Expr<T> {
    /// The part that [`s!`](crate::s) describes.
    #[track_caller]
    pub fn slice(&self, part: impl AsRef<[Slice]>) -> Self {
        self.rearranged(|view| slice(view, part.as_ref()))
    }

    /// The same elements in the same row-major order, in a shape with as many.
    #[track_caller]
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Self {
        self.then(|node| reshape(node, shape.as_ref()))
    }

    /// All the elements along one axis.
    #[track_caller]
    pub fn flatten(&self) -> Self {
        self.then(|node| reshape(node, &[node.len]))
    }

    /// Repeats the elements to fill `shape`, by NumPy's rule.
    #[track_caller]
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Self {
        self.rearranged(|view| view.broadcast(shape.as_ref()))
    }

    /// Reverses the order of the axes, which transposes a matrix.
    #[track_caller]
    pub fn t(&self) -> Self {
        self.rearranged(|view| Ok(view.permuted((0..view.shape.len()).rev())))
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this.
    #[track_caller]
    pub fn permuted_axes(&self, axes: impl AsRef<[usize]>) -> Self {
        self.rearranged(|view| {
            let (axes, shape) = (axes.as_ref(), &view.shape);
            if AxisSet::of(axes, shape)? != AxisSet::all(shape.len()) {
                return Err(shape_error(format!("{axes:?} leaves out an axis of shape {shape:?}")));
            }
            Ok(view.permuted(axes.iter().copied()))
        })
    }

    /// Moves axis `from` so that it becomes axis `to`. The others keep their order.
    #[track_caller]
    pub fn move_axis(&self, from: usize, to: usize) -> Self {
        self.rearranged(|view| {
            check_axis(from.max(to), &view.shape)?;
            let mut axes: Vec<usize> = (0..view.shape.len()).filter(|&axis| axis != from).collect();
            axes.insert(to, from);
            Ok(view.permuted(axes.into_iter()))
        })
    }

    /// Adds an axis of length 1 that becomes axis `axis`.
    #[track_caller]
    pub fn insert_axis(&self, axis: usize) -> Self {
        self.rearranged(|view| {
            if axis != view.shape.len() {
                check_axis(axis, &view.shape)?;
            }
            let mut view = view.clone();
            view.shape.insert(axis, 1);
            view.strides.insert(axis, 0);
            Ok(view)
        })
    }

    /// Removes an axis of length 1.
    #[track_caller]
    pub fn remove_axis(&self, axis: usize) -> Self {
        self.rearranged(|view| {
            let shape = &view.shape;
            check_axis(axis, shape)?;
            if shape[axis] != 1 {
                return Err(shape_error(format!(
                    "axis {axis} of shape {shape:?} is not of length 1"
                )));
            }
            Ok(view.permuted((0..shape.len()).filter(|&kept| kept != axis)))
        })
    }

    #[track_caller]
    pub(crate) fn rearranged(&self, rearrange: impl FnOnce(&Strided) -> Result<Strided>) -> Self {
        self.then(|node| node.viewed(rearrange))
    }
}

pub(crate) fn reshape(node: &Arc<Node>, shape: &[usize]) -> Result<Arc<Node>> {
    let len = checked_len(shape)?;
    if len != node.len {
        let from = &node.shape;
        return Err(shape_error(format!(
            "shape {from:?} has {} elements, but {shape:?} has {len}",
            node.len
        )));
    }
    match node.as_view() {
        Some((_, view)) if view.is_contiguous() => {
            let reshaped =
                |view: &Strided| Ok(Strided { offset: view.offset, ..Strided::dense(shape) });
            node.viewed(reshaped)
        }
        _ => node.view(Strided::dense(shape)),
    }
}
