//! Picking elements by arrays of indices.

use std::any::TypeId;

use gridloom_ir::{BinaryOp, Builder, Scalar, Value};

use super::construct::numbered;
use super::index_maps::counting_to;
use crate::array::expr::{Expr, build};
use crate::array::operand::{Operand, map, operand};
use crate::lang::{Element, Function, Integer, check_index};
use crate::node::shape::{broadcast_together, check_axis, shape_error};
use crate::{Error, Result};

impl<T: Element> Expr<T> {
    /// The elements at `indices`, which count through this expression in row-major order.
    ///
    /// The result has the shape of `indices`. An index that is negative or too large is a fault.
    #[track_caller]
    pub fn take<I: Integer>(&self, indices: impl Operand<I>) -> Self {
        self.flatten().take_axis(0, indices)
    }

    /// The slices along `axis` at `indices`, whose axes take the place of that one.
    ///
    /// An index that is negative or too large is a fault.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let colours = Array::from_shape(&device, [2, 3], &[0u8, 0, 0, 255, 128, 0])?;
    /// let labels = Array::from_slice(&device, &[1u8, 0])?;
    /// assert_eq!(colours.take_axis(0, &labels).to_vec()?, [255, 128, 0, 0, 0, 0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn take_axis<I: Integer>(&self, axis: usize, indices: impl Operand<I>) -> Self {
        let indices = indices.into_expr();
        build(|| {
            let shape = self.shape()?;
            check_axis(axis, shape)?;
            let picks = indices.shape()?;
            let (before, extent, after) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
            let mut numbers = indices.as_indices::<Take>(extent);
            if !before.is_empty() {
                let blocks = numbered(&[before, &vec![1; picks.len()]].concat());
                numbers = blocks * extent as u64 + numbers;
            }
            let taken = self.in_runs(&numbers, after);
            if extent == 0 && !taken.is_empty()? {
                return Err(nothing_to_take(axis, shape));
            }
            Ok(taken)
        })
    }

    /// For each line along `axis`, the elements at that line's own `indices`, as from `argsort`.
    ///
    /// `indices` has as many axes as this expression, and broadcasts against all but `axis`. An
    /// index that is negative or too large is a fault.
    #[track_caller]
    pub fn take_along_axis<I: Integer>(&self, axis: usize, indices: impl Operand<I>) -> Self {
        let indices = indices.into_expr();
        build(|| {
            let shape = self.shape()?;
            check_picks(shape, axis, indices.shape()?)?;
            let checked = indices.as_indices::<Take>(shape[axis]);
            let span: usize = shape.iter().product();
            Ok(counting_to!(span, P => self.gathered(axis, &checked.cast::<P>())))
        })
    }
}

fn check_picks(shape: &[usize], axis: usize, picks: &[usize]) -> Result<()> {
    check_axis(axis, shape)?;
    let mut lines = shape.to_vec();
    lines[axis] = 1;
    match broadcast_together(&lines, picks).ok().filter(|_| picks.len() == shape.len()) {
        Some(taken) if shape[axis] > 0 || taken.contains(&0) => Ok(()),
        Some(_) => Err(nothing_to_take(axis, shape)),
        None => Err(shape_error(format!(
            "indices of shape {picks:?} do not fit shape {shape:?} along axis {axis}"
        ))),
    }
}

fn nothing_to_take(axis: usize, shape: &[usize]) -> Error {
    shape_error(format!("axis {axis} of shape {shape:?} has nothing to take"))
}

/// An operation that takes indices, as its faults name it.
pub(crate) trait Indexing: 'static {
    const NAME: &str;
}

struct Take;

impl Indexing for Take {
    const NAME: &str = "take";
}

impl<I: Integer> Expr<I> {
    /// Each element that is in `0..length`, and for any other, zero with a fault that names it.
    #[track_caller]
    pub(crate) fn as_indices<O: Indexing>(&self, length: usize) -> Expr<u64> {
        let checked =
            Function { id: TypeId::of::<(I, O)>(), name: O::NAME, inline: index_or_zero::<O> };
        map(checked, [operand(self), operand(length as u64)])
    }
}

fn index_or_zero<O: Indexing>(builder: &mut Builder, arguments: &[Value]) -> Result<Vec<Value>> {
    let [index, inside] = check_index(builder, O::NAME, [arguments[0], arguments[1]]);
    let mask = builder.cast(inside, Scalar::U64);
    Ok(vec![builder.binary(BinaryOp::Mul, index, mask)])
}
