//! Expressions that need no data.

use std::sync::Arc;

use super::index_maps::counting_to;
use crate::Result;
use crate::array::expr::Expr;
use crate::device::Device;
use crate::lang::{Element, Float, Integer, Number, bytes, device_fn};
use crate::node::element_type::ElementType;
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
        counting_to!(len, P => {
            Expr::<P>::built(Node::position(Bits::All, Some(device), &[len], ElementType::of::<P>())).cast()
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

impl<T: Float> Expr<T> {
    /// `len` evenly spaced numbers. The first is exactly `start`, and the last of several `end`.
    #[track_caller]
    pub fn linspace(device: &Device, start: T, end: T, len: usize) -> Self {
        // Two halves, so that neither the span nor a step over all of it can overflow.
        let last = len.saturating_sub(1).max(1);
        let half_step =
            T::Accumulator::of((end.to_f64() / 2.0 - start.to_f64() / 2.0) / last as f64);
        counting_to!(len, P => {
            spaced::map(Expr::<P>::arange(device, len), P::of(last), start, end, half_step)
        })
    }
}

/// Counts from the nearer end.
#[device_fn]
fn spaced<T: Float, P: Integer>(at: P, last: P, start: T, end: T, half_step: T::Accumulator) -> T {
    let is_early = at <= last - at;
    let half_way = <T::Accumulator>::of(at.minimum(last - at)) * half_step;
    let (from, half_way) = if is_early { (start, half_way) } else { (end, -half_way) };
    T::of(<T::Accumulator>::of(from) + (half_way + half_way))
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
