//! Sums of a picture times powers of its coordinates.

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use crate::axes::Pictures;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    FirstPixel,
    Centre,
}

/// The moments about `origin`. Each of `axes` in turn is replaced by an axis of `order + 1` powers.
pub fn about<F: Float>(
    picture: &Expr<F>,
    axes: &[usize],
    order: usize,
    origin: Origin,
) -> Result<Expr<F>> {
    let (shape, device) = (picture.shape()?, device_of(picture)?);
    Pictures::of(shape, axes)?;
    let total = |x: &Expr<F>| axes.iter().fold(x.sum_axes(axes), |it, &axis| it.insert_axis(axis));
    let (new, powers) = (shape.len(), Expr::<i32>::arange(device, order.saturating_add(1)));
    let mut sums = picture.clone();
    for &axis in axes {
        let mut line = vec![1; shape.len()];
        line[axis] = shape[axis];
        let mut coordinates = Expr::<F>::indices(device, line, axis);
        if origin == Origin::Centre {
            coordinates = &coordinates - total(&(picture * &coordinates)) / total(picture);
        }
        let weights = coordinates.insert_axis(new).powi(&powers);
        sums = sums.insert_axis(new).dot_axis(axis, weights).move_axis(new - 1, axis);
    }
    Ok(sums)
}
