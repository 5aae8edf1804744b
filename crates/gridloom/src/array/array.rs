//! Data on a device.

use std::mem;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use super::expr::Expr;
use super::write::window::Unwritten;
use crate::device::{Device, Tensor};
use crate::lang::{Element, bytes};
use crate::launch::{Argument, Target};
use crate::node::element_type::ElementType;
use crate::node::shape::{checked_len, shape_error};
use crate::node::{Node, UndoCount, remember};
use crate::{Error, ErrorKind, Result};

/// Dense, row-major data on a device, with up to 32 axes.
///
/// An array is a value. Cloning one is cheap, and writing to one whose storage is shared, with a
/// clone or with an expression, copies it first. It dereferences to an [`Expr`], which has all the
/// operations.
///
/// ```
/// use gridloom::prelude::*;
///
/// let mut a = Array::from_shape(&Device::cpu(), [2, 2], &[1, 2, 3, 4])?;
/// let before = a.clone();
/// a.assign(&a + a.t())?;
/// assert_eq!(a.to_vec()?, [2, 5, 5, 8]);
/// assert_eq!(before.to_vec()?, [1, 2, 3, 4]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub struct Array<T> {
    /// A data node of the same tensor.
    expr: Expr<T>,
    /// All of its elements, for as long as the array lives.
    tensor: Tensor,
    /// One for each array that this is a [`WindowMut`](super::WindowMut) of. While its borrow lasts,
    /// such a parent shares the storage but cannot read it.
    pub(super) parent_borrows: Vec<Weak<()>>,
    pub(super) undo_count: Option<UndoCount>,
    pub(super) unwritten: Option<Box<Unwritten>>,
}

impl<T: Element> Array<T> {
    /// An array and its node each have a share of the storage.
    pub(super) const SHARES: usize = 2;

    /// Copies `values` to `device`, as an array with one axis.
    ///
    /// # Errors
    /// `Limit` or `OutOfMemory` if the device has no room.
    #[track_caller]
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        Self::from_shape(device, [values.len()], values)
    }

    /// Copies `values`, in row-major order, to `device`.
    ///
    /// # Errors
    /// `Shape` if there are too many or too few; `Limit` or `OutOfMemory` if there is no room.
    #[track_caller]
    pub fn from_shape(device: &Device, shape: impl AsRef<[usize]>, values: &[T]) -> Result<Self> {
        let (shape, given) = (shape.as_ref(), values.len());
        let len = checked_len(shape)?;
        if len != given {
            return Err(shape_error(format!("shape {shape:?} has {len} elements, not {given}")));
        }
        Tensor::upload(device, shape, T::device_size(), &bytes::of_slice(values)?).map(Self::new)
    }

    /// An array whose numbers are all zero and whose `bool`s are all false.
    ///
    /// # Errors
    /// `Limit` or `OutOfMemory` if the device has no room.
    #[track_caller]
    pub fn zeros(device: &Device, shape: impl AsRef<[usize]>) -> Result<Self> {
        checked_len(shape.as_ref())?;
        Tensor::zeros(device, shape.as_ref(), T::device_size()).map(Self::new)
    }

    /// An array of unspecified values, for a kernel to fill. It saves the work of
    /// [`zeros`](Self::zeros), and is safe to read.
    ///
    /// # Errors
    /// `Limit` or `OutOfMemory` if the device has no room.
    pub fn uninit(device: &Device, shape: impl AsRef<[usize]>) -> Result<Self> {
        checked_len(shape.as_ref())?;
        Tensor::uninit(device, shape.as_ref(), T::device_size()).map(Self::new)
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        self.tensor.shape()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.tensor.len()
    }

    /// Whether some axis has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.tensor.device()
    }

    /// Waits to learn whether a fault has reached this array, and if so clears and returns it.
    ///
    /// The array, and any that share its storage, can then be read again. A store that faulted
    /// was skipped, and a load or division that faulted gave zero.
    pub fn take_fault(&mut self) -> Option<Error> {
        self.tensor.settle().err()?;
        // Expressions that remember this data must forget it while it is still faulted. Once it
        // looks sound, another thread could have them keep it for good.
        remember::forget(self.device(), |value| value.shares_storage_with(&self.tensor));
        let fault = self.tensor.take_fault()?;
        self.put_back_again();
        Some(fault)
    }

    /// Gives the array storage that nothing else reads, by a copy if need be, so that the next
    /// write to it needs no memory.
    ///
    /// # Errors
    /// `OutOfMemory` if there is no room for the copy.
    #[track_caller]
    pub fn unshare(&mut self) -> Result<()> {
        if let Some(copy) = self.copy_unless_exclusive()? {
            *self = Self::new(copy);
        }
        Ok(())
    }

    #[track_caller]
    pub(super) fn copy_unless_exclusive(&mut self) -> Result<Option<Tensor>> {
        if self.is_exclusive() {
            return Ok(None);
        }
        match self.tensor.duplicate() {
            // The shortage has made expressions forget their values, and this may have been one.
            Err(error) if error.kind() == ErrorKind::OutOfMemory && self.is_exclusive() => Ok(None),
            copy => copy.map(Some),
        }
    }

    pub(crate) fn new(tensor: Tensor) -> Self {
        let expr = Expr::of(Node::data(tensor.clone(), ElementType::of::<T>()));
        Self { expr, tensor, parent_borrows: Vec::new(), undo_count: None, unwritten: None }
    }

    /// Takes another tensor of the same storage, so a window remains one.
    pub(super) fn move_to(&mut self, tensor: Tensor) {
        *self = Self { parent_borrows: mem::take(&mut self.parent_borrows), ..Self::new(tensor) };
    }

    /// The same bytes as elements of another type of the same size.
    pub(crate) fn retyped<U: Element>(self) -> Array<U> {
        assert_eq!(T::device_size(), U::device_size(), "an array keeps its bytes");
        Array::new(self.tensor)
    }

    pub(crate) fn data_node(&self) -> &Arc<Node> {
        self.expr.node.as_ref().expect("an array is data")
    }

    pub(crate) fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    /// How many arrays this is a [`WindowMut`](super::WindowMut) of.
    pub(crate) fn parents(&self) -> usize {
        self.parent_borrows.iter().filter(|borrow| borrow.strong_count() > 0).count()
    }

    /// Whether the storage can be read only through this array and its node.
    pub(crate) fn owns_storage(&self) -> bool {
        self.tensor.sharers() <= Self::SHARES * (1 + self.parents())
    }

    /// Whether nothing else can read the storage.
    pub(crate) fn is_exclusive(&mut self) -> bool {
        let owns_node = self.expr.node.as_mut().is_ok_and(|node| Arc::get_mut(node).is_some());
        owns_node && self.owns_storage()
    }
}

impl<T> Deref for Array<T> {
    type Target = Expr<T>;

    fn deref(&self) -> &Expr<T> {
        &self.expr
    }
}

impl<T> From<Array<T>> for Expr<T> {
    fn from(array: Array<T>) -> Self {
        array.expr
    }
}

impl<T: Element> Clone for Array<T> {
    fn clone(&self) -> Self {
        // With a node of its own, a writer can tell this holder from an expression.
        Self::new(self.tensor.clone())
    }
}

impl<T: Element> Target for Array<T> {
    fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    fn is_writable(&mut self) -> bool {
        self.is_exclusive()
    }

    fn unshare(&mut self) -> Result<()> {
        Array::unshare(self)
    }
}

/// Binds an array that a kernel only reads.
pub fn read<T: Element>(array: &Array<T>) -> Argument<'_> {
    Argument::Read(&array.tensor)
}

/// Binds an array that a kernel may write.
pub fn write<T: Element>(array: &mut Array<T>) -> Argument<'_> {
    Argument::Write(array)
}
