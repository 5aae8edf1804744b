//! Joining arrays along an axis.

use std::sync::Arc;

use super::views::reshape;
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::device::Shape;
use crate::lang::Element;
use crate::node::element_type::ElementType;
use crate::node::shape::{check_axis, checked_len, shape_error};
use crate::node::{Inputs, Kind, Node};

impl<T: Element> Expr<T> {
    /// Joins `parts` along `axis`. They must agree on every other axis.
    ///
    /// Each part is computed straight into its place. Up to four also fuse with the work after them.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let a = Array::from_slice(&Device::cpu(), &[1, 2])?;
    /// assert_eq!(Expr::concatenate(0, [&a + 10, a.flip(0)]).to_vec()?, [11, 12, 2, 1]);
    /// assert_eq!(Expr::stack(1, [&a, &a]).to_vec()?, [1, 1, 2, 2]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn concatenate(axis: usize, parts: impl IntoIterator<Item = impl Operand<T>>) -> Self {
        let parts: Result<Inputs> = parts.into_iter().map(|part| part.into_expr().node).collect();
        build(|| Self::joined(axis, parts?).map(Self::of))
    }

    /// Joins `parts`, which have one shape, along a new axis that becomes axis `axis`.
    #[track_caller]
    pub fn stack(axis: usize, parts: impl IntoIterator<Item = impl Operand<T>>) -> Self {
        let mut slices = Vec::new();
        for part in parts {
            slices.push(part.into_expr().insert_axis(axis));
        }
        Self::concatenate(axis, slices)
    }

    fn joined(axis: usize, mut parts: Inputs) -> Result<Arc<Node>> {
        let shape = joined_shape(axis, &parts)?;
        let len = checked_len(&shape)?;
        if len == 0 {
            return reshape(&parts[0], &shape);
        }
        parts.retain(|part| part.len > 0);
        match &parts[..] {
            [only] => Ok(only.clone()),
            _ => Node::new(Kind::Join { axis }, parts, ElementType::of::<T>(), &shape),
        }
    }
}

fn joined_shape(axis: usize, parts: &[Arc<Node>]) -> Result<Shape> {
    let Some((first, others)) = parts.split_first() else {
        return Err(shape_error("there are no arrays to join".to_owned()));
    };
    check_axis(axis, &first.shape)?;
    let mut shape = first.shape.clone();
    for (number, part) in (1..).zip(others) {
        let agrees = |each| each == axis || part.shape[each] == shape[each];
        if part.shape.len() != shape.len() || !(0..shape.len()).all(agrees) {
            return Err(shape_error(format!(
                "shape {:?} of part {number} does not join {:?} along axis {axis}",
                part.shape, first.shape
            )));
        }
        if let Some((ours, theirs)) = first.device.as_ref().zip(part.device.as_ref()) {
            ours.expect_same(theirs)?;
        }
        shape[axis] = shape[axis].saturating_add(part.shape[axis]);
    }
    Ok(shape)
}
