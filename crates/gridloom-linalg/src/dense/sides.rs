//! NumPy's rules for the right-hand sides of a system.

use gridloom::extend::broadcast_shapes;
use gridloom::prelude::*;
use gridloom::{Result, extend};

use super::batch::{shape_of, split};
use crate::failure::shape_error;

/// Calls `solve` with the leading axes that `a` and `b` broadcast to, and `b` as such matrices.
///
/// A `b` with one axis is a vector, and so is its solution. Any other is matrices.
#[track_caller]
pub fn with_sides<T: Number>(
    name: &str,
    a: &Expr<T>,
    b: Expr<T>,
    solve: impl FnOnce(&[usize], Expr<T>) -> Result<Expr<T>>,
) -> Expr<T> {
    extend::build(|| {
        let (a_shape, b_shape) = (a.shape()?, b.shape()?);
        let mismatch = |why: String| {
            shape_error(format!("`{name}` cannot take shapes {a_shape:?} and {b_shape:?}: {why}"))
        };
        let (a_leading, rows, columns) = split(name, a_shape)?;
        let (b_leading, height, sides) = match b_shape {
            [] => return Err(mismatch("a scalar is not a right-hand side".into())),
            [height] => (&[][..], *height, &[][..]),
            [leading @ .., height, _] => (leading, *height, &b_shape[b_shape.len() - 1..]),
        };
        if height != rows {
            return Err(mismatch(format!(
                "the matrix has {rows} rows, but the right-hand side has {height}"
            )));
        }
        let leading = broadcast_shapes(a_leading, b_leading)
            .map_err(|_| mismatch("the leading axes do not broadcast together".into()))?;
        let shape = [&leading[..], &[columns], sides].concat();
        let width = sides.first().copied().unwrap_or(1);
        let b = b.reshape(shape_of(b_leading, &[rows, width]));

        let count: usize = b_leading.iter().product();
        if a_leading.iter().all(|&extent| extent == 1) && count > 1 {
            // One matrix meets many, so it is factorised once, with all their columns as sides.
            let b = b.reshape([count, rows, width]).permuted_axes([1, 0, 2]);
            let x = solve(a_leading, b.reshape(shape_of(a_leading, &[rows, count * width])))?;
            return Ok(x.reshape([columns, count, width]).permuted_axes([1, 0, 2]).reshape(shape));
        }
        Ok(solve(&leading, b.broadcast(shape_of(&leading, &[rows, width])))?.reshape(shape))
    })
}

/// The matrices of `a`, repeated to have these `leading` axes.
pub fn broadcast_to<T: Element>(a: &Expr<T>, leading: &[usize]) -> Result<Expr<T>> {
    let (_, rows, columns) = split("a batch", a.shape()?)?;
    Ok(a.broadcast(shape_of(leading, &[rows, columns])))
}
