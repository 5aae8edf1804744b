//! Rearrangements that no view can describe, as index arithmetic.

use smallvec::smallvec;

use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::lang::{Element, Integer, device_fn};
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;
use crate::node::{Bits, Extension, Kind, Node};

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
}

#[device_fn]
fn locate<P: Integer>(base: P, coordinate: P, stride: P) -> P {
    base + coordinate * stride
}

impl<T: Element> Expr<T> {
    /// Replaces the coordinate on `axis` with `picks`, which are in range. They have this
    /// expression's rank, and broadcast against its other axes.
    #[track_caller]
    pub(crate) fn gathered<P: Integer>(&self, axis: usize, picks: &Expr<P>) -> Self {
        build(|| {
            let mut unmoved = Strided::dense(self.shape()?);
            // An empty axis has no first element, but then nothing is picked.
            let whole: Vec<usize> = unmoved.shape.iter().map(|&extent| extent.max(1)).collect();
            unmoved.shape[axis] = 1;
            let stride = P::of(unmoved.strides[axis]);
            let first =
                Node::position(Bits::All, None, &whole, ElementType::of::<P>())?.view(unmoved)?;
            Ok(self.at_positions(&locate::map(Expr::of(first), picks, stride)))
        })
    }

    /// The elements at some row-major positions, which are in bounds.
    #[track_caller]
    pub(crate) fn at_positions<P: Integer>(&self, positions: &Expr<P>) -> Self {
        self.in_runs(positions, &[])
    }

    /// Cuts the elements into runs of some `shape`, and gives the runs that have these `numbers`.
    #[track_caller]
    pub(crate) fn in_runs<P: Integer>(&self, numbers: &Expr<P>, shape: &[usize]) -> Self {
        self.then(|source| {
            let (outer, run) = (numbers.shape()?, shape.iter().product());
            let whole = [outer, shape].concat();
            let numbers =
                numbers.reshape([outer, &vec![1; shape.len()]].concat()).broadcast(&whole);
            let inputs = smallvec![source.clone(), numbers.node?];
            Node::new(Kind::Gather { run }, inputs, source.element, &whole)
        })
    }

    /// Continues an axis past its ends, as `extension` says, to `len` elements. Unless `len` is 0,
    /// they must include every element of that axis.
    #[track_caller]
    pub(crate) fn extended(&self, extension: Extension, len: usize) -> Self {
        self.then(|node| {
            let mut shape = node.shape.clone();
            shape[extension.axis] = len;
            if extension.start == 0 && shape == node.shape {
                return Ok(node.clone());
            }
            Node::new(Kind::Extend(extension), smallvec![node.clone()], node.element, &shape)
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
    ) -> Expr<T> {
        self.then(|mask| {
            let inputs =
                smallvec![mask.clone(), then.into_expr().node?, otherwise.into_expr().node?];
            Node::elementwise(Kind::Choose, inputs, ElementType::of::<T>())
        })
    }
}
