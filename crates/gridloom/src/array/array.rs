//! Data on a device.

use std::ops::Deref;
use std::sync::{Arc, LazyLock, Weak};

use super::expr::Expr;
use crate::device::{Device, Tensor};
use crate::lang::{Element, bytes};
use crate::launch::{Argument, Target};
use crate::node::Node;
use crate::node::element_type::ElementType;
use crate::node::shape::{checked_len, shape_error};
use crate::{Error, Result};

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
    /// Always a data node.
    expr: Expr<T>,
    /// One for each share of the storage whose holder has lent it to this array, and will not read
    /// it for as long as this lives: an enclosing [`WindowMut`](crate::array::WindowMut), or an algorithm.
    pub(crate) lenders: Vec<Weak<()>>,
}

impl<T: Element> Array<T> {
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
        Tensor::upload(device, shape, size_of::<T>(), &bytes::of_slice(values)).map(Self::new)
    }

    /// An array whose numbers are all zero and whose `bool`s are all false.
    ///
    /// # Errors
    /// `Limit` or `OutOfMemory` if the device has no room.
    #[track_caller]
    pub fn zeros(device: &Device, shape: impl AsRef<[usize]>) -> Result<Self> {
        checked_len(shape.as_ref())?;
        Tensor::zeros(device, shape.as_ref(), size_of::<T>()).map(Self::new)
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.data_node().shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.data_node().len
    }

    /// Whether some axis has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.data_node().device.as_ref().expect("data is on a device")
    }

    /// Waits to learn whether a fault has reached this array, and if so clears and returns it.
    ///
    /// The array, and any that share its storage, can then be read again. A store that faulted
    /// was skipped, and a load or division that faulted gave zero.
    pub fn take_fault(&mut self) -> Option<Error> {
        self.tensor().take_fault()
    }

    pub(crate) fn new(tensor: Tensor) -> Self {
        Self::of_node(Node::data(tensor, ElementType::of::<T>()))
    }

    pub(crate) fn of_node(data: Arc<Node>) -> Self {
        Self { expr: Expr::from_node(Ok(data)), lenders: Vec::new() }
    }

    /// Borrows `tensor` from all who hold it now, so that kernels write to it in place, as an
    /// algorithm's must to its output. No more shares of it may be taken meanwhile.
    pub(crate) fn writing_to(tensor: &Tensor) -> Self {
        static FOR_GOOD: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
        let loan = Arc::downgrade(&FOR_GOOD);
        let lenders = vec![loan; Arc::strong_count(tensor.storage())];
        Self { lenders, ..Self::new(tensor.clone()) }
    }

    /// An array with unspecified contents, for a kernel to fill.
    pub(crate) fn uninit(device: &Device, shape: &[usize]) -> Result<Self> {
        Tensor::uninit(device, shape, size_of::<T>()).map(Self::new)
    }

    pub(crate) fn data_node(&self) -> &Arc<Node> {
        self.expr.node.as_ref().expect("an array is data")
    }

    pub(crate) fn tensor(&self) -> &Tensor {
        self.data_node().tensor().expect("an array is data")
    }

    /// The number of loans that have not ended.
    pub(crate) fn open_lenders(&self) -> usize {
        self.lenders.iter().filter(|lender| lender.strong_count() > 0).count()
    }

    /// Whether only this array's node can read its storage.
    pub(crate) fn owns_storage(&self) -> bool {
        Arc::strong_count(self.tensor().storage()) <= 1 + self.open_lenders()
    }

    /// Whether nothing else can read the storage.
    pub(crate) fn is_exclusive(&mut self) -> bool {
        let owns_node = self.expr.node.as_mut().is_ok_and(|node| Arc::get_mut(node).is_some());
        owns_node && self.owns_storage()
    }

    /// Gives the array storage that nothing else reads.
    #[track_caller]
    pub(crate) fn unshare(&mut self) -> Result<()> {
        self.data_node().check_data()?;
        if !self.is_exclusive() {
            *self = Self::new(self.tensor().duplicate()?);
        }
        Ok(())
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
        // With a node of its own, a writer can tell this holder from a passing expression.
        let own = |node: &Arc<Node>| match node.tensor() {
            Some(tensor) if tensor.len() == node.len => Node::data(tensor.clone(), node.element),
            _ => node.clone(),
        };
        Self::of_node(own(self.data_node()))
    }
}

impl<T: Element> Target for Array<T> {
    fn tensor(&self) -> &Tensor {
        Array::tensor(self)
    }

    fn is_writable(&mut self) -> bool {
        self.data_node().check_data().is_ok() && self.is_exclusive()
    }

    fn unshare(&mut self) -> Result<()> {
        Array::unshare(self)
    }
}

/// Binds an array that a kernel only reads.
pub fn read<T: Element>(array: &Array<T>) -> Argument<'_> {
    Argument::Read(array.tensor())
}

/// As [`read`], for code with no bounds checks, which must never be given an empty stand-in.
pub(crate) fn read_whole<T: Element>(array: &Array<T>) -> Result<Argument<'_>> {
    array.data_node().check_data().map(|()| read(array))
}

/// Binds an array that a kernel may write.
pub fn write<T: Element>(array: &mut Array<T>) -> Argument<'_> {
    Argument::Write(array)
}
