//! Contiguous parts of an array, as arrays that share its storage.

use std::fmt;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::Arc;

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::array::slicing::{Slice, slice};
use crate::device::Tensor;
use crate::lang::Element;
use crate::node::shape::shape_error;
use crate::node::strided::Strided;

impl<T: Element> Array<T> {
    /// A contiguous part of this array, such as some rows, without a copy.
    ///
    /// # Errors
    /// `Shape` if `part` is out of range or has gaps. [`slice`](Expr::slice) takes any part.
    #[track_caller]
    pub fn window(&self, part: impl AsRef<[Slice]>) -> Result<Self> {
        self.data_node().check_data()?;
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
        let empty = Self::new(Tensor::uninit(self.device(), &[0], size_of::<T>())?);
        let (whole, loan) = (mem::replace(self, empty), Arc::new(()));
        let mut window = whole.window_at(&part);
        window.lenders = whole.lenders.iter().cloned().chain([Arc::downgrade(&loan)]).collect();
        Ok(WindowMut { owner: self, whole, part, window, _loan: loan })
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
        part.map_err(blame(Location::caller()))
    }

    fn window_at(&self, part: &Strided) -> Self {
        Self::new(self.tensor().window(part.offset as usize, &part.shape))
    }
}

/// A part of an array that can be written in place, from [`Array::window_mut`].
///
/// It dereferences to an [`Array`], and whatever that holds when the window is dropped is in the
/// whole array. If that takes a copy for which there is no room, using the whole array gives that
/// error until there is.
pub struct WindowMut<'a, T: Element> {
    owner: &'a mut Array<T>,
    whole: Array<T>,
    part: Strided,
    window: Array<T>,
    _loan: Arc<()>,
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
        let (now, whole) = (window.tensor(), self.owner.tensor());
        let in_place = Arc::ptr_eq(now.storage(), whole.storage())
            && now.offset() as i64 == whole.offset() as i64 + self.part.offset
            && *now.shape() == self.part.shape[..];
        // The window has moved if it was written while a clone of it lived, or was replaced.
        if !in_place && let Err(error) = self.put_back(window.into()) {
            self.owner.unshare().ok();
            self.owner.tensor().poison(error);
        }
    }
}

impl<T: Element> WindowMut<'_, T> {
    fn put_back(&mut self, window: Expr<T>) -> Result<()> {
        let source = self.owner.fitted(&self.part.shape, window)?;
        let now = self.owner.assign_part(&self.part, Expr::from_node(Ok(source.clone())));
        now.or_else(|_| self.owner.write_part_later(self.part.clone(), source, Location::caller()))
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for WindowMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WindowMut").field(&self.window).finish()
    }
}
