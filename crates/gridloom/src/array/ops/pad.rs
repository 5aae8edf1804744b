//! Borders around an array.

use super::construct::filled;
use crate::array::expr::{Expr, build};
use crate::lang::Element;
use crate::node::shape::{checked_len, shape_error};
use crate::node::{Beyond, Extension};

/// What [`Expr::pad`] puts in the border. Each example pads `1 2 3` by two on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding<T> {
    /// One value: `0 0 1 2 3 0 0`.
    Constant(T),
    /// The nearest element: `1 1 1 2 3 3 3`.
    Edge,
    /// The array again: `2 3 1 2 3 1 2`.
    Wrap,
    /// Its mirror image, without repeating the edge: `3 2 1 2 3 2 1`. This is NumPy's `reflect`,
    /// but `scipy.ndimage`'s `mirror`.
    Reflect,
    /// Its mirror image, edge included: `2 1 1 2 3 3 2`. This is NumPy's `symmetric`, but
    /// `scipy.ndimage`'s `reflect`.
    Symmetric,
}

impl<T> Padding<T> {
    /// The same border for another type, whose constant `convert` gives.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Padding<U> {
        match self {
            Self::Constant(value) => Padding::Constant(convert(value)),
            Self::Edge => Padding::Edge,
            Self::Wrap => Padding::Wrap,
            Self::Reflect => Padding::Reflect,
            Self::Symmetric => Padding::Symmetric,
        }
    }
}

impl<T: Element> Expr<T> {
    /// Adds a border. `widths` has a `(before, after)` for each axis, which may exceed its extent.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let a = Array::from_slice(&Device::cpu(), &[1, 2, 3])?;
    /// assert_eq!(a.pad([(2, 1)], Padding::Reflect).to_vec()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn pad(&self, widths: impl AsRef<[(usize, usize)]>, padding: Padding<T>) -> Self {
        build(|| {
            let (shape, widths) = (self.shape()?, widths.as_ref());
            let rank = shape.len();
            if widths.len() != rank {
                let message =
                    format!("shape {shape:?} needs {rank} pairs of widths, not {widths:?}");
                return Err(shape_error(message));
            }
            let total = |(&extent, &(before, after)): (&usize, &(usize, usize))| {
                extent.saturating_add(before).saturating_add(after)
            };
            let totals: Vec<usize> = shape.iter().zip(widths).map(total).collect();
            checked_len(&totals)?;

            let mut padded = self.clone();
            for axis in (0..rank).rev().filter(|&axis| totals[axis] > shape[axis]) {
                let beyond = match padding {
                    Padding::Constant(value) => {
                        padded = padded.with_constant_border(axis, widths[axis], value);
                        continue;
                    }
                    _ if shape[axis] == 0 => {
                        return Err(shape_error(format!(
                            "axis {axis} of shape {shape:?} is empty, so only a constant can pad it"
                        )));
                    }
                    Padding::Edge => Beyond::Edge,
                    Padding::Wrap => Beyond::Wrap,
                    Padding::Reflect => Beyond::Reflect,
                    Padding::Symmetric => Beyond::Symmetric,
                };
                let start = -(widths[axis].0 as i64);
                padded = padded.extended(Extension { axis, start, beyond }, totals[axis]);
            }
            Ok(padded)
        })
    }

    /// As [`pad`](Self::pad), with a `(before, after)` for one axis.
    #[track_caller]
    pub fn pad_axis(&self, axis: usize, widths: (usize, usize), padding: Padding<T>) -> Self {
        build(|| {
            self.len_of(axis)?;
            let mut all = vec![(0, 0); self.shape()?.len()];
            all[axis] = widths;
            Ok(self.pad(all, padding))
        })
    }

    /// Joins borders of a constant `value` to both ends of `axis`.
    #[track_caller]
    fn with_constant_border(&self, axis: usize, (before, after): (usize, usize), value: T) -> Self {
        let border = |width| {
            self.then(|node| {
                let mut shape = node.shape.clone();
                shape[axis] = width;
                filled(node.device.as_ref(), &shape, value)
            })
        };
        Self::concatenate(axis, [border(before), self.clone(), border(after)])
    }
}
