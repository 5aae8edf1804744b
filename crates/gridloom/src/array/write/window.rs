//! Contiguous parts of an array, as arrays that share its storage.

use std::fmt;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::array::slicing::{Slice, slice};
use crate::device::Tensor;
use crate::lang::Element;
use crate::node::Node;
use crate::node::shape::shape_error;
use crate::node::strided::Strided;
use crate::user_line::user_line;
use crate::{Error, Result};

impl<T: Element> Array<T> {
    /// A contiguous part of this array, such as some rows, without a copy.
    ///
    /// # Errors
    /// `Shape` if `part` is out of range or has gaps. [`slice`](crate::Expr::slice) and
    /// [`slice_mut`](Self::slice_mut) take any part.
    #[track_caller]
    pub fn window(&self, part: impl AsRef<[Slice]>) -> Result<Self> {
        Ok(self.window_at(&self.contiguous_part(part.as_ref())?))
    }

    /// A contiguous part of this array that kernels and assignments write in place.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// #[kernel]
    /// fn number(row: &mut [usize]) {
    ///     row[global_id(0)] = global_id(0) + 1;
    /// }
    ///
    /// let mut a = Array::zeros(&Device::cpu(), [2, 3])?;
    /// let mut row = a.window_mut(s![1])?;
    /// number(&mut row).launch(3)?;
    /// drop(row);
    /// assert_eq!(a.to_vec()?, [0, 0, 0, 1, 2, 3]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`window`](Self::window); `OutOfMemory` if the storage is shared and cannot be copied.
    #[track_caller]
    pub fn window_mut(&mut self, part: impl AsRef<[Slice]>) -> Result<WindowMut<'_, T>> {
        let part = self.contiguous_part(part.as_ref())?;
        self.unshare()?;
        // If the window is leaked the array stays empty, so the two can never be used together.
        let empty = Self::new(Tensor::uninit(self.device(), &[0], T::device_size())?);
        let (whole, borrow) = (mem::replace(self, empty), Arc::new(()));
        let mut window = whole.window_at(&part);
        window.parent_borrows =
            whole.parent_borrows.iter().cloned().chain([Arc::downgrade(&borrow)]).collect();
        Ok(WindowMut { owner: self, whole, part, window, _borrow: borrow })
    }

    #[track_caller]
    fn contiguous_part(&self, slices: &[Slice]) -> Result<Strided> {
        let part = slice(&Strided::dense(self.shape()), slices).and_then(|part| {
            if part.is_contiguous() {
                return Ok(part);
            }
            let (part, whole) = (&part.shape, self.shape());
            Err(shape_error(format!(
                "a window must be contiguous, and this {part:?} of {whole:?} is not"
            )))
        });
        part.map_err(blame(user_line()))
    }

    fn window_at(&self, part: &Strided) -> Self {
        Self::new(self.tensor().window(part.offset as usize, &part.shape))
    }
}

/// A part of an array that can be written in place, from [`Array::window_mut`].
///
/// It dereferences to an [`Array`], and whatever that holds when the window is dropped is in the
/// whole array. If that takes a copy for which there is no room, the whole array has that error as
/// a fault, and [`take_fault`](Array::take_fault) tries the write again.
pub struct WindowMut<'a, T: Element> {
    owner: &'a mut Array<T>,
    whole: Array<T>,
    part: Strided,
    window: Array<T>,
    _borrow: Arc<()>,
}

impl<T: Element> Deref for WindowMut<'_, T> {
    type Target = Array<T>;

    fn deref(&self) -> &Array<T> {
        &self.window
    }
}

impl<T: Element> DerefMut for WindowMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Array<T> {
        &mut self.window
    }
}

impl<T: Element> Drop for WindowMut<'_, T> {
    fn drop(&mut self) {
        let window = mem::replace(&mut self.window, self.owner.clone());
        mem::swap(self.owner, &mut self.whole);
        // The window has moved if it was written while a clone of it lived, or was replaced.
        let has_moved = window.shape() != &self.part.shape[..]
            || !window.tensor().is_same_as(self.owner.window_at(&self.part).tensor());
        if has_moved {
            match self.owner.fitted(&self.part.shape, window.into()) {
                Ok(source) => self.owner.put_back(self.part.clone(), source),
                Err(mistake) => drop(self.owner.poison_alone(mistake)),
            }
        }
    }
}

/// A window's elements, which could not be written to its array.
pub(in crate::array) struct Unwritten {
    /// The array without its fault. This share also makes any other write replace the array.
    whole: Tensor,
    part: Strided,
    source: Arc<Node>,
}

impl<T: Element> Array<T> {
    fn put_back(&mut self, part: Strided, source: Arc<Node>) {
        if let Err(error) = self.assign_part(&part, Expr::of(source.clone())) {
            let whole = self.poison_alone(error);
            self.unwritten = Some(Box::new(Unwritten { whole, part, source }));
        }
    }

    pub(in crate::array) fn put_back_again(&mut self) {
        if let Some(Unwritten { whole, part, source }) = self.unwritten.take().map(|it| *it) {
            self.move_to(whole);
            self.put_back(part, source);
        }
    }

    /// Gives this array a fault that nothing else with its storage has. Returns its earlier tensor.
    pub(super) fn poison_alone(&mut self, error: Error) -> Tensor {
        let whole = self.tensor().clone();
        self.move_to(whole.with_own_fault_state());
        // An earlier fault says more about the elements than this one.
        let error = whole.settle().err().unwrap_or(error);
        self.tensor().poison(error);
        whole
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for WindowMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WindowMut").field(&self.window).finish()
    }
}
