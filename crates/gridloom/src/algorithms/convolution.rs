//! Convolution in one and two dimensions, by direct sums.

use std::marker::PhantomData;

use crate::extend::Operation;
use crate::lang::{Number, View, global_id, kernel};
use crate::node::shape::shape_error;
use crate::{Array, Expr, Operand, Result};

/// The most taps that one launch adds up. Some drivers end longer loops, or longer kernels.
const TAPS_PER_LAUNCH: usize = 1 << 13;

/// Which part of a convolution to keep, along an axis of `n` with a filter of `k`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolveMode {
    /// Wherever the two overlap at all: `n + k - 1` elements.
    Full,
    /// The middle `n` elements of the full result.
    Same,
    /// Wherever one lies wholly inside the other: `|n - k| + 1` elements.
    Valid,
}

/// Convolution.
impl<T: Number> Expr<T> {
    /// Convolves two vectors or two matrices, as `scipy.signal.convolve`. Both are taken as zero
    /// beyond their edges, and neither may be empty.
    ///
    /// Each result costs a multiplication for each element of the smaller operand. Integers wrap,
    /// and half types accumulate in `f32`.
    ///
    /// ```
    /// use gridloom::ConvolveMode;
    /// use gridloom::prelude::*;
    ///
    /// let squares = Array::from_slice(&Device::cpu(), &[0, 1, 4, 9])?;
    /// let difference = Array::from_slice(&Device::cpu(), &[1, -1])?;
    /// assert_eq!(squares.convolve(&difference, ConvolveMode::Valid).to_vec()?, [1, 3, 5]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn convolve(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Self {
        let (signal, filter) = (self.cast::<T::Working>(), filter.into_expr().cast::<T::Working>());
        Convolution(mode, PhantomData).apply((&signal, &filter)).cast()
    }
}

/// Where the part that `mode` keeps starts in the full result, and its rows and columns.
fn kept_part(
    signal: &[usize],
    filter: &[usize],
    mode: ConvolveMode,
) -> Result<([usize; 2], [usize; 2])> {
    let refuse =
        |why| Err(shape_error(format!("cannot convolve shapes {signal:?} and {filter:?}: {why}")));
    if !matches!((signal.len(), filter.len()), (1, 1) | (2, 2)) {
        return refuse("they must be two vectors or two matrices");
    }
    if signal.contains(&0) || filter.contains(&0) {
        return refuse("one is empty");
    }
    let (n, k) = (as_matrix(signal), as_matrix(filter));
    let fits = |inner: [usize; 2], outer: [usize; 2]| inner[0] <= outer[0] && inner[1] <= outer[1];
    if mode == ConvolveMode::Valid && !fits(n, k) && !fits(k, n) {
        return refuse("neither fits inside the other");
    }
    let [(top, rows), (left, columns)] = [(n[0], k[0]), (n[1], k[1])].map(|(n, k)| match mode {
        ConvolveMode::Full => (0, n + k - 1),
        ConvolveMode::Same => ((k - 1) / 2, n),
        ConvolveMode::Valid => (n.min(k) - 1, n.abs_diff(k) + 1),
    });
    Ok(([top, left], [rows, columns]))
}

/// A vector is one row.
fn as_matrix(shape: &[usize]) -> [usize; 2] {
    if shape.len() == 1 { [1, shape[0]] } else { [shape[0], shape[1]] }
}

struct Convolution<T>(ConvolveMode, PhantomData<T>);

impl<T: Number> Operation for Convolution<T> {
    const NAME: &str = "convolve";
    type Inputs = (Array<T>, Array<T>);
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (_, extents) = kept_part(inputs[0], inputs[1], self.0)?;
        Ok(vec![extents[2 - inputs[0].len()..].to_vec()])
    }

    fn run(&self, (a, b): Self::Inputs) -> Result<Array<T>> {
        let (start, extents) = kept_part(a.shape(), b.shape(), self.0)?;
        let [a, b] = [a, b].map(|operand| operand.reshape(as_matrix(operand.shape())).eval());
        let (a, b) = (a?, b?);
        let (signal, filter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        let mut output = Array::uninit(signal.device(), extents)?;
        let [rows, columns] = as_matrix(filter.shape());
        let wide = columns.min(TAPS_PER_LAUNCH);
        let tall = TAPS_PER_LAUNCH / wide;
        for top in (0..rows).step_by(tall) {
            for left in (0..columns).step_by(wide) {
                let end = [rows.min(top + tall), columns.min(left + wide)];
                convolve(&signal, &filter, &mut output, start, [top, left], end).launch(extents)?;
            }
        }
        Ok(output)
    }
}

/// Adds what the taps from `first` to `end` give to what the taps before them gave.
#[kernel]
fn convolve<T: Number>(
    signal: &View<T, 2>,
    filter: &View<T, 2>,
    output: &mut View<T, 2>,
    start: [usize; 2],
    first: [usize; 2],
    end: [usize; 2],
) {
    let (row, column) = (global_id(0), global_id(1));
    let mut sum = T::ZERO;
    for i in first[0]..end[0] {
        for j in first[1]..end[1] {
            let (y, x) = ((row + start[0]).wrapping_sub(i), (column + start[1]).wrapping_sub(j));
            if y < signal.dim(0) && x < signal.dim(1) {
                sum = sum.add_product(signal[[y, x]], filter[[i, j]]);
            }
        }
    }
    if first[0] + first[1] > 0 {
        sum += output[[row, column]];
    }
    output[[row, column]] = sum;
}
