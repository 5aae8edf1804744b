//! Binary search in sorted data.

use super::opaque::{check_numbered, computed};
use super::order::{Order, with_bits};
use crate::array::expr::{carried, checked};
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Array, Expr, Operand};

/// Searching one axis that is in the order of [`sort`](Self::sort). If it is not, the positions are
/// unspecified, but never beyond its length.
impl<T: Real> Expr<T> {
    /// For each of `values`, how many elements are less: the first place that it could go.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let sorted = Array::from_slice(&device, &[10, 20, 20, 30])?;
    /// let values = Array::from_slice(&device, &[20, 5, 35])?;
    /// assert_eq!(sorted.searchsorted(&values).to_vec()?, [1, 0, 4]);
    /// assert_eq!(sorted.searchsorted_right(&values).to_vec()?, [3, 0, 4]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn searchsorted(&self, values: impl Operand<T>) -> Expr<u64> {
        self.count_before(&values.into_expr(), false).cast()
    }

    /// For each of `values`, how many elements are not greater: the last place that it could go.
    #[track_caller]
    pub fn searchsorted_right(&self, values: impl Operand<T>) -> Expr<u64> {
        self.count_before(&values.into_expr(), true).cast()
    }

    #[track_caller]
    pub(super) fn count_before(&self, values: &Self, with_ties: bool) -> Expr<u32> {
        let shape = carried!(self.shape());
        if shape.len() != 1 {
            checked!(Err(shape_error(format!("a search needs one axis, not shape {shape:?}"))));
        }
        checked!(check_numbered(shape[0], "elements to search"));
        let inputs = [self.node(), values.node()];
        computed(inputs, carried!(values.shape()), move |[sorted, values], output, at| {
            with_bits!(T, B => {
                let [sorted, values] = [sorted, values].map(|bits| Array::<B>::new(bits.clone()));
                let counts = &mut Array::writing_to(output);
                search(Order::of::<T>(), with_ties, &sorted, &values, counts)
                    .launch_at(output.len(), at)
            })
        })
    }
}

#[kernel]
fn search<B: Integer>(
    order: Order<B>,
    with_ties: bool,
    sorted: &[B],
    values: &[B],
    counts: &mut [u32],
) {
    let wanted = order.key(values[global_id(0)]);
    let (mut count, mut unknown) = (0, sorted.len() as u32);
    // Every item takes the same number of steps.
    while unknown > 0 {
        let beyond = count + unknown - unknown / 2;
        let key = order.key(sorted[(beyond - 1) as usize]);
        if (key < wanted) | (with_ties & (key == wanted)) {
            count = beyond;
        }
        unknown /= 2;
    }
    counts[global_id(0)] = count;
}
