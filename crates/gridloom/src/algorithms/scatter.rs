//! Putting values at arrays of indices: the inverse of `take`.

use std::panic::Location;

use gridloom_ir::Type;

use super::opaque::{Caller, check_numbered, computed};
use super::runs::{Sum, fold_into};
use crate::array::expr::{blame, carried};
use crate::array::ops::construct::numbered;
use crate::array::ops::take::Indexing;
use crate::device::Tensor;
use crate::lang::*;
use crate::node::shape::{check_axis, shape_error};
use crate::{Array, Expr, Operand, Result, eval};

struct Scatter;

impl Indexing for Scatter {
    const NAME: &str = "scatter";
}

/// Scattering. `values` broadcast to the shape that `take` or `take_axis` would give for the same
/// indices, and an index that is negative or too large is a fault.
impl<T: Element> Expr<T> {
    /// This, with `values` in place of the elements at `indices`, which count in row-major order.
    ///
    /// Where an index repeats, its last value in row-major order wins.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let indices = Array::from_slice(&device, &[2, 0, 2])?;
    /// let values = Array::from_slice(&device, &[10, 20, 30])?;
    /// let ones = Expr::full(&device, [4], 1);
    /// assert_eq!(ones.scatter(&indices, &values).to_vec()?, [20, 1, 30, 1]);
    /// assert_eq!(ones.scatter_add(&indices, &values).to_vec()?, [21, 1, 41, 1]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter<I: Integer>(&self, indices: impl Operand<I>, values: impl Operand<T>) -> Self {
        self.flatten().scatter_axis(0, indices, values).reshape(carried!(self.shape()))
    }

    /// As [`scatter`](Self::scatter), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        let (indices, values) =
            carried!(self.in_line(axis, &indices.into_expr(), values.into_expr()));
        if carried!(indices.is_empty()) {
            return self.clone();
        }
        // Each place learns which value is the last to name it, and then fetches that one.
        let shape = carried!(self.shape());
        let claims: Expr<u32> = computed([indices.node()], &[shape[axis]], find_last_claims);
        let is_claimed = claims.gt(0);
        let winners = values.take_axis(axis, &claims - is_claimed.cast::<u32>());
        let along_axis = [&[shape[axis]], &vec![1; shape.len() - axis - 1][..]].concat();
        is_claimed.reshape(along_axis).select(winners, self)
    }

    /// The checked indices along one axis, and the values with that axis at `axis`.
    #[track_caller]
    fn in_line<I: Integer>(
        &self,
        axis: usize,
        indices: &Expr<I>,
        values: Self,
    ) -> Result<(Expr<u64>, Self)> {
        let (shape, count) = (self.shape()?, indices.len()?);
        let has_room = check_axis(axis, shape).and_then(|()| match shape[axis] {
            0 if count > 0 => Err(shape_error(format!(
                "axis {axis} of shape {shape:?} has nowhere to scatter to"
            ))),
            _ => check_numbered(count, "indices to scatter"),
        });
        has_room.map_err(blame(Location::caller()))?;
        let around = |middle: &[usize]| [&shape[..axis], middle, &shape[axis + 1..]].concat();
        let values = values.broadcast(around(indices.shape()?)).reshape(around(&[count]));
        values.node()?;
        Ok((indices.flatten().as_indices::<Scatter>(shape[axis]), values))
    }
}

impl<T: Number> Expr<T> {
    /// This, with each of `values` added to the element at its index, as in
    /// [`scatter`](Self::scatter). Integers wrap, and half types are added as `f32`.
    ///
    /// Where an index repeats, all its values are added. Floats are added in a tree that depends
    /// on the indices alone, so the result is the same from run to run.
    #[track_caller]
    pub fn scatter_add<I: Integer>(
        &self,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        self.flatten().scatter_add_axis(0, indices, values).reshape(carried!(self.shape()))
    }

    /// As [`scatter_add`](Self::scatter_add), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_add_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        let (indices, values) =
            carried!(self.in_line(axis, &indices.into_expr(), values.into_expr()));
        if carried!(values.is_empty()) {
            return self.clone();
        }
        let shape = carried!(self.shape());
        let (targets, values) =
            (numbered(shape).take_axis(axis, &indices).flatten(), values.flatten());
        let (start, values) = (self.cast::<Working<T>>(), values.cast::<Working<T>>());
        let inputs = [start.node(), targets.node(), values.node()];
        computed::<Working<T>, 3>(inputs, shape, add_at::<Working<T>>).cast()
    }
}

#[inline]
fn find_last_claims([indices]: &[Tensor; 1], claims: &Tensor, at: Caller) -> Result<()> {
    claims.fill_with_zeros()?;
    claim(&Array::new(indices.clone()), &mut Array::writing_to(claims)).launch_at(indices.len(), at)
}

/// Leaves one more than the position of the last index that names each place.
#[kernel]
fn claim(indices: &[u64], claims: &[Atomic<u32>]) {
    let i = global_id(0);
    claims[indices[i] as usize].fetch_max(i as u32 + 1);
}

fn add_at<T: Number>(
    [start, targets, values]: &[Tensor; 3],
    totals: &Tensor,
    at: Caller,
) -> Result<()> {
    totals.copy_from(start)?;
    let targets = Array::<u64>::new(targets.clone());
    // The order in which atomics land cannot change a sum of integers.
    let is_integer = matches!(T::layout(), Type::Scalar(scalar) if scalar.is_integer());
    let has_wide_atomics = totals.device().limits().has_atomics_64();
    match size_of::<T>() {
        4 if is_integer => add_as::<u32>(&targets, values, totals, at),
        8 if is_integer && has_wide_atomics => add_as::<u64>(&targets, values, totals, at),
        _ => {
            let order = match u32::try_from(totals.len()) {
                Ok(_) => targets.cast::<u32>().argsort(0),
                Err(_) => targets.argsort(0),
            };
            let values = Array::<T>::new(values.clone());
            let (targets, values) = eval((targets.take(&order), values.take(&order)))?;
            fold_into::<T, Sum>(&mut Array::writing_to(totals), targets, values, T::ZERO, at)
        }
    }
}

fn add_as<A: AtomicValue>(
    targets: &Array<u64>,
    values: &Tensor,
    totals: &Tensor,
    at: Caller,
) -> Result<()> {
    add_atomically::<A>(targets, &Array::new(values.clone()), &mut Array::writing_to(totals))
        .launch_at(targets.len(), at)
}

#[kernel]
fn add_atomically<A: AtomicValue>(targets: &[u64], values: &[A], totals: &[Atomic<A>]) {
    let i = global_id(0);
    totals[targets[i] as usize].fetch_add(values[i]);
}
