//! Arrays indexed by axis.

use std::ops::{Index, IndexMut};

use gridloom_macros::device_fn;

use super::trace::place;

/// A kernel's view of an array with `N` axes, indexed as `view[[row, column]]`.
///
/// Each index is checked against its own axis. Only a kernel's parameter can be a view. The host
/// passes an array, or a strided part of one: see [`Viewable`](crate::Viewable).
pub struct View<T, const N: usize> {
    shape: [usize; N],
    elements: [T],
}

#[device_fn]
impl<T, const N: usize> View<T, N> {
    /// The extent of each axis.
    #[traced(place::shape)]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The extent of one axis.
    #[track_caller]
    pub fn dim(&self, axis: usize) -> usize {
        self.shape()[axis]
    }

    /// The number of elements.
    #[traced(place::len)]
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T, const N: usize> View<T, N> {
    fn position(&self, index: [usize; N]) -> usize {
        index.into_iter().zip(self.shape).fold(0, |outer, (index, extent)| {
            assert!(index < extent, "index {index} is out of bounds for an axis of {extent}");
            outer * extent + index
        })
    }
}

impl<T, const N: usize> Index<[usize; N]> for View<T, N> {
    type Output = T;

    fn index(&self, index: [usize; N]) -> &T {
        &self.elements[self.position(index)]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for View<T, N> {
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self.elements[self.position(index)]
    }
}
