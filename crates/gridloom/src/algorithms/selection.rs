//! Selections whose size depends on the data. Each waits for the device to learn that size.

use gridloom_backends::ExecutionModel;
use gridloom_ir::BinaryOp;

use super::batch::{BATCH, load_batch};
use crate::array::ops::construct::{counted, numbered};
use crate::array::ops::index_maps::counting_to;
use crate::array::ops::reductions::Over;
use crate::extend::build;
use crate::lang::*;
use crate::node::Reducer;
use crate::node::shape::{check_axis, shape_error};
use crate::{Array, Expr, Operand, Padding, Result, eval, s};

const WORD: usize = u32::BITS as usize;

impl Expr<bool> {
    /// The row-major positions of the true elements, in order, as [`take`](Self::take) wants them.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[inline]
    #[track_caller]
    pub fn nonzero(&self) -> Result<Array<u64>> {
        self.true_positions()
    }

    /// Packs the mask into words. An element's place is then a running count of the words before
    /// its own, and the bits below it in that.
    #[track_caller]
    fn true_positions<P: Integer>(&self) -> Result<Array<P>> {
        let len = self.len()?;
        let count = len.div_ceil(WORD);
        let padded = self.flatten().pad([(0, count * WORD - len)], Padding::Constant(false));
        let bits = padded.reshape([count, WORD]).cast::<u32>() << counted::<u32>(None, WORD);
        let words = bits.reduce(Reducer::Fold(BinaryOp::Or), Over::Axes(&[1]), Some(0)).eval()?;
        let ends = words.count_ones().cumsum(0).eval()?;
        let last = ends.slice(s![count.saturating_sub(1)..]).to_vec()?;

        let device = words.device();
        let mut positions = Array::uninit(device, [last.iter().sum::<u64>() as usize])?;
        // Threads write side by side if each takes a bit. A CPU does better to skip from bit to bit.
        match device.backend_info().execution {
            ExecutionModel::Threads => {
                place_bit(&words, &ends, &mut positions).launch(count.div_ceil(BATCH) * WORD)?
            }
            ExecutionModel::LockStep => place_word(&words, &ends, &mut positions).launch(count)?,
        }
        Ok(positions)
    }
}

/// Each item takes the same bit of a batch of words.
#[kernel]
fn place_bit<P: Integer>(words: &[u32], ends: &[u64], positions: &mut [P]) {
    let (first, bit) = (global_id(0) / WORD * BATCH, global_id(0) % WORD);
    let own_words = load_batch::<u32, BATCH>(words, first, 1, words.len(), 0);
    let own_ends = load_batch::<u64, BATCH>(ends, first, 1, ends.len(), 0);
    #[unroll]
    for k in 0..BATCH {
        let from_here = own_words[k] >> bit as u32;
        if from_here & 1 == 1 {
            let place = own_ends[k] as usize - from_here.count_ones() as usize;
            positions[place] = P::of((first + k) * WORD + bit);
        }
    }
}

#[kernel]
fn place_word<P: Integer>(words: &[u32], ends: &[u64], positions: &mut [P]) {
    let (word, end) = (global_id(0), ends[global_id(0)] as usize);
    let mut left = words[word];
    for place in end - left.count_ones() as usize..end {
        positions[place] = P::of(word * WORD + left.trailing_zeros() as usize);
        left &= left - 1;
    }
}

impl<T: Number> Expr<T> {
    /// The row-major positions of the elements that are not zero, in order.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[track_caller]
    pub fn nonzero(&self) -> Result<Array<u64>> {
        self.ne(T::ZERO).nonzero()
    }
}

impl<T: Element> Expr<T> {
    /// The elements where `mask` is true, in row-major order. The mask broadcasts to this shape.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[3, -1, 4, -5])?;
    /// assert_eq!(x.extract(x.gt(0))?.to_vec()?, [3, 4]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`eval`](Self::eval), and any fault of the mask.
    #[track_caller]
    pub fn extract(&self, mask: impl Operand<bool>) -> Result<Array<T>> {
        let mask = self.on_own_device(mask).broadcast(self.shape()?);
        counting_to!(self.len()?, P => {
            let (positions, last) = (mask.true_positions::<P>()?, self.len()?.saturating_sub(1));
            // A gather does not check its positions, and a failed launch could leave them unwritten.
            self.at_positions(&positions.minimum(P::of(last))).eval()
        })
    }

    /// The slices along `axis` where `mask`, which has one axis of the same length, is true.
    ///
    /// # Errors
    /// As [`eval`](Self::eval), and any fault of the mask.
    #[track_caller]
    pub fn compress(&self, axis: usize, mask: impl Operand<bool>) -> Result<Array<T>> {
        let positions = self.on_own_device(mask).spanning(axis, self.shape()?).nonzero()?;
        self.take_axis(axis, positions).eval()
    }

    /// A mask is evaluated by itself, so one that is made of scalars must be given a device.
    fn on_own_device(&self, mask: impl Operand<bool>) -> Expr<bool> {
        let mask = mask.into_expr();
        match (self.device(), mask.device()) {
            (Ok(Some(device)), Ok(None)) => mask & Expr::full(device, [], true),
            _ => mask,
        }
    }

    /// This, if it has one element for each position along `axis` of `shape`.
    #[track_caller]
    pub(super) fn spanning(&self, axis: usize, shape: &[usize]) -> Self {
        build(|| {
            let own = self.shape()?;
            check_axis(axis, shape)?;
            if own != [shape[axis]] {
                let message =
                    format!("shape {own:?} does not match axis {axis} of shape {shape:?}");
                return Err(shape_error(message));
            }
            Ok(self.clone())
        })
    }
}

/// Distinct values. All NaNs count as one value, and so do -0.0 and 0.0.
impl<T: Real> Expr<T> {
    /// Each distinct element once, in the order of [`sort`](Self::sort).
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[track_caller]
    pub fn unique(&self) -> Result<Array<T>> {
        let sorted = self.flatten().sort(0).eval()?;
        sorted.extract(starts_run(&sorted))
    }

    /// As [`unique`](Self::unique), with how often each occurs.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let (values, counts) = Array::from_slice(&Device::cpu(), &[7, 2, 7])?.unique_counts()?;
    /// assert_eq!((values.to_vec()?, counts.to_vec()?), (vec![2, 7], vec![1, 2]));
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec), faults included.
    #[track_caller]
    pub fn unique_counts(&self) -> Result<(Array<T>, Array<u64>)> {
        let sorted = self.flatten().sort(0).eval()?;
        let starts = starts_run(&sorted).nonzero()?;
        let bounds = starts.pad([(0, 1)], Padding::Constant(sorted.len() as u64));
        eval((sorted.take(&starts), bounds.diff(0)))
    }
}

/// Whether each element of one axis is the first, or differs from the one before it.
#[track_caller]
pub(super) fn starts_run<T: Real>(keys: &Array<T>) -> Expr<bool> {
    let positions = numbered(keys.shape());
    let is_first = positions.eq(0);
    let previous = keys.take(is_first.select(0, positions - 1));
    is_first | differs::map(keys, previous)
}

#[device_fn]
pub(super) fn differs<T: Real>(a: T, b: T) -> bool {
    if a.is_nan() || b.is_nan() { a.is_nan() != b.is_nan() } else { a != b }
}
