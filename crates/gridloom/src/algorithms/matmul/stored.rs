//! Products of matrices that lie in memory, by a library or else by tiles.

use std::any::TypeId;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::{Matmul, MatrixStrides, Numeric, Task};
use smallvec::smallvec;

use super::products::Products;
use super::{Sizes, tiled};
use crate::array::node::{Algorithm, Kind, Node};
use crate::array::strided::Strided;
use crate::device::Tensor;
use crate::lang::{Complex, Number, bf16, f16};
use crate::{Array, Result};

struct Multiply<T> {
    products: Products,
    /// Where the first matrix of each input starts.
    offsets: [usize; 2],
    element: PhantomData<fn() -> T>,
}

/// Both operands have the whole batch.
pub(super) fn multiply_stored<T: Number>(
    left: &Arc<Node>,
    right: &Arc<Node>,
    sizes: &Sizes,
) -> Result<Arc<Node>> {
    let (left, right) = (Matrices::of(left), Matrices::of(right));
    let Sizes { rows, depth, columns, .. } = *sizes;
    let batch = sizes.batch.iter().product();
    let mut products =
        Products { batch, rows, depth, columns, left: left.strides, right: right.strides };
    if right.strides.batch == 0 && left.strides.batch == rows * left.strides.row {
        // The left matrices are one tall one, and all meet the same right one.
        (products.batch, products.rows) = (1, batch * rows);
    }
    let multiply =
        Multiply::<T> { products, offsets: [left.offset, right.offset], element: PhantomData };
    let inputs = smallvec![left.source.clone(), right.source.clone()];
    Node::opaque(multiply, inputs, left.source.element, &sizes.batched(rows, columns))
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

impl<T: Number> Algorithm for Multiply<T> {
    fn run(
        &self,
        inputs: &[Tensor],
        output: &Tensor,
        at: &'static Location<'static>,
    ) -> Result<()> {
        let [left, right] = [0, 1].map(|side| {
            let (input, offset) = (&inputs[side], self.offsets[side]);
            input.window(offset, &[input.len() - offset])
        });
        let products = &self.products;
        if products.by_library::<T>(&left, &right, output, at)? {
            return Ok(());
        }
        if TypeId::of::<T>() == TypeId::of::<T::Working>() {
            return products.by_tiles::<T::Working>(left, right, output, at);
        }

        // Widening once is cheaper than widening in every tile, and suits more libraries.
        let widen = |halves| Array::<T>::new(halves).cast::<T::Working>().stored();
        let (left, right) = (widen(left)?, widen(right)?);
        let sums = Array::<T::Working>::uninit(output.device(), output.shape())?;
        if !products.by_library::<T::Working>(&left, &right, sums.tensor(), at)? {
            products.by_tiles::<T::Working>(left, right, sums.tensor(), at)?;
        }
        output.copy_from(&sums.cast::<T>().stored()?)
    }
}

impl Products {
    /// Returns false if the device has no library for them.
    fn by_library<T: Number>(
        &self,
        left: &Tensor,
        right: &Tensor,
        output: &Tensor,
        at: &'static Location<'static>,
    ) -> Result<bool> {
        let Some(task) = self.task(TypeId::of::<T>()) else { return Ok(false) };
        output.device().call_library(&task, &[left, right], &[output], at)
    }

    fn by_tiles<T: Number>(
        &self,
        left: Tensor,
        right: Tensor,
        output: &Tensor,
        at: &'static Location<'static>,
    ) -> Result<()> {
        let mut output = Array::<T>::writing_to(&output.window(0, &[output.len()]));
        tiled::multiply(self, &Array::new(left), &Array::new(right), &mut output, at)
    }

    fn task(&self, element: TypeId) -> Option<Task> {
        let known = [
            (TypeId::of::<f16>(), Numeric::F16),
            (TypeId::of::<bf16>(), Numeric::Bf16),
            (TypeId::of::<f32>(), Numeric::F32),
            (TypeId::of::<f64>(), Numeric::F64),
            (TypeId::of::<Complex<f32>>(), Numeric::ComplexF32),
            (TypeId::of::<Complex<f64>>(), Numeric::ComplexF64),
        ];
        let (_, element) = known.into_iter().find(|(id, _)| *id == element)?;
        let Self { batch, rows, depth, columns, left, right } = *self;
        Some(Task::Matmul(Matmul { element, batch, rows, depth, columns, left, right }))
    }
}
