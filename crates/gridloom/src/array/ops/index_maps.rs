//! Rearrangements that no view can describe, as index arithmetic.

use smallvec::smallvec;

use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::lang::{Element, Integer, device_fn};
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;
use crate::node::{Bits, Coverage, Kind, Node};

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
        Self::built(Node::position(Bits::All, None, &shape, ElementType::of::<P>()))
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
    pub(crate) fn gathered<P: Integer>(
        &self,
        picks: &[(usize, Expr<P>)],
        coverage: Coverage,
    ) -> Self {
        build(|| Ok(self.at_positions(&positions(self.shape()?, picks)?, coverage)))
    }

    /// The elements at some row-major positions, which are in bounds.
    #[track_caller]
    pub(crate) fn at_positions<P: Integer>(&self, positions: &Expr<P>, coverage: Coverage) -> Self {
        self.then(|source| {
            let positions = positions.node()?;
            let inputs = smallvec![source.clone(), positions.clone()];
            Node::new(Kind::Gather(coverage), inputs, source.element, &positions.shape)
        })
    }
}

impl Expr<bool> {
    /// As [`select`](Self::select), but an arm faults only where it is chosen.
    #[track_caller]
    pub(crate) fn choose<T: Element>(
        &self,
        then: impl Operand<T>,
        otherwise: impl Operand<T>,
        coverage: Coverage,
    ) -> Expr<T> {
        self.then(|mask| {
            let inputs =
                smallvec![mask.clone(), then.into_expr().node?, otherwise.into_expr().node?];
            Node::elementwise(Kind::Choose(coverage), inputs, ElementType::of::<T>())
        })
    }
}

fn positions<P: Integer>(shape: &[usize], picks: &[(usize, Expr<P>)]) -> Result<Expr<P>> {
    let mut unmoved = Strided::dense(shape);
    picks.iter().for_each(|&(axis, _)| unmoved.shape[axis] = 1);
    // An empty axis that is picked from has no first element, but then nothing is picked.
    let whole: Vec<usize> = shape.iter().map(|&extent| extent.max(1)).collect();
    let base =
        Node::position(Bits::All, None, &whole, ElementType::of::<P>())?.view(unmoved.clone())?;
    Ok(picks.iter().fold(Expr::of(base), |base, (axis, coordinates)| {
        locate::map(base, coordinates, P::of(unmoved.strides[*axis]))
    }))
}
