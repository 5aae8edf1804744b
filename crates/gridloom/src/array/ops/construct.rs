//! Expressions that need no data.

use std::sync::Arc;

use super::index_maps::counting_to;
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::device::Device;
use crate::lang::{Element, Integer, Number, bytes};
use crate::node::element_type::ElementType;
use crate::node::shape::check_axis;
use crate::node::{Bits, Node};

impl<T: Element> Expr<T> {
    /// `value` in every element. It takes no memory until it is stored.
    #[track_caller]
    pub fn full(device: &Device, shape: impl AsRef<[usize]>, value: T) -> Self {
        Self::built(filled(Some(device), shape.as_ref(), value))
    }
}

impl<T: Number> Expr<T> {
    /// Zero in every element.
    #[track_caller]
    pub fn zeros(device: &Device, shape: impl AsRef<[usize]>) -> Self {
        Self::full(device, shape, T::ZERO)
    }

    /// One in every element.
    #[track_caller]
    pub fn ones(device: &Device, shape: impl AsRef<[usize]>) -> Self {
        Self::full(device, shape, T::ONE)
    }

    /// The numbers from 0 to `len - 1`, each converted as by `as`.
    #[track_caller]
    pub fn arange(device: &Device, len: usize) -> Self {
        counting_to!(len, P => counted::<P>(Some(device), len).cast())
    }

    /// Each element's position along `axis` of `shape`, converted as by `as`: one of the arrays of
    /// NumPy's `indices`.
    #[track_caller]
    pub fn indices(device: &Device, shape: impl AsRef<[usize]>, axis: usize) -> Self {
        build(|| {
            let shape = shape.as_ref();
            check_axis(axis, shape)?;
            let mut line = vec![1; shape.len()];
            line[axis] = shape[axis];
            Ok(Self::arange(device, shape[axis]).reshape(line).broadcast(shape))
        })
    }

    /// The identity matrix of `size` rows.
    #[track_caller]
    pub fn eye(device: &Device, size: usize) -> Self {
        counting_to!(size, P => {
            let column = Expr::<P>::arange(device, size);
            column.insert_axis(1).eq(column).cast()
        })
    }
}

/// The numbers below `len`, in a type that holds them.
#[track_caller]
pub(crate) fn counted<P: Integer>(device: Option<&Device>, len: usize) -> Expr<P> {
    Expr::built(Node::position(Bits::All, device, &[len], ElementType::of::<P>()))
}

/// The row-major number of each element of `shape`, on whichever device it meets.
#[track_caller]
pub(crate) fn numbered(shape: &[usize]) -> Expr<u64> {
    Expr::built(Node::position(Bits::All, None, shape, ElementType::of::<u64>()))
}

pub(crate) fn filled<T: Element>(
    device: Option<&Device>,
    shape: &[usize],
    value: T,
) -> Result<Arc<Node>> {
    Node::scalar(bytes::of_value(&value), ElementType::of::<T>(), device)
        .viewed(|view| view.broadcast(shape))
}
