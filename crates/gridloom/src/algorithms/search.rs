//! Binary search in sorted data.

use std::marker::PhantomData;

use super::numbering::check_numbered;
use super::order::{Order, with_bits};
use crate::extend::Operation;
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Array, Expr, Operand, Result};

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
        Search(with_ties, PhantomData).apply((self, values))
    }
}

/// Counts the sorted elements before each value, and if it says so, those equal to the value too.
struct Search<T>(bool, PhantomData<T>);

impl<T: Real> Operation for Search<T> {
    const NAME: &str = "searchsorted";
    type Inputs = (Array<T>, Array<T>);
    type Outputs = Array<u32>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        match inputs[0] {
            &[len] => check_numbered(len, "elements to search").map(|()| vec![inputs[1].to_vec()]),
            shape => Err(shape_error(format!("a search needs one axis, not shape {shape:?}"))),
        }
    }

    fn run(&self, (sorted, values): Self::Inputs) -> Result<Array<u32>> {
        let len = values.len();
        let mut counts = Array::uninit(values.device(), [len])?;
        with_bits!(T, B => {
            let (sorted, values) = (sorted.retyped::<B>(), values.retyped());
            search(Order::of::<T>(), self.0, &sorted, &values, &mut counts).launch(len)?;
        });
        Ok(counts)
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
