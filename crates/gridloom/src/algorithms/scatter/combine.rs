//! Chooses how values are combined with the elements that they are scattered to.
//!
//! | Where | How |
//! |---|---|
//! | Few indices, or the CPU device | In turn, with each item owning some places or a copy of them all |
//! | An operator that any order suits | By atomics |
//! | A repeatable sum of few floats | Each place's first value gathers the others |
//! | A repeatable sum of many floats | Compensated in turn on the CPU device, and elsewhere in [`fixed_point`] |
//! | Anything else | By sorting the indices, and reducing each run |

use std::any::{Any, TypeId};

use gridloom_backends::ExecutionModel;
use gridloom_ir::Type;

use super::fixed_point;
use super::kernels::*;
use super::targets::{Extents, Targets};
use crate::algorithms::runs::{Fold, Identity, Sum, fold_into};
use crate::lang::*;
use crate::{Array, Expr, Result, eval, s};

/// Up to this many indices are gone through in turn on any device.
const FEW_INDICES: usize = 32;

/// With an index for at least one place in this many, a table of all places costs little beside them.
const DENSE: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum SumOrder {
    Fixed,
    Free,
}

pub(super) fn replace<T: Element, I: Integer>(
    array: &mut Array<T>,
    targets: &Targets<I>,
    values: &Array<T>,
) -> Result<()> {
    if targets.go_in_turn() {
        return targets.fold_in_turn::<T, Later>(array, values);
    }
    let Targets { indices, extents } = targets;
    // Only the places that are named are ever touched.
    let mut claims = Array::uninit(array.device(), [extents.extent])?;
    clear_claims(indices, &mut claims).launch(extents.count)?;
    claim(indices, &mut claims).launch(extents.count)?;
    put_claimed(*extents, indices, &claims, values, array).launch(values.len())
}

pub(super) fn extreme<T: Real, I: Integer, F: Fold<T> + Identity<T> + AtomicFold>(
    array: &mut Array<T>,
    targets: &Targets<I>,
    values: &Array<T>,
) -> Result<()> {
    match targets.fold_in_any_order::<T, F>(array, values)? {
        true => Ok(()),
        false => targets.fold_sorted::<T, T, F, F>(array, values),
    }
}

pub(super) fn add_in_any_order<T: Number, I: Integer>(
    array: &mut Array<T>,
    targets: &Targets<I>,
    values: &Array<Working<T>>,
) -> Result<()> {
    if targets.go_in_turn() && targets.copies::<Working<T>>() > 1 {
        return targets
            .add_in_copies::<T, _, Sum>(array, values, Number::NEGATIVE_ZERO, |sums| sums);
    }
    // A half type would be rounded after each addition.
    match (values as &dyn Any).downcast_ref() {
        Some(values) if targets.fold_in_any_order::<T, Sum>(array, values)? => Ok(()),
        _ => add_accurately(array, targets, values),
    }
}

pub(super) fn add_repeatably<T: Number, I: Integer>(
    array: &mut Array<T>,
    targets: &Targets<I>,
    values: &Array<Working<T>>,
) -> Result<()> {
    let is_integer = matches!(T::layout(), Type::Scalar(scalar) if scalar.is_integer());
    // A sum of integers is the same in any order.
    if is_integer {
        add_in_any_order(array, targets, values)
    } else {
        add_accurately(array, targets, values)
    }
}

fn add_accurately<T: Number, I: Integer>(
    array: &mut Array<T>,
    targets: &Targets<I>,
    values: &Array<Working<T>>,
) -> Result<()> {
    let Targets { indices, extents } = targets;
    if extents.count <= FEW_INDICES {
        return add_few(*extents, indices, values, array).launch(values.len());
    }
    let is_dense = extents.count >= extents.extent / DENSE;
    if is_dense && targets.go_in_turn() {
        let nothing = [Number::NEGATIVE_ZERO, Number::ZERO];
        return targets.add_in_copies::<T, _, Compensated>(
            array,
            values,
            nothing,
            running_sum::map,
        );
    }
    if is_dense && array.device().limits().has_atomics_64() {
        if let Some(values) = (values as &dyn Any).downcast_ref::<Array<f32>>() {
            return fixed_point::add(array, targets, values);
        }
        if const { size_of::<T>() == size_of::<f64>() }
            && let Some(values) = (values as &dyn Any).downcast_ref::<Array<f64>>()
        {
            return fixed_point::add(array, targets, values);
        }
    }
    targets.fold_sorted::<_, T, Sum, Sum>(array, values)
}

impl<I: Integer> Targets<I> {
    /// Atomics are slow on a CPU, and its few threads can each read all the indices.
    fn go_in_turn(&self) -> bool {
        let execution = self.indices.device().backend_info().execution;
        self.extents.count <= FEW_INDICES || execution == ExecutionModel::LockStep
    }

    fn fold_in_turn<T: Element, F: Fold<T>>(
        &self,
        array: &mut Array<T>,
        values: &Array<T>,
    ) -> Result<()> {
        let (shares, grid) = self.shares(1);
        fold_in_turn::<T, I, F>(self.extents, shares, &self.indices, values, array).launch(grid)
    }

    /// Each of the `copies` of the array takes a stretch of the indices.
    fn shares(&self, copies: usize) -> (Shares, [usize; 3]) {
        /// Threads that split the places each test every index, and often mispredict that branch. It
        /// pays only if an index brings a row of at least this many values.
        const SHORTEST_OWNED_ROW: usize = 4;

        let Extents { before, extent, after, count } = self.extents;
        let idle = self.threads().div_ceil(copies * before);
        let owners = if after >= SHORTEST_OWNED_ROW { idle } else { 1 };
        let shares = Shares { indices: count.div_ceil(copies), places: extent.div_ceil(owners) };
        (shares, [copies * before, owners, after])
    }

    /// How many threads the work in turn is worth.
    fn threads(&self) -> usize {
        const WORTH_SHARING: usize = 1 << 16;
        let Extents { before, after, count, .. } = self.extents;
        let shares = count > FEW_INDICES && before * count * after >= WORTH_SHARING;
        if shares { self.indices.device().info().compute_units() } else { 1 }
    }

    /// How many copies of the array, with an `S` for each element, the threads should add to.
    fn copies<S>(&self) -> usize {
        /// The copies may take this much memory for each index. Larger ones cost more to clear, cache
        /// and add up than their threads save.
        const BYTES_FOR_AN_INDEX: usize = 2;

        let Extents { before, extent, count, .. } = self.extents;
        let repaid = BYTES_FOR_AN_INDEX * count / extent / size_of::<S>();
        self.threads().div_ceil(before).min(repaid).max(1)
    }

    /// Adds in turn to copies that start as `nothing`, and then adds their `totals` to the array.
    fn add_in_copies<T: Number, S: Element, F: Fold<Working<T>, S>>(
        &self,
        array: &mut Array<T>,
        values: &Array<Working<T>>,
        nothing: S,
        totals: fn(Expr<S>) -> Expr<Working<T>>,
    ) -> Result<()> {
        let count = self.copies::<S>();
        let mut copies = Array::uninit(array.device(), [count, array.len()])?;
        let (extents, (shares, grid)) = (self.extents, self.shares(count));
        fold_in_copies::<_, S, I, F>(extents, shares, nothing, &self.indices, values, &mut copies)
            .launch(grid)?;
        // A reduction would start from 0.0, and so change a -0.0 that no index names.
        let (sums, start) = (totals(copies.into()), array.flatten().cast::<Working<T>>());
        let result = (0..count).fold(start, |total, copy| total + sums.slice(s![copy]));
        let result = result.cast().reshape(array.shape());
        array.assign(result)
    }

    /// Gives false, having done nothing, if that would need atomics which the device lacks.
    fn fold_in_any_order<T: Number, F: Fold<T> + AtomicFold>(
        &self,
        array: &mut Array<T>,
        values: &Array<T>,
    ) -> Result<bool> {
        if self.go_in_turn() {
            return self.fold_in_turn::<T, F>(array, values).map(|()| true);
        }
        macro_rules! by_atomics {
            ($($A:ty)*) => {$(
                if const { size_of::<T>() == size_of::<$A>() } && TypeId::of::<T>() == TypeId::of::<$A>() {
                    return self.fold_atomically::<$A, F>(array, values);
                }
            )*};
        }
        by_atomics!(i32 u32 f32 i64 u64 isize usize f64);
        Ok(false)
    }

    fn fold_atomically<A: AtomicValue, F: AtomicFold>(
        &self,
        array: &mut dyn Any,
        values: &dyn Any,
    ) -> Result<bool> {
        let arrays = array.downcast_mut().zip(values.downcast_ref::<Array<A>>());
        let (array, values) = arrays.expect("the caller has compared the types");
        if size_of::<A>() > 4 && !values.device().limits().has_atomics_64() {
            return Ok(false);
        }
        fold_atomically::<A, I, F>(self.extents, &self.indices, values, array)
            .launch(values.len())?;
        Ok(true)
    }

    fn fold_sorted<T: Element, S: Element, F: Fold<T> + Identity<T>, Finish: Fold<T, S>>(
        &self,
        array: &mut Array<S>,
        values: &Array<T>,
    ) -> Result<()> {
        let mut positions = Array::uninit(array.device(), [values.len()])?;
        list_positions(self.extents, &self.indices, &mut positions).launch(values.len())?;
        let order = match u32::try_from(array.len()) {
            Ok(_) => positions.cast::<u32>().argsort(0),
            Err(_) => positions.argsort(0),
        };
        let (positions, values) = eval((positions.take(&order), values.take(&order)))?;
        drop(order);
        fold_into::<T, S, F, Finish>(array, positions, values)
    }
}
