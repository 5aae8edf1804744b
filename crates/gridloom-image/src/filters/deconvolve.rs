//! Undoing a known blur.

use std::f64::consts::PI;

use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Result};
use gridloom_signal::Signal;

use crate::axes::check_fits;
use crate::axes::last_axes;
use crate::deferred::deferred;
use crate::errors::check_positive;

pub fn richardson_lucy<F: ComplexPart>(
    picture: &Expr<F>,
    psf: &Expr<F>,
    steps: usize,
) -> Result<Expr<F>> {
    iterate(picture, psf, move |picture, blur| {
        let mut estimate = Expr::full(picture.device(), picture.shape(), F::of(0.5)).eval()?;
        for _ in 0..steps {
            let ratio = quotient::map(&picture, blur.of(&estimate));
            // A transform's rounding could make a small correction negative.
            estimate = (&estimate * blur.transposed(&ratio)?.maximum(F::ZERO)).eval()?;
        }
        Ok(estimate)
    })
}

/// Where the estimate has died out, nothing is left to correct.
#[device_fn]
fn quotient<F: Float>(seen: F, expected: F) -> F {
    if expected <= F::ZERO { F::ZERO } else { seen / expected }
}

pub fn landweber<F: ComplexPart>(
    picture: &Expr<F>,
    psf: &Expr<F>,
    rate: f64,
    steps: usize,
) -> Result<Expr<F>> {
    check_positive(rate, "the rate")?;
    iterate(picture, psf, move |picture, blur| {
        let mut estimate = picture.clone();
        for _ in 0..steps {
            let error = &picture - blur.of(&estimate);
            estimate = (&estimate + blur.transposed(&error)? * F::of(rate)).eval()?;
        }
        Ok(estimate)
    })
}

fn iterate<F: ComplexPart>(
    picture: &Expr<F>,
    psf: &Expr<F>,
    work: impl Fn(Array<F>, Blur<F>) -> Result<Array<F>> + Send + Sync + 'static,
) -> Result<Expr<F>> {
    if !picture.is_empty()? {
        picture.convolve(psf, ConvolveMode::Same).shape()?;
    }
    Ok(deferred((picture, psf), move |(picture, psf)| work(picture, Blur(psf))))
}

struct Blur<F>(Array<F>);

impl<F: ComplexPart> Blur<F> {
    fn of(&self, picture: &Expr<F>) -> Expr<F> {
        picture.convolve_auto(&self.0, ConvolveMode::Same)
    }

    /// The adjoint of the blur: convolution with the mirrored `psf`. An even extent grows by one,
    /// so that the centre stays put.
    fn transposed(&self, picture: &Expr<F>) -> Result<Expr<F>> {
        let mirror = |psf: Expr<F>, (axis, len): (usize, &usize)| {
            psf.pad_axis(axis, (1 - len % 2, 0), Padding::Constant(F::ZERO)).flip(axis)
        };
        let mirrored = self.0.shape().iter().enumerate().fold(Expr::clone(&self.0), mirror);
        Ok(picture.convolve_auto(mirrored.eval()?, ConvolveMode::Same))
    }
}

/// The regularisation of an inverse filter: what it keeps small in the result.
#[derive(Clone, Copy)]
pub enum Penalty {
    Size,
    Laplacian,
}

pub fn inverse<F: ComplexPart>(
    picture: &Expr<F>,
    psf: &Expr<F>,
    balance: f64,
    penalty: Penalty,
) -> Result<Expr<F>> {
    check_positive(balance, "the balance")?;
    let (shape, taps) = (picture.shape()?, psf.shape()?);
    let axes = last_axes(shape, taps.len())?;
    let (extents, device) = (&shape[axes.clone()], device_of(picture)?);
    if picture.is_empty()? {
        return Ok(picture.clone());
    }
    check_fits(taps, shape, "point spread function")?;

    let mut around_origin = psf.clone();
    for (axis, (k, len)) in taps.iter().zip(extents).enumerate() {
        let grown = around_origin.pad_axis(axis, (0, len - k), Padding::Constant(F::ZERO));
        around_origin = grown.roll(axis, -((k / 2) as isize));
    }
    let response = around_origin.rfftn(Vec::from_iter(0..taps.len()));
    let penalty = match penalty {
        Penalty::Size => Expr::ones(device, []),
        Penalty::Laplacian => {
            let frequencies = response.shape()?;
            let along = |sum, (axis, &len): (usize, &usize)| {
                let half_angle =
                    Expr::<F>::indices(device, frequencies, axis) * F::of(PI / len as f64);
                sum + half_angle.sin().square() * F::of(4)
            };
            extents.iter().enumerate().fold(Expr::zeros(device, []), along).square()
        }
    };
    let filter = response.conj().unscale(response.norm_sqr() + penalty * F::of(balance));
    let axes = Vec::from_iter(axes);
    Ok((picture.rfftn(&axes) * filter).irfftn(&axes, shape[shape.len() - 1]))
}
