//! The few greatest elements of each row, with no sort of the whole.
//!
//! A row is cut into runs. Its `k` greatest elements all lie in the `k` runs that have the greatest
//! maxima. So the top 10 of 32,000 take one pass for 500 maxima, and then two shorter searches:
//! among those, and among the 640 elements of the chosen runs.

use super::order::with_bits;
use crate::array::ops::construct::numbered;
use crate::extend::build;
use crate::lang::{Element, Real};
use crate::node::shape::{check_axis, shape_error};
use crate::{Expr, s};

/// A row is sorted unless it is this many times as long as the part that is wanted.
const LEAST_RATIO: usize = 64;

impl<T: Real> Expr<T> {
    /// The `k` greatest elements along `axis`, greatest first, and their positions along it.
    ///
    /// NaN counts as the greatest, and of equal elements the earlier comes first. Pass the pair to
    /// [`eval`](crate::eval), so that they share their work.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let scores = Array::from_slice(&Device::cpu(), &[5, 9, 1, 9])?;
    /// let (best, places) = eval(scores.top_k(0, 3))?;
    /// assert_eq!((best.to_vec()?, places.to_vec()?), (vec![9, 9, 5], vec![1, 3, 0]));
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn top_k(&self, axis: usize, k: usize) -> (Self, Expr<u64>) {
        let positions = self.greatest_positions(axis, k);
        (self.take_along_axis(axis, &positions), positions)
    }

    /// As [`top_k`](Self::top_k), for the `k` least, least first. NaN is still the greatest.
    #[track_caller]
    pub fn bottom_k(&self, axis: usize, k: usize) -> (Self, Expr<u64>) {
        let positions = build(|| {
            let device = self.device()?;
            Ok(with_bits!(T, B => (!self.sort_keys::<B>(device)).greatest_positions(axis, k)))
        });
        (self.take_along_axis(axis, &positions), positions)
    }

    #[track_caller]
    fn greatest_positions(&self, axis: usize, k: usize) -> Expr<u64> {
        build(|| {
            let shape = self.shape()?;
            check_axis(axis, shape)?;
            if k > shape[axis] {
                return Err(shape_error(format!(
                    "axis {axis} of shape {shape:?} has no top {k} or bottom {k}"
                )));
            }
            let lines = self.swapped_with_last(axis);
            let others = &lines.shape()?[..shape.len() - 1];
            let rows = lines.reshape([others.iter().product(), shape[axis]]);
            Ok(rows.greatest_in_rows(k).reshape([others, &[k]].concat()).swapped_with_last(axis))
        })
    }

    #[track_caller]
    fn greatest_in_rows(&self, k: usize) -> Expr<u64> {
        build(|| {
            let (rows, len) = (self.shape()?[0], self.shape()?[1]);
            if k == 0 || len / k < LEAST_RATIO {
                return Ok(self.argsort_descending(1).slice(s![.., ..k]));
            }
            let run = (len / k).isqrt().next_power_of_two();
            let (runs, rest) = (len / run, len % run);
            let maxima = self.slice(s![.., ..runs * run]).reshape([rows, runs, run]).max_axis(2);
            // The candidates stay in their order, which settles ties.
            let chosen = maxima.greatest_in_rows(k).sort(1).insert_axis(2);
            let in_runs = (chosen * run as u64 + numbered(&[run])).reshape([rows, k * run]);
            let after_runs = (numbered(&[rest]) + (runs * run) as u64).broadcast([rows, rest]);
            let candidates = Expr::concatenate(1, [in_runs, after_runs]);
            Ok(candidates.picked(&self.picked(&candidates).greatest_in_rows(k)))
        })
    }
}

impl<T: Element> Expr<T> {
    /// As `take_along_axis(1, ..)`, but clamps the positions in place of checking them. They can be
    /// out of range only after an earlier fault.
    #[track_caller]
    fn picked(&self, positions: &Expr<u64>) -> Self {
        build(|| Ok(self.gathered(1, &positions.minimum(self.shape()?[1] as u64 - 1))))
    }
}
