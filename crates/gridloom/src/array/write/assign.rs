//! Writing expressions into arrays.

use std::sync::Arc;

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::array::operand::Operand;
use crate::array::slicing::{Slice, slice};
use crate::device::Tensor;
use crate::fuse::{Destination, Evaluation};
use crate::lang::Element;
use crate::node::dag::{Dag, Handles};
use crate::node::strided::Strided;
use crate::node::{Node, lock};
use crate::user_line::user_line;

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
        let Some(source) = self.try_update(source.into_expr())? else { return Ok(()) };
        if self.parents() > 0 {
            return self.assign_part(&Strided::dense(self.shape()), source);
        }
        let root = self.fitted(self.shape(), source)?;
        let is_spare = &|| self.owns_storage() && self.tensor().is_whole();
        let replacing = Destination::Replacing(self.data_node(), self.tensor(), is_spare);
        let tensor = self.evaluate(&root, replacing)?;
        if !tensor.is_same_as(self.tensor()) {
            *self = Self::new(tensor);
        }
        Ok(())
    }

    /// Replaces the elements that `part` picks with `source`, broadcast to their shape.
    ///
    /// It costs as much as the part, even if `source` or other expressions read this array, unless
    /// another array shares the storage.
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
        self.assign_part(&part.map_err(blame(user_line()))?, source.into_expr())
    }

    /// As [`assign`](Self::assign), for an operator, which has no way to return an error.
    #[track_caller]
    pub(crate) fn assign_or_fault(&mut self, source: Expr<T>) {
        if let Err(error) = self.assign(source) {
            self.poison_alone(blame(user_line())(error));
        }
    }

    #[track_caller]
    pub(super) fn assign_part(&mut self, part: &Strided, source: Expr<T>) -> Result<()> {
        let mut root = self.fitted(&part.shape, source)?;
        if root.len == 0 {
            return Ok(());
        }
        let is_small = root.len < self.len() / 2;
        if self.must_store_first(&root, is_small) {
            let mut stored = self.evaluate(&root, Destination::New)?;
            if stored.shares_storage_with(self.tensor()) {
                stored = stored.duplicate()?;
            }
            root = Node::data(stored, root.element);
        }
        if self.is_exclusive() || (is_small && self.save_for_expressions(part)?) {
            return self.evaluate(&root, Destination::Part(self.tensor(), part)).map(drop);
        }
        let Some(copy) = self.copy_unless_exclusive()? else {
            return self.assign_part(part, Expr::of(root));
        };
        self.evaluate(&root, Destination::Part(&copy, part))?;
        *self = Self::new(copy);
        Ok(())
    }

    /// Whether `source` reads this array, and storing it would let the array be written in place.
    /// A large part that others still read is written straight into a copy.
    fn must_store_first(&self, source: &Arc<Node>, is_small: bool) -> bool {
        let locked = lock::read();
        let dag = Dag::new(&[source], Handles::Owned, &locked);
        dag.reader_of(self.tensor()).is_some()
            && (is_small || (dag.is_last_reader_of(self.data_node()) && self.owns_storage()))
    }

    /// Evaluates a node on which the caller has one handle.
    #[track_caller]
    pub(super) fn evaluate(
        &self,
        root: &Arc<Node>,
        destination: Destination<'_>,
    ) -> Result<Tensor> {
        let (roots, handles, device) = (&[root], Handles::Owned, self.device());
        Ok(Evaluation { roots, handles, device, destination, at: user_line() }
            .run()?
            .swap_remove(0))
    }

    /// `source`, checked to be on this array's device and broadcast to `shape`.
    #[track_caller]
    pub(super) fn fitted(&self, shape: &[usize], source: Expr<T>) -> Result<Arc<Node>> {
        let source = source.node?;
        let same_device =
            source.device.as_ref().map_or(Ok(()), |other| self.device().expect_same(other));
        let fitted = same_device.and_then(|()| match source.shape[..] == *shape {
            true => Ok(source),
            false => source.viewed(|view| view.broadcast(shape)),
        });
        fitted.map_err(blame(user_line()))
    }
}
