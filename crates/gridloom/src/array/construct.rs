//! Expressions that need no data.

use std::sync::Arc;

use super::element_type::ElementType;
use super::expr::Expr;
use super::node::Node;
use crate::Result;
use crate::device::Device;
use crate::lang::{Element, Real, bytes};

impl<T: Element> Expr<T> {
    /// `value` in every element. It takes no memory until it is stored.
    #[track_caller]
    pub fn full(device: &Device, shape: impl AsRef<[usize]>, value: T) -> Self {
        Self::built(filled(Some(device), shape.as_ref(), value))
    }
}

impl<T: Real> Expr<T> {
    /// The numbers from 0 to `len - 1`, each converted as by `as`.
    #[track_caller]
    pub fn arange(device: &Device, len: usize) -> Self {
        if u32::try_from(len).is_ok() {
            Expr::<u32>::built(Node::position(Some(device), &[len], ElementType::of::<u32>()))
                .cast()
        } else {
            Expr::<u64>::built(Node::position(Some(device), &[len], ElementType::of::<u64>()))
                .cast()
        }
    }
}

pub(super) fn filled<T: Element>(
    device: Option<&Device>,
    shape: &[usize],
    value: T,
) -> Result<Arc<Node>> {
    Node::scalar(bytes::of_value(&value), ElementType::of::<T>(), device)
        .viewed(|view| view.broadcast(shape))
}
