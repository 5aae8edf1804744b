//! Reductions and scans with the user's own operator, built from views and element-wise work.

use crate::extend::build;
use crate::lang::Element;
use crate::node::shape::{AxisSet, check_axis, shape_error};
use crate::{Expr, Padding, s};

/// The neighbours that one kernel combines into one.
const FAN_IN: usize = 8;

/// Reductions with any element-wise operator, such as the `map` of a `#[device_fn]`.
///
/// It must be associative, but need not commute: its left operand always comes earlier in
/// row-major order. The grouping depends on the shape alone. Having no elements is a `Shape` error.
impl<T: Element> Expr<T> {
    /// All the elements, combined into one.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// /// Composes two functions `x -> a * x + b`, each given as `[a, b]`.
    /// #[device_fn]
    /// fn and_then(first: [i32; 2], second: [i32; 2]) -> [i32; 2] {
    ///     [second[0] * first[0], second[0] * first[1] + second[1]]
    /// }
    ///
    /// let steps = Array::from_slice(&Device::cpu(), &[[2, 1], [3, 0], [1, -4]])?;
    /// assert_eq!(steps.reduce_with(and_then::map).item()?, [6, -1]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce_with(&self, operator: impl Fn(Self, Self) -> Self) -> Self {
        self.flatten().reduce_axis_with(0, operator)
    }

    /// As [`reduce_with`](Self::reduce_with), along one axis, which is removed.
    #[track_caller]
    pub fn reduce_axis_with(&self, axis: usize, operator: impl Fn(Self, Self) -> Self) -> Self {
        self.reduce_axes_with([axis], operator)
    }

    /// As [`reduce_with`](Self::reduce_with), along some axes, which are removed.
    #[track_caller]
    pub fn reduce_axes_with(
        &self,
        axes: impl AsRef<[usize]>,
        operator: impl Fn(Self, Self) -> Self,
    ) -> Self {
        build(|| {
            let shape = self.shape()?;
            let set = AxisSet::of(axes.as_ref(), shape)?;
            let (reduced_extents, kept_extents) = set.partition(shape);
            let len: usize = reduced_extents.iter().product();
            if len == 0 {
                let message =
                    format!("there is nothing to reduce: shape {shape:?} has an empty axis");
                return Err(shape_error(message));
            }
            // The reduced axes gather where the first of them is, so that one axis need not move.
            let (reduced, kept) = set.partition(&(0..shape.len()).collect::<Vec<_>>());
            let place = reduced.first().copied().unwrap_or(0);
            let gathered = self.permuted_axes([&kept[..place], &reduced, &kept[place..]].concat());
            let (before, after) = kept_extents.split_at(place);
            let lines = gathered.reshape([before.iter().product(), len, after.iter().product()]);
            Ok(lines.reduce_middle(&operator).reshape(&kept_extents))
        })
    }

    /// Removes the middle one of three axes.
    #[track_caller]
    fn reduce_middle(&self, operator: &dyn Fn(Self, Self) -> Self) -> Self {
        build(|| {
            let shape = self.shape()?;
            let (before, len, after) = (shape[0], shape[1], shape[2]);
            let whole = if len > FAN_IN { len / FAN_IN } else { 0 };
            let mut parts = Vec::new();
            if whole > 0 {
                let runs =
                    self.slice(s![.., ..whole * FAN_IN]).reshape([before, whole, FAN_IN, after]);
                parts.push(runs.run_totals(operator).reduce_middle(operator));
            }
            parts.extend((whole * FAN_IN..len).map(|rest| self.slice(s![.., rest])));
            Ok(combine(parts.into_iter(), operator))
        })
    }
}

impl<T: Element> Expr<T> {
    /// Each element along `axis`, combined with all those before it by an operator like that of
    /// [`reduce_with`](Self::reduce_with).
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let readings = Array::from_slice(&Device::cpu(), &[4, 0, 0, 7, 0])?;
    /// let filled = readings.scan_with(0, |earlier, later| later.eq(0).select(earlier, later));
    /// assert_eq!(filled.to_vec()?, [4, 4, 4, 7, 7]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn scan_with(&self, axis: usize, operator: impl Fn(Self, Self) -> Self) -> Self {
        build(|| {
            let shape = self.shape()?;
            check_axis(axis, shape)?;
            if self.is_empty()? {
                return Ok(self.clone());
            }
            let [before, after] =
                [&shape[..axis], &shape[axis + 1..]].map(|it| it.iter().product());
            Ok(self.reshape([before, shape[axis], after]).scan_middle(&operator).reshape(shape))
        })
    }

    /// Scans the totals of short runs, and then goes through each run from the total before it.
    #[track_caller]
    fn scan_middle(&self, operator: &dyn Fn(Self, Self) -> Self) -> Self {
        build(|| {
            let shape = self.shape()?;
            let (before, len, after) = (shape[0], shape[1], shape[2]);
            let (count, run) = (len.div_ceil(FAN_IN), len.min(FAN_IN));
            let padded = self.pad([(0, 0), (0, count * run - len), (0, 0)], Padding::Edge);
            let runs = padded.reshape([before, count, run, after]);
            let mut total = runs.slice(s![.., .., 0]);
            if count > 1 {
                let earlier = runs.slice(s![.., ..-1]).run_totals(operator).scan_middle(operator);
                let later = operator(earlier, total.slice(s![.., 1..]));
                let later = later.broadcast([before, count - 1, after]);
                total = Self::concatenate(1, [total.slice(s![.., ..1]), later]);
            }
            let mut totals = vec![total];
            for member in 1..run {
                let next = operator(totals[member - 1].clone(), runs.slice(s![.., .., member]));
                totals.push(next.broadcast([before, count, after]));
            }
            Ok(Self::stack(2, totals).reshape(padded.shape()?).slice(s![.., ..len]))
        })
    }

    /// Removes the third of four axes, which is short.
    #[track_caller]
    fn run_totals(&self, operator: &dyn Fn(Self, Self) -> Self) -> Self {
        build(|| {
            let shape = self.shape()?;
            let members = (0..shape[2]).map(|member| self.slice(s![.., .., member]));
            // Stored, or the fuser would leave a whole tree of these to each item.
            Ok(combine(members, operator).broadcast([shape[0], shape[1], shape[3]]).stored_as())
        })
    }
}

fn combine<T>(parts: impl Iterator<Item = T>, operator: &dyn Fn(T, T) -> T) -> T {
    parts.reduce(operator).expect("the reduced axes are not empty")
}
