//! Resizing one axis at a time, from a table of each new pixel's old neighbours.

use std::array::from_fn;

use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_signal::Interpolation;

use crate::axes::Pictures;
use crate::errors::{check_one_for_each_axis, shape_error};
use crate::pixel::{Pixel, rounded};

/// Slices of this many elements are copied whole. Shorter ones are gathered.
const LONG_SLICE: usize = 16;

pub fn resample<T: Pixel>(
    picture: &Expr<T>,
    shape: &[usize],
    interpolation: Interpolation,
) -> Result<Expr<T>> {
    let own = picture.shape()?;
    check_one_for_each_axis(own, shape, "new extent")?;
    if own.contains(&0) && !shape.contains(&0) {
        return Err(shape_error(format!("shape {own:?} has nothing to resize")));
    }
    // The later axes gather, which costs most, so they go where there are the fewest pixels.
    let shrinking = (0..shape.len()).filter(|&axis| shape[axis] < own[axis]);
    let axes = shrinking.chain((0..shape.len()).rev().filter(|&axis| shape[axis] > own[axis]));
    let stretch = |axis| Stretch { axis, len: shape[axis], interpolation };
    Ok(match axes.map(stretch).collect::<Vec<_>>()[..] {
        [] => picture.clone(),
        [only] => only.of(picture),
        [first, ref between @ .., last] => {
            last.of(&between.iter().fold(first.of::<T, T::Float>(picture), |x, next| next.of(&x)))
        }
    })
}

/// One axis, to a new length.
#[derive(Clone, Copy)]
struct Stretch {
    axis: usize,
    len: usize,
    interpolation: Interpolation,
}

impl Stretch {
    fn of<T: Pixel, U: Pixel>(self, picture: &Expr<T>) -> Expr<U> {
        Typed::<T, U>(self, std::marker::PhantomData).apply(picture)
    }
}

struct Typed<T, U>(Stretch, std::marker::PhantomData<(T, U)>);

impl<T: Pixel, U: Pixel> Operation for Typed<T, U> {
    const NAME: &str = "resize";
    type Inputs = Array<T>;
    type Outputs = Array<U>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let (Stretch { axis, len, .. }, mut shape) = (self.0, inputs[0].to_vec());
        let old = std::mem::replace(&mut shape[axis], len);
        if old.max(len) > u32::MAX as usize / LONG_SLICE {
            let message =
                format!("an axis of {old} is too long to resize to {len}: the most is 2²⁸ - 1");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(vec![shape])
    }

    fn run(&self, source: Array<T>) -> Result<Array<U>> {
        match self.0.interpolation {
            Interpolation::Nearest => stretch::<T, U, 1>(self.0, &source),
            Interpolation::Linear => stretch::<T, U, 2>(self.0, &source),
            _ => stretch::<T, U, 4>(self.0, &source),
        }
    }
}

fn stretch<T: Pixel, U: Pixel, const K: usize>(to: Stretch, source: &Array<T>) -> Result<Array<U>> {
    let Pictures { batch, extents, channels, .. } = Pictures::of(source.shape(), &[to.axis])?;
    let (device, gathers) = (source.device(), channels < LONG_SLICE);
    let (gathered, copied) = if gathers { (channels, 1) } else { (1, channels) };
    let len = to.len * gathered;
    let (mut places, mut weights) =
        (Array::uninit(device, [K, len])?, Array::uninit(device, [K, len])?);
    tabulate::<T::Float, K>(to.interpolation, extents[0], gathered, &mut places, &mut weights)
        .launch(len)?;

    let source = source.reshape([batch, extents[0] * gathered, copied]);
    let mut result = Array::uninit(device, [batch, len, copied])?;
    match gathers {
        true => {
            gather::<T, U, _, K>(&places, &weights, &source, &mut result).launch([batch, len])?
        }
        false => copy::<T, U, _, K>(&places, &weights, &source, &mut result)
            .launch([batch, len, copied])?,
    }
    Ok(result)
}

/// The `K` old elements that each new one comes from, in lines of pixels with some `channels`.
#[kernel]
fn tabulate<F: Float, const K: usize>(
    interpolation: Interpolation,
    old: usize,
    channels: usize,
    places: &mut View<u32, 2>,
    weights: &mut View<F, 2>,
) {
    let (pixel, channel, new) =
        (global_id(0) / channels, global_id(0) % channels, global_size(0) / channels);
    // The pixel lies at `(pixel + 1/2) * old / new - 1/2`. This is one more, as an exact fraction.
    let (above, below) = ((2 * pixel + 1) * old + new, 2 * new);
    let all = interpolation.weights(F::of(above % below) / F::of(below));
    let first = if K == 1 { (above + new) / below + 1 } else { above / below + 2 - K / 2 };
    #[unroll]
    for k in 0..K {
        let neighbour = (first + k).saturating_sub(2).min(old - 1);
        places[[k, global_id(0)]] = (neighbour * channels + channel) as u32;
        weights[[k, global_id(0)]] = if K == 1 { F::ONE } else { all[k + 2 - K / 2] };
    }
}

#[kernel]
fn gather<T: Pixel, U: Pixel, F: Float, const K: usize>(
    places: &View<u32, 2>,
    weights: &View<F, 2>,
    source: &View<T, 3>,
    result: &mut View<U, 3>,
) {
    let at = [global_id(0), global_id(1), 0];
    result[at] = blend::<T, U, F, K>(places, weights, source, at);
}

#[kernel]
fn copy<T: Pixel, U: Pixel, F: Float, const K: usize>(
    places: &View<u32, 2>,
    weights: &View<F, 2>,
    source: &View<T, 3>,
    result: &mut View<U, 3>,
) {
    let at = [global_id(0), global_id(1), global_id(2)];
    result[at] = blend::<T, U, F, K>(places, weights, source, at);
}

#[device_fn]
fn blend<T: Pixel, U: Pixel, F: Float, const K: usize>(
    places: &View<u32, 2>,
    weights: &View<F, 2>,
    source: &View<T, 3>,
    [outer, i, inner]: [usize; 3],
) -> U {
    let terms: [F; K] =
        from_fn(|k| weights[[k, i]] * F::of(source[[outer, places[[k, i]] as usize, inner]]));
    rounded::<U, F>(terms.into_iter().sum())
}
