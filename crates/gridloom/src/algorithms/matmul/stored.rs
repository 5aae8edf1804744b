//! Products of matrices that lie in memory, by a library or else by tiles.

use std::any::TypeId;
use std::marker::PhantomData;

use gridloom_backends::{Matmul, MatrixStrides, Numeric, Task};
use gridloom_ir::DriverBug;

use super::{Sizes, complex, multiply, tiled};
use crate::extend::{Operation, StridedArray};
use crate::lang::{Complex, Number, bf16, f16};
use crate::node::strided::Strided;
use crate::user_line::user_line;
use crate::{Array, Expr, Result, s};

/// Results with at most this many elements have too few tiles to keep a device busy.
const FEW_RESULTS: usize = 1 << 16;

/// The length of the pieces that a long shared axis is cut into.
const PIECE: usize = 1 << 12;

/// A product that is not thin. Both operands have the whole batch.
pub(super) struct Product<T>(pub(super) Sizes, pub(super) PhantomData<T>);

impl<T: Number> Operation for Product<T> {
    const NAME: &str = "matmul";
    type Inputs = (StridedArray<T>, StridedArray<T>);
    type Outputs = Array<T>;

    fn shapes(&self, _: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![self.0.batched(self.0.rows, self.0.columns).into_vec()])
    }

    fn takes_strides(&self, shape: &[usize], strides: &[isize]) -> bool {
        matrix_strides(shape, strides).is_some()
    }

    fn run(&self, (left, right): Self::Inputs) -> Result<Array<T>> {
        let sizes = &self.0;
        let caps_loops = left.data().device().backend_info().bugs.has(DriverBug::CapsLoops);
        if sizes.depth > PIECE && (caps_loops || sizes.results() <= FEW_RESULTS) {
            let (left, right) = (left.to_expr().cast(), right.to_expr().cast());
            return in_pieces::<T::Working>(&left, &right, sizes).cast().eval();
        }
        if let Some(products) = complex::by_real_library(&left, &right, sizes)? {
            return Ok(products);
        }
        let strides = |side: &StridedArray<T>| {
            matrix_strides(side.shape(), side.strides()).expect("they are dense, or were accepted")
        };
        let (&Sizes { rows, depth, columns, .. }, batch) = (sizes, sizes.batch.iter().product());
        let (a, b) = (strides(&left), strides(&right));
        let mut products = Matmul { batch, rows, depth, columns, left: a, right: b };
        if b.batch == 0 && a.batch == rows * a.row {
            // The left matrices are one tall one, and all meet the same right one.
            (products.batch, products.rows) = (1, batch * rows);
        }
        let from_offset = |side: &StridedArray<T>| side.data().window(s![side.offset()..]);
        at_once(&products, &from_offset(&left)?, &from_offset(&right)?)
    }
}

/// The strides of matrices that are evenly spaced, and all row-major or all column-major.
fn matrix_strides(shape: &[usize], strides: &[isize]) -> Option<MatrixStrides> {
    let mut axes = shape.iter().copied().zip(strides.iter().copied()).rev();
    let ((columns, column), (rows, row)) = (axes.next()?, axes.next()?);
    let is_major = |along: isize, len: usize, across: isize| along == 1 && across >= len as isize;

    let mut batch_axes = axes.filter(|(extent, _)| *extent > 1);
    let (mut count, batch) = batch_axes.next().unwrap_or((1, 0));
    let is_even = batch_axes.all(|(extent, stride)| {
        let follows = stride == batch * count as isize;
        count *= extent;
        follows
    });
    let fits =
        is_even && batch >= 0 && (is_major(column, columns, row) || is_major(row, rows, column));
    fits.then_some(MatrixStrides {
        batch: batch as usize,
        row: row as usize,
        column: column as usize,
    })
}

/// Multiplies pieces of the shared axis as a batch, and adds the products up.
fn in_pieces<T: Number>(left: &Expr<T>, right: &Expr<T>, sizes: &Sizes) -> Expr<T> {
    let rank = sizes.batch.len();
    let part = |start: usize, count: usize, depth: usize| {
        // The pieces are told apart by a new first axis.
        let cut = |operand: &Expr<T>, axis: usize| {
            operand.rearranged(|whole| {
                let stride = whole.strides[axis];
                let offset = whole.offset + start as i64 * stride;
                let mut view = Strided { offset, ..whole.clone() };
                view.shape[axis] = depth;
                view.shape.insert(0, count);
                view.strides.insert(0, depth as i64 * stride);
                Ok(view)
            })
        };
        let mut sizes = Sizes { depth, ..sizes.clone() };
        sizes.batch.insert(0, count);
        multiply(&cut(left, rank + 1), &cut(right, rank), &sizes).sum_axis(0).cast::<T>()
    };
    let (whole, rest) = (sizes.depth / PIECE, sizes.depth % PIECE);
    let head = part(0, whole, PIECE);
    if rest == 0 { head } else { head + part(whole * PIECE, 1, rest) }
}

fn at_once<T: Number>(products: &Matmul, left: &Array<T>, right: &Array<T>) -> Result<Array<T>> {
    let mut output =
        Array::uninit(left.device(), [products.batch * products.rows * products.columns])?;
    if let Some(element) = numeric(TypeId::of::<T>()) {
        let (task, inputs) = (Task::Matmul(element, *products), [left.tensor(), right.tensor()]);
        if left.device().call_library(&task, &inputs, &[output.tensor()], user_line())? {
            return Ok(output);
        }
    }
    if TypeId::of::<T>() != TypeId::of::<T::Working>() {
        // Widening once is cheaper than widening in every tile, and suits more libraries.
        drop(output);
        let (left, right) = (left.cast::<T::Working>().eval()?, right.cast().eval()?);
        return at_once(products, &left, &right)?.cast().eval();
    }
    // The types are the same here. Naming the working type compiles no tiles for half types.
    let (left, right) = (left.clone().retyped(), right.clone().retyped());
    let mut sums = output.retyped::<T::Working>();
    tiled::multiply(products, &left, &right, &mut sums)?;
    output = sums.retyped();
    Ok(output)
}

pub(super) fn numeric(element: TypeId) -> Option<Numeric> {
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
