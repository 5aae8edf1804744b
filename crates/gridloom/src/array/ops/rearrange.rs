//! Reversing, rotating and repeating, sliding windows, and the parts of matrices.

use smallvec::smallvec;

use super::Padding;
use super::index_maps::counting_to;
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::slicing::{Slice, slice};
use crate::lang::{Element, Number};
use crate::node::shape::{AxisSet, check_axis, shape_error};
use crate::node::strided::Strided;
use crate::node::{Beyond, Coverage, Extension, Kind, Node};

impl<T: Element> Expr<T> {
    /// Reverses the order of the elements along `axis`.
    #[track_caller]
    pub fn flip(&self, axis: usize) -> Self {
        self.slice_axis(axis, Slice::from(..).step_by(-1))
    }

    /// As [`slice`](Self::slice), with a range or an index for one axis.
    #[track_caller]
    pub fn slice_axis(&self, axis: usize, part: impl Into<Slice>) -> Self {
        self.rearranged(|view| slice_axis(view, axis, part.into()))
    }

    /// Moves each element `shift` places on along `axis`. What passes the end comes in at the start.
    #[track_caller]
    pub fn roll(&self, axis: usize, shift: isize) -> Self {
        self.cycled(axis, shift, 1)
    }

    /// Rolls each of `axes` by half its length, which moves a spectrum's frequency zero to its middle.
    #[track_caller]
    pub fn fftshift(&self, axes: impl AsRef<[usize]>) -> Self {
        self.rolled_by_halves(axes.as_ref(), 1)
    }

    /// Undoes [`fftshift`](Self::fftshift), from which it differs for odd lengths.
    #[track_caller]
    pub fn ifftshift(&self, axes: impl AsRef<[usize]>) -> Self {
        self.rolled_by_halves(axes.as_ref(), -1)
    }

    #[track_caller]
    fn rolled_by_halves(&self, axes: &[usize], sign: isize) -> Self {
        build(|| {
            let shape = self.shape()?;
            AxisSet::of(axes, shape)?;
            let roll = |it: Self, &axis: &usize| it.roll(axis, sign * (shape[axis] / 2) as isize);
            Ok(axes.iter().fold(self.clone(), roll))
        })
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
            tiled = tiled.cycled(axis, 0, times);
        }
        tiled
    }

    /// Rolls `axis` by `shift`, and repeats it some `times`.
    #[track_caller]
    fn cycled(&self, axis: usize, shift: isize, times: usize) -> Self {
        build(|| {
            let shape = self.shape()?;
            check_axis(axis, shape)?;
            let start = (shift as i64).checked_rem_euclid(shape[axis] as i64).map_or(0, |it| -it);
            let extension = Extension { axis, start, beyond: Beyond::Wrap };
            Ok(self.extended(extension, shape[axis].saturating_mul(times)))
        })
    }

    /// Windows of `len` elements along `axis`, each `step` after the one before it.
    ///
    /// That axis counts the windows, and a new last axis runs along each. Elements after the last
    /// whole window are left out. A window that is longer than the axis is a `Shape` error.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[1, 4, 2, 8, 5])?;
    /// assert_eq!(x.windows(0, 3, 1).max_axis(1).to_vec()?, [4, 8, 8]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn windows(&self, axis: usize, len: usize, step: usize) -> Self {
        self.then(|node| {
            let mut view = Strided::dense(&node.shape);
            check_axis(axis, &view.shape)?;
            let (extent, stride) = (view.shape[axis], view.strides[axis]);
            let Some(rest) = extent.checked_sub(len).filter(|_| step > 0) else {
                return Err(shape_error(format!(
                    "axis {axis} of shape {:?} has no windows of {len} in steps of {step}",
                    node.shape
                )));
            };
            (view.shape[axis], view.strides[axis]) =
                (rest / step + 1, stride * step.min(extent) as i64);
            view.shape.push(len);
            view.strides.push(stride);
            let shows_all = rest == 0 || step <= len && rest.is_multiple_of(step);
            let coverage = if shows_all { Coverage::All } else { Coverage::Part };
            let shape = view.shape.clone();
            Node::new(Kind::Windows(view, coverage), smallvec![node.clone()], node.element, &shape)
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
        self.reaches_diagonal(offset as i128).choose(self, T::ZERO)
    }

    /// Each matrix in the last two axes, with zeros above the [`diagonal`](Self::diagonal) `offset`.
    #[track_caller]
    pub fn tril(&self, offset: isize) -> Self {
        self.reaches_diagonal(offset as i128 + 1).choose(T::ZERO, self)
    }

    /// A square matrix for each vector in the last axis, with that as its
    /// [`diagonal`](Self::diagonal) `offset` and zeros elsewhere.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[4, 7])?;
    /// assert_eq!(x.diag(1).to_vec()?, [0, 4, 0, 0, 0, 7, 0, 0, 0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn diag(&self, offset: isize) -> Self {
        build(|| {
            let no_axis = || shape_error("a diagonal needs an axis".to_owned());
            let (&len, batch) = self.shape()?.split_last().ok_or_else(no_axis)?;
            let mut widths = vec![(0, 0); batch.len()];
            widths.push((offset.max(0).unsigned_abs(), offset.min(0).unsigned_abs()));
            let row = self.pad(widths, Padding::Constant(T::ZERO)).insert_axis(batch.len());
            let size = len.saturating_add(offset.unsigned_abs());
            Ok(row.broadcast([batch, &[size, size]].concat()).triu(offset).tril(offset))
        })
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
fn slice_axis(view: &Strided, axis: usize, part: Slice) -> Result<Strided> {
    check_axis(axis, &view.shape)?;
    let mut parts = vec![Slice::from(..); axis];
    parts.push(part);
    slice(view, &parts)
}

fn matrix_extents(shape: &[usize]) -> Result<[usize; 2]> {
    let refuse = || shape_error(format!("a matrix needs two axes, but the shape is {shape:?}"));
    shape.last_chunk().copied().ok_or_else(refuse)
}
