//! Writing expressions into arrays.

use std::panic::Location;
use std::sync::Arc;

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::array::operand::Operand;
use crate::array::slicing::{Slice, slice};
use crate::device::Tensor;
use crate::fuse::{self, Dag};
use crate::lang::Element;
use crate::node::Node;
use crate::node::deferred::Deferred;
use crate::node::strided::Strided;

impl<T: Element> Array<T> {
    /// Replaces every element with `source`, broadcast to this array's shape.
    ///
    /// `source` may read this array in any way, and sees it as it was. The storage is reused where
    /// nothing could tell; pass an expression by value to allow that.
    ///
    /// # Errors
    /// `Shape` if `source` does not broadcast; otherwise as [`Expr::eval`]. An error changes nothing.
    #[track_caller]
    pub fn assign(&mut self, source: impl Operand<T>) -> Result<()> {
        if self.open_lenders() > 0 {
            return self.assign_part(&Strided::dense(self.shape()), source.into_expr());
        }
        let root = self.fitted(self.shape(), source.into_expr())?;
        let (dag, at) = (Dag::new([&root]), Location::caller());
        let has_kernel = root.len > 0 && root.tensor().is_none() && !root.is_standalone();
        // The node comes before its storage: another thread can turn a share of it into a window.
        let is_spare = self.data_node().check_data().is_ok()
            && dag.is_last_reader_of(self.data_node())
            && self.owns_storage()
            && self.tensor().is_whole();
        let tensor = if has_kernel && is_spare {
            fuse::evaluate_reusing(&dag, self.tensor(), at)?
        } else {
            fuse::evaluate(&dag, self.device(), at)?.swap_remove(0)
        };
        if !(is_spare && Arc::ptr_eq(tensor.storage(), self.tensor().storage())) {
            *self = Self::new(tensor);
        }
        Ok(())
    }

    /// Replaces the elements that `part` picks with `source`, broadcast to their shape.
    ///
    /// It costs as much as the part, even if `source` reads this array, unless something else
    /// shares the storage.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let mut a = Array::from_slice(&Device::cpu(), &[1, 2, 3, 4])?;
    /// a.assign_slice(s![1..], a.slice(s![..-1]) * 10)?;
    /// assert_eq!(a.to_vec()?, [1, 10, 20, 30]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Shape` if `part` is out of range; otherwise as [`assign`](Self::assign).
    #[track_caller]
    pub fn assign_slice(
        &mut self,
        part: impl AsRef<[Slice]>,
        source: impl Operand<T>,
    ) -> Result<()> {
        let part = slice(&Strided::dense(self.shape()), part.as_ref());
        self.assign_part(&part.map_err(blame(Location::caller()))?, source.into_expr())
    }

    #[track_caller]
    pub(crate) fn assign_part(&mut self, part: &Strided, source: Expr<T>) -> Result<()> {
        let at = Location::caller();
        let mut root = self.fitted(&part.shape, source)?;
        if root.len == 0 {
            return Ok(());
        }
        let reads_itself = Dag::new([&root]).reads(self.tensor());
        if reads_itself || root.is_standalone() {
            // Storing the source lets go of this array, which can then be written in place.
            let mut stored = fuse::evaluate(&Dag::new([&root]), self.device(), at)?.swap_remove(0);
            if root.tensor().is_some() {
                stored = stored.duplicate()?;
            }
            root = Node::data(stored, root.element);
        }
        // In `a.assign_slice(s![0], a.slice(s![1]).abs())`, a temporary holds the old value until the
        // statement ends. Writing now would copy the whole array for it; by the next use it has gone.
        if reads_itself && self.lenders.is_empty() && self.owns_storage() && !self.is_exclusive() {
            return self.write_part_later(part.clone(), root, at);
        }
        self.write_part(part, &root, at)
    }

    #[track_caller]
    fn write_part(
        &mut self,
        part: &Strided,
        source: &Arc<Node>,
        at: &'static Location<'static>,
    ) -> Result<()> {
        self.unshare()?;
        fuse::evaluate_into(&Dag::new([source]), self.tensor(), part, at)
    }

    /// Leaves the write to the array's next use, or to the first use at which it succeeds.
    pub(crate) fn write_part_later(
        &mut self,
        part: Strided,
        source: Arc<Node>,
        at: &'static Location<'static>,
    ) -> Result<()> {
        let empty = vec![0; self.shape().len().max(1)];
        let stand_in = Tensor::uninit(self.device(), &empty, size_of::<T>())?;
        let mut array = Self::of_node(self.data_node().clone());
        let write = move || array.write_part(&part, &source, at).map(|()| array.tensor().clone());
        *self = Self::of_node(self.data_node().deferred(Deferred::new(stand_in, write)));
        Ok(())
    }

    /// `source`, checked to be on this array's device and broadcast to `shape`.
    #[track_caller]
    pub(crate) fn fitted(&self, shape: &[usize], source: Expr<T>) -> Result<Arc<Node>> {
        let source = source.node?;
        let same_device =
            source.device.as_ref().map_or(Ok(()), |other| self.device().expect_same(other));
        let fitted = same_device.and_then(|()| match source.shape[..] == *shape {
            true => Ok(source),
            false => source.viewed(|view| view.broadcast(shape)),
        });
        fitted.map_err(blame(Location::caller()))
    }
}
