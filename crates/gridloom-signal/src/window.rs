//! Tapers for the ends of a signal.

use std::f64::consts::{PI, TAU};

use gridloom::Result;
use gridloom::extend::build;
use gridloom::prelude::*;

use crate::errors::invalid;

/// Beyond this, the Bessel function in Kaiser's window overflows.
const GREATEST_BETA: f64 = 700.0;

/// A taper that is 1 in the middle, as in `scipy.signal.windows`.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_signal::Window;
///
/// assert_eq!(Window::Bartlett.symmetric::<f32>(&Device::cpu(), 3).to_vec()?, [0.0, 1.0, 0.0]);
/// assert_eq!(Window::Bartlett.periodic::<f32>(&Device::cpu(), 4).to_vec()?, [0.0, 0.5, 1.0, 0.5]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// No taper.
    Boxcar,
    /// A triangle, with zeros at its ends.
    Bartlett,
    /// A raised cosine, with zeros at its ends.
    Hann,
    /// A raised cosine, lifted to cancel the nearest side lobe.
    Hamming,
    /// Three cosines, with lower side lobes and a wider main one.
    Blackman,
    /// Flat, but for cosines over this fraction of its length.
    Tukey(f64),
    /// A bell with this standard deviation, in samples.
    Gaussian(f64),
    /// Kaiser's, whose side lobes fall as this `beta` rises from 0 to 700.
    Kaiser(f64),
}

impl Window {
    /// `len` samples that read the same backwards, as a filter's design needs.
    #[track_caller]
    pub fn symmetric<T: Float>(self, device: &Device, len: usize) -> Expr<T> {
        build(|| self.sampled(device, len, len.saturating_sub(1)))
    }

    /// One period of `len` samples, as a spectrum needs: a symmetric window without its last.
    #[track_caller]
    pub fn periodic<T: Float>(self, device: &Device, len: usize) -> Expr<T> {
        build(|| self.sampled(device, len, len))
    }

    /// The window's ends are `span` samples apart.
    fn sampled<T: Float>(self, device: &Device, len: usize, span: usize) -> Result<Expr<T>> {
        let is_valid = match self {
            Self::Tukey(fraction) => !fraction.is_nan(),
            Self::Gaussian(deviation) => deviation > 0.0,
            Self::Kaiser(beta) => (0.0..=GREATEST_BETA).contains(&beta),
            _ => true,
        };
        if !is_valid {
            return Err(invalid(format!("the parameter of the window {self:?} is out of range")));
        }
        // The device refuses an absurd length before the host takes memory for it.
        let mut window = Array::zeros(device, [len])?;
        let middle = span as f64 / 2.0;
        let height = |i| if len == 1 { 1.0 } else { self.at((i as f64 - middle).abs(), middle) };
        window.copy_from_slice(&(0..len).map(|i| T::of(height(i))).collect::<Vec<_>>())?;
        Ok(window.into())
    }

    /// The height at some `distance` from the middle, where the ends are at `reach`.
    fn at(self, distance: f64, reach: f64) -> f64 {
        let x = distance / reach;
        match self {
            Self::Boxcar => 1.0,
            Self::Bartlett => 1.0 - x,
            Self::Hann => 0.5 + 0.5 * (PI * x).cos(),
            Self::Hamming => 0.54 + 0.46 * (PI * x).cos(),
            Self::Blackman => 0.42 + 0.5 * (PI * x).cos() + 0.08 * (TAU * x).cos(),
            Self::Tukey(fraction) if x <= 1.0 - fraction => 1.0,
            Self::Tukey(fraction) => Self::Hann.at(x - 1.0 + fraction.min(1.0), fraction.min(1.0)),
            Self::Gaussian(deviation) => (-0.5 * (distance / deviation).powi(2)).exp(),
            Self::Kaiser(beta) => bessel_i0(beta * (1.0 - x * x).sqrt()) / bessel_i0(beta),
        }
    }
}

/// The modified Bessel function of order zero, by its series, all of whose terms are positive.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0, 1.0);
    while term > f64::EPSILON * sum {
        term *= (0.5 * x / k).powi(2);
        sum += term;
        k += 1.0;
    }
    sum
}
