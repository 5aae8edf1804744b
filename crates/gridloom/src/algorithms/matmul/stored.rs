//! Products of matrices that lie in memory, by a library or else by tiles.

use std::any::TypeId;
use std::sync::Arc;

use gridloom_backends::{Matmul, MatrixStrides, Numeric, Task};

use super::{Sizes, tiled};
use crate::algorithms::opaque::{Caller, computed};
use crate::device::Tensor;
use crate::lang::{Complex, Number, bf16, f16};
use crate::node::strided::Strided;
use crate::node::{Kind, Node};
use crate::{Array, Expr, Result};

/// Both operands have the whole batch.
#[track_caller]
pub(super) fn multiply_stored<T: Number>(
    left: &Arc<Node>,
    right: &Arc<Node>,
    sizes: &Sizes,
) -> Expr<T> {
    let (left, right) = (Matrices::of(left), Matrices::of(right));
    let Sizes { rows, depth, columns, .. } = *sizes;
    let batch = sizes.batch.iter().product();
    let mut products =
        Matmul { batch, rows, depth, columns, left: left.strides, right: right.strides };
    if right.strides.batch == 0 && left.strides.batch == rows * left.strides.row {
        // The left matrices are one tall one, and all meet the same right one.
        (products.batch, products.rows) = (1, batch * rows);
    }
    let (inputs, offsets) = ([Ok(left.source), Ok(right.source)], [left.offset, right.offset]);
    computed(inputs, &sizes.batched(rows, columns), move |inputs, output, at| {
        let from_offset =
            |side: usize| inputs[side].window(offsets[side], &[inputs[side].len() - offsets[side]]);
        multiply::<T>(&products, [0, 1].map(from_offset), output, at)
    })
}

/// Evenly spaced matrices, all row-major or all column-major, within a node that will be stored.
struct Matrices<'a> {
    source: &'a Arc<Node>,
    offset: usize,
    strides: MatrixStrides,
}

impl<'a> Matrices<'a> {
    /// Looks through a view where it can, so that the view is not copied.
    fn of(node: &'a Arc<Node>) -> Self {
        let in_place = || {
            let (Kind::View(view), [source]) = (&node.kind, &node.inputs[..]) else { return None };
            // What a view discards must not be computed: it may be dear, or fault.
            let is_stored = matches!(source.kind, Kind::Data(_) | Kind::Opaque(_));
            (is_stored || view.reach() == source.len).then(|| Self::within(source, view))?
        };
        let copied = || Self::within(node, &Strided::dense(&node.shape));
        in_place().or_else(copied).expect("dense matrices are evenly spaced")
    }

    fn within(source: &'a Arc<Node>, view: &Strided) -> Option<Self> {
        let mut axes = view.axes().rev();
        let ((columns, column), (rows, row)) = (axes.next()?, axes.next()?);
        let is_major = |along: i64, len: usize, across: i64| along == 1 && across >= len as i64;

        let mut batch_axes = axes.filter(|(extent, _)| *extent > 1);
        let (mut count, batch) = batch_axes.next().unwrap_or((1, 0));
        let is_even = batch_axes.all(|(extent, stride)| {
            let follows = stride == batch * count as i64;
            count *= extent;
            follows
        });
        let fits = is_even
            && batch >= 0
            && (is_major(column, columns, row) || is_major(row, rows, column));
        let strides =
            MatrixStrides { batch: batch as usize, row: row as usize, column: column as usize };
        fits.then_some(Self { source, offset: view.offset as usize, strides })
    }
}

fn multiply<T: Number>(
    products: &Matmul,
    operands: [Tensor; 2],
    output: &Tensor,
    at: Caller,
) -> Result<()> {
    if by_library::<T>(products, &operands, output, at)? {
        return Ok(());
    }
    if TypeId::of::<T>() == TypeId::of::<T::Working>() {
        return by_tiles::<T::Working>(products, operands, output, at);
    }

    // Widening once is cheaper than widening in every tile, and suits more libraries.
    let [left, right] = operands.map(|halves| Array::<T>::new(halves).cast::<T::Working>());
    let operands = [left.stored()?, right.stored()?];
    let sums = Array::<T::Working>::uninit(output.device(), output.shape())?;
    if !by_library::<T::Working>(products, &operands, sums.tensor(), at)? {
        by_tiles::<T::Working>(products, operands, sums.tensor(), at)?;
    }
    output.copy_from(&sums.cast::<T>().stored()?)
}

/// Returns false if the device has no library for them.
fn by_library<T: Number>(
    products: &Matmul,
    operands: &[Tensor; 2],
    output: &Tensor,
    at: Caller,
) -> Result<bool> {
    let Some(element) = numeric(TypeId::of::<T>()) else { return Ok(false) };
    let task = Task::Matmul(element, *products);
    output.device().call_library(&task, &operands.each_ref(), &[output], at)
}

fn by_tiles<T: Number>(
    products: &Matmul,
    operands: [Tensor; 2],
    output: &Tensor,
    at: Caller,
) -> Result<()> {
    let [left, right] = operands.map(Array::<T>::new);
    let mut output = Array::writing_to(&output.window(0, &[output.len()]));
    tiled::multiply(products, &left, &right, &mut output, at)
}

fn numeric(element: TypeId) -> Option<Numeric> {
    let known = [
        (TypeId::of::<f16>(), Numeric::F16),
        (TypeId::of::<bf16>(), Numeric::Bf16),
        (TypeId::of::<f32>(), Numeric::F32),
        (TypeId::of::<f64>(), Numeric::F64),
        (TypeId::of::<Complex<f32>>(), Numeric::ComplexF32),
        (TypeId::of::<Complex<f64>>(), Numeric::ComplexF64),
    ];
    known.into_iter().find_map(|(id, numeric)| (id == element).then_some(numeric))
}
