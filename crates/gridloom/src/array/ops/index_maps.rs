//! Rearrangements that no view can describe, as index arithmetic.

use crate::Result;
use crate::array::expr::Expr;
use crate::array::moves::gather;
use crate::lang::{Element, Integer, device_fn};
use crate::node::Node;
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;

/// Evaluates `$body` with `$P` as `u32` if that can count to `$most`, and otherwise as `u64`.
macro_rules! counting_to {
    ($most:expr, $P:ident => $body:expr) => {
        if u32::try_from($most).is_ok() {
            type $P = u32;
            $body
        } else {
            type $P = u64;
            $body
        }
    };
}

pub(crate) use counting_to;

impl<P: Integer> Expr<P> {
    /// `0..len` along `axis`, in a shape of `rank` axes whose others have one element.
    #[track_caller]
    pub(crate) fn coordinates(axis: usize, len: usize, rank: usize) -> Self {
        let shape: Vec<usize> = (0..rank).map(|each| if each == axis { len } else { 1 }).collect();
        Self::built(Node::position(None, &shape, ElementType::of::<P>()))
    }

    /// The nearest coordinate in an axis of `len` elements that starts at `start`.
    #[track_caller]
    pub(crate) fn nearest_in(&self, start: usize, len: usize) -> Self {
        nearest::map(self, P::of(start), P::of(len - 1))
    }
}

#[device_fn]
fn nearest<P: Integer>(coordinate: P, start: P, last: P) -> P {
    (coordinate.maximum(start) - start).minimum(last)
}

#[device_fn]
fn locate<P: Integer>(base: P, coordinate: P, stride: P) -> P {
    base + coordinate * stride
}

impl<T: Element> Expr<T> {
    /// Replaces the coordinate on each axis named with the given one, which is in range.
    ///
    /// The coordinates have this expression's rank, and broadcast against its other axes.
    #[track_caller]
    pub(crate) fn gathered<P: Integer>(&self, picks: &[(usize, Expr<P>)]) -> Self {
        match self.shape().and_then(|shape| positions(shape, picks)) {
            Ok(positions) => positions.then(|at| gather(self.node()?, at)),
            Err(earlier) => Self::from_node(Err(earlier)),
        }
    }
}

fn positions<P: Integer>(shape: &[usize], picks: &[(usize, Expr<P>)]) -> Result<Expr<P>> {
    let mut unmoved = Strided::dense(shape);
    picks.iter().for_each(|&(axis, _)| unmoved.shape[axis] = 1);
    // An empty axis that is picked from has no first element, but then nothing is picked.
    let whole: Vec<usize> = shape.iter().map(|&extent| extent.max(1)).collect();
    let base = Node::position(None, &whole, ElementType::of::<P>())?.view(unmoved.clone())?;
    Ok(picks.iter().fold(Expr::from_node(Ok(base)), |base, (axis, coordinates)| {
        locate::map(base, coordinates, P::of(unmoved.strides[*axis]))
    }))
}
