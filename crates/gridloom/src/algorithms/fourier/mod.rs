//! Discrete Fourier transforms, with NumPy's conventions.
//!
//! All of them are built from one unfused step: the unscaled complex transform along one axis.

mod bluestein;
mod roots;
mod stockham;

use std::marker::PhantomData;

use gridloom_backends::{Fourier, Precision, Task};

use crate::array::ops::construct::numbered;
use crate::extend::{Operation, build};
use crate::lang::{Complex, ComplexPart, Element, device_fn};
use crate::node::shape::{AxisSet, shape_error};
use crate::user_line::user_line;
use crate::{Array, Device, Expr, Result};

/// Fourier transforms of any length. As in NumPy, the forward ones are not scaled, the inverse ones
/// divide by the length, and transforming an empty axis is a `Shape` error.
impl<T: ComplexPart> Expr<Complex<T>> {
    /// The discrete Fourier transform along the last axis.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let wave = Array::from_slice(&Device::cpu(), &[1.0f32, -1.0, 1.0, -1.0])?;
    /// let spectrum = wave.cast::<Complex<f32>>().fft();
    /// assert_eq!(spectrum.re().to_vec()?, [0.0, 0.0, 4.0, 0.0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn fft(&self) -> Self {
        self.fftn([last_axis(self.shape())])
    }

    /// The inverse of [`fft`](Self::fft).
    #[track_caller]
    pub fn ifft(&self) -> Self {
        self.ifftn([last_axis(self.shape())])
    }

    /// The discrete Fourier transform along each of `axes`.
    #[track_caller]
    pub fn fftn(&self, axes: impl AsRef<[usize]>) -> Self {
        self.transformed(axes.as_ref(), false)
    }

    /// The inverse of [`fftn`](Self::fftn).
    #[track_caller]
    pub fn ifftn(&self, axes: impl AsRef<[usize]>) -> Self {
        let sums = self.transformed(axes.as_ref(), true);
        let count = |shape: &[usize]| axes.as_ref().iter().map(|&axis| shape[axis]).product();
        sums.unscale(T::of::<usize>(sums.shape().map_or(1, count)))
    }

    /// The inverse of [`rfft`](Expr::rfft): `len` real numbers along the last axis.
    ///
    /// It uses the first `len / 2 + 1` frequencies, and takes any that are missing as zero.
    #[track_caller]
    pub fn irfft(&self, len: usize) -> Expr<T> {
        self.irfftn([last_axis(self.shape())], len)
    }

    /// The inverse of [`rfftn`](Expr::rfftn), with `len` real numbers along the last of `axes`.
    #[track_caller]
    pub fn irfftn(&self, axes: impl AsRef<[usize]>, len: usize) -> Expr<T> {
        build(|| {
            let (axis, others, shape) = split_real_axis(self, axes.as_ref())?;
            let mut along_axis = vec![1; shape.len() - axis];
            along_axis[0] = len;
            let (frequencies, known) = (numbered(&along_axis).cast(), shape[axis]);

            let half = if others.is_empty() { self.clone() } else { self.ifftn(others) };
            let half = half.take_axis(axis, mirror_source::map(frequencies.flatten(), len, known));
            Ok(mirror::map::<T>(half, frequencies, len, known).ifftn([axis]).re())
        })
    }

    #[track_caller]
    fn transformed(&self, axes: &[usize], inverse: bool) -> Self {
        build(|| {
            let (shape, mut sums) = (self.shape()?, self.clone());
            check_axes(axes, shape)?;
            for &axis in axes.iter().rev() {
                sums = Transform { axis, inverse, precision: PhantomData }.apply(&sums);
            }
            Ok(sums)
        })
    }
}

/// Fourier transforms of real numbers.
impl<T: ComplexPart> Expr<T> {
    /// The discrete Fourier transform along the last axis, without the negative frequencies, which
    /// mirror the others. An axis of `len` gives `len / 2 + 1`.
    #[track_caller]
    pub fn rfft(&self) -> Expr<Complex<T>> {
        self.rfftn([last_axis(self.shape())])
    }

    /// The discrete Fourier transform along each of `axes`, without the negative frequencies of the
    /// last of them.
    #[track_caller]
    pub fn rfftn(&self, axes: impl AsRef<[usize]>) -> Expr<Complex<T>> {
        build(|| {
            let (axis, others, _) = split_real_axis(self, axes.as_ref())?;
            let half = self.cast::<Complex<T>>().fftn([axis]).rearranged(|whole| {
                let mut half = whole.clone();
                half.shape[axis] = whole.shape[axis] / 2 + 1;
                Ok(half)
            });
            Ok(half.fftn(others))
        })
    }

    /// The frequency of each result of an [`fft`](Expr::fft) of `len` samples, in cycles a sample:
    /// zero, the positive ones, and then the negative ones.
    #[track_caller]
    pub fn fftfreq(device: &Device, len: usize) -> Self {
        frequency::map::<T>(Expr::<usize>::arange(device, len), len)
    }
}

/// Any axis will do for a shape that has none, or for a mistake: the transform reports both.
fn last_axis(shape: Result<&[usize]>) -> usize {
    shape.map_or(0, |shape| shape.len().saturating_sub(1))
}

fn check_axes(axes: &[usize], shape: &[usize]) -> Result<()> {
    AxisSet::of(axes, shape)?;
    match axes.iter().find(|&&axis| shape[axis] == 0) {
        Some(axis) => {
            Err(shape_error(format!("axis {axis} of shape {shape:?} has nothing to transform")))
        }
        None => Ok(()),
    }
}

/// The axis that a real transform halves, the other axes, and the shape.
fn split_real_axis<'a, T: Element>(
    operand: &'a Expr<T>,
    axes: &'a [usize],
) -> Result<(usize, &'a [usize], &'a [usize])> {
    let shape = operand.shape()?;
    let split = check_axes(axes, shape).and_then(|()| {
        axes.split_last().ok_or_else(|| shape_error("a real transform needs an axis".into()))
    });
    let (&last, others) = split?;
    Ok((last, others, shape))
}

#[device_fn]
fn frequency<T: ComplexPart>(k: usize, len: usize) -> T {
    (if 2 * k < len { T::of(k) } else { -T::of(len - k) }) / T::of(len)
}

/// Which of the `known` frequencies of a real signal gives frequency `k` of `len`.
#[device_fn]
fn mirror_source(k: usize, len: usize, known: usize) -> usize {
    k.min(len - k).min(known - 1)
}

#[device_fn]
fn mirror<T: ComplexPart>(source: Complex<T>, k: usize, len: usize, known: usize) -> Complex<T> {
    if k.min(len - k) >= known {
        Complex::new(T::ZERO, T::ZERO)
    } else if 2 * k > len {
        source.conj()
    } else {
        source
    }
}

/// The unscaled transform along one axis.
struct Transform<T> {
    axis: usize,
    inverse: bool,
    precision: PhantomData<T>,
}

impl<T: ComplexPart> Operation for Transform<T> {
    const NAME: &str = "fft";
    type Inputs = Array<Complex<T>>;
    type Outputs = Array<Complex<T>>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, input: Self::Inputs) -> Result<Self::Outputs> {
        let Self { axis, inverse, .. } = *self;
        let (outer, len) = (input.shape()[..axis].iter().product(), input.shape()[axis]);
        let inner = input.len() / (outer * len);
        if len == 1 {
            return Ok(input);
        }
        let input = input.reshape([outer, len, inner]).eval()?;
        let output = Array::uninit(input.device(), input.shape())?;
        let task =
            Task::Fourier(Fourier { precision: Precision::of::<T>(), inverse, outer, len, inner });
        if input.device().call_library(&task, &[input.tensor()], &[output.tensor()], user_line())? {
            return Ok(output);
        }
        drop(output);
        match stockham::radices(len) {
            Some(radices) => stockham::transform(&input, &radices, inverse),
            None => bluestein::transform(&input, inverse)?.eval(),
        }
    }
}
