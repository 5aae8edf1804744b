//! Resizing one axis at a time, from a table of each new pixel's old neighbours.

use std::array::from_fn;
use std::marker::PhantomData;

use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_signal::Interpolation;

use crate::axes::Pictures;
use crate::errors::{check_one_for_each_axis, shape_error};
use crate::filters::bell;
use crate::pixel::{Pixel, rounded};

/// Slices of this many elements are copied whole. Shorter ones are gathered.
const LONG_SLICE: usize = 16;

/// An item takes this many lines, which share its part of the table.
const LINES: usize = 4;

/// What to do about detail that is too fine for an axis that shrinks.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Blurred,
    Aliased,
}

pub fn resize<T: Pixel>(
    picture: &Expr<T>,
    shape: &[usize],
    interpolation: Interpolation,
    detail: Detail,
) -> Result<Expr<T>> {
    let own = picture.shape()?;
    check_one_for_each_axis(own, shape, "new extent")?;
    if own.contains(&0) && !shape.contains(&0) {
        return Err(shape_error(format!("shape {own:?} has nothing to resize")));
    }
    // The later axes gather, which costs most, so they go where there are the fewest pixels.
    let shrinking = (0..shape.len()).filter(|&axis| shape[axis] < own[axis]);
    let axes = shrinking.chain((0..shape.len()).rev().filter(|&axis| shape[axis] > own[axis]));
    let stretch = |axis| Stretch { axis, len: shape[axis], interpolation, detail };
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
    detail: Detail,
}

impl Stretch {
    fn of<T: Pixel, U: Pixel>(self, picture: &Expr<T>) -> Expr<U> {
        Converting::<T, U>(self, PhantomData).apply(picture)
    }

    /// With `K` taps for the interpolation.
    fn run<T: Pixel, U: Pixel, const K: usize>(self, source: &Array<T>) -> Result<Array<U>> {
        let Pictures { batch, extents, channels, .. } = Pictures::of(source.shape(), &[self.axis])?;
        let (device, old, gathers) = (source.device(), extents[0], channels < LONG_SLICE);
        let (gathered, copied) = if gathers { (channels, 1) } else { (1, channels) };
        let excess = (old as f64 / self.len as f64 - 1.0).max(0.0);
        let blur = bell(if self.detail == Detail::Blurred && K > 1 { excess / 2.0 } else { 0.0 })?;
        let blur = Array::from_slice(device, &Vec::from_iter(blur.into_iter().map(T::Float::of)))?;

        let (len, taps) = (self.len * gathered, (blur.len() + K - 1).next_multiple_of(K));
        let (mut places, mut weights) =
            (Array::uninit(device, [taps, len])?, Array::uninit(device, [taps, len])?);
        tabulate::<_, K>(self.interpolation, &blur, old, gathered, &mut places, &mut weights)
            .launch([taps, len])?;

        let table = TableArgs { places: &places, weights: &weights };
        let mut result = Array::uninit(device, [batch, len, copied])?;
        match gathers {
            true => stretch_rows::<T, U, _, K>(table, old * channels, source, &mut result)
                .launch([batch.div_ceil(LINES), len])?,
            false => stretch_columns::<T, U, _, K>(table, old, channels, source, &mut result)
                .launch([batch, len, channels.div_ceil(LINES)])?,
        }
        Ok(result)
    }
}

/// A stretch from pixels of one type to those of another.
struct Converting<T, U>(Stretch, PhantomData<(T, U)>);

impl<T: Pixel, U: Pixel> Operation for Converting<T, U> {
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
            Interpolation::Nearest => self.0.run::<T, U, 1>(&source),
            Interpolation::Linear => self.0.run::<T, U, 2>(&source),
            _ => self.0.run::<T, U, 4>(&source),
        }
    }
}

/// The old elements that each new one comes from, in lines of pixels with some `channels`. Each of
/// the interpolation's `K` taps is spread out by `blur`.
#[kernel]
fn tabulate<F: Float, const K: usize>(
    interpolation: Interpolation,
    blur: &[F],
    old: usize,
    channels: usize,
    places: &mut View<u32, 2>,
    weights: &mut View<F, 2>,
) {
    let (tap, element) = (global_id(0), global_id(1));
    let (pixel, channel, new) = (element / channels, element % channels, places.dim(1) / channels);
    // The new pixel lies at `(pixel + 1/2) * old / new - 1/2` among the old ones. `above / below`
    // is that plus 1, which keeps the exact fraction unsigned.
    let (above, below) = ((2 * pixel + 1) * old + new, 2 * new);
    let shares = interpolation.weights(F::of(above % below) / F::of(below));
    let share = |k: usize| if K == 1 { F::ONE } else { shares[k + 2 - K / 2] };
    let spread = |k: usize| blur.get(tap.wrapping_sub(k)).copied().unwrap_or(F::ZERO);
    let terms: [F; K] = from_fn(|k| share(k) * spread(k));
    weights[[tap, element]] = terms.into_iter().sum();

    let whole = (if K == 1 { above + new } else { above } / below) as i64;
    let (place, last) =
        (whole + tap as i64 - (K.div_ceil(2) + blur.len() / 2) as i64, old as i64 - 1);
    // A blur sees a mirror image beyond the edges, or it would give the outermost pixel most weight.
    let mirrored = last - (place.rem_euclid(2 * last.max(1)) - last).abs();
    let neighbour = if blur.len() > 1 { mirrored } else { place }.clamp(0, last) as usize;
    places[[tap, element]] = (neighbour * channels + channel) as u32;
}

/// For each new element, in a column, its old neighbours and their weights.
#[derive(KernelArgs)]
struct Table<'a, F: Float> {
    places: &'a View<u32, 2>,
    weights: &'a View<F, 2>,
}

#[device_fn]
impl<F: Float> Table<'_, F> {
    /// New element `i` of each of some lines, whose old elements `read` gives.
    fn blend<T: Pixel, const K: usize>(
        &self,
        i: usize,
        read: impl Fn(usize, usize) -> T,
    ) -> [F; LINES] {
        let mut sums = [F::ZERO; LINES];
        for some in 0..self.places.dim(0) / K {
            #[unroll]
            for k in 0..K {
                let (place, weight) =
                    (self.places[[some * K + k, i]], self.weights[[some * K + k, i]]);
                let values: [F; LINES] = from_fn(|line| F::of(read(line, place as usize)));
                if weight != F::ZERO {
                    sums = from_fn(|line| weight.mul_add(values[line], sums[line]));
                }
            }
        }
        sums
    }
}

#[kernel]
fn stretch_rows<T: Pixel, U: Pixel, F: Float, const K: usize>(
    table: Table<'_, F>,
    old: usize,
    source: &[T],
    result: &mut [U],
) {
    let (first, i, new) = (global_id(0) * LINES, global_id(1), global_size(1));
    let last_row = source.len() - old;
    let sums =
        table.blend::<T, K>(i, |line, place| source[((first + line) * old).min(last_row) + place]);
    for (line, sum) in sums.into_iter().enumerate() {
        if let Some(pixel) = result.get_mut((first + line) * new + i) {
            *pixel = rounded(sum);
        }
    }
}

/// The pictures are `width` wide.
#[kernel]
fn stretch_columns<T: Pixel, U: Pixel, F: Float, const K: usize>(
    table: Table<'_, F>,
    old: usize,
    width: usize,
    source: &[T],
    result: &mut [U],
) {
    let (picture, i, new) = (global_id(0), global_id(1), global_size(1));
    let column = |line: usize| line * global_size(2) + global_id(2);
    let sums = table.blend::<T, K>(i, |line, place| {
        source[(picture * old + place) * width + column(line).min(width - 1)]
    });
    for (line, sum) in sums.into_iter().enumerate() {
        if column(line) < width {
            result[(picture * new + i) * width + column(line)] = rounded(sum);
        }
    }
}
