//! Putting values at arrays of indices: the inverse of `take`.

use std::marker::PhantomData;

use gridloom_ir::Type;

use super::numbering::check_numbered;
use super::runs::{Sum, fold_into};
use crate::array::ops::construct::numbered;
use crate::array::ops::take::Indexing;
use crate::extend::{Operation, build};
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
        build(|| Ok(self.flatten().scatter_axis(0, indices, values).reshape(self.shape()?)))
    }

    /// As [`scatter`](Self::scatter), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        build(|| {
            let (indices, values) = self.in_line(axis, &indices.into_expr(), values.into_expr())?;
            if indices.is_empty()? {
                return Ok(self.clone());
            }
            // Each place learns which value is the last to name it, and then fetches that one.
            let shape = self.shape()?;
            let claims = LastClaims { places: shape[axis] }.apply(&indices);
            let is_claimed = claims.gt(0);
            let winners = values.take_axis(axis, &claims - is_claimed.cast::<u32>());
            let along_axis = [&[shape[axis]], &vec![1; shape.len() - axis - 1][..]].concat();
            Ok(is_claimed.reshape(along_axis).select(winners, self))
        })
    }

    /// The checked indices along one axis, and the values with that axis at `axis`.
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
        has_room?;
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
        build(|| Ok(self.flatten().scatter_add_axis(0, indices, values).reshape(self.shape()?)))
    }

    /// As [`scatter_add`](Self::scatter_add), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_add_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        build(|| {
            let (indices, values) = self.in_line(axis, &indices.into_expr(), values.into_expr())?;
            if values.is_empty()? {
                return Ok(self.clone());
            }
            let shape = self.shape()?;
            let (targets, values) =
                (numbered(shape).take_axis(axis, &indices).flatten(), values.flatten());
            let (start, values) = (self.cast::<Working<T>>(), values.cast::<Working<T>>());
            Ok(AddAt(PhantomData).apply((&start, &targets, &values)).cast())
        })
    }
}

/// For each place, one more than the position of the last index that names it, or else zero.
struct LastClaims {
    places: usize,
}

impl Operation for LastClaims {
    const NAME: &str = "scatter";
    type Inputs = Array<u64>;
    type Outputs = Array<u32>;

    fn shapes(&self, _: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![vec![self.places]])
    }

    #[inline]
    fn run(&self, indices: Array<u64>) -> Result<Array<u32>> {
        let mut claims = Array::zeros(indices.device(), [self.places])?;
        claim(&indices, &mut claims).launch(indices.len()).map(|()| claims)
    }
}

#[kernel]
fn claim(indices: &[u64], claims: &[Atomic<u32>]) {
    let i = global_id(0);
    claims[indices[i] as usize].fetch_max(i as u32 + 1);
}

/// Adds values to the totals at some row-major positions.
struct AddAt<T>(PhantomData<T>);

impl<T: Number> Operation for AddAt<T> {
    const NAME: &str = "scatter_add";
    type Inputs = (Array<T>, Array<u64>, Array<T>);
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, (mut totals, targets, values): Self::Inputs) -> Result<Array<T>> {
        // The order in which atomics land cannot change a sum of integers.
        let is_integer = matches!(T::layout(), Type::Scalar(scalar) if scalar.is_integer());
        let has_wide_atomics = totals.device().limits().has_atomics_64();
        match size_of::<T>() {
            4 if is_integer => add_as::<T, u32>(totals, &targets, values),
            8 if is_integer && has_wide_atomics => add_as::<T, u64>(totals, &targets, values),
            _ => {
                let order = match u32::try_from(totals.len()) {
                    Ok(_) => targets.cast::<u32>().argsort(0),
                    Err(_) => targets.argsort(0),
                };
                let (targets, values) = eval((targets.take(&order), values.take(&order)))?;
                drop(order);
                fold_into::<T, Sum>(&mut totals, targets, values, T::ZERO).map(|()| totals)
            }
        }
    }
}

fn add_as<T: Number, A: AtomicValue>(
    totals: Array<T>,
    targets: &Array<u64>,
    values: Array<T>,
) -> Result<Array<T>> {
    let mut totals = totals.retyped();
    add_atomically::<A>(targets, &values.retyped(), &mut totals).launch(targets.len())?;
    Ok(totals.retyped())
}

#[kernel]
fn add_atomically<A: AtomicValue>(targets: &[u64], values: &[A], totals: &[Atomic<A>]) {
    let i = global_id(0);
    totals[targets[i] as usize].fetch_add(values[i]);
}
