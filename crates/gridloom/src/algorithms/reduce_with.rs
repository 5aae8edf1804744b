//! Reductions with the user's own operator, built from views and element-wise work.

use std::marker::PhantomData;

use crate::extend::{Operation, build};
use crate::lang::Element;
use crate::node::shape::{AxisSet, shape_error};
use crate::{Array, Expr, Result, s};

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
                let members = (0..FAN_IN).map(|member| runs.slice(s![.., .., member]));
                let totals = combine(members, operator).broadcast([before, whole, after]);
                // Stored, or the fuser would leave a whole tree of these to each item.
                parts.push(Store(PhantomData).apply(&totals).reduce_middle(operator));
            }
            parts.extend((whole * FAN_IN..len).map(|rest| self.slice(s![.., rest])));
            Ok(combine(parts.into_iter(), operator))
        })
    }
}

/// Gives its input, which ends a fused kernel there.
struct Store<T>(PhantomData<T>);

impl<T: Element> Operation for Store<T> {
    const NAME: &str = "reduce_with";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, input: Array<T>) -> Result<Array<T>> {
        Ok(input)
    }
}

fn combine<T>(parts: impl Iterator<Item = T>, operator: &dyn Fn(T, T) -> T) -> T {
    parts.reduce(operator).expect("the reduced axes are not empty")
}
