//! Mean shift filtering: each pixel climbs to the nearest peak of density in place and colour.

use std::array::from_fn;

use gridloom::Result;
use gridloom::prelude::*;

use crate::axes::with_channel_count;
use crate::deferred::deferred;
use crate::errors::check_positive;

#[derive(Clone, Copy, Element)]
struct Search<F> {
    radius: usize,
    colour_radius_squared: F,
    steps: u32,
}

/// `planes` is `[channels, batch, height, width]`.
pub fn filter<F: Float>(
    planes: &Expr<F>,
    radius: usize,
    colour_radius: f64,
    steps: u32,
) -> Result<Expr<F>> {
    check_positive(colour_radius, "the radius of colours")?;
    let search = Search { radius, colour_radius_squared: F::of(colour_radius.powi(2)), steps };
    Ok(with_channel_count!(planes.len_of(0)?, C => deferred(planes, move |planes: Array<F>| {
        let (mut peaks, shape) = (Array::uninit(planes.device(), planes.shape())?, planes.shape());
        climb::<F, C>(search, &planes, &mut peaks).launch([shape[1], shape[2], shape[3]])?;
        Ok(peaks)
    })))
}

#[kernel]
fn climb<F: Float, const C: usize>(search: Search<F>, planes: &View<F, 4>, peaks: &mut View<F, 4>) {
    let (picture, own) = (global_id(0), [global_id(1), global_id(2)]);
    let colour_at = |[y, x]: [usize; 2]| -> [F; C] { from_fn(|c| planes[[c, picture, y, x]]) };
    let around = |middle: usize, len: usize| {
        middle.saturating_sub(search.radius)..middle.saturating_add(search.radius).min(len - 1) + 1
    };
    let (mut place, mut colour) = (own, colour_at(own));
    for _ in 0..search.steps {
        let (mut count, mut place_sum, mut colour_sum) = (0, [0; 2], [F::ZERO; C]);
        for y in around(place[0], planes.dim(2)) {
            for x in around(place[1], planes.dim(3)) {
                let other = colour_at([y, x]);
                let distance: F = other.iter().zip(colour).map(|(&a, b)| (a - b) * (a - b)).sum();
                if distance <= search.colour_radius_squared {
                    (count, place_sum) = (count + 1, [place_sum[0] + y, place_sum[1] + x]);
                    colour_sum = from_fn(|c| colour_sum[c] + other[c]);
                }
            }
        }
        if count == 0 {
            break;
        }
        let next = (
            place_sum.map(|sum| (sum + count / 2) / count),
            colour_sum.map(|sum| sum / F::of(count)),
        );
        if next.0 == place && next.1 == colour {
            break;
        }
        (place, colour) = next;
    }
    #[unroll]
    for c in 0..C {
        peaks[[c, picture, own[0], own[1]]] = colour[c];
    }
}
