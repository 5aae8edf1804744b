//! Resizing one axis at a time, as weighted sums of gathered slices.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_signal::Interpolation;

use crate::errors::{check_one_for_each_axis, device_of, shape_error};
use crate::{Colour, Pixel};

pub fn resample<T: Pixel>(
    picture: &Expr<T>,
    shape: &[usize],
    interpolation: Interpolation,
) -> Result<Expr<T>> {
    let (own, device) = (picture.shape()?, device_of(picture)?);
    check_one_for_each_axis(own, shape, "new extent")?;
    if shape.contains(&0) {
        return Ok(Expr::zeros(device, shape));
    } else if own.contains(&0) {
        return Err(shape_error(format!("shape {own:?} has nothing to resize")));
    }
    let changed = (0..shape.len()).filter(|&axis| own[axis] != shape[axis]);
    let stretches = changed
        .map(|axis| Stretch::new(device, axis, own[axis], shape[axis]))
        .collect::<Result<Vec<_>>>()?;
    let taps = match interpolation {
        Interpolation::Nearest => {
            return Ok(stretches.iter().fold(picture.clone(), |x, it| it.nearest(&x)));
        }
        Interpolation::Linear => 1..3,
        _ => 0..4,
    };
    let blend = |x: Expr<T::Float>, stretch: &Stretch| {
        let along_axis =
            [&[shape[stretch.axis]], &vec![1; shape.len() - stretch.axis - 1][..]].concat();
        let term = |tap: i64| {
            let weights =
                weight::map::<T::Float>(interpolation, &stretch.places, stretch.unit, tap as u32);
            stretch.neighbours(&x, tap - 1) * weights.reshape(&along_axis)
        };
        taps.clone().map(term).reduce(|a, b| a + b).expect("there are taps")
    };
    Ok(stretches.iter().fold(picture.cast(), blend).rounded())
}

/// Where each new pixel of one axis lies among the old ones, as an exact fraction.
struct Stretch {
    axis: usize,
    old: i64,
    places: Expr<i64>,
    /// The denominator of `places`.
    unit: i64,
}

impl Stretch {
    fn new(device: &Device, axis: usize, old: usize, new: usize) -> Result<Self> {
        if old.checked_mul(new).is_none_or(|product| product >> 60 > 0) {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("an axis of {old} is too long to resize to {new}"),
            ));
        }
        // `(i + 1/2) * old / new - 1/2`, and one more so that none is negative.
        let places = (Expr::<i64>::arange(device, new) * 2 + 1) * old as i64 + new as i64;
        Ok(Self { axis, old: old as i64, places, unit: 2 * new as i64 })
    }

    fn nearest<T: Element>(&self, x: &Expr<T>) -> Expr<T> {
        x.take_axis(self.axis, (&self.places - self.unit / 2) / self.unit)
    }

    /// The pixels that lie `step` on from the last one before each place.
    fn neighbours<T: Element>(&self, x: &Expr<T>, step: i64) -> Expr<T> {
        x.take_axis(self.axis, (&self.places / self.unit + (step - 1)).clamp(0, self.old - 1))
    }
}

#[device_fn]
fn weight<F: Float>(interpolation: Interpolation, place: i64, unit: i64, tap: u32) -> F {
    interpolation.weights(F::of(place % unit) / F::of(unit))[tap as usize % 4]
}
