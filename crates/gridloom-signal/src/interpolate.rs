//! Values between known ones: on uneven knots, and on even grids.

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;

use crate::Sampler;
use crate::errors::{shape_error, vector_len};

pub fn interp<T: ComplexPart>(at: &Expr<T>, knots: &Expr<T>, heights: &Expr<T>) -> Result<Expr<T>> {
    let (len, shape) = (vector_len(knots, "the knots")?, heights.shape()?);
    if shape.last() != Some(&len) {
        return Err(shape_error(format!("heights of shape {shape:?} do not match {len} knots")));
    }
    let are_in_order = knots.slice(s![..-1]).le(knots.slice(s![1..])).all();
    let passed = knots.searchsorted_right(at);
    let [left, right] = [passed.saturating_sub(1), passed.minimum(len as u64 - 1)];
    let point = |i| point::map(knots.take(i), heights.take_axis(shape.len() - 1, i));
    Ok(on_line::map(at, point(&left), point(&right), are_in_order))
}

#[device_fn]
fn point<T: Float>(x: T, y: T) -> [T; 2] {
    [x, y]
}

#[device_fn]
#[track_caller]
fn on_line<T: Float>(x: T, [x0, y0]: [T; 2], [x1, y1]: [T; 2], knots_are_in_order: bool) -> T {
    assert!(knots_are_in_order, "a knot is NaN, or is below the one before it");
    if x.is_nan() {
        x
    } else if x0 == x1 || x == x0 || y0 == y1 {
        y0
    } else if y0.is_infinite() || y1.is_infinite() {
        y0 + y1
    } else {
        (x - x0) / (x1 - x0) * (y1 - y0) + y0
    }
}

pub struct MapCoordinates<T>(pub Sampler<T>);

impl<T: ComplexPart> Operation for MapCoordinates<T> {
    const NAME: &str = "map_coordinates";
    type Inputs = (Array<T>, Array<T>);
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (grid, coordinates) = (inputs[0], inputs[1]);
        match coordinates.split_first() {
            Some((&rank @ 1..=3, points)) if rank <= grid.len() => {
                let (batch, extents) = grid.split_at(grid.len() - rank);
                self.0.check_extents(extents)?;
                Ok(vec![[batch, points].concat()])
            }
            _ => Err(shape_error(format!(
                "coordinates of shape {coordinates:?} must start with an axis of 1, 2 or 3, for as many axes of shape {grid:?}"
            ))),
        }
    }

    fn run(&self, (grid, coordinates): Self::Inputs) -> Result<Array<T>> {
        match coordinates.shape()[0] {
            1 => self.run_with_rank::<1>(&grid, &coordinates),
            2 => self.run_with_rank::<2>(&grid, &coordinates),
            _ => self.run_with_rank::<3>(&grid, &coordinates),
        }
    }
}

impl<T: ComplexPart> MapCoordinates<T> {
    fn run_with_rank<const N: usize>(
        &self,
        grid: &Array<T>,
        coordinates: &Array<T>,
    ) -> Result<Array<T>> {
        let (batch, extents) = grid.shape().split_at(grid.shape().len() - N);
        let extents: [usize; N] = std::array::from_fn(|axis| extents[axis]);
        let (grids, points) = (batch.iter().product(), coordinates.len() / N);
        let mut values = Array::uninit(grid.device(), [grids, points])?;
        let rows = grid.reshape([grids, extents.iter().product()]);
        sample_points(self.0, extents, &rows, &coordinates.reshape([N, points]), &mut values)
            .launch([grids, points])?;
        Ok(values)
    }
}

#[kernel]
fn sample_points<T: Float, const N: usize>(
    sampler: Sampler<T>,
    extents: [usize; N],
    grids: &View<T, 2>,
    coordinates: &View<T, 2>,
    values: &mut View<T, 2>,
) {
    let (grid, point) = (global_id(0), global_id(1));
    let at = std::array::from_fn(|axis| coordinates[[axis, point]]);
    values[[grid, point]] = sampler.sample(extents, at, |index| {
        let place = index.iter().zip(extents).fold(0, |outer, (i, len)| outer * len + i);
        grids[[grid, place]]
    });
}
