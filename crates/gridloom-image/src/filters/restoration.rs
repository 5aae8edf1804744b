//! Removing noise and blur while keeping edges.

use gridloom::Operand;
use gridloom::extend::build;
use gridloom::prelude::*;

use super::{bilateral, deconvolve, mean_shift};
use crate::axes::Pictures;
use crate::deferred::deferred;
use crate::errors::{check_positive, invalid};
use crate::sealed::Sealed;
use crate::{Colour, Pixel};

/// How the flow between two pixels falls as their difference `d` passes some contrast `k`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Conduction {
    /// `exp(-(d / k)²)`, which favours strong edges.
    Exponential(f64),
    /// `1 / (1 + (d / k)²)`, which favours wide regions.
    Quadratic(f64),
}

/// Smoothing that keeps edges, and deconvolution. This trait is sealed.
///
/// `axes` are the picture's own, and must be consecutive. Those before them are a batch, and those
/// after them are channels. Differences of colour are in the picture's own units.
///
/// A point spread function, or `psf`, is the picture of one point. It covers the last axes, and
/// any before those are a batch. As in scikit-image, the middle of an even one is the earlier of two
/// for the methods that take steps, and the later for the others.
pub trait Restoration<T: Pixel>: Sealed {
    /// A Gaussian blur out to three `sigma`, in which a neighbour's weight also falls as a Gaussian
    /// of its distance in colour. It takes up to four channels.
    fn bilateral_filter(
        &self,
        axes: impl AsRef<[usize]>,
        sigma: f64,
        colour_sigma: f64,
        padding: Padding<T>,
    ) -> Expr<T>;

    /// Flattens colours. Up to `steps` times, each pixel moves to the mean place and colour of those
    /// within `radius` along both axes, and within `colour_radius`. It takes up to four channels.
    fn mean_shift(
        &self,
        axes: [usize; 2],
        radius: usize,
        colour_radius: f64,
        steps: u32,
    ) -> Expr<T>;

    /// Perona and Malik's anisotropic diffusion, for each channel by itself. Nothing flows across the
    /// picture's edges. To be stable, `time_step` may be at most 1/2 over the number of axes.
    fn diffuse(
        &self,
        axes: impl AsRef<[usize]>,
        conduction: Conduction,
        time_step: f64,
        steps: usize,
    ) -> Expr<T>;

    /// Richardson and Lucy's deconvolution, which suits counts of light and keeps them positive.
    /// Beyond its edges, the picture is taken as zero.
    fn richardson_lucy(&self, psf: impl Operand<T::Float>, steps: usize) -> Expr<T::Float>;

    /// Landweber's deconvolution: gradient descent on the squared error, from the picture itself.
    /// Beyond its edges, the picture is taken as zero. For a `psf` that adds up to 1, it converges if
    /// `rate` is below 2.
    fn landweber(&self, psf: impl Operand<T::Float>, rate: f64, steps: usize) -> Expr<T::Float>;

    /// Deconvolution in one step, of a picture that wraps around. A greater `balance` gives a
    /// smoother result, by penalising its Laplacian.
    fn wiener(&self, psf: impl Operand<T::Float>, balance: f64) -> Expr<T::Float>;

    /// As [`wiener`](Self::wiener), penalising the result's size instead.
    fn tikhonov(&self, psf: impl Operand<T::Float>, balance: f64) -> Expr<T::Float>;
}

impl<T: Pixel> Restoration<T> for Expr<T> {
    #[track_caller]
    fn bilateral_filter(
        &self,
        axes: impl AsRef<[usize]>,
        sigma: f64,
        colour_sigma: f64,
        padding: Padding<T>,
    ) -> Self {
        build(|| {
            let pictures = Pictures::of(self.shape()?, axes.as_ref())?;
            let planes = pictures.as_planes(&self.cast::<T::Float>());
            let smooth = bilateral::filter(&planes, sigma, colour_sigma, padding.map(Number::of))?;
            Ok(smooth.move_axis(0, pictures.extents.len() + 1).reshape(self.shape()?).rounded())
        })
    }

    #[track_caller]
    fn mean_shift(&self, axes: [usize; 2], radius: usize, colour_radius: f64, steps: u32) -> Self {
        build(|| {
            let planes = Pictures::of(self.shape()?, &axes)?.as_planes(&self.cast::<T::Float>());
            let flat = mean_shift::filter(&planes, radius, colour_radius, steps)?;
            Ok(flat.move_axis(0, 3).reshape(self.shape()?).rounded())
        })
    }

    #[track_caller]
    fn diffuse(
        &self,
        axes: impl AsRef<[usize]>,
        conduction: Conduction,
        time_step: f64,
        steps: usize,
    ) -> Self {
        let axes = axes.as_ref().to_vec();
        build(|| {
            Pictures::of(self.shape()?, &axes)?;
            let (Conduction::Exponential(contrast) | Conduction::Quadratic(contrast)) = conduction;
            check_positive(contrast, "the contrast")?;
            let longest = 0.5 / axes.len() as f64;
            if !(0.0..=longest).contains(&time_step) {
                return Err(invalid(format!(
                    "the time step must be from 0 to {longest}, not {time_step}"
                )));
            }
            let run = move |mut picture: Array<T::Float>| {
                for _ in 0..steps {
                    picture = diffused(&picture, &axes, conduction, time_step).eval()?;
                }
                Ok(picture)
            };
            Ok(deferred(&self.cast(), run).rounded())
        })
    }

    #[track_caller]
    fn richardson_lucy(&self, psf: impl Operand<T::Float>, steps: usize) -> Expr<T::Float> {
        build(|| deconvolve::richardson_lucy(&self.cast(), &psf.into_expr(), steps))
    }

    #[track_caller]
    fn landweber(&self, psf: impl Operand<T::Float>, rate: f64, steps: usize) -> Expr<T::Float> {
        build(|| deconvolve::landweber(&self.cast(), &psf.into_expr(), rate, steps))
    }

    #[track_caller]
    fn wiener(&self, psf: impl Operand<T::Float>, balance: f64) -> Expr<T::Float> {
        build(|| {
            deconvolve::inverse(
                &self.cast(),
                &psf.into_expr(),
                balance,
                deconvolve::Penalty::Laplacian,
            )
        })
    }

    #[track_caller]
    fn tikhonov(&self, psf: impl Operand<T::Float>, balance: f64) -> Expr<T::Float> {
        build(|| {
            deconvolve::inverse(&self.cast(), &psf.into_expr(), balance, deconvolve::Penalty::Size)
        })
    }
}

/// One step, which fuses into one kernel.
fn diffused<F: Float>(
    picture: &Expr<F>,
    axes: &[usize],
    conduction: Conduction,
    time_step: f64,
) -> Expr<F> {
    let inflow = |neighbour: Expr<F>| {
        let rise = neighbour - picture;
        let steepness = |contrast: f64| (&rise * F::of(1.0 / contrast).minimum(F::MAX)).square();
        match conduction {
            Conduction::Exponential(contrast) => (-steepness(contrast)).exp() * &rise,
            Conduction::Quadratic(contrast) => &rise / (steepness(contrast) + F::ONE),
        }
    };
    axes.iter().fold(picture.clone(), |sum, &axis| {
        let padded = picture.pad_axis(axis, (1, 1), Padding::Edge);
        let both = inflow(padded.slice_axis(axis, ..-2)) + inflow(padded.slice_axis(axis, 2..));
        sum + both * F::of(time_step)
    })
}
