//! The bilateral filter, for any number of axes.

use std::array::from_fn;

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use super::Footprint;
use super::stencil::{shifted, with_border};
use crate::axes::{position, strides, with_channel_count};
use crate::deferred::deferred;
use crate::errors::check_positive;

#[derive(Clone, Copy, Element)]
struct Neighbour<F> {
    /// How far it lies after the start of the window.
    offset: usize,
    /// The logarithm of its weight for that distance.
    nearness: F,
}

/// `planes` is `[channels, batch, ..extents]`.
pub fn filter<F: Float>(
    planes: &Expr<F>,
    sigma: f64,
    colour_sigma: f64,
    padding: Padding<F>,
) -> Result<Expr<F>> {
    check_positive(sigma, "a sigma")?;
    check_positive(colour_sigma, "the sigma of colours")?;
    let shape = planes.shape()?;
    let mut radii = vec![(3.0 * sigma).ceil() as usize; shape.len()];
    radii[..2].fill(0);
    let ball = Footprint::ball(&radii)?;

    with_border(planes, ball.shape(), padding, |padded| {
        let strides = strides(padded.shape()?);
        let neighbour = |index: Vec<usize>| {
            let squared: f64 = index
                .iter()
                .zip(&radii)
                .map(|(&i, &own)| (i.abs_diff(own) as f64 / sigma).powi(2))
                .sum();
            Neighbour { offset: position(&index, &strides), nearness: F::of(-0.5 * squared) }
        };
        let neighbours =
            Array::from_slice(device_of(planes)?, &Vec::from_iter(ball.indices().map(neighbour)))?;
        let (own, scale) =
            (position(&radii, &strides), F::of(0.5f64.sqrt() / colour_sigma).minimum(F::MAX));
        let smooth = with_channel_count!(shape[0], C => deferred(&padded, move |padded: Array<F>| {
            let mut smooth = Array::zeros(padded.device(), padded.shape())?;
            let windows = padded.len() / C - 2 * own;
            weigh::<F, C>(&neighbours, own, scale, &padded, &mut smooth).launch(windows)?;
            Ok(smooth)
        }));
        Ok(shifted(&smooth, &vec![0; shape.len()], shape))
    })
}

/// Writes each result at the start of its window. `own` is the offset of the window's centre.
#[kernel]
fn weigh<F: Float, const C: usize>(
    neighbours: &[Neighbour<F>],
    own: usize,
    scale: F,
    planes: &[F],
    smooth: &mut [F],
) {
    let (start, plane) = (global_id(0), planes.len() / C);
    let colour_at = |offset: usize| -> [F; C] { from_fn(|c| planes[c * plane + start + offset]) };
    let (colour, mut pull, mut total) = (colour_at(own), [F::ZERO; C], F::ZERO);
    for neighbour in neighbours {
        let other = colour_at(neighbour.offset);
        let rises: [F; C] = from_fn(|c| other[c] - colour[c]);
        let distance: F = rises.iter().map(|&rise| (rise * scale) * (rise * scale)).sum();
        let weight = (neighbour.nearness - distance).exp();
        pull = from_fn(|c| weight.mul_add(rises[c], pull[c]));
        total += weight;
    }
    #[unroll]
    for c in 0..C {
        smooth[c * plane + start] = colour[c] + pull[c] / total;
    }
}
