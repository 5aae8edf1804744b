//! Matrix products: NumPy's rules for shapes, and the choice of a way to multiply.

mod stored;
mod tiled;

use std::sync::Arc;

use self::stored::multiply_stored;
use crate::array::expr::{carried, checked};
use crate::device::Shape;
use crate::lang::Number;
use crate::node::Node;
use crate::node::shape::{broadcast_together, shape_error};
use crate::node::strided::Strided;
use crate::{Expr, Operand, Result};

/// A product with at most this many elements would leave most of a tile idle.
const TINY_PRODUCT: usize = 64;

/// Results with at most this many elements have too few tiles to keep a device busy.
const FEW_RESULTS: usize = 1 << 16;

/// The length of the pieces that a long shared axis is cut into.
const PIECE: usize = 1 << 13;

/// Linear algebra.
impl<T: Number> Expr<T> {
    /// The matrix product, as NumPy's `@`.
    ///
    /// The last two axes of each operand are a matrix, and the axes before them broadcast together.
    /// A vector is a row on the left and a column on the right, and the result lacks that axis.
    /// Integers wrap, and half types accumulate in `f32`.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let a = Array::from_shape(&Device::cpu(), [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.matmul(a.t()).to_vec()?, [14, 32, 32, 77]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(&self, right: impl Operand<T>) -> Self {
        let right = right.into_expr();
        let (left_shape, right_shape) = (carried!(self.shape()), carried!(right.shape()));
        let sizes = checked!(Sizes::of(left_shape, right_shape));
        let Sizes { rows, depth, columns, .. } = sizes;
        let mut shape = sizes.batch.clone();
        shape.extend((left_shape.len() > 1).then_some(rows));
        shape.extend((right_shape.len() > 1).then_some(columns));

        let right = if right_shape.len() == 1 { right.insert_axis(1) } else { right };
        let left = self.broadcast(sizes.batched(rows, depth));
        multiply(&left, &right.broadcast(sizes.batched(depth, columns)), &sizes).reshape(shape)
    }
}

/// The extents of a `batch` of products of `rows` by `depth` with `depth` by `columns`.
#[derive(Clone)]
struct Sizes {
    batch: Shape,
    rows: usize,
    depth: usize,
    columns: usize,
}

impl Sizes {
    fn of(left: &[usize], right: &[usize]) -> Result<Self> {
        let refuse =
            |why| shape_error(format!("cannot multiply shapes {left:?} and {right:?}: {why}"));
        let scalar = || refuse("a scalar is not a matrix".to_owned());
        let (left_batch, rows, depth) = match left {
            [] => return Err(scalar()),
            [depth] => (&[][..], 1, *depth),
            [batch @ .., rows, depth] => (batch, *rows, *depth),
        };
        let (right_batch, height, columns) = match right {
            [] => return Err(scalar()),
            [height] => (&[][..], *height, 1),
            [batch @ .., height, columns] => (batch, *height, *columns),
        };
        if depth != height {
            return Err(refuse(format!(
                "the left has {depth} columns, but the right has {height} rows"
            )));
        }
        let batch = broadcast_together(left_batch, right_batch).map_err(|_| {
            refuse("the axes before the matrices do not broadcast together".to_owned())
        })?;
        Ok(Self { batch, rows, depth, columns })
    }

    fn batched(&self, rows: usize, columns: usize) -> Shape {
        self.batch.iter().copied().chain([rows, columns]).collect()
    }

    /// Whether tiles would have little or nothing to reuse.
    fn is_thin(&self) -> bool {
        let Self { rows, depth, columns, .. } = *self;
        rows.min(depth).min(columns) <= 1
            || rows.saturating_mul(columns) <= TINY_PRODUCT
            || self.batch.contains(&0)
    }

    fn results(&self) -> usize {
        self.batched(self.rows, self.columns).into_iter().fold(1, usize::saturating_mul)
    }
}

/// Both operands have the whole batch.
#[track_caller]
fn multiply<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> Expr<T> {
    let device = left.node().ok().and_then(|node| node.device.as_ref());
    let caps_loops = device
        .is_some_and(|device| device.backend_info().bugs.has(gridloom_ir::DriverBug::CapsLoops));
    let is_long = sizes.depth > PIECE && (caps_loops || sizes.results() <= FEW_RESULTS);
    if is_long && !sizes.is_thin() {
        multiply_in_pieces::<T::Working>(&left.cast(), &right.cast(), sizes).cast()
    } else {
        multiply_at_once(left, right, sizes)
    }
}

#[track_caller]
fn multiply_at_once<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> Expr<T> {
    if sizes.is_thin() {
        // As a reduction it reads each operand once, and fuses with the work around it.
        let rows = sizes.batch.len();
        let left = left.cast::<T::Working>().insert_axis(rows + 2);
        return (left * right.cast().insert_axis(rows)).sum_axis(rows + 1).cast();
    }
    multiply_stored(carried!(left.node()), carried!(right.node()), sizes)
}

/// Multiplies pieces of the shared axis as a batch, and adds the products up.
#[track_caller]
fn multiply_in_pieces<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> Expr<T> {
    let rank = sizes.batch.len();
    let part = |start: usize, count: usize, depth: usize| {
        let cut = |operand: &Expr<T>, axis| {
            operand.then::<T>(|node| pieces(node, axis, start, count, depth))
        };
        let mut sizes = Sizes { depth, ..sizes.clone() };
        sizes.batch.insert(0, count);
        multiply_at_once(&cut(left, rank + 1), &cut(right, rank), &sizes).sum_axis(0).cast::<T>()
    };
    let (whole, rest) = (sizes.depth / PIECE, sizes.depth % PIECE);
    let head = part(0, whole, PIECE);
    if rest == 0 { head } else { head + part(whole * PIECE, 1, rest) }
}

/// `count` runs of `len` along an axis from `start`, told apart by a new first axis.
fn pieces(
    node: &Arc<Node>,
    axis: usize,
    start: usize,
    count: usize,
    len: usize,
) -> Result<Arc<Node>> {
    node.viewed(|whole| {
        let stride = whole.strides[axis];
        let mut view = Strided { offset: whole.offset + start as i64 * stride, ..whole.clone() };
        view.shape[axis] = len;
        view.shape.insert(0, count);
        view.strides.insert(0, len as i64 * stride);
        Ok(view)
    })
}
