//! Complex products on a device whose library has only real ones.
//!
//! A row of complex numbers is a row of twice as many real ones. Multiplying that by `b` is
//! multiplying each pair by the block `[[b.re, b.im], [-b.im, b.re]]`, so one real product does it,
//! with no more arithmetic than a complex one.

use std::any::{Any, TypeId};

use gridloom_backends::{Matmul, MatrixStrides, Task};

use super::Sizes;
use super::stored::numeric;
use crate::extend::StridedArray;
use crate::lang::{Complex, ComplexPart, Element, Number, device_fn};
use crate::{Array, Device, Expr, Result, Slice};

/// Gives `None` unless `T` is complex, and only its parts suit the device's library.
pub(super) fn by_real_library<T: Number>(
    left: &StridedArray<T>,
    right: &StridedArray<T>,
    sizes: &Sizes,
) -> Result<Option<Array<T>>> {
    if const { size_of::<T>() == size_of::<Complex<f32>>() } {
        as_parts::<T, f32>(left, right, sizes)
    } else if const { size_of::<T>() == size_of::<Complex<f64>>() } {
        as_parts::<T, f64>(left, right, sizes)
    } else {
        Ok(None)
    }
}

fn as_parts<T: Number, P: ComplexPart>(
    left: &dyn Any,
    right: &dyn Any,
    sizes: &Sizes,
) -> Result<Option<Array<T>>> {
    let [left, right] = [left, right].map(<dyn Any>::downcast_ref::<StridedArray<Complex<P>>>);
    let Some((left, right)) = left.zip(right) else { return Ok(None) };
    let device = left.data().device();
    if has_library::<T>(device) || !has_library::<P>(device) {
        return Ok(None);
    }
    let rank = sizes.batch.len();
    let real = |matrices: Expr<Complex<P>>, rows| -> Result<Expr<P>> {
        let matrices = matrices.eval()?;
        let columns = 2 * matrices.shape()[matrices.shape().len() - 1];
        Ok(matrices.to_scalars()?.reshape([&matrices.shape()[..rank], &[rows, columns]].concat()))
    };
    let right = without_repeats(right, rank);
    let blocks = Expr::stack(rank + 1, [right.clone(), times_i::map(right)]);
    let products =
        real(without_repeats(left, rank), sizes.rows)?.matmul(real(blocks, 2 * sizes.depth)?);
    let pairs = products.broadcast(sizes.batched(sizes.rows, 2 * sizes.columns)).eval()?;
    Ok(Some(Array::new(pairs.tensor().regrouped(&[sizes.results()], size_of::<T>())?)))
}

fn has_library<T: Element>(device: &Device) -> bool {
    let strides = MatrixStrides { batch: 0, row: 1, column: 1 };
    let one = Matmul { batch: 1, rows: 1, depth: 1, columns: 1, left: strides, right: strides };
    numeric(TypeId::of::<T>())
        .is_some_and(|it| device.library_for(&Task::Matmul(it, one)).is_some())
}

/// One matrix along each of the first `rank` axes that only repeat it.
fn without_repeats<T: Element>(matrices: &StridedArray<T>, rank: usize) -> Expr<T> {
    let part = |&stride: &isize| if stride == 0 { Slice::from(..1) } else { (..).into() };
    matrices.to_expr().slice(Vec::from_iter(matrices.strides()[..rank].iter().map(part)))
}

#[device_fn]
fn times_i<P: ComplexPart>(z: Complex<P>) -> Complex<P> {
    Complex::new(-z.im, z.re)
}
