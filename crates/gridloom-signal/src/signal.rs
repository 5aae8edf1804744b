//! The methods that this crate adds to expressions.

use gridloom::extend::{Operation, build};
use gridloom::prelude::*;
use gridloom::{ConvolveMode, Operand};

use crate::convolve::Convolution;
use crate::interpolate::{self, MapCoordinates};
use crate::{Sampler, recursive, short_time};

mod sealed {
    pub trait Sealed {}

    impl<T> Sealed for gridloom::Expr<T> {}
}

/// Signal processing in `f32` or `f64`, with SciPy's names and results. This trait is sealed.
///
/// Each method gives a lazy expression, which carries any mistake in its arguments.
pub trait Signal<T: ComplexPart>: sealed::Sealed {
    /// Filters along `axis`, from rest, so that `a[0] y[n] + a[1] y[n - 1] + ..` is
    /// `b[0] x[n] + b[1] x[n - 1] + ..`.
    ///
    /// Feedback of an order up to 32 is factored, and runs in parallel as [`sosfilt`](Self::sosfilt)
    /// does. Longer feedback runs along each signal in turn.
    fn lfilter(&self, axis: usize, b: &[f64], a: &[f64]) -> Expr<T>;

    /// Filters along `axis`, from rest, with each second-order section `[b0, b1, b2, a0, a1, a2]` in
    /// turn. Even a single long signal is filtered in parallel.
    ///
    /// The filter's state is in `f64` if the device has that. If not, a filter that `f32` cannot hold
    /// to about three digits is `Unsupported`.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_signal::prelude::*;
    ///
    /// let impulse = Expr::<u32>::arange(&Device::cpu(), 6).eq(0).cast::<f32>();
    /// let ringing = impulse.sosfilt(0, &[[1.0, 0.0, 0.0, 1.0, 0.0, 0.25]]);
    /// assert_eq!(ringing.to_vec()?, [1.0, 0.0, -0.25, 0.0, 0.0625, 0.0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn sosfilt(&self, axis: usize, sections: &[[f64; 6]]) -> Expr<T>;

    /// As [`Expr::convolve`], by Fourier transforms, so that a long filter costs no more than a short
    /// one.
    ///
    /// Each result's error is relative to the largest result, and a NaN or an infinity reaches all
    /// the results of its signal.
    fn fft_convolve(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Expr<T>;

    /// [`Expr::convolve`] or [`fft_convolve`](Self::fft_convolve), whichever the shapes make faster.
    fn convolve_auto(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Expr<T>;

    /// The short-time Fourier transform: the spectrum of a tapered frame for every `hop` samples.
    ///
    /// `axis` becomes the frequencies, and a new last axis counts the frames. The first frame is
    /// centred on the first sample, and zeros lie beyond both ends. Each spectrum is divided by the
    /// sum of `window`.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_signal::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let tone = (Expr::<f32>::arange(&device, 512) * std::f32::consts::TAU / 8.0).sin();
    /// let window = Window::Hann.periodic(&device, 64);
    /// let spectra = tone.stft(0, &window, 16);
    /// assert_eq!(spectra.abs().sum_axis(1).argmax().item()?, 64 / 8);
    /// assert!((spectra.istft(0, &window, 16) - tone).abs().max().item()? < 1e-5);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn stft(&self, axis: usize, window: impl Operand<T>, hop: usize) -> Expr<Complex<T>>;

    /// The power for each unit of frequency, with `rate` samples in a unit of time.
    ///
    /// Its axes are those of [`stft`](Self::stft), but the frames lie wholly inside the signal, and
    /// each loses its mean first. The mean over the frames is Welch's estimate.
    fn spectrogram(&self, axis: usize, window: impl Operand<T>, hop: usize, rate: f64) -> Expr<T>;

    /// Puts each frame back where [`Expr::windows`] took it from, and adds those that overlap.
    ///
    /// `axis` counts the frames, and the last axis, which is removed, runs along each.
    fn overlap_add(&self, axis: usize, step: usize) -> Expr<T>;

    /// For each element, the height there of the straight lines through the points
    /// `(knots, heights)`. Beyond the first or the last knot, it is that knot's height.
    ///
    /// A knot below the one before it is a fault. `heights` may have batch axes before the knots'
    /// one, and they come first in the result.
    fn interp(&self, knots: impl Operand<T>, heights: impl Operand<T>) -> Expr<T>;

    /// Reads between the elements of a grid of 1 to 3 axes. Any axes before those are a batch.
    ///
    /// The first axis of `coordinates` has a position along each of the grid's axes, counted in
    /// elements. Its other axes take the grid's place in the result.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_signal::prelude::*;
    ///
    /// let grid = Array::from_shape(&Device::cpu(), [2, 2], &[0.0, 1.0, 10.0, 11.0])?;
    /// let at = Array::from_shape(&Device::cpu(), [2, 1], &[0.5, 0.25])?;
    /// let sampler = Sampler::new(Interpolation::Linear, Padding::Edge);
    /// assert_eq!(grid.map_coordinates(&at, sampler).to_vec()?, [5.25]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn map_coordinates(&self, coordinates: impl Operand<T>, sampler: Sampler<T>) -> Expr<T>;
}

impl<T: ComplexPart> Signal<T> for Expr<T> {
    #[track_caller]
    fn lfilter(&self, axis: usize, b: &[f64], a: &[f64]) -> Self {
        build(|| recursive::lfilter(self, axis, b, a))
    }

    #[track_caller]
    fn sosfilt(&self, axis: usize, sections: &[[f64; 6]]) -> Self {
        build(|| recursive::sosfilt(self, axis, sections))
    }

    #[track_caller]
    fn fft_convolve(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Self {
        build(|| Convolution::new(self, filter.into_expr(), mode)?.by_transforms())
    }

    #[track_caller]
    fn convolve_auto(&self, filter: impl Operand<T>, mode: ConvolveMode) -> Self {
        build(|| Convolution::new(self, filter.into_expr(), mode)?.fastest())
    }

    #[track_caller]
    fn stft(&self, axis: usize, window: impl Operand<T>, hop: usize) -> Expr<Complex<T>> {
        build(|| short_time::stft(self, axis, &window.into_expr(), hop))
    }

    #[track_caller]
    fn spectrogram(&self, axis: usize, window: impl Operand<T>, hop: usize, rate: f64) -> Self {
        build(|| short_time::spectrogram(self, axis, &window.into_expr(), hop, rate))
    }

    #[track_caller]
    fn overlap_add(&self, axis: usize, step: usize) -> Self {
        build(|| short_time::overlap_add(self, axis, step))
    }

    #[track_caller]
    fn interp(&self, knots: impl Operand<T>, heights: impl Operand<T>) -> Self {
        build(|| interpolate::interp(self, &knots.into_expr(), &heights.into_expr()))
    }

    #[track_caller]
    fn map_coordinates(&self, coordinates: impl Operand<T>, sampler: Sampler<T>) -> Self {
        MapCoordinates(sampler).apply((self, &coordinates.into_expr()))
    }
}

/// The way back from [`Signal::stft`]. This trait is sealed.
pub trait Spectra<T: ComplexPart>: sealed::Sealed {
    /// The signal whose [`stft`](Signal::stft), with the same arguments, is nearest to this.
    ///
    /// It ends with the zeros that filled the last frame. A sample that no frame gave any weight is
    /// a fault.
    fn istft(&self, axis: usize, window: impl Operand<T>, hop: usize) -> Expr<T>;
}

impl<T: ComplexPart> Spectra<T> for Expr<Complex<T>> {
    #[track_caller]
    fn istft(&self, axis: usize, window: impl Operand<T>, hop: usize) -> Expr<T> {
        build(|| short_time::istft(self, axis, &window.into_expr(), hop))
    }
}
