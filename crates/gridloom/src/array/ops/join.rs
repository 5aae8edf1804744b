//! Joining arrays along an axis.

use std::sync::Arc;

use super::index_maps::counting_to;
use super::views::reshape;
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::device::Shape;
use crate::lang::{Element, Integer};
use crate::node::shape::{check_axis, checked_len, shape_error};
use crate::node::{Coverage, Inputs, Kind, Node};

/// Fused, each element of the result looks at every part. Beyond this many, copying is cheaper.
const MOST_FUSED_PARTS: usize = 4;

impl<T: Element> Expr<T> {
    /// Joins `parts` along `axis`. They must agree on every other axis.
    ///
    /// Up to four parts fuse with the work around them. More are stored, and copied once each.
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
        if parts.len() > MOST_FUSED_PARTS {
            let element = parts[0].element;
            return Node::new(Kind::Join { axis }, parts, element, &shape);
        }
        counting_to!(len, P => Self::selected::<P>(axis, &parts, &shape).node)
    }

    /// Each part is read at its nearest element, which stays in a cache, and one is chosen.
    fn selected<P: Integer>(axis: usize, parts: &[Arc<Node>], shape: &[usize]) -> Self {
        let along = Expr::<P>::coordinates(axis, shape[axis], shape.len());
        let stretched = |part: &Arc<Node>, start| {
            let (extent, part) = (part.shape[axis], Self::of(part.clone()));
            match extent == 1 || extent == shape[axis] {
                true => part,
                false => part.gathered(&[(axis, along.nearest_in(start, extent))], Coverage::All),
            }
        };
        let (mut joined, mut start) = (stretched(&parts[0], 0), parts[0].shape[axis]);
        for part in &parts[1..] {
            joined = along.lt(P::of(start)).choose(joined, stretched(part, start), Coverage::All);
            start += part.shape[axis];
        }
        joined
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
