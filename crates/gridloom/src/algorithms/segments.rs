//! Sums of segments whose lengths may differ widely.
//!
//! Whole blocks are summed first, then blocks of those sums, and so on. A segment is then its ragged
//! ends at each of these levels, so no item adds many terms, however long its segment is.

use std::marker::PhantomData;

use crate::array::ops::reductions::Accumulator;
use crate::extend::Operation;
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Array, Expr, Operand, Result, s};

const BLOCK: usize = 32;

impl<T: Number> Expr<T> {
    /// The sum of each segment of the last axis, from one of `starts` up to the next.
    ///
    /// `starts` has one axis, with one more element than there are segments, as the row offsets of a
    /// sparse matrix have. One that falls, or lies beyond the axis, is a fault. The sums are as wide as
    /// those of [`sum`](Self::sum), and the same from run to run.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[1i32, 2, 3, 4, 5])?;
    /// let starts = Array::from_slice(x.device(), &[0, 2, 2, 5])?;
    /// assert_eq!(x.sum_segments(&starts).to_vec()?, [3, 0, 12]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn sum_segments<I: Integer>(&self, starts: impl Operand<I>) -> Expr<T::Sum> {
        SumSegments(PhantomData).apply((self, &starts.into_expr())).cast()
    }
}

struct SumSegments<T, I>(PhantomData<(T, I)>);

impl<T: Number, I: Integer> Operation for SumSegments<T, I> {
    const NAME: &str = "sum_segments";
    type Inputs = (Array<T>, Array<I>);
    type Outputs = Array<Accumulator<T>>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        match (inputs[0], inputs[1]) {
            ([rows @ .., _], &[starts @ 1..=usize::MAX]) => {
                Ok(vec![[rows, &[starts - 1]].concat()])
            }
            (shape, starts) => Err(shape_error(format!(
                "segments need an axis to cut and a vector of one or more starts, not shapes {shape:?} and {starts:?}"
            ))),
        }
    }

    fn run(&self, (values, starts): Self::Inputs) -> Result<Self::Outputs> {
        let (rows, len) = values.shape().split_at(values.shape().len() - 1);
        let (rows, mut level_len) = (rows.iter().product(), len[0]);
        let (mut level, mut levels) =
            (values.reshape([rows, len[0]]).cast::<Accumulator<T>>(), Vec::new());
        while levels.is_empty() || level_len >= BLOCK {
            level_len /= BLOCK;
            let blocks = level.slice(s![.., ..level_len * BLOCK]).reshape([rows, level_len, BLOCK]);
            level = blocks.sum_axis(2).eval()?.into();
            levels.push(level.clone());
        }
        let (tree, shape) = (Expr::concatenate(1, levels).eval()?, [rows, starts.len() - 1]);
        let mut sums = Array::uninit(values.device(), shape)?;
        sum_segments(len[0], &values, &tree, &starts, &mut sums).launch(shape).map(|()| sums)
    }
}

/// Each row of `tree` has the levels of its block sums, one after another.
#[kernel]
fn sum_segments<T: Number, A: Number, I: Integer>(
    len: usize,
    values: &[T],
    tree: &[A],
    starts: &[I],
    sums: &mut View<A, 2>,
) {
    let (row, segment) = (global_id(0), global_id(1));
    let range = [usize::of(starts[segment]), usize::of(starts[segment + 1])];
    let is_valid = is_valid_segment(range[0], range[1], len);
    let (mut sum, mut blocks) =
        ragged_ends::<T, A>(values, row * len, if is_valid { range } else { [0; 2] });
    let (mut first, mut level_len) = (row * (tree.len() / global_size(0).max(1)), len / BLOCK);
    while blocks[0] < blocks[1] {
        let (more, rest) = ragged_ends::<A, A>(tree, first, blocks);
        sum += more;
        blocks = rest;
        first += level_len;
        level_len /= BLOCK;
    }
    sums[[row, segment]] = sum;
}

/// The sum of the terms of a range that fill no whole block, and the range of the blocks between.
#[device_fn]
fn ragged_ends<T: Number, A: Number>(
    terms: &[T],
    first: usize,
    [start, end]: [usize; 2],
) -> (A, [usize; 2]) {
    let blocks = [start.div_ceil(BLOCK), end / BLOCK];
    let whole =
        if blocks[0] < blocks[1] { [blocks[0] * BLOCK, blocks[1] * BLOCK] } else { [end; 2] };
    let mut sum = A::ZERO;
    for i in start..whole[0] {
        sum += terms[first + i].converted::<A>();
    }
    for i in whole[1]..end {
        sum += terms[first + i].converted::<A>();
    }
    (sum, blocks)
}
