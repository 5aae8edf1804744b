//! Stable sorting along an axis, and what follows directly from it.
//!
//! The axis is moved last, so that there are only rows to sort. The CPU device sorts them itself;
//! elsewhere long rows go to [`radix`] if the device suits it, and all others to [`merge`].

mod merge;
mod order;
mod passes;
mod quantiles;
mod radix;
mod search;
mod select;
mod sets;
mod top_k;

use std::marker::PhantomData;

use gridloom_backends::{Sort, Task};

use self::order::{Order, with_bits};
use self::passes::{Job, Rows};
use super::numbering::check_numbered;
use crate::extend::{Operation, build};
use crate::lang::{Element, Integer, Number, Real};
use crate::node::shape::check_axis;
use crate::user_line::user_line;
use crate::{Array, Expr, Operand, Result};

/// Sorting. It is ascending and stable: NaN comes last, and -0.0 ties with 0.0.
impl<T: Real> Expr<T> {
    /// The elements in order along `axis`.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_shape(&Device::cpu(), [2, 3], &[3, 1, 2, 0, 9, 0])?;
    /// assert_eq!(x.sort(1).to_vec()?, [1, 2, 3, 0, 0, 9]);
    /// assert_eq!(x.argsort(1).to_vec()?, [1, 2, 0, 0, 2, 1]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn sort(&self, axis: usize) -> Self {
        SortRows::<T, T, false>(PhantomData)
            .apply(&self.swapped_with_last(axis))
            .swapped_with_last(axis)
    }

    /// For each place along `axis`, the position of the element that [`sort`](Self::sort) puts there.
    #[track_caller]
    pub fn argsort(&self, axis: usize) -> Expr<u64> {
        let positions = SortRows::<T, u32, true>(PhantomData).apply(&self.swapped_with_last(axis));
        positions.swapped_with_last(axis).cast()
    }

    /// As [`sort`](Self::sort), with the greatest first. Equal elements still keep their order.
    #[track_caller]
    pub fn sort_descending(&self, axis: usize) -> Self {
        // Reversing both the input and the result leaves ties as they were.
        self.flip(axis).sort(axis).flip(axis)
    }

    /// As [`argsort`](Self::argsort), for [`sort_descending`](Self::sort_descending).
    #[track_caller]
    pub fn argsort_descending(&self, axis: usize) -> Expr<u64> {
        build(|| {
            let from_the_end = self.flip(axis).argsort(axis).flip(axis);
            Ok((from_the_end.shape()?[axis] as u64).saturating_sub(1) - from_the_end)
        })
    }
}

impl Expr<bool> {
    /// The elements along `axis`, with false before true.
    #[inline]
    #[track_caller]
    pub fn sort(&self, axis: usize) -> Self {
        self.cast::<u8>().sort(axis).ne(0)
    }

    /// The positions along `axis` of the false elements, and then of the true ones.
    #[inline]
    #[track_caller]
    pub fn argsort(&self, axis: usize) -> Expr<u64> {
        self.cast::<u8>().argsort(axis)
    }
}

impl<T: Element> Expr<T> {
    /// The elements along `axis`, in the order that sorts `keys`, which broadcast to this shape.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let points = Array::from_slice(&device, &[[0, 5], [1, 2], [2, 5]])?;
    /// let depths = Array::from_slice(&device, &[0.7, 0.1, 0.7])?;
    /// assert_eq!(points.sort_by_key(0, &depths).to_vec()?, [[1, 2], [0, 5], [2, 5]]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key<K: Real>(&self, axis: usize, keys: impl Operand<K>) -> Self {
        let keys = keys.into_expr();
        build(|| {
            let (shape, given) = (self.shape()?, keys.shape()?);
            check_axis(axis, shape)?;
            keys.broadcast(shape).node()?;
            // Keys that repeat along the other axes are sorted only once.
            let mut distinct = [&vec![1; shape.len() - given.len()], given].concat();
            distinct[axis] = shape[axis];
            Ok(self.take_along_axis(axis, keys.broadcast(distinct).argsort(axis)))
        })
    }

    #[track_caller]
    pub(super) fn swapped_with_last(&self, axis: usize) -> Self {
        build(|| {
            let shape = self.shape()?;
            check_axis(axis, shape)?;
            let mut axes: Vec<usize> = (0..shape.len()).collect();
            axes.swap(axis, shape.len() - 1);
            Ok(self.permuted_axes(axes))
        })
    }
}

/// Sorts along the last axis. `U` is `u32` for the `POSITIONS` in order, and `T` for the values.
struct SortRows<T, U, const POSITIONS: bool>(PhantomData<(T, U)>);

impl<T: Real, U: Element, const POSITIONS: bool> Operation for SortRows<T, U, POSITIONS> {
    const NAME: &str = "sort";
    type Inputs = Array<T>;
    type Outputs = Array<U>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let shape = inputs[0];
        check_numbered(shape[shape.len() - 1], "elements along the axis to sort")?;
        Ok(vec![shape.to_vec()])
    }

    fn run(&self, input: Array<T>) -> Result<Array<U>> {
        with_bits!(T, B => {
            let job = Job { order: Order::<B>::of::<T>(), input: input.retyped(), gives_positions: POSITIONS };
            if let Some(sorted) = by_library(&job)? {
                return Ok(sorted);
            }
            let Rows { values, positions } = by_kernels::<B, POSITIONS>(&job)?;
            Ok(if POSITIONS { positions.retyped() } else { values.retyped() })
        })
    }
}

fn by_kernels<B: Integer, const POSITIONS: bool>(job: &Job<B>) -> Result<Rows<B>> {
    let is_long = job.row_len() > merge::SHORT_ROW;
    let sorted = if is_long { radix::sort::<B, POSITIONS>(job)? } else { None };
    sorted.map_or_else(|| merge::sort(job), Ok)
}

fn by_library<B: Integer, U: Element>(job: &Job<B>) -> Result<Option<Array<U>>> {
    let Order { sign, float_sign, magnitude, infinity } = job.order;
    let [sign, float_sign, magnitude, infinity] =
        [sign, float_sign, magnitude, infinity].map(u64::of);
    let task = Task::Sort(Sort {
        rows: job.row_count(),
        len: job.row_len(),
        element_size: size_of::<B>(),
        gives_positions: job.gives_positions,
        sign,
        float_sign,
        magnitude,
        infinity,
    });
    let output = Array::uninit(job.device(), job.input.shape())?;
    let (inputs, outputs) = ([job.input.tensor()], [output.tensor()]);
    Ok(job.device().call_library(&task, &inputs, &outputs, user_line())?.then_some(output))
}
