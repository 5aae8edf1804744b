//! Reversing, rotating and repeating, and the parts of matrices.

use super::index_maps::counting_to;
use super::views::reshape;
use crate::Result;
use crate::array::expr::Expr;
use crate::array::slicing::{Slice, slice};
use crate::lang::{Element, Number};
use crate::node::Coverage;
use crate::node::shape::{check_axis, checked_len, shape_error};
use crate::node::strided::Strided;

impl<T: Element> Expr<T> {
    /// Reverses the order of the elements along `axis`.
    #[track_caller]
    pub fn flip(&self, axis: usize) -> Self {
        self.sliced_along(axis, Slice::from(..).step_by(-1))
    }

    #[track_caller]
    pub(crate) fn sliced_along(&self, axis: usize, part: impl Into<Slice>) -> Self {
        self.rearranged(|view| slice_axis(view, axis, part.into()))
    }

    /// Moves each element `shift` places on along `axis`. What passes the end comes in at the start.
    #[track_caller]
    pub fn roll(&self, axis: usize, shift: isize) -> Self {
        self.cycled(axis, |extent| Ok((-(shift as i128), extent)))
    }

    /// Repeats the whole, `repeats[i]` times along axis `i`.
    ///
    /// As in NumPy, if the two differ in length, the shorter one gains leading ones.
    #[track_caller]
    pub fn tile(&self, repeats: impl AsRef<[usize]>) -> Self {
        let repeats = repeats.as_ref();
        let rank = self.shape().map_or(0, <[usize]>::len);
        let mut tiled = self.clone();
        for _ in rank..repeats.len() {
            tiled = tiled.insert_axis(0);
        }
        for (axis, &times) in (rank.saturating_sub(repeats.len())..).zip(repeats) {
            tiled = tiled.cycled(axis, |extent| Ok((0, extent.saturating_mul(times))));
        }
        tiled
    }

    /// A stretch of the endless repetition of `axis`, whose extent gives its start and length.
    #[track_caller]
    pub(crate) fn cycled(
        &self,
        axis: usize,
        stretch: impl FnOnce(usize) -> Result<(i128, usize)>,
    ) -> Self {
        self.then(|node| {
            check_axis(axis, &node.shape)?;
            let (mut shape, extent) = (node.shape.clone(), node.shape[axis]);
            let (start, len) = stretch(extent)?;
            shape[axis] = len;
            if checked_len(&shape)? == 0 && node.len == 0 {
                return reshape(node, &shape);
            }
            let start = start.rem_euclid(extent as i128) as usize;
            let copies = (start + len).div_ceil(extent);
            let repeated = node.viewed(|view| {
                let mut view = view.clone();
                view.shape.insert(axis, copies);
                view.strides.insert(axis, 0);
                Ok(without_unit_axes(&view))
            })?;
            shape[axis] = copies * extent;
            let coverage = if len < extent { Coverage::Part } else { Coverage::All };
            reshape(&repeated, &shape)?.viewed_covering(coverage, |view| {
                slice_axis(view, axis, (start..start + len).into())
            })
        })
    }

    /// The elements `[.., i, i + offset]` of each matrix in the last two axes, which become one.
    #[track_caller]
    pub fn diagonal(&self, offset: isize) -> Self {
        self.rearranged(|view| {
            let [rows, columns] = matrix_extents(&view.shape)?;
            let (row, column) = (offset.min(0).unsigned_abs(), offset.max(0).unsigned_abs());
            let len = rows.saturating_sub(row).min(columns.saturating_sub(column));
            let last = view.shape.len() - 2;
            let (down, across) = (view.strides[last], view.strides[last + 1]);
            let mut diagonal = view.permuted(0..=last);
            (diagonal.shape[last], diagonal.strides[last]) = (len, down + across);
            if len > 0 {
                diagonal.offset += row as i64 * down + column as i64 * across;
            }
            Ok(diagonal)
        })
    }
}

impl<T: Number> Expr<T> {
    /// Each matrix in the last two axes, with zeros below the [`diagonal`](Self::diagonal) `offset`.
    #[track_caller]
    pub fn triu(&self, offset: isize) -> Self {
        self.reaches_diagonal(offset as i128).choose(self, T::ZERO, Coverage::Part)
    }

    /// Each matrix in the last two axes, with zeros above the [`diagonal`](Self::diagonal) `offset`.
    #[track_caller]
    pub fn tril(&self, offset: isize) -> Self {
        self.reaches_diagonal(offset as i128 + 1).choose(T::ZERO, self, Coverage::Part)
    }

    /// Whether `column - row >= offset`.
    #[track_caller]
    fn reaches_diagonal(&self, offset: i128) -> Expr<bool> {
        self.then(|node| {
            let [rows, columns] = matrix_extents(&node.shape)?;
            let ahead = |by: i128, most: usize| by.clamp(0, most as i128) as usize;
            let (down, across) = (ahead(-offset, rows), ahead(offset, columns));
            counting_to!(rows + columns, P => {
                let row = Expr::<P>::coordinates(0, rows, 2) + P::of(across);
                (Expr::<P>::coordinates(1, columns, 2) + P::of(down)).ge(row).node
            })
        })
    }

    /// Each element along `axis` less the one before it, which leaves one fewer.
    #[track_caller]
    pub fn diff(&self, axis: usize) -> Self {
        let part = |part: Slice| {
            move |view: &Strided| match view.shape.get(axis) {
                Some(0) => Ok(view.clone()),
                _ => slice_axis(view, axis, part),
            }
        };
        self.rearranged(part((1..).into())) - self.rearranged(part((..-1).into()))
    }
}

/// Takes `part` of one axis, and all of the others.
pub(crate) fn slice_axis(view: &Strided, axis: usize, part: Slice) -> Result<Strided> {
    check_axis(axis, &view.shape)?;
    let mut parts = vec![Slice::from(..); axis];
    parts.push(part);
    slice(view, &parts)
}

/// The same elements in the same order. It keeps a view that gains axes within the most allowed.
pub(crate) fn without_unit_axes(view: &Strided) -> Strided {
    view.permuted((0..view.shape.len()).filter(|&axis| view.shape[axis] != 1))
}

fn matrix_extents(shape: &[usize]) -> Result<[usize; 2]> {
    let refuse = || shape_error(format!("a matrix needs two axes, but the shape is {shape:?}"));
    shape.last_chunk().copied().ok_or_else(refuse)
}
