//! Matrix products: NumPy's rules for shapes, and the choice of a way to multiply.

mod complex;
mod crossed;
mod stored;
mod tiled;

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use gridloom_backends::ExecutionModel;

use self::stored::Product;
use crate::device::Shape;
use crate::extend::{Operation, build};
use crate::lang::Number;
use crate::node::shape::{broadcast_together, shape_error};
use crate::{Expr, Operand, Result};

/// A product with at most this many elements would leave most of a tile idle.
const TINY_PRODUCT: usize = 64;

/// With a longer shared axis, even a tiny product is faster in tiles, which read each operand once.
const SHALLOW: usize = 64;

/// A side that fills a few blocks of sums, and little of a tile.
const NARROW_SIDE: RangeInclusive<usize> = 8..=16;

/// Enough results for blocks of them to keep a device busy.
const MANY_RESULTS: usize = 1 << 16;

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
        build(|| {
            let (left_shape, right_shape) = (self.shape()?, right.shape()?);
            let sizes = Sizes::of(left_shape, right_shape)?;
            let Sizes { rows, depth, columns, .. } = sizes;
            let mut shape = sizes.batch.clone();
            shape.extend((left_shape.len() > 1).then_some(rows));
            shape.extend((right_shape.len() > 1).then_some(columns));

            let right = if right_shape.len() == 1 { right.insert_axis(1) } else { right.clone() };
            let left = self.broadcast(sizes.batched(rows, depth));
            let right = right.broadcast(sizes.batched(depth, columns));
            if let Some(products) = crossed::multiply(&left, &right, &sizes) {
                return Ok(products);
            }
            Ok(multiply(&left, &right, &sizes).reshape(shape))
        })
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
            || rows.saturating_mul(columns) <= TINY_PRODUCT && depth <= SHALLOW
            || self.batch.contains(&0)
    }

    fn results(&self) -> usize {
        self.batched(self.rows, self.columns).into_iter().fold(1, usize::saturating_mul)
    }
}

/// Multiplies operands that are already broadcast to the whole batch.
fn multiply<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> Expr<T> {
    if !sizes.is_thin() && !suits_blocks(left, right, sizes) {
        return Product(sizes.clone(), PhantomData).apply((left, right));
    }
    // As a reduction it reads each operand once, and fuses with the work around it.
    let rows = sizes.batch.len();
    let left = left.cast::<T::Working>().insert_axis(rows + 2);
    (left * right.cast().insert_axis(rows)).sum_axis(rows + 1).cast()
}

/// Whether the fuser's blocks of sums would beat tiles, most of which a narrow side leaves idle.
///
/// For half types and `f64`, a GPU's library wins through its matrix units. The CPU device's library
/// has kernels for narrow products.
fn suits_blocks<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> bool {
    let device = [left, right].into_iter().find_map(|side| side.device().ok()?);
    device.is_some_and(|it| it.backend_info().execution == ExecutionModel::Threads)
        && size_of::<T>() == 4
        && NARROW_SIDE.contains(&sizes.rows.min(sizes.columns))
        && sizes.results() >= MANY_RESULTS
}
