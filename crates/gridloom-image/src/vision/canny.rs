//! Canny's edge detector.

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use crate::axes::{last_axes, on_last_two};
use crate::errors::invalid;
use crate::filters::stencil::{is_inside, neighbours};
use crate::{Connectivity, LinearFilters, Masks, Pixel};

pub fn edges<F: Float + Pixel<Float = F>>(
    picture: &Expr<F>,
    sigma: f64,
    low: f64,
    high: f64,
) -> Result<Expr<bool>> {
    if !(0.0..=high).contains(&low) {
        return Err(invalid(format!(
            "the thresholds must rise from zero, and not be {low} and {high}"
        )));
    }
    let (shape, device) = (picture.shape()?, device_of(picture)?);
    let rows = last_axes(shape, 2)?.start;
    let zeros = Padding::Constant(F::ZERO);
    // Dividing by a blur of ones leaves what lies beyond the edges out of the mean.
    let coverage = |len: usize| Expr::<F>::ones(device, [len]).gaussian_filter([sigma], zeros);
    let coverage = coverage(shape[rows]).insert_axis(1) * coverage(shape[rows + 1]);
    let smooth = picture.gaussian_filter(on_last_two(shape, sigma, 0.0), zeros) / coverage;

    let down = smooth.sobel(rows, [rows + 1], Padding::Edge);
    let right = smooth.sobel(rows + 1, [rows], Padding::Edge);
    let steepness = (down.square() + right.square()).sqrt();
    let near = neighbours(&steepness, 1, zeros);

    // The gradient points between a straight neighbour and a diagonal one, on either side.
    let (is_upright, is_falling) =
        (down.abs().gt(right.abs()), down.lt(F::ZERO).eq(right.lt(F::ZERO)));
    let share = down.abs().minimum(right.abs()) / down.abs().maximum(right.abs());
    let beside = |side: isize| {
        let across = is_falling.select(near(0, side), near(0, -side));
        let straight = is_upright.select(near(side, 0), across);
        let diagonal = is_falling.select(near(side, side), near(side, -side));
        diagonal * &share + straight * (-&share + F::ONE)
    };
    let is_ridge = beside(1).le(&steepness) & beside(-1).le(&steepness) & is_inside(picture, 1)?;
    let weak = is_ridge & steepness.ge(F::of(low));
    Ok(weak.connected_to([rows, rows + 1], steepness.ge(F::of(high)), Connectivity::Corners))
}
