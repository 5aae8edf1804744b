//! Putting values at arrays of indices: the inverse of `take`.
//!
//! Each method is an [update](Expr::updated), whose cost follows its indices and not its array.

mod combine;
mod fixed_point;
mod in_place;
mod kernels;
mod targets;

use self::combine::SumOrder;
use self::targets::{Extents, Targets};
use super::numbering::check_numbered;
use super::runs::{Greatest, Least};
use crate::extend::build;
use crate::lang::*;
use crate::node::shape::{check_axis, shape_error};
use crate::{Array, Expr, Operand, Result};

/// A function of [`combine`].
type Combine<T, I, V> = fn(&mut Array<T>, &Targets<I>, &Array<V>) -> Result<()>;

/// Scattering. `values` broadcast to the shape that `take` or `take_axis` would give for the same
/// indices, and an index that is negative or too large is a fault.
///
/// Each of these gives a changed copy, unless it is assigned to the array that it starts from.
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
        self.scattered(None, indices, values, combine::replace)
    }

    /// As [`scatter`](Self::scatter), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        self.scattered(Some(axis), indices, values, combine::replace)
    }

    /// With no `axis`, the indices count through all the elements.
    #[track_caller]
    fn scattered<I: Integer, V: Element>(
        &self,
        axis: Option<usize>,
        indices: impl Operand<I>,
        values: impl Operand<V>,
        combine: Combine<T, I, V>,
    ) -> Self {
        let (indices, values) = (indices.into_expr(), values.into_expr());
        build(|| {
            let flat = [self.len()?];
            let (shape, axis) =
                axis.map_or(Ok((&flat[..], 0)), |it| self.shape().map(|shape| (shape, it)))?;
            check_axis(axis, shape)?;
            let (before, extent, after) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
            let count = indices.len()?;
            if extent == 0 && count > 0 {
                let message = format!("axis {axis} of shape {shape:?} has nowhere to scatter to");
                return Err(shape_error(message));
            }
            check_numbered(count, "indices to scatter")?;
            let values = values.broadcast([before, indices.shape()?, after].concat());
            if values.is_empty()? {
                return Ok(self.clone());
            }
            let [before, after] = [before, after].map(|extents| extents.iter().product());
            let extents = Extents { before, extent, after, count };
            Ok(self.updated((indices, values), move |array, indices, values| {
                combine(array, &Targets { indices, extents }, &values)
            }))
        })
    }
}

impl<T: Number> Expr<T> {
    /// This, with each of `values` added to the element at its index, as in
    /// [`scatter`](Self::scatter). Integers wrap, and half types are added as `f32`.
    ///
    /// Where an index repeats, all its values are added. The result is the same from run to run, and
    /// its error does not grow with their number. [`Array::add_at`] is faster, and promises neither.
    #[track_caller]
    pub fn scatter_add<I: Integer>(
        &self,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        self.added(None, indices, values, SumOrder::Fixed)
    }

    /// As [`scatter_add`](Self::scatter_add), for whole slices along `axis`.
    #[track_caller]
    pub fn scatter_add_axis<I: Integer>(
        &self,
        axis: usize,
        indices: impl Operand<I>,
        values: impl Operand<T>,
    ) -> Self {
        self.added(Some(axis), indices, values, SumOrder::Fixed)
    }

    #[track_caller]
    fn added<I: Integer>(
        &self,
        axis: Option<usize>,
        indices: impl Operand<I>,
        values: impl Operand<T>,
        order: SumOrder,
    ) -> Self {
        let add = match order {
            SumOrder::Fixed => combine::add_repeatably,
            SumOrder::Free => combine::add_in_any_order,
        };
        self.scattered(axis, indices, values.into_expr().cast::<Working<T>>(), add)
    }
}

macro_rules! extremes {
    ($($whole:ident $along:ident $Fold:ident $which:literal;)*) => {$(
        #[doc = concat!("This, with the ", $which, " of each element and the `values` at its index,")]
        /// as in [`scatter`](Self::scatter). It is NaN if any of those is.
        #[track_caller]
        pub fn $whole<I: Integer>(&self, indices: impl Operand<I>, values: impl Operand<T>) -> Self {
            self.scattered(None, indices, values, combine::extreme::<T, I, $Fold>)
        }

        #[doc = concat!("As [`", stringify!($whole), "`](Self::", stringify!($whole), "), for whole slices along `axis`.")]
        #[track_caller]
        pub fn $along<I: Integer>(
            &self,
            axis: usize,
            indices: impl Operand<I>,
            values: impl Operand<T>,
        ) -> Self {
            self.scattered(Some(axis), indices, values, combine::extreme::<T, I, $Fold>)
        }
    )*};
}

impl<T: Real> Expr<T> {
    extremes! {
        scatter_min scatter_min_axis Least "least";
        scatter_max scatter_max_axis Greatest "greatest";
    }
}
